// Keeps the preview in step with the form, and passes on what is picked in the view of the page.
import { AS_PART, showLocalTimes } from "./console.js";

const TYPING_PAUSE = 350;
const PROGRESS = { preview: "Fetching…", pick: "Writing the rule…", change: "Reading…", remove: "Reading…" };
const [form, preview, view, tools, progress] = ["editor", "preview", "view", "view-tools", "progress"].map((id) => document.getElementById(id));
const frame = view.querySelector("iframe");
const beforeEdits = [];
let timer;
let queue = Promise.resolve();
let shown = "";
let matches = null;

// In turn, so that an old answer never replaces a newer one.
function ask(action, values = {}) {
  clearTimeout(timer);
  return (queue = queue.then(() => show(action, values)));
}

async function show(action, values) {
  const body = new URLSearchParams({ ...Object.fromEntries(new FormData(form)), shown, action, ...values });
  progress.textContent = PROGRESS[action] ?? "";
  preview.setAttribute("aria-busy", true);
  const answer = await fetch(form.getAttribute("action"), { method: "POST", body, headers: AS_PART }).catch(() => null);
  const text = answer?.ok ? await answer.text().catch(() => null) : null;
  const focused = document.activeElement;
  if (text !== null) {
    preview.innerHTML = text; // the server has escaped it
    showLocalTimes(preview);
    takeEdit();
    showView();
    if (action === "pick") preview.querySelector("#edited, #refused")?.scrollIntoView({ block: "nearest" });
  } else {
    const note = Object.assign(document.createElement("p"), { className: "note bad" });
    note.textContent = `The preview failed: ${answer ? `HTTP ${answer.status}` : "the console does not answer"}.`;
    preview.replaceChildren(note);
  }
  if (!focused.isConnected) {
    (document.getElementById(focused.id) ?? document.getElementById("undo") ?? frame).focus({ preventScroll: true });
  }
  progress.textContent = "";
  preview.setAttribute("aria-busy", false);
}

// An edit changes only these, so what was typed meanwhile in the others stays.
const EDITED = ["url", "read_as", "rules"];
const fill = (values) => EDITED.forEach((name) => (form.elements[name].value = values[name]));

function takeEdit() {
  const edited = document.getElementById("edited");
  if (edited) {
    beforeEdits.push(Object.fromEntries(new FormData(form)));
    fill(JSON.parse(edited.dataset.form));
  }
}

function showView() {
  const state = document.getElementById("view-state");
  view.hidden = !state;
  if (!state) return;
  tools.replaceChildren(state.content);
  shown = state.dataset.shown;
  matches = JSON.parse(state.dataset.matches);
  if (frame.dataset.src === state.dataset.src) {
    frame.contentWindow.postMessage(matches, "*");
  } else {
    frame.dataset.src = state.dataset.src;
    frame.contentWindow.location.replace(state.dataset.src); // with no entry in the browser's history
  }
}

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  if (data.isReady) source.postMessage(matches, "*");
  if (data.picked) ask("pick", { part: data.picked, shown });
});

form.addEventListener("input", (event) => {
  clearTimeout(timer);
  // Not for a typed address, since half of one may be another host's.
  const isPasted = event.target.name === "url" && event.inputType === "insertFromPaste" && !form.elements.rules.value;
  timer = setTimeout(ask, isPasted ? 0 : TYPING_PAUSE, isPasted ? "preview" : "reread");
});

form.addEventListener("submit", async (event) => {
  if (event.submitter?.value === "preview") {
    event.preventDefault();
    ask("preview");
  } else if (preview.getAttribute("aria-busy") === "true") {
    event.preventDefault(); // or what has just been picked would be lost
    await queue;
    setTimeout(() => form.requestSubmit(event.submitter));
  }
});

preview.addEventListener("change", ({ target }) => {
  const row = target.closest("[data-field]");
  ask("change", { field: row.dataset.field, new_name: row.dataset.field, [target.dataset.key]: target.value });
});

document.querySelector(".picker").addEventListener("click", ({ target }) => {
  if (target.dataset.show) {
    ask("reread", { shown: target.dataset.show });
  } else if ("remove" in target.dataset) {
    ask("remove", { field: target.closest("[data-field]").dataset.field });
  } else if (target.id === "undo") {
    fill(beforeEdits.pop());
    ask("reread");
  } else if (target.id === "watch") {
    form.elements.read_as.value = "page";
    ask("reread");
  }
});

if ("previewNow" in form.dataset) {
  ask("preview");
}
