// Keeps the preview in step with the form.
import { AS_PART } from "./console.js";

const TYPING_PAUSE = 350;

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

followForm(document.getElementById("editor"), document.getElementById("preview"));
