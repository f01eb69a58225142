"""The few functions that must run within a page. Each gets its arguments as values, never as code."""

from mole.spec.css import CONTAINS

# Runs before the page's own scripts. It counts changes to the page, and the short timers that are still to
# fire, since a page may build itself a moment after its last request.
WATCH = """(() => {
  if (window !== top) return;
  const timers = new Set(), clear = clearTimeout;
  let changes = 0, depth = 0, arrived = false;
  // Remembered, since a late document.write() makes it "loading" again, and for good.
  document.addEventListener("readystatechange", () => arrived = true);
  new MutationObserver(() => changes++)
    .observe(document, {subtree: true, childList: true, characterData: true});
  for (const name of ["setTimeout", "setInterval"]) window[name] = new Proxy(window[name], {
    apply(set, _, [handler, delay, ...rest]) {
      if (typeof handler !== "function") return set(handler, delay, ...rest);
      const own = depth + 1, id = set(function (...given) {
        timers.delete(id);
        depth = own;
        try { return handler.apply(this, given); } finally { depth = 0; }
      }, delay, ...rest);
      if (delay > 20 && delay <= 3000 && own <= 3) timers.add(id);  // a longer chain is a clock
      return id;
    }
  });
  for (const name of ["clearTimeout", "clearInterval"])
    window[name] = id => { timers.delete(id); clear(id); };
  const state = () => [arrived ? "interactive" : document.readyState, changes, timers.size];
  Object.defineProperty(window, "__moleWatch", {value: state});
})()"""

STATE = "window.__moleWatch ? __moleWatch() : [document.readyState, 0, 0]"

_HELPERS = """
  const all = ({css, xpath}) => {
    if (css) return [...document.querySelectorAll(css)];
    const found = document.evaluate(xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({length: found.snapshotLength}, (_, place) => found.snapshotItem(place));
  };
  const usable = selector => all(selector).find(
    each => each.checkVisibility({visibilityProperty: true}) && !each.matches(":disabled"));
  const absent = selector =>
    all(selector).length ? "it matches only what is hidden or disabled" : "nothing matches it";
  const frame = () => new Promise(done => {  // to its end, where a page learns what has come into view
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 1000);
  });
"""


def selector(css: str) -> dict[str, str]:
    """As the functions below take it."""
    if CONTAINS not in css:
        return {"css": css}
    from cssselect import HTMLTranslator

    return {"xpath": HTMLTranslator().css_to_xpath(css)}


def _function(parameters: str, body: str) -> str:
    return f"async ({parameters}) => {{{_HELPERS}{body}}}"


# These three give {missing: why} while there is no element for them.
WAIT = _function("selector", "return all(selector).length ? {} : {missing: absent(selector)};")

CLICK = _function(
    "selector",
    """
  const element = usable(selector);
  if (!element) return {missing: absent(selector)};
  element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
  await frame();
  await frame();
  if (!element.isConnected) return {missing: "the page keeps replacing it"};
  const box = element.getClientRects()[0];
  const x = box && box.x + box.width / 2, y = box && box.y + box.height / 2;
  if (box && element.contains(document.elementFromPoint(x, y))) return {point: [x, y]};
  element.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));  // something covers it
  return {};""",
)

# One call checks the origin and types, so that the page cannot change between the two.
FILL = _function(
    "selector, text, origin",
    """
  const field = usable(selector);
  if (!field) return {missing: absent(selector)};
  if (text === null || location.origin !== origin) return {origin: location.origin};
  field.focus();
  if (field.matches("select")) {
    const option = [...field.options].find(each => each.label === text || each.value === text);
    if (!option) return {missing: "it has no such option"};
    option.selected = true;
  } else if (field.matches(":read-write")) {
    document.execCommand("selectAll");
    if (/^(date|time|month|week)/.test(field.type) || document.activeElement !== field) field.value = text;
    else document.execCommand("insertText", false, text);
  } else return {problem: "it is not a field that takes text"};
  for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, {bubbles: true}));
  return {};""",
)

_SCROLLERS = """
  const page = document.scrollingElement || document.documentElement;
  const [box] = [...document.querySelectorAll("body, body *")]
    .filter(each => each.scrollHeight > each.clientHeight + 1)
    .filter(each => /auto|scroll/.test(getComputedStyle(each).overflowY))
    .sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight);
"""

# What asks for more may be above a tall footer, so each of the last screens is shown, and on every repeat:
# Chromium keeps the footer in view while rows are added above it.
SCROLL = _function(
    "",
    _SCROLLERS
    + """
  for (const each of box ? [box, page] : [page]) {
    const end = each.scrollHeight - each.clientHeight, screen = Math.max(each.clientHeight * 0.9, 50);
    const last = Math.max(end - 6 * screen, 0), stride = Math.max((last - each.scrollTop) / 15, screen);
    const stops = [];
    for (let top = each.scrollTop + stride; top < last; top += stride) stops.push(top);
    for (let top = last; top < end; top += screen) stops.push(top);
    if (end < 1) {  // it cannot move, so it would hear of nothing
      document.dispatchEvent(new Event("scroll", {bubbles: true}));
      document.elementFromPoint(innerWidth / 2, innerHeight / 2)
        ?.dispatchEvent(new WheelEvent("wheel", {deltaY: screen, bubbles: true}));
    }
    for (const top of [...stops, end]) {
      each.scrollTo({top, behavior: "instant"});
      await frame();
    }
  }""",
)

# Gives the number of screens that are left.
SCROLL_BY = _function(
    "screens",
    _SCROLLERS
    + """
  return Math.max(...(box ? [box, page] : [page]).map(each => {
    const screen = Math.max(each.clientHeight * 0.8, 50);
    each.scrollBy({top: screens * screen, behavior: "instant"});
    return Math.ceil((each.scrollHeight - each.clientHeight - each.scrollTop) / screen);
  }));""",
)

# What tells each row from the others: its links if it has any, since its text may hold a ticking time.
ROWS = _function(
    "selector",
    """
  try {
    return all(selector).map(row =>
      [row, ...row.querySelectorAll("a")].map(each => each.getAttribute("href") || "")
        .filter(href => !/^(#?$|javascript:)/.test(href)).join(" ") || row.textContent.trim().slice(0, 500)
    ).filter(Boolean);
  } catch { return []; }  // a selector that only the processor knows
""",
)

SIZE = _function(
    "",
    _SCROLLERS
    + 'return [document.querySelectorAll("*").length, page.scrollHeight + (box ? box.scrollHeight : 0)];',
)

ASKS_FOR_A_PASSWORD = _function("selector", 'return usable(selector)?.type === "password";')

ADDRESS = "() => location.href"

MARKUP = """most => {
  const root = document.documentElement;
  const markup = (document.doctype ? "<!DOCTYPE html>" : "") + (root ? root.outerHTML : "");
  return [location.href, markup.length > most ? null : markup];
}"""

STORAGE = """() => {
  const copy = name => { try { return Object.entries(window[name]); } catch { return []; } };
  const {origin} = location;
  return {origin, localStorage: copy("localStorage"), sessionStorage: copy("sessionStorage")};
}"""

RESTORE_STORAGE = """saved => {
  for (const name of location.origin === saved.origin ? ["localStorage", "sessionStorage"] : [])
    if (!window[name].length) for (const [key, value] of saved[name]) window[name].setItem(key, value);
}"""
