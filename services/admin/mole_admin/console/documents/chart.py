"""The bars of the chart over time, each with the period that it stands for. No I/O."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, timezone
from typing import NamedTuple

from mole.units import format_time

_FEWEST_BARS, _MOST_BARS = 30, 60


class Period(NamedTuple):
    first: date
    last: date
    documents: int
    percent: float
    since: str
    before: str

    @property
    def name(self) -> str:
        return " to ".join(map(day_name, dict.fromkeys([self.first, self.last])))


def day_name(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def periods(by_day: Mapping[str, int], utc_offset: int) -> list[Period]:
    """They end on the last day that has a document. Over a long time, each has several days."""
    days = {date.fromisoformat(day): count for day, count in by_day.items()}
    if not days:
        return []
    end, span = max(days), (max(days) - min(days)).days
    width, counts = span // _MOST_BARS + 1, Counter[int]()
    for day, count in days.items():
        counts[(end - day).days // width] += count
    zone, most = timezone(timedelta(seconds=utc_offset)), max(counts.values())

    def period(back: int) -> Period:
        last = end - timedelta(back * width)
        first, count = last - timedelta(width - 1), counts[back]
        midnights = (datetime.combine(day, time(), zone) for day in (first, last + timedelta(1)))
        since, before = (format_time(each.timestamp()) for each in midnights)
        return Period(first, last, count, round(max(100 * count / most, 4), 1) if count else 0, since, before)

    return list(map(period, reversed(range(max(span // width + 1, _FEWEST_BARS)))))
