"""The part of a page that an item's `#fragment` names, where one page holds many items."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mole.documents import Fields
from mole_processor.content.html_text import html_to_text, readable_text
from mole_processor.error_pages.likeness import are_like_titles

_RANKS = {f"h{level}": level for level in range(1, 7)} | {"dt": 7}
_HEADING = ", ".join(_RANKS)
_ANCHOR = "[id], a[name]"
_LONGEST_LABEL = 200
_DIGITS = re.compile(r"\d+")


def own_part(tree: LexborHTMLParser, fragment: str, title: str, whole: Fields) -> Fields:
    """`whole` is the page as one article, which stands if the item with this title is all of it."""
    anchors = [(name, node) for node in tree.css(_ANCHOR) if (name := node.id or node.attributes.get("name"))]
    target = next((node for name, node in anchors if name in (fragment, unquote(fragment))), None)
    is_titled_so = not title or are_like_titles(title, whole.get("title", ""))
    shared = {name: whole[name] for name in whole.keys() & {"language"}}
    if not target:  # it has left the page, unless this is a tracker's mark
        has_others = any(_are_alike(name, fragment) or node.tag in _RANKS for name, node in anchors)
        return shared if has_others and not is_titled_so else whole
    peers = {node.mem_id for name, node in anchors if name != fragment and _are_alike(name, fragment)}
    heading, text = _part_at(target, peers)
    is_its_own = bool(heading and are_like_titles(title, heading) and heading != whole.get("title"))
    if is_its_own or (peers and text) or (heading and not is_titled_so):
        return shared | {name: value for name, value in (("title", heading), ("text", text)) if value}
    return whole


def _are_alike(name: str, other: str) -> bool:
    return bool(_DIGITS.search(name)) and _DIGITS.sub("0", name) == _DIGITS.sub("0", other)


def _part_at(target: LexborNode, peers: set[int]) -> tuple[str, str]:
    """Its heading, if it has one, and its text."""
    start = target
    # An anchor may stand in its heading, and a heading alone in a box of its own.
    while start.parent and start.parent.tag not in ("body", "html") and _only_labels(start, start.parent):
        start = start.parent
    if start.tag not in _RANKS and not start.text().strip():
        following = next((node for node in _after(start) if node.text().strip()), None)
        start = following if following and following.tag in _RANKS else start
    heading = start if start.tag in _RANKS else start.css_first(_HEADING)
    label = readable_text(heading) if heading else ""
    own = readable_text(start).removeprefix(label).strip()
    if own:
        return label, own
    rank = _RANKS[heading.tag or ""] if heading else max(_RANKS.values())
    parts = []
    for node in _after(start):
        if _starts_another_part(node, rank, peers):
            break
        parts.append(node.html or "")
    return label, html_to_text("".join(parts))


def _only_labels(node: LexborNode, parent: LexborNode) -> bool:
    if node.tag not in _RANKS and parent.tag in _RANKS:
        return True
    return len(text := parent.text().strip()) <= _LONGEST_LABEL and text == node.text().strip()


def _starts_another_part(node: LexborNode, rank: int, peers: set[int]) -> bool:
    if node.is_text_node or not node.is_element_node:
        return False
    heading = node.css_first(_HEADING)
    is_a_heading = bool(heading) and node.tag != "dl" and _RANKS[(heading and heading.tag) or ""] <= rank
    return is_a_heading or node.tag == "footer" or any(each.mem_id in peers for each in node.css(_ANCHOR))


def _after(node: LexborNode) -> Iterator[LexborNode]:
    following = node.next
    while following is not None:
        yield following
        following = following.next
