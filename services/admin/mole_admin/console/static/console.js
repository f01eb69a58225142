// Keeps pages up to date, and the preview in step with the form. Every page also works without it.
"use strict";

const REFRESH_EVERY = 3000;
const TYPING_PAUSE = 350;
const AS_PART = { "X-Mole-Part": "yes" };

function isInUse(region) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && region.contains(selection.anchorNode);
  return isSelected || region.matches(":active");
}

// A replaced region would lose the keyboard's place in it.
function replaceKeepingFocus(region, fresh) {
  const focusable = (within) => [...within.querySelectorAll("a, button")];
  const identity = (element) => [element.href, element.formAction, element.value, element.textContent].join();
  const focused = region.contains(document.activeElement) ? identity(document.activeElement) : null;
  region.replaceChildren(...fresh.childNodes);
  if (focused) {
    const same = focusable(region).find((element) => identity(element) === focused);
    (same ?? focusable(region)[0])?.focus({ preventScroll: true });
  }
}

async function refresh() {
  const began = performance.now();
  if (!document.hidden) {
    const answer = await fetch(location.href, { headers: AS_PART }).catch(() => null);
    const text = answer?.ok ? await answer.text().catch(() => null) : null;
    document.getElementById("stale").hidden = text !== null;
    const page = new DOMParser().parseFromString(text ?? "", "text/html");
    for (const region of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(region.id);
      if (fresh && fresh.textContent !== region.textContent && !isInUse(region)) {
        replaceKeepingFocus(region, fresh);
      }
    }
  }
  // A page that is slow to make is asked for less often.
  setTimeout(refresh, Math.max(REFRESH_EVERY, 20 * (performance.now() - began)));
}

function followForm(form, preview) {
  let timer;
  let queue = Promise.resolve();

  async function show(action) {
    const body = new URLSearchParams(new FormData(form));
    body.set("action", action);
    preview.setAttribute("aria-busy", action === "preview");
    const options = { method: "POST", body, headers: AS_PART };
    const answer = await fetch(form.getAttribute("action"), options).catch(() => null);
    const text = answer?.ok ? await answer.text().catch(() => null) : null;
    if (text !== null) {
      preview.innerHTML = text; // the server has escaped it
    } else {
      const note = Object.assign(document.createElement("p"), { className: "note bad" });
      note.textContent = `The preview failed: ${answer ? `HTTP ${answer.status}` : "the console does not answer"}.`;
      preview.replaceChildren(note);
    }
    preview.setAttribute("aria-busy", false);
  }

  // In turn, so that an old answer never replaces a newer one.
  function ask(action) {
    clearTimeout(timer);
    queue = queue.then(() => show(action));
    return queue;
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(ask, TYPING_PAUSE, "reread");
  });
  form.addEventListener("submit", async (event) => {
    if (event.submitter?.value === "preview") {
      event.preventDefault();
      await ask("preview");
      if (preview.getBoundingClientRect().top > form.getBoundingClientRect().bottom) {
        preview.scrollIntoView(); // on a phone it stands below the form
      }
    }
  });
  if ("previewNow" in form.dataset) {
    ask("preview");
  }
}

if (document.querySelector("[data-live]")) {
  setTimeout(refresh, REFRESH_EVERY / 2);
}
if (document.getElementById("editor")) {
  followForm(document.getElementById("editor"), document.getElementById("preview"));
}
