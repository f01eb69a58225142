// Keeps last week's matches in step with the form, and a blank field at the end of each list.
import { AS_PART, showLocalTimes } from "./console.js";

const TYPING_PAUSE = 300;
const FILTER = ["_xsrf", "query", "sources", "where", "when"];
const form = document.getElementById("alert");
const lastWeek = document.getElementById("last-week");
let timer;
let queue = Promise.resolve(); // so that an old answer never replaces a newer one

async function showMatches() {
  const body = new URLSearchParams([...new FormData(form)].filter(([name]) => FILTER.includes(name)));
  const options = { method: "POST", body, headers: AS_PART };
  const answer = await fetch(form.getAttribute("action"), options).catch(() => null);
  const text = answer?.ok ? await answer.text().catch(() => null) : null;
  document.getElementById("stale").hidden = text !== null;
  if (text !== null) {
    lastWeek.innerHTML = text; // the server has escaped it
    showLocalTimes(lastWeek);
  }
}

function addBlankAfter(label) {
  const next = label.cloneNode(true);
  const input = next.querySelector("input");
  next.querySelector("span").className = "unseen";
  Object.assign(input, { value: "", placeholder: input.dataset.next });
  label.after(next);
}

form.addEventListener("input", ({ target }) => {
  if (target.value && target.matches(".repeated label:last-of-type input")) {
    addBlankAfter(target.parentElement);
  }
  if (FILTER.includes(target.name)) {
    clearTimeout(timer);
    timer = setTimeout(() => (queue = queue.then(showMatches)), TYPING_PAUSE);
  }
});

form.elements.timezone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
document.getElementById("zones").append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
