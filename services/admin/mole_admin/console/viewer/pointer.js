// Runs within the view of a page. It marks what the editor tells it to, and tells the editor what was picked.
const part = (id) => document.querySelector(`[data-n="${CSS.escape(id)}"]`);
const isLeaf = (element) => !element.querySelector("[data-n]") || [...element.childNodes].some((node) => node.data?.trim());
const values = [...document.querySelectorAll("[data-n]")].filter((each) => each.textContent.trim() && isLeaf(each));
let pointed = null;
let hasScrolled = false;

function point(element) {
  pointed?.classList.remove("pointed");
  pointed = element;
  pointed?.classList.add("pointed");
}

function pick() {
  if (pointed) parent.postMessage({ picked: pointed.dataset.n }, "*");
}

function mark({ rows, fields }) {
  for (const each of document.querySelectorAll(".row, .value")) {
    each.classList.remove("row", "value");
    delete each.dataset.field;
  }
  rows.forEach((id) => part(id)?.classList.add("row"));
  for (const [name, ids] of fields) {
    const found = ids.map(part).filter(Boolean);
    found.forEach((each) => each.classList.add("value"));
    if (found[0]) found[0].dataset.field = [found[0].dataset.field, name].filter(Boolean).join(", ");
  }
  // Past the menus, which are long without their styles.
  const first = document.querySelector(".row") ?? document.querySelector(".value") ?? document.querySelector("main h1, article h1, h1");
  if (first && !hasScrolled) scrollTo(0, first.getBoundingClientRect().top + scrollY - 48);
  hasScrolled = true;
}

function neighbour(step) {
  if (!pointed) return document.querySelector(".value") ?? values.find((each) => each.getBoundingClientRect().top >= 0);
  const follows = (each) => pointed.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  return step > 0 ? values.find(follows) : values.findLast((each) => each !== pointed && !follows(each));
}

const MOVES = {
  ArrowDown: () => neighbour(1),
  ArrowUp: () => neighbour(-1),
  ArrowLeft: () => pointed?.parentElement.closest("[data-n]"),
  ArrowRight: () => pointed?.querySelector("[data-n]"),
};

document.body.classList.add("picking");
document.body.tabIndex = 0;
addEventListener("message", (event) => event.source === parent && event.data.rows && mark(event.data));
addEventListener("mousemove", (event) => point(event.target.closest("[data-n]")));
addEventListener("click", (event) => {
  point(event.target.closest("[data-n]"));
  pick();
});
addEventListener("keydown", (event) => {
  if (event.key === "Enter") pick();
  if (!(event.key in MOVES)) return;
  event.preventDefault();
  point(MOVES[event.key]() ?? pointed);
  if (pointed) {
    pointed.tabIndex = -1; // so that a screen reader reads it
    pointed.focus();
  }
});
parent.postMessage({ isReady: true }, "*");
