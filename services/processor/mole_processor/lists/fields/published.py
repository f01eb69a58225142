"""When each row was published: by a column, a heading above it, or else its URL."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mole.documents import TimeWithoutYear
from mole_processor.dates import parse_date
from mole_processor.lists.fields.date_columns import DateColumn, Form, Meaning, form_of
from mole_processor.lists.fields.date_headings import find_date_headings, find_years
from mole_processor.lists.fields.parts import Grid, is_most
from mole_processor.lists.found import ListedItem, Place
from mole_processor.normalizing.page_context import PageContext

_DAY_IN_URL = re.compile(
    r"[/_t-]((?:19|20)\d\d(?:/[01]?\d/[0-3]?\d(?=/)|-[01]\d-[0-3]\d(?!\d)|[01]\d[0-3]\d(?=/|_\d)))"
)
_NAME = "published_at"
_MOST_LAYOUTS = 20


class Published(NamedTuple):
    time: str
    place: Place


def find_published(grid: Grid, chosen: list[DateColumn], context: PageContext) -> list[Published | None]:
    found = [_from_columns(number, chosen, context) for number in range(len(grid.items))]
    if not chosen or chosen[0].meaning is Meaning.UPDATED or not is_most(found):
        above = [
            Published(time, heading.place)
            if heading and (time := context.date(heading.text, _NAME))
            else None
            for heading in find_date_headings(grid.items)
        ]
        found = above if is_most(above) else found
    if any(each and isinstance(each.time, TimeWithoutYear) for each in found):
        found = list(map(_in_year, found, find_years(grid.items)))
    # Not row by row: a page may show one row's date only for a while.
    if not any(found) and is_most(_DAY_IN_URL.search(item.url) for item in grid.items):
        return [_from_url(item, context) for item in grid.items]
    return found


def choose_columns(columns: list[DateColumn], rows: int) -> list[DateColumn]:
    """The best, and then those that rows of another layout have in its place."""
    usable = [each for each in columns if each.meaning is not Meaning.OTHER]
    ranked = sorted(usable, key=lambda each: (2 * len(each.parts) <= rows, -each.meaning, -each.form))
    chosen: list[DateColumn] = []
    covered: set[int] = set()
    for each in ranked[:_MOST_LAYOUTS]:
        is_worse = chosen and each.meaning is Meaning.UPDATED and chosen[0].meaning > each.meaning
        # A date in the text of one row in many is that row's subject.
        is_stray = not (each.attribute or each.is_labelled) and 4 * len(each.parts) < rows and not chosen
        if covered.isdisjoint(each.parts) and not (is_worse or is_stray):
            chosen.append(each)
            covered.update(each.parts)
    return chosen


def _from_columns(row: int, columns: Sequence[DateColumn], context: PageContext) -> Published | None:
    for each in columns:
        if part := each.parts.get(row):
            text, place = each.read(part)
            if (each.is_labelled or form_of(text) is not Form.NONE) and (time := context.date(text, _NAME)):
                return Published(time, place)
    return None


def _in_year(found: Published | None, year: str | None) -> Published | None:
    if not (found and year and isinstance(found.time, TimeWithoutYear)):
        return found
    time = year + found.time[4:]
    return found._replace(time=TimeWithoutYear(time)) if parse_date(time) else None


def _from_url(item: ListedItem, context: PageContext) -> Published | None:
    day = _DAY_IN_URL.search(item.link.attr("href") or "")
    time = context.date(day[1], _NAME) if day else None
    return Published(time, Place(item.link, "href", regex=_DAY_IN_URL.pattern)) if time else None
