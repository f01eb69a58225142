"""Found rows that deserve no rule. One that is bent to take them would also take wrong rows tomorrow."""

from collections import Counter
from collections.abc import Sequence

from turbohtml import Element

from mole_processor.content.html_tree import only_elements
from mole_processor.lists.found import ListRow
from mole_processor.selectors.steps import ancestors_of

_FEW = 0.1


def without_strays(rows: Sequence[ListRow]) -> Sequence[ListRow]:
    """Less a few undated boxes that were picked from among their like."""
    usual, _ = Counter(row.element.tag for row in rows).most_common(1)[0]
    undated = {row.element for row in rows if "published_at" not in row.fields}
    if len(undated) > _FEW * len(rows):
        return rows
    elements = {row.element for row in rows}
    picked = {
        parent
        for parent in {element.parent for element in undated if element.tag != usual}
        if parent and _is_picked_from(list(only_elements(parent)), undated, elements)
    }
    return [row for row in rows if not (row.element in undated and row.element.parent in picked)]


def split_rows(rows: Sequence[ListRow]) -> dict[Element, list[ListRow]]:
    """By the element that holds them, and stands as most rows do: a post whose text links to another."""
    (tag, parent), count = Counter((row.element.tag, row.element.parent) for row in rows).most_common(1)[0]
    parts: dict[Element, list[ListRow]] = {}
    for row in rows if count > len(rows) / 2 else ():
        for holder in ancestors_of(row.element):
            if (holder.tag, holder.parent) == (tag, parent):
                parts.setdefault(holder, []).append(row)
    return parts


def _is_picked_from(siblings: list[Element], undated: set[Element], rows: set[Element]) -> bool:
    sorts = {_sort_of(each) for each in siblings if each in undated}
    return any(_sort_of(each) in sorts and each not in rows and each.select_one("a") for each in siblings)


def _sort_of(element: Element) -> tuple[str, str | None]:
    return element.tag, element.attr("class")
