"""A page's possible lists: each is a group of links, joined with the groups that are its other blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from mole_processor.lists.blocks import Blocks
from mole_processor.lists.boxes import Link
from mole_processor.lists.eligibility import may_be_a_list
from mole_processor.lists.groups import own_boxes
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region
from mole_processor.lists.scoring import Candidate, RatedRow, rated_groups

_MOST_LISTS = 8
_CLEARLY_BETTER = 0.2  # in naming. Otherwise the earlier link stays, so that polls agree
_NEARLY_ALL = 0.8
_FEW_LABELS = 4


class Choice(NamedTuple):
    rows: list[RatedRow]  # in the page's order, one for each URL
    main: Candidate
    score: float
    main_score: float  # without its further blocks


def content_lists(outline: Outline) -> Iterator[Choice]:
    """A list that has a menu's class is taken only if the content has none."""
    content = _lists_in(outline, Region.CONTENT)
    first = next(content, None)
    return chain([first], content) if first else _lists_in(outline, Region.NAMED_MENU)


def _lists_in(outline: Outline, region: Region) -> Iterator[Choice]:
    """Those with the best group first."""
    left = rated_groups((link for link in outline.links if link.box.region is region), outline)
    for _ in range(_MOST_LISTS):
        if not (best := _best_group(left, outline)):
            return
        choice, left = _join(_best_column(best, left, outline), best.score, left, outline)
        yield choice


def _best_group(groups: list[Candidate], outline: Outline) -> Candidate | None:
    """A dated story goes before a few short labels, such as its own "Listen" and "Transcript"."""
    eligible = (group for group in groups if may_be_a_list(group, outline))
    best = next(eligible, None)
    if not best or len(best.rows) > _FEW_LABELS or best.is_dated or best.is_titled:
        return best
    if all(row.has_text or row.link.target.is_a_document for row in best.rows):
        return best
    near = takewhile(lambda group: group.score * 2 >= best.score, eligible)
    return next((group for group in near if group.is_dated and group.is_titled), best)


def in_order(rows: Iterable[RatedRow]) -> list[RatedRow]:
    """Of rows from several groups. One that holds another's link is cut down to what is its own."""
    ordered = sorted(rows, key=lambda row: row.link.number)
    for place, row in enumerate(ordered):
        near = [each.link for each in ordered[max(place - 1, 0) : place + 2]]
        if sum(map(row.box.holds, near)) > 1:
            box = own_boxes(row.link, near)[-1]
            ordered[place] = row._replace(box=box, end=box.end, end_link=box.end_link)
    return ordered


class _Taken:
    """The rows of a list so far."""

    def __init__(self, rows: Iterable[RatedRow], outline: Outline) -> None:
        self.rows: dict[str, RatedRow] = {}
        self._links = bytearray(len(outline.anchors))
        self.add(rows)

    def add(self, rows: Iterable[RatedRow]) -> None:
        for row in rows:
            self.rows.setdefault(row.link.page, row)
            self._links[row.box.first_link : row.end_link] = b"\1" * (row.end_link - row.box.first_link)

    def covers(self, link: Link) -> bool:
        return bool(self._links[link.number])


def _best_column(best: Candidate, groups: list[Candidate], outline: Outline) -> Candidate:
    """Of the links that each of these rows has, the one that names its item."""
    taken = _Taken(best.rows, outline)
    columns = [
        group
        for group in groups
        if _NEARLY_ALL <= len(group.rows) / len(best.rows) <= 1 / _NEARLY_ALL
        and sum(taken.covers(row.link) for row in group.rows) >= _NEARLY_ALL * len(group.rows)
    ]
    least = max(group.naming for group in columns) - _CLEARLY_BETTER
    return min((each for each in columns if each.naming >= least), key=lambda each: each.rows[0].link.number)


def _join(
    main: Candidate, main_score: float, groups: list[Candidate], outline: Outline
) -> tuple[Choice, list[Candidate]]:
    """Also gives the groups that are no part of this list."""
    taken = _Taken(_without_strays(main), outline)
    blocks = Blocks(main, list(taken.rows.values()), outline)
    score, left = main_score, []
    for group in groups:
        new = [row for row in group.rows if row.link.page not in taken.rows]
        if group is main or not new:
            continue
        items = [
            row
            for row in new
            if (blocks.is_within if taken.covers(row.link) else blocks.is_beside)(row, group)
        ]
        if len(items) * 2 >= len(new):
            taken.add(items)
            score += group.score * len(items) / len(group.rows)
        elif sum(not taken.covers(row.link) for row in new) * 2 > len(group.rows):
            left.append(group)
    rows = [row for row in taken.rows.values() if not (row.link.target.query and row.link.is_in_a_header)]
    return Choice(in_order(rows or taken.rows.values()), main, score, main_score), left


def _without_strays(group: Candidate) -> list[RatedRow]:
    """Less the links that only happen to stand as the items do, such as a "More" that ends the list."""
    items = [row for row in group.rows if not row.is_navigation]
    if group.is_of_listings or not items:
        return group.rows
    # The typical items are the dated ones, or else those with the usual kind of URL.
    usual_shape, _ = Counter(row.link.target.shape for row in items).most_common(1)[0]
    typical = [
        row for row in items if (row.is_dated if group.is_dated else row.link.target.shape == usual_shape)
    ]
    is_regular = len(typical) > 1 and (group.is_dated or len(typical) >= 0.7 * len(items))
    shapes = {
        row.link.target.shape
        for row in typical
        if not row.link.is_in_a_sentence or row.link.target.shape == usual_shape
    }
    parents = {row.box.parent for row in typical}

    def is_a_stray(row: RatedRow) -> bool:
        link, has_the_shape = row.link, row.link.target.shape in shapes
        if row.is_navigation:
            return not (row.has_text and row.box.tag != "a" and (row.is_titled or has_the_shape))
        if group.are_files and link.is_in_a_sentence and not (row.is_dated or link.target.is_a_document):
            return True
        if not is_regular or has_the_shape or link.is_a_heading or link.is_a_card:
            return False
        if link.is_in_a_sentence:
            return not link.target.is_a_document
        if group.is_dated and row.is_dated:
            return False
        is_bare = group.is_dated and not (row.is_titled or row.has_text)
        return is_bare or row.box.parent not in parents

    return [row for row in group.rows if not is_a_stray(row)]
