"""The part of a page that an item's `#fragment` names, where one page holds many items."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from turbohtml import Document, Element, Text

from mole.documents import Fields
from mole_processor.content.html_text import html_to_text, readable_text
from mole_processor.content.html_tree import parent_of, select_from
from mole_processor.error_pages.similarity import are_similar_titles

_RANKS = {f"h{level}": level for level in range(1, 7)} | {"dt": 7}
_HEADING = ", ".join(_RANKS)
_ANCHOR = "[id], a[name]"
_LONGEST_LABEL = 200
_DIGITS = re.compile(r"\d+")


def own_part(tree: Document, fragment: str, title: str, whole: Fields) -> Fields:
    """`whole` is the page as one article, which stands if the item with this title is all of it."""
    anchors = [
        (name, node) for node in tree.select(_ANCHOR) if (name := node.attr("id") or node.attr("name"))
    ]
    target = next((node for name, node in anchors if name in (fragment, unquote(fragment))), None)
    is_titled_so = not title or are_similar_titles(title, whole.get("title", ""))
    shared = {name: whole[name] for name in whole.keys() & {"language"}}
    if not target:  # it has left the page, unless this is a tracker's mark
        has_others = any(_are_alike(name, fragment) or node.tag in _RANKS for name, node in anchors)
        return shared if has_others and not is_titled_so else whole
    peers = {node for name, node in anchors if name != fragment and _are_alike(name, fragment)}
    heading, text = _part_at(target, peers)
    is_its_own = bool(heading and are_similar_titles(title, heading) and heading != whole.get("title"))
    if is_its_own or (peers and text) or (heading and not is_titled_so):
        return shared | {name: value for name, value in (("title", heading), ("text", text)) if value}
    return whole


def _are_alike(name: str, other: str) -> bool:
    return bool(_DIGITS.search(name)) and _DIGITS.sub("0", name) == _DIGITS.sub("0", other)


def _part_at(target: Element, peers: set[Element]) -> tuple[str, str]:
    """Its heading, if it has one, and its text."""
    start = target
    # An anchor may stand in its heading, and a heading alone in a box of its own.
    while (parent := parent_of(start)) and parent.tag not in ("body", "html") and _only_labels(start, parent):
        start = parent
    if start.tag not in _RANKS and not start.text.strip():
        following = next((node for node in _after(start) if node.text.strip()), None)
        start = following if isinstance(following, Element) and following.tag in _RANKS else start
    heading = start if start.tag in _RANKS else start.select_one(_HEADING)
    label = readable_text(heading) if heading else ""
    own = readable_text(start).removeprefix(label).strip()
    if own:
        return label, own
    rank = _RANKS[heading.tag] if heading else max(_RANKS.values())
    parts = []
    for node in _after(start):
        if isinstance(node, Element) and _starts_another_part(node, rank, peers):
            break
        parts.append(node.html)
    return label, html_to_text("".join(parts))


def _only_labels(node: Element, parent: Element) -> bool:
    if node.tag not in _RANKS and parent.tag in _RANKS:
        return True
    return len(text := parent.text.strip()) <= _LONGEST_LABEL and text == node.text.strip()


def _starts_another_part(node: Element, rank: int, peers: set[Element]) -> bool:
    headings = select_from(node, _HEADING)
    is_a_heading = bool(headings) and node.tag != "dl" and _RANKS[headings[0].tag] <= rank
    return is_a_heading or node.tag == "footer" or not peers.isdisjoint(select_from(node, _ANCHOR))


def _after(node: Element) -> Iterator[Element | Text]:
    return (each for each in node.next_siblings if isinstance(each, Element | Text))
