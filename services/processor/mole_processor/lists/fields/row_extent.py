"""The element to read each row from, so that all rows have the same layout."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from turbohtml import Element

from mole_processor.lists.found import ListedItem
from mole_processor.lists.groups import ROW_TAGS

_DEEPEST_LINK, _MOST_LEVELS_UP = 12, 5
_MOST_SHARING = 8


def narrowed(items: Sequence[ListedItem]) -> list[ListedItem]:
    """An item that is alone in its group has the whole group for a row, with its heading."""
    paths = [_path(item) for item in items]
    tags = [tuple(element.tag for element in path) for path in paths]
    counts = Counter(tags)
    usual = {
        path for path, count in counts.items() if path and (path[-1] in ROW_TAGS or 2 * count > len(items))
    }
    usual = {path for path in usual if len(path) > 1}
    alike = []
    for item, path, its_tags in zip(items, paths, tags, strict=True):
        depth = next((depth for depth in range(2, len(path)) if its_tags[:depth] in usual), None)
        alike.append(ListedItem(path[depth - 1], item.link, item.url) if depth else item)
    return alike


def widened(items: Sequence[ListedItem]) -> list[ListedItem]:
    """Items that share a line, as an opinion and its dissent do, share its date and its other cells."""
    own = {(item.row.tag, item.row.parent) for item in items if item.row.tag in ("tr", "li", "p")}
    lines = [None if (item.row.tag, item.row.parent) in own else _line_of(item.row) for item in items]
    shared = {
        line
        for line, count in Counter(lines).items()
        if line and 1 < count <= _MOST_SHARING and ((line.tag, line.parent) in own or _has_headers(line))
    }
    return [
        ListedItem(line, item.link, item.url) if line and line in shared else item
        for item, line in zip(items, lines, strict=True)
    ]


def _line_of(row: Element) -> Element | None:
    around = [each for each in islice(row.ancestors, _MOST_LEVELS_UP) if isinstance(each, Element)]
    return next((each for tags in (("tr",), ("li", "p")) for each in around if each.tag in tags), None)


def _has_headers(line: Element) -> bool:
    """Unlike a table that only lays out cards side by side."""
    table = line.closest("table") if line.tag == "tr" else None
    first = table.select_one("tr") if table else None
    return bool(first and first != line and len(first.select("th")) > 1)


def _path(item: ListedItem) -> list[Element]:
    """From the link up to the row. Empty if that is far, or the link is beside the row."""
    path = []
    for element in (item.link, *islice(item.link.ancestors, _DEEPEST_LINK)):
        if isinstance(element, Element):
            path.append(element)
        if element == item.row:
            return path
    return []
