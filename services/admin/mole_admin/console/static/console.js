// Keeps pages up to date, shows times in the reader's zone, and adds keys. Every page also works without it.

const REFRESH_EVERY = 3000;
export const AS_PART = { "X-Mole-Part": "yes" };
const TIME_FORMS = {
  minute: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
  day: new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }),
  full: new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" }),
  date: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" }),
};

// For what `when` in markup.py has written.
export function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time[data-form]")) {
    const moment = new Date(time.dateTime);
    if (isNaN(moment)) continue; // a message may quote a page
    // A date with no time is stored as midnight UTC, and must not become the day before.
    const isDate = time.dateTime.includes("T00:00:00");
    time.title = TIME_FORMS[isDate ? "date" : "full"].format(moment);
    if (time.dataset.form !== "ago") {
      time.textContent = TIME_FORMS[isDate ? "date" : time.dataset.form].format(moment);
    }
  }
}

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
    showLocalTimes(page);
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

function focusItem(step) {
  const items = [...document.querySelectorAll("[data-item]")];
  const at = items.indexOf(document.activeElement);
  items[at < 0 ? 0 : at + step]?.focus();
}

function focusSearch() {
  const field = document.querySelector("input[type=search]");
  field ? field.focus() : location.assign("/search");
}

const KEYS = { j: () => focusItem(1), k: () => focusItem(-1), "/": focusSearch };
addEventListener("keydown", (event) => {
  const isForTheBrowser = event.ctrlKey || event.metaKey || event.altKey;
  // Nor may a stray key leave a form that is half filled in.
  if (event.key in KEYS && !isForTheBrowser && !event.target.closest("input, textarea, select") && !document.querySelector("textarea")) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

showLocalTimes(document);
if (document.querySelector("[data-live]")) {
  setTimeout(refresh, REFRESH_EVERY / 2);
}
