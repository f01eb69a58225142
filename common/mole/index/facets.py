"""Counts of the documents that match, by the values that they have."""

import heapq
import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from mole.documents import Document
from mole.errors import BadInput

LABELS = ("source", "site", "tag", "language")
FACETS = (*LABELS, "day")  # of `first_seen`
LONGEST_LABEL = 2048  # a search server counts no longer one
QUARTER = 900  # every time zone is a whole number of quarters of an hour from UTC

Labels = tuple[tuple[str, ...], ...]  # a document's values for each of LABELS


class Counting(NamedTuple):
    facets: tuple[str, ...] = ()
    most: int = 10  # values of each, but for days, which all come
    utc_offset: int = 0  # in seconds
    enough: int | None = None  # an index that must read each hit to count it may stop at the latest so many


class Counts(NamedTuple):
    total: int
    by: dict[str, dict[str, int]]  # days in their order, and other values with the most common first
    is_partial: bool = False  # there are more than enough


def labels_of(document: Document) -> Labels:
    values = document.sources, [document.site], document.tags, [document.language]
    return tuple(tuple({each for each in own if each and len(each) <= LONGEST_LABEL}) for own in values)


def most_common(counts: Mapping[str, int], most: int) -> dict[str, int]:
    return dict(heapq.nsmallest(most, counts.items(), key=lambda pair: (-pair[1], pair[0])))


def by_day(by_quarter: Mapping[int, int], utc_offset: int) -> dict[str, int]:
    days: dict[int, int] = {}
    for quarter, count in by_quarter.items():
        day = (quarter * QUARTER + utc_offset) // 86_400
        days[day] = days.get(day, 0) + count
    return {str(date(1970, 1, 1) + timedelta(day)): days[day] for day in sorted(days)}


def parse_utc_offset(text: str) -> int:
    """The plus may be missing, since in a URL it stands for a space."""
    if not (found := re.fullmatch(r"([+-]?)(0?[0-9]|1[0-4])(?::?(00|15|30|45))?", text.strip())):
        raise BadInput(f'"{text[:40]}" is not an offset from UTC, such as +02:00 or -05:30.')
    return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (-1 if found[1] == "-" else 1)
