"""How much a group of links looks like a page's list."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mole_processor.lists.boxes import Box, Link
from mole_processor.lists.groups import HEADLINE, ROW_TAGS, Row, group_links, rows_of
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region

_FULL_TITLE, _FULL_NAME, _FULL_ROW = 50, 30, 150  # sizes beyond which more text adds nothing
_SOME_TEXT = 12
_NUMBER_AS_A_TITLE = 6  # the size that a number or a date counts for
_LONGEST_DATE = 25
_LONGEST_LAST_ROW = 400
_MOST_LINKS_BETWEEN_ROWS = 12
_MOST_EMPTY_BOXES = 8  # that end a row
_MIXED = 0.6
_FILTER_LABEL = re.compile(r"\W*(?:\d{1,4}(?:[-–/]\d{2,4})?[年년]?|[A-Za-z])?\W*(?:\(\d+\))?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LETTER = re.compile(r"[^\W\d_]")


class RatedRow(NamedTuple):
    link: Link
    box: Box
    end: int  # of its text, with the siblings that follow it
    end_link: int
    worth: float  # as an item
    naming: float  # the link's worth as the row's own, beside its other links
    is_dated: bool
    is_named: bool  # its link has words of its own
    is_titled: bool  # and they are a heading, or as long as one
    has_text: bool  # beside its link
    is_navigation: bool

    @property
    def is_plainly_an_item(self) -> bool:
        target = self.link.target
        is_a_story = self.is_titled and target.names_one_thing
        return (
            self.has_text and not self.is_navigation and (self.is_dated or is_a_story or target.is_a_document)
        )


@dataclass(eq=False)
class Candidate:
    rows: list[RatedRow]
    region: Region
    quality: float  # the worth of its average row
    score: float

    @cached_property
    def naming(self) -> float:
        distinct = len({row.link.page for row in self.rows})
        return sum(row.naming for row in self.rows) * distinct / len(self.rows) ** 2

    @cached_property
    def is_dated(self) -> bool:
        return most([row.is_dated for row in self.rows])

    @cached_property
    def is_titled(self) -> bool:
        return most([row.is_titled for row in self.rows])

    @cached_property
    def are_files(self) -> bool:
        return most([row.link.target.is_a_document for row in self.rows])

    @cached_property
    def is_of_listings(self) -> bool:
        """Of tags, authors or further pages, with no headlines among them."""
        others = [row for row in self.rows if not row.is_navigation]
        is_mostly = len(others) * 2 < len(self.rows)
        return is_mostly and not most([row.is_titled and row.link.target.names_one_thing for row in others])


def most(signs: Sequence[bool]) -> bool:
    """At least half."""
    return sum(signs) * 2 >= len(signs) > 0


def rated_groups(links: Iterable[Link], outline: Outline) -> list[Candidate]:
    """The best first."""
    groups = [_rate(rows, outline) for rows in group_links(links)]
    for group in groups[:]:
        # A few items may share their markup with many other links, as in a page that tables lay out.
        items = [row.link for row in group.rows if row.is_plainly_an_item]
        if 0 < len(items) < len(group.rows) * _MIXED:
            groups.append(_rate(rows_of(items), outline))
    return sorted(groups, key=lambda group: -group.score)


def _rate(rows: Sequence[Row], outline: Outline) -> Candidate:
    labels = Counter(row.link.label for row in rows)
    most_alike = max(2, len(rows) // 4) if len(rows) > 2 else 1
    rated = [
        _rate_row(row, following, outline, is_repeated=labels[row.link.label] > most_alike)
        for row, following in zip(rows, [*rows[1:], None], strict=True)
    ]
    # Rows that are nothing but the same label count once, as do the months of many years.
    count = min(
        len({row.link.page for row in rated}),
        len({row.link if row.has_text else row.link.label for row in rated}),
    )
    quality = sum(row.worth for row in rated) / len(rated)
    # Many poor rows do not outweigh a few good ones, and one row is hardly a repetition.
    return Candidate(rated, rows[len(rows) // 2].link.box.region, quality, quality * (count - 0.5) ** 0.8)


def _rate_row(row: Row, following: Row | None, outline: Outline, *, is_repeated: bool) -> RatedRow:
    link, box = row
    anchor, target = link.box, link.target
    is_a_document = target.is_a_document
    last = _second_row(row, outline) if box.tag == "tr" and not following else None
    end, end_plain, end_date, end_link = _end_of(last or box, following.box if following else None)
    dates, dates_in_link = end_date - box.first_date, anchor.end_date - anchor.first_date
    is_a_number = not _LETTER.search(link.label) or (dates_in_link > 0 and anchor.size < _LONGEST_DATE)
    title = 0 if is_repeated else min(anchor.size, _NUMBER_AS_A_TITLE) if is_a_number else anchor.size
    in_card = max(0, anchor.size - _FULL_TITLE) if link.is_a_card else 0  # its summary
    plain = end_plain - box.start_plain + in_card
    rest = min(end - box.start - anchor.size + in_card, plain + _FULL_TITLE)  # other links count for little
    is_a_heading, has_text = link.is_a_heading and title > 0, plain >= _SOME_TEXT or dates > dates_in_link
    is_bare = not (
        is_a_document or link.is_a_card or (has_text and not _YEAR.fullmatch(link.label)) or box.is_a_record
    )
    is_navigation = _leads_to_a_listing(link, outline) or bool(
        is_bare
        and link.label
        and (_FILTER_LABEL.fullmatch(link.label) or (title < HEADLINE and "filter=" in target.query))
    )

    doubt = 1.0
    if is_navigation:
        doubt = 0.4 if title >= HEADLINE else 0.1
    elif link.is_in_a_sentence and not (is_a_document and dates):
        doubt = 0.3
    elif link.page in outline.in_menus and not dates:
        doubt = 0.5
    of_address = 0.25 * target.names_one_thing
    of_link = 0.25 + min(title / _FULL_TITLE, 1) + 0.5 * is_a_heading + 1.25 * is_a_document + of_address
    of_row = 0.5 + min(rest / _FULL_ROW, 1) + (dates > 0) + 0.5 * box.is_a_record
    naming = min(title / _FULL_NAME, 1) + is_a_heading + 0.4 * is_a_document + of_address
    if "#" in link.url and "#" not in link.page and not is_a_document:  # its comments, or its last post
        naming /= 2
    return RatedRow(
        *(link, box, end, end_link),
        worth=of_link * of_row * doubt,
        naming=naming * doubt,
        is_dated=dates > 0,
        is_named=title > 0 and not is_a_number,
        is_titled=(title >= HEADLINE or is_a_heading) and not link.is_in_a_sentence,
        has_text=has_text,
        is_navigation=is_navigation,
    )


def _leads_to_a_listing(link: Link, outline: Outline) -> bool:
    target = link.target
    if target.is_a_picture or target.passes_on_a_url:
        return True
    if target.host != outline.target.host:
        return False
    if target.query and target.query == outline.target.query and link.box.size < HEADLINE:
        return target.folder == outline.target.folder and not target.is_a_document  # it acts on this page
    is_above = not target.query and outline.target.path.startswith(target.path.rstrip("/") + "/")
    return is_above or target.is_a_further_page or target.is_a_listing or target.is_a_front_page


def _second_row(row: Row, outline: Outline) -> Box | None:
    """An item may go on in a row with fewer cells. With no next item, nothing else shows that."""
    link, box = row
    if box.is_a_record or not (link.target.names_one_thing or link.box.size >= HEADLINE):
        return None
    first = bisect_left(outline.boxes, box.end, key=lambda each: each.start)
    near = outline.boxes[first : first + _MOST_EMPTY_BOXES]
    second = next((each for each in near if each.parent is box.parent and each.size), None)
    return second if second and second.cells < box.cells and second.size <= _LONGEST_LAST_ROW else None


def _end_of(box: Box, following: Box | None) -> tuple[int, int, int, int]:
    """In text, text outside links, dates and links. A heading, say, is followed by the rest of its item."""
    parent, is_whole = box.parent, box.tag in ROW_TAGS or box.tag == "div"
    if (
        following
        and following.parent is parent
        and following.first_link - box.end_link <= _MOST_LINKS_BETWEEN_ROWS
    ):
        end_link = box.end_link if is_whole else following.first_link
        return following.start, following.start_plain, following.first_date, end_link
    is_last = parent and not is_whole and parent.end_link == box.end_link
    last = parent if parent and is_last and parent.end - box.end <= _LONGEST_LAST_ROW else box
    return last.end, last.end_plain, last.end_date, box.end_link
