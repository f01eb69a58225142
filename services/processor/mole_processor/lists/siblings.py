"""The rest of an item that no one element holds: a <dt>'s <dd>, a heading's paragraph, a link's line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, takewhile

from turbohtml import Element, Node, Text

from mole_processor.article.layout import HEADINGS
from mole_processor.lists.boxes import BLOCK_TAGS, Box
from mole_processor.lists.found import ListedItem
from mole_processor.lists.scoring import RatedRow

_MOST_NODES = 24  # on one side of a row
_MOST_AFTER_A_LONE_ROW = 3
_OPENS_AN_ITEM = frozenset({*HEADINGS, "dt"})
_ENDS_AN_ITEM = frozenset({*HEADINGS, "hr", "nav", "footer", "aside", "form"})

Kind = tuple[str, str, int]
_TEXT, _BREAK = ("", "", 0), ("br", "", 0)


def listed_items(rows: Sequence[RatedRow]) -> list[ListedItem]:
    items: list[ListedItem] = []
    elements = _with_their_ancestors(rows)
    for _, together in groupby(rows, lambda row: row.box.parent):
        run = list(together)
        is_inline = all(row.box.tag not in BLOCK_TAGS and not row.link.is_a_card for row in run)
        head = _near(run[0].box.element.previous_siblings, elements)[::-1]
        gaps = [_near(row.box.element.next_siblings, elements) for row in run]
        sides = _split_lines(head, gaps) if is_inline else None
        sides = sides or _split_blocks(run[0], head, gaps, is_inline=is_inline)
        items += (
            ListedItem(row.box.element, row.link.box.element, row.link.url, tuple(before), tuple(after))
            for row, (before, after) in zip(run, sides, strict=True)
        )
    return items


def _with_their_ancestors(rows: Sequence[RatedRow]) -> set[Element]:
    """A row that is not closed has the next ones within it."""
    boxes: set[Box] = set()
    for row in rows:
        box: Box | None = row.box
        while box and box not in boxes:
            boxes.add(box)
            box = box.parent
    return {box.element for box in boxes}


def _near(siblings: Iterable[Node], rows: set[Element]) -> list[Node]:
    """Up to the next row."""
    nodes = islice(takewhile(lambda node: node not in rows, siblings), _MOST_NODES)
    return [node for node in nodes if type(node) is Element or (type(node) is Text and node.data.strip())]


def _kind(node: Node) -> Kind:
    if not isinstance(node, Element):
        return _TEXT
    cells = sum(type(child) is Element for child in node) if node.tag == "tr" else 0
    return node.tag, "" if cells else (node.attr("class") or "").partition(" ")[0], cells


def _in_one_line(nodes: Iterable[Node]) -> list[Node]:
    return list(takewhile(lambda node: _kind(node)[0] not in BLOCK_TAGS, nodes))


def _split_lines(head: list[Node], gaps: list[list[Node]]) -> list[tuple[list[Node], list[Node]]] | None:
    """Where a <br> parts the rows, each has its own line, and then its share of the lines between them."""
    if any(len(_in_one_line(gap)) == len(gap) for gap in gaps[:-1]):
        return None
    leads = [_in_one_line(reversed(nodes))[::-1] for nodes in (head, *gaps[:-1])]
    rests = [_in_one_line(gap) for gap in gaps]
    between = [
        gap[len(rest) : len(gap) - len(lead)]
        for gap, rest, lead in zip(gaps, rests, [*leads[1:], []], strict=True)
    ]
    sides = _split(head[: len(head) - len(leads[0])], between, None)
    return [
        (_trimmed([*before, *lead]), _trimmed([*rest, *after]))
        for lead, rest, (before, after) in zip(leads, rests, sides, strict=True)
    ]


def _trimmed(nodes: list[Node]) -> list[Node]:
    return nodes if any(_kind(node) != _BREAK for node in nodes) else []


def _split_blocks(
    first: RatedRow, head: list[Node], gaps: list[list[Node]], *, is_inline: bool
) -> list[tuple[list[Node], list[Node]]]:
    row = first.box.element
    if is_inline or row.tag in _OPENS_AN_ITEM:
        return _split(head, gaps, None)
    # A row that is an item by itself has only what nearly every other has: not a row that lacks its link.
    between = gaps[:-1]
    counts = Counter(kind for gap in between for kind in set(map(_kind, gap)))
    usual = {kind for kind, count in counts.items() if count > 0.6 * len(between)}
    if len(between) < 2 or counts[_kind(row)] < len(between):
        usual.discard(_kind(row))
    if row.tag == "tr" and not between and first.end > first.box.end:
        usual.update(map(_kind, gaps[0][:1]))
    if row.tag == "dd":
        usual.add(_kind(head[-1]) if head else _BREAK)
    return _split(head, gaps, usual)


def _split(
    head: list[Node], gaps: list[list[Node]], usual: set[Kind] | None
) -> list[tuple[list[Node], list[Node]]]:
    """What stands between two rows is the first's, except what the list starts with and does not end with."""
    *between, tail = gaps
    leading = _leading_kinds(head, between, tail)
    seen = {_kind(node) for gap in between for node in gap}
    longest = max(map(len, between), default=_MOST_AFTER_A_LONE_ROW)

    def lead_in(nodes: list[Node]) -> list[Node]:
        ends_so = leading and list(map(_kind, nodes[-len(leading) :])) == leading
        return nodes[-len(leading) :] if ends_so and (usual is None or usual.issuperset(leading)) else []

    def belongs(node: Node) -> bool:
        kind = _kind(node)
        return kind in usual if usual is not None else kind[0] not in _ENDS_AN_ITEM and kind[0] != "dt"

    befores = [lead_in(nodes) for nodes in (head, *between)]
    afters = [gap[: len(gap) - len(lead)] for gap, lead in zip(between, befores[1:], strict=True)]
    last = takewhile(lambda node: not between or _kind(node) in seen, tail[: longest - len(leading)])
    return [
        (before, list(takewhile(belongs, after)))
        for before, after in zip(befores, [*afters, last], strict=True)
    ]


def _leading_kinds(head: list[Node], between: list[list[Node]], tail: list[Node]) -> list[Kind]:
    if not between:
        return [_kind(node) for node in head[-1:] if _kind(node)[0] in ("dt", "time")]
    first, last = list(map(_kind, between[0])), list(map(_kind, between[-1]))
    # The last row's <br> is often left out.
    trailing = sum(1 for _ in _common(last, map(_kind, tail)))
    unclaimed = [] if all(kind == _BREAK for kind in last[trailing:]) else last[trailing:]
    return list(_common(reversed(first), map(_kind, reversed(head))))[: len(unclaimed)][::-1]


def _common(first: Iterable[Kind], second: Iterable[Kind]) -> Iterator[Kind]:
    return (pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
