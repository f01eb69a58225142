"""Dates as feeds and pages write them. One that cannot be read is unknown, never the present."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache
from typing import NamedTuple

from mole.documents import RelativeTime, TimeWithoutYear
from mole.spec.model import DateOrder
from mole_processor.dates.days import find_day, find_day_without_year
from mole_processor.dates.relative import find_named_day, find_time_ago
from mole_processor.dates.time_of_day import Moment, moment_on
from mole_processor.dates.words import fold

LONGEST_DATE = 200
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)", re.ASCII)
_EPOCH = re.compile(r"(?:/Date\()?(\d{9,10}?)(?:(?:\d{3}){0,3}|\.\d+)(?:(?:[+-]\d{4})?\)/)?", re.ASCII)
_COMPACT = re.compile(r"^((?:19|20|25)\d\d)(\d\d)(\d\d)[T ]?(\d\d)(\d\d)(\d\d)?(?!\d)", re.ASCII)


class Date(NamedTuple):
    """Both are in the form of a document's times. They differ only for a day with no time."""

    time: str | None = None  # such a day is its midnight in UTC, so that it stays that day
    start: str | None = None  # when it began in its own zone


def parse_date(
    text: str, zone: tzinfo = UTC, now: float | None = None, order: DateOrder | None = None
) -> str | None:
    return read_date(text, zone, now, order).time


@lru_cache(maxsize=256)  # the rows of a list share their days
def read_date(
    text: str, zone: tzinfo, now: float | None, order: DateOrder | None = None, days_ahead: int = 0
) -> Date:
    """The first date in the text.

    `zone` is for times that name none. `now` is for relative times, and for dates with no year.
    """
    text = text.strip()[:LONGEST_DATE]
    try:
        if _ISO.fullmatch(text) and text[11:13] != "24" and text[17:19] != "60":
            return _date(Moment(datetime.fromisoformat(text)))
        text = _COMPACT.sub(lambda parts: "{}-{}-{}T{}:{}:{}".format(*parts.groups("00")), text)
        if epoch := _EPOCH.fullmatch(text):
            return _date(Moment(datetime.fromtimestamp(int(epoch[1]), UTC)))
        local_now = None if now is None else datetime.fromtimestamp(now, zone)
        return _read(fold(text), zone, local_now, order, days_ahead)
    except (ValueError, OverflowError):
        return Date()


def _read(text: str, zone: tzinfo, now: datetime | None, order: DateOrder | None, days_ahead: int) -> Date:
    if found := find_day(text, order):
        return _date(moment_on(*found, zone))
    if not now:
        return Date()
    if found := find_day_without_year(text, now.date(), days_ahead):
        return _date(moment_on(*found, zone), TimeWithoutYear)
    if (ago := find_time_ago(text)) is not None:
        return _date(Moment(now.astimezone(UTC) - ago), RelativeTime)
    if found := find_named_day(text, now.date()):
        return _date(moment_on(*found, zone), RelativeTime)
    return Date()


def _date(moment: Moment, mark: type[str] = str) -> Date:
    if not (start := _format(moment.time)):
        return Date()
    return Date(mark(f"{moment.time.date()}T00:00:00Z" if moment.is_a_day else start), mark(start))


def _format(moment: datetime) -> str | None:
    # Programs write the year 1, the year 9999 or the epoch when they have no date.
    utc = moment.astimezone(UTC).replace(tzinfo=None, microsecond=0)
    is_epoch = utc.year <= 1970 and any(
        each.date() == date(1970, 1, 1) and each.time() == time() for each in (moment, utc)
    )
    return None if is_epoch or not 1000 < utc.year < 3000 else f"{utc.isoformat()}Z"
