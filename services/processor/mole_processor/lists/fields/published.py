"""When each row was published: by a column, a heading above it, or else its URL or its title."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mole.documents import TimeWithoutYear
from mole_processor.dates import parse_date
from mole_processor.dates.days import find_day
from mole_processor.dates.words import fold
from mole_processor.lists.fields.date_columns import SETS_OFF, DateColumn, Form, Meaning, form_of
from mole_processor.lists.fields.date_headings import find_date_headings, find_years
from mole_processor.lists.fields.parts import Grid, is_most
from mole_processor.lists.fields.titles import Title
from mole_processor.lists.fields.wording import wordiness
from mole_processor.lists.found import ListedItem, Place
from mole_processor.normalizing.page_context import PageContext

_DAY_IN_URL = re.compile(
    r"[/_t-]((?:19|20)\d\d(?:/[01]?\d/[0-3]?\d(?=/)|-[01]\d-[0-3]\d(?!\d)|[01]\d[0-3]\d(?=/|_\d)))"
)
_NAME = "published_at"
_MOST_LAYOUTS, _SAMPLE = 20, 20


class Published(NamedTuple):
    time: str
    place: Place


def find_published(
    grid: Grid, chosen: list[DateColumn], titles: list[Title | None], context: PageContext
) -> list[Published | None]:
    found = [_from_columns(number, chosen, context) for number in range(len(grid.items))]
    has_a_column = bool(chosen) and chosen[0].meaning > Meaning.UPDATED
    undated = [
        row for row in range(len(found)) if not has_a_column or not any(row in each.parts for each in chosen)
    ]
    headings = find_date_headings(grid.items, undated) if undated else []
    for row, heading in zip(undated, headings, strict=True):
        if heading and (time := context.date(heading.text, _NAME)):
            found[row] = Published(time, heading.place)
    if any(each and isinstance(each.time, TimeWithoutYear) for each in found):
        found = list(map(_in_year, found, find_years(grid.items)))
    # Not row by row: a page may show one row's date only for a while.
    if any(found):
        return found
    if is_most(_DAY_IN_URL.search(item.url) for item in grid.items):
        return [_from_url(item, context) for item in grid.items]
    if is_most(title and _has_a_date_at_an_end(title.text) for title in titles[:_SAMPLE]):
        return [title and _from_title(title, context) for title in titles]
    return found


def choose_columns(columns: list[DateColumn], grid: Grid) -> list[DateColumn]:
    """The best, and then those that rows of another layout have in its place."""
    rows = len(grid.items)
    usable = [
        each for each in columns if each.meaning is not Meaning.OTHER and not _is_between_rows(each, grid)
    ]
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


def _is_between_rows(dates: DateColumn, grid: Grid) -> bool:
    """A date beside only some of the rows is the heading of a group."""
    row, part = next(iter(dates.parts.items()))
    *_, outermost = part.lineage()
    node, item, rows = outermost.own_text or outermost.element, grid.items[row], len(grid.items)
    if node in item.after and rows - 1 not in dates.parts:
        return True
    return node != item.row and 10 * len(dates.parts) < 9 * rows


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


def _has_a_date_at_an_end(title: str) -> bool:
    """As in "Minutes, 5 March 2024". One within a title is its subject."""
    try:
        day = find_day(fold(title), "dmy") if form_of(title) is Form.WHOLE else None
    except ValueError:
        return False
    return bool(day and (not wordiness(day[1]) or (not wordiness(day[2]) and SETS_OFF.search(day[1]))))


def _from_title(title: Title, context: PageContext) -> Published | None:
    time = context.date(title.text, _NAME) if _has_a_date_at_an_end(title.text) else None
    return Published(time, title.place) if time else None


def _from_url(item: ListedItem, context: PageContext) -> Published | None:
    day = _DAY_IN_URL.search(item.link.attr("href") or "")
    time = context.date(day[1], _NAME) if day else None
    return Published(time, Place(item.link, "href", regex=_DAY_IN_URL.pattern)) if time else None
