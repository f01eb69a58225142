"""From the places where known items stand in a page to the rows of their list, the new ones included."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element

from mole.documents import Fields
from mole_processor.content.html_tree import only_elements, parent_of
from mole_processor.rule_search.columns import inherited
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import key_of
from mole_processor.rule_search.page import Page
from mole_processor.rule_search.places import spots_of, values_in
from mole_processor.selectors.names import kind_of_name
from mole_processor.selectors.steps import spread

_MOST_GROUPS = 6
_HIGHEST = 30
_MOST_PLACES = 12  # of one item

Line = tuple[Element, ...]  # an element and its ancestors, the nearest first
Anchors = list[tuple[Line, Fields]]  # where the values that name known items stand, in the page's order


@dataclass
class Rows:
    """Elements that are built alike, in the page's order."""

    elements: list[Element]
    known: dict[Element, Fields]
    key: str  # the field by which they were known


def rows_around_known_items(page: Page, known: Known) -> Iterator[tuple[Rows, Anchors]]:
    """Each comes with all the places of known items."""
    for name, items in known.keys:
        anchors = _anchors(page, known, name, items)
        groups = sorted(_groups(anchors), key=len, reverse=True)[:_MOST_GROUPS]
        seen: list[Rows] = []
        for group in groups:
            height = _height(page, known, group)
            rows = _alike(page, [line_of(line[height]) for line, _ in group])
            if not any(rows == other.elements for other in seen):
                seen.append(Rows(rows, paired(rows, [*group, *anchors], len(group)), name))
                yield seen[-1], anchors
        if groups and len(groups[0]) > 1:
            return


def paired(rows: Sequence[Element], anchors: Anchors, preferred: int) -> dict[Element, Fields]:
    """A row may also link to another item, so only anchors that are placed as the first few count."""
    among, found = set(rows), dict[Element, Fields]()
    paths = set()
    for n, (line, item) in enumerate(anchors):
        if (height := next((h for h, each in enumerate(line) if each in among), None)) is not None:
            path = _path(line[:height])
            paths |= {path} if n < preferred else set()
            if path in paths:
                found.setdefault(line[height], item)
    return found


def signature(element: Element) -> tuple[str, frozenset[str], str]:
    """Of something that holds rows. Numbers tell blocks of one sort apart."""
    classes = frozenset(re.sub(r"\d+$", "", name) for name in classes_of(element))
    return element.tag, classes, re.sub(r"\d+", "", element.attr("id") or "")


def classes_of(element: Element) -> frozenset[str]:
    """Without those of a state, such as `odd` or `new`. A generated name says much within one page."""
    names = (element.attr("class") or "").split()
    return frozenset(name for name in names if kind_of_name(name) != "unstable" or _is_generated(name))


def line_of(element: Element) -> Line:
    return element, *islice(only_elements(element.ancestors), _HIGHEST)


def _is_generated(name: str) -> bool:
    return not re.fullmatch(r"[A-Za-z_-]+(?:[-_]\d+|\d)?", name) or name.startswith(("css-", "sc-"))


def _anchors(page: Page, known: Known, name: str, items: dict[str, Fields]) -> Anchors:
    rule, anchors, counts = known.rules[name], Anchors(), Counter[str]()
    for spot, value in values_in(page.root, rule, max(map(len, items)), page.context, page.kept.row):
        if item := items.get(key := key_of(value, rule)):
            counts[key] += 1
            if counts[key] <= _MOST_PLACES and spot.element.closest("head") is None:
                anchors.append((line_of(spot.element), item))
    return anchors


def _path(line: Line) -> tuple[object, ...]:
    """A table's cells are told apart by their column."""
    return tuple((each.tag, _column(each)) if each.tag == "td" else each.tag for each in line)


def _column(cell: Element) -> int:
    return sum(1 for _ in islice(only_elements(cell.previous_siblings), _HIGHEST))


def _groups(anchors: Anchors) -> Iterator[Anchors]:
    """By their tags, and by the names of the ancestors that hold several items. Each has an item once."""
    by_tags: defaultdict[object, Anchors] = defaultdict(list)
    for line, item in anchors:
        by_tags[tuple(each.tag for each in line)].append((line, item))
    for alike in by_tags.values():
        held: defaultdict[Element, set[int]] = defaultdict(set)
        for line, item in alike:
            for each in line:
                held[each].add(id(item))
        groups: defaultdict[object, dict[int, tuple[Line, Fields]]] = defaultdict(dict)
        for line, item in alike:
            names = tuple(signature(each) for each in line if len(held[each]) > 1)
            groups[names].setdefault(id(item), (line, item))
        yield from (list(group.values()) for group in groups.values())


def _height(page: Page, known: Known, group: Anchors) -> int:
    """How far above its anchor a row is: the lowest element that holds the item's values, and is repeated."""
    lines = [line for line, _ in group]
    heights = [
        height
        for height, each in enumerate(lines[0])
        if not height
        or (each.tag not in ("body", "html") and len({line[height] for line in lines}) > 0.7 * len(lines))
    ]
    repeated = [height for height in heights if _is_repeated(lines, height)]
    top = repeated[-1] if repeated else heights[-1]
    if len(repeated) == 1:
        return top
    needed = sorted(_height_of_values(page, known, line[: top + 1], item) for line, item in spread(group, 3))
    least = needed[(len(needed) - 1) // 2]
    for height in repeated:
        # If every known item has the same place among such siblings, these are parts of one row.
        places = {_column(line[height]) for line in lines}
        if height >= least and (len(places) > 1 or len(lines) < 3):
            return height
    return top if repeated else least


def _height_of_values(page: Page, known: Known, line: Line, item: Fields) -> int:
    heights = {each: height for height, each in enumerate(line)}
    needed = 0
    for name, value in item.items():
        spots = spots_of(value, line[-1], known.rules[name], page.context, inherited(page, item, name))
        holders = ([heights[each] for each in line_of(spot.element) if each in heights] for spot in spots)
        needed = max(needed, min((each[0] for each in holders if each), default=0))
    return needed


def _is_repeated(lines: Sequence[Line], height: int) -> bool:
    """A sibling has the same way down to something like the anchor."""
    for line in spread(lines, 8):
        row, down = line[height], line[:height][::-1]
        near = (
            *islice(only_elements(row.previous_siblings), 6),
            *islice(only_elements(row.next_siblings), 6),
        )
        level = [each for each in near if each.tag == row.tag and _shares_a_class(each, row)]
        for step in down:
            level = [child for each in level for child in only_elements(each) if child.tag == step.tag]
        if level:
            return True
    return False


def _shares_a_class(element: Element, other: Element) -> bool:
    mine, theirs = classes_of(element), classes_of(other)
    return bool(mine & theirs) or not (mine and theirs)


def _alike(page: Page, lines: Sequence[Line]) -> list[Element]:
    """The rows' siblings, and those of other blocks that have the same names all the way up."""
    tag = lines[0][0].tag
    ways = {tuple(map(signature, line[1:])) for line in lines}
    is_alike: dict[Element | None, bool] = {None: False}
    rows = []
    for element in page.root.select(tag if tag.isalnum() else "*"):
        if (parent := parent_of(element)) not in is_alike and parent is not None:
            is_alike[parent] = tuple(map(signature, line_of(element)[1:])) in ways
        if is_alike[parent] and element.tag == tag:
            rows.append(element)
    return rows
