"""An article's main text: the element that holds the most prose, less the furniture inside it."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mole_processor.html_text import readable_text

_NEVER_TEXT = [
    "script",
    "style",
    "template",
    "svg",
    "iframe",
    "nav",
    "footer",
    "button",
    "select",
    "figcaption",
]
_FURNITURE = re.compile(
    r"comment|sidebar|footer|related|share|sharing|social|promo|advert|newsletter|subscri|breadcrumb|cookie"
    r"|popup|modal|recommend|byline|caption|(?:^|[\s_-])(?:ads?|nav|menu|tags)(?:$|[\s_-])",
    re.IGNORECASE,
)
_SHORTEST_PARAGRAPH = 25
_SHARE_BY_DISTANCE = (1, 0.6, 0.3)  # of a paragraph's length, for its parent and the next ancestors
_FURNITURE_SHARE = 0.2


def main_text(tree: LexborHTMLParser) -> str | None:
    if not (body := tree.body):
        return None
    body.strip_tags(_NEVER_TEXT, recursive=True)
    holders = _holders(body)
    for holder in holders:
        _drop_furniture(holder)
    return "\n\n".join(filter(None, map(readable_text, holders))) or None


def _holders(body: LexborNode) -> list[LexborNode]:
    """The best element, with others of its class where a page splits its article into several."""
    scores: Counter[int] = Counter()
    nodes: dict[int, LexborNode] = {}
    trust: dict[int, float] = {}
    for parent, length in _paragraphs(body):
        if parent.mem_id not in trust:
            trust[parent.mem_id] = _trust(parent)
        node: LexborNode | None = parent
        for share in _SHARE_BY_DISTANCE:
            if node and node.tag != "html":
                nodes[node.mem_id] = node
                scores[node.mem_id] += int(length * share * trust[parent.mem_id])
                node = node.parent
    if not scores:
        return body.css("article, main, p")[:1]
    best = nodes[scores.most_common(1)[0][0]]
    if not (classes := best.attributes.get("class")):
        return [best]
    twins = {
        key for key, node in nodes.items() if node.tag == best.tag and node.attributes.get("class") == classes
    }
    twins = {key for key in twins if _depth(nodes[key]) == _depth(best)}
    return [node for node in body.css(best.tag or "*") if node.mem_id in twins] if len(twins) > 1 else [best]


def _paragraphs(body: LexborNode) -> Iterator[tuple[LexborNode, int]]:
    """Each run of prose, as the element that holds it and its length without links."""
    for paragraph in body.css("p, pre"):
        length = _length(paragraph.text()) - sum(_length(link.text()) for link in paragraph.css("a"))
        if length >= _SHORTEST_PARAGRAPH and paragraph.parent:
            yield paragraph.parent, length
    for block in body.css("body, div, td, section, article, main, font"):
        if (length := _length(block.text(deep=False))) >= _SHORTEST_PARAGRAPH:
            yield block if block.css_first("br") or block.tag == "body" else block.parent or block, length


def _drop_furniture(holder: LexborNode) -> None:
    whole = _length(holder.text())
    # Last first, so that nothing is looked at after its ancestor has gone.
    for node in reversed(holder.css("div, section, aside, header, form, ul, ol, p, span[class], h1")):
        if node.mem_id == holder.mem_id or (length := _length(node.text())) * 2 > whole:
            continue
        mostly_links = (
            node.tag != "span" and sum(_length(link.text()) for link in node.css("a")) > 0.8 * length
        )
        if mostly_links or node.tag in ("form", "header", "h1") or _is_furniture(node):
            node.decompose(recursive=False)


def _trust(node: LexborNode | None) -> float:
    for _ in range(5):
        if not node or node.tag in ("body", "html"):
            break
        if _is_furniture(node):
            return _FURNITURE_SHARE
        node = node.parent
    return 1


def _is_furniture(node: LexborNode) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    return node.tag == "aside" or "hidden" in attributes or bool(_FURNITURE.search(names))


def _depth(node: LexborNode | None) -> int:
    depth = 0
    while node:
        depth, node = depth + 1, node.parent
    return depth


def _length(text: str) -> int:
    """In bytes, which weighs a Chinese character about as much as it says."""
    return len("".join(text.split()).encode(errors="replace"))
