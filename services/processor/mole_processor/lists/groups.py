"""Links that stand at the same place in repeated markup, each with its row."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mole_processor.lists.boxes import Box, Link

HEADLINE = 20  # the size of the shortest text that looks like one

ROW_TAGS = frozenset({"li", "tr", "article"})
_NEVER_A_ROW = frozenset({"body", "main", "ul", "ol", "tbody"})
_MOST_COLUMNS = 4
_MOST_ROWS = 0.7
_TALLEST_ROW = 16  # in levels above its link
_LONGEST_LONE_ROW, _MOST_LINKS_IN_A_LONE_ROW = 800, 8


class Row(NamedTuple):
    link: Link
    box: Box


def group_links(links: Iterable[Link]) -> Iterator[list[Row]]:
    by_path: defaultdict[int, list[Link]] = defaultdict(list)
    for link in links:
        by_path[link.box.path].append(link)
    for alike in by_path.values():
        for column in _split_by_place(_without_repeats(alike)):
            yield from map(rows_of, _split_by_target(column))


def rows_of(links: Sequence[Link]) -> list[Row]:
    """A row is the largest box that holds no other of these links. They are in the page's order."""
    if len(links) == 1:
        return [Row(links[0], _lone_row(links[0]))]
    chains = [own_boxes(link, links[max(place - 1, 0) : place + 2]) for place, link in enumerate(links)]
    # The only item of a month has the month's whole block to itself, but its row is like the others.
    tops = Counter(chain[-1].path for chain in chains)
    usual = {path for path, count in tops.items() if count > max(1, len(links) // 5)}
    usual |= {chain[-1].path for chain in chains if chain[-1].tag in ROW_TAGS}
    return [
        Row(link, next((box for box in chain if box.path in usual and _is_top(box, chain)), chain[-1]))
        for link, chain in zip(links, chains, strict=True)
    ]


def _is_top(box: Box, chain: list[Box]) -> bool:
    """Several boxes may have one path."""
    return box is chain[-1] or (box.parent is not None and box.parent.path != box.path and box.tag != "a")


def own_boxes(link: Link, neighbours: Sequence[Link]) -> list[Box]:
    first, last = neighbours[0], neighbours[-1]
    chain = [link.box]
    while (box := chain[-1].parent) and box.parent and len(chain) < _TALLEST_ROW:
        if (first is not link and box.holds(first)) or (last is not link and box.holds(last)):
            break
        chain.append(box)
    return chain


def _lone_row(link: Link) -> Box:
    """With no neighbours to go by, a row is a box of a row's usual tag, or else of its usual size."""
    chain = own_boxes(link, [link])
    nearest = next((box for box in chain if box.tag in ROW_TAGS), None)
    if nearest and nearest.is_a_record:
        return nearest
    row = link.box
    for box in chain[1:]:
        is_large = box.size > _LONGEST_LONE_ROW or box.end_link - box.first_link > _MOST_LINKS_IN_A_LONE_ROW
        if is_large or row is nearest or box.tag in _NEVER_A_ROW or (box.has_an_h1 and not link.is_a_heading):
            break
        row = box
    return row


def _without_repeats(links: list[Link]) -> list[Link]:
    """Of a picture and a title that lead to the same page, keeps the title."""
    return [max(run, key=lambda link: link.box.size) for _, run in groupby(links, lambda link: link.page)]


def _split_by_target(links: list[Link]) -> Iterator[list[Link]]:
    """Parts titles from authors, say, where each row has both in the same markup."""
    for _ in range(_MOST_COLUMNS):
        shapes = Counter(link.target.shape for link in links)
        if len(shapes) == 1:
            break
        usual = max(shapes, key=shapes.__getitem__)
        alike = [link for link in links if link.target.shape == usual]
        others = [link for link in links if link.target.shape != usual]
        numbers = [link.number for link in others]
        rows = [row.box for row in rows_of(alike) if len(alike) > 1 or row.box.tag in ROW_TAGS]
        shared = sum(
            bisect_left(numbers, row.first_link) < bisect_left(numbers, row.end_link) for row in rows
        )
        if shared < len(alike) * _MOST_ROWS:
            break
        yield alike
        links = others
    yield links


def _split_by_place(links: list[Link]) -> Iterable[list[Link]]:
    """Parts the first link of each line from the second, where their markup is the same."""
    lines = [list(line) for _, line in groupby(links, lambda link: link if link.is_a_card else link.line)]
    if len(lines) == len(links):
        return [links]
    labels = Counter(link.label for link in links)
    if _are_all_items(links, len(lines), len(labels)):
        return [links]
    columns: defaultdict[int, list[Link]] = defaultdict(list)
    for line in lines:
        # Only some rows may start with a picture, a category or a mark such as "New".
        named = (
            link for link in line if link.label and labels[link.label] == 1 and not link.target.is_a_listing
        )
        first = next(named, line[0])
        for place, link in enumerate([first, *(link for link in line if link is not first)]):
            columns[min(place, _MOST_COLUMNS)].append(link)
    return columns.values()


def _are_all_items(links: list[Link], lines: int, labels: int) -> bool:
    is_one_shape = len({link.target.shape for link in links}) == 1
    are_headlines = all(link.box.size >= HEADLINE for link in links)
    if lines == 1 and (are_headlines or len(links) > _MOST_COLUMNS):
        return True
    are_names = labels == len(links) >= 2 * lines and not any(link.label.isdecimal() for link in links)
    return is_one_shape and (are_names or are_headlines)
