"""Finding a calendar day in folded text."""

import re
from datetime import date, timedelta
from functools import lru_cache

from mole.spec.model import DateOrder
from mole_processor.dates.calendars import gregorian_year, in_gregorian
from mole_processor.dates.words import month_number

_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_SHORT_YEAR = r"'?(?P<year>[12]\d{3}|\d\d(?![:.h]\d))(?!\d)"
_DAY = r"(?<![\d:])(?P<day>\d\d?)(?!\d)(?:(?:st|nd|rd|th|er|e|o|°|-?го)\b)?"
_NAME = r"(?<![^\W\d])(?P<month>[^\W\d_]{3,12})(?![^\W\d])"
_OF = r"[ ./-]{0,3}(?:(?:day of|of|de|del) |d')?"
_ON_A_CLOCK = r"(?P<clock> \d\d?:\d\d(?::\d\d)?(?: [a-z]{2,5}| [+-]\d{4})?)"
IN_NUMBERS = re.compile(
    rf"(?<![\d./-])(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?{_SHORT_YEAR}(?![./-]\d+\.)"
)


def _compiled(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(map(re.compile, patterns))


_DAY_FIRST = rf"{_DAY}{_OF}{_NAME},?{_OF}{_SHORT_YEAR}"
_SHORT_CJK = r"(?<!\d)(?P<year>\d\d)年(?P<month>\d\d?)月(?P<day>\d\d?)日"
_WITH_A_SHORT_YEAR = _compiled(IN_NUMBERS.pattern, _DAY_FIRST, _SHORT_CJK)
# Where two start at the same place, the first wins.
_WITH_YEAR = _compiled(
    rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)"
    r"(?:[日号號일]|(?=\d\d:)|(?!\d))",
    IN_NUMBERS.pattern,
    _DAY_FIRST,
    rf"{_NAME}[ ./-]{{0,2}}{_DAY}[ ,./-]{{1,3}}{_YEAR}",
    rf"{_NAME} {_DAY}{_ON_A_CLOCK} {_YEAR}",
    rf"(?<![\d:]){_YEAR}[ ./-]{{1,2}}{_NAME}[ ./-]{{1,2}}{_DAY}(?!:)",
    rf"{_DAY} (?P<month>\d\d?) ?[月월] {_YEAR}",
    _SHORT_CJK,
    r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)$",
    rf"^{_YEAR}-(?P<month>\d\d)$",
    # Lists show the day or the year in a box of its own, which may leave no space in the text.
    r"^(?P<day>\d\d?) ?(?P<year>20\d\d) ?[-/.年] ?(?P<month>\d\d?)月?$",
    r"^(?P<year>20\d\d)[-/.年](?P<month>\d\d|\d(?=\D))月? ?(?P<day>\d\d)$",
    r"^(?P<year>20\d\d) ?(?P<month>\d\d)[-/.](?P<day>\d\d)$",
    r"^(?P<month>\d\d)-(?P<day>\d\d) ?(?P<year>20\d\d)$",
)
_WITHOUT_YEAR = _compiled(
    r"(?<![\d年])(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号號일]",
    r"(?:^\W?|(?<=\D:) ?)(?P<month>\d\d)-(?P<day>\d\d)(?=\W?$| \d\d?:\d\d)",
    # "2 out of 5" is not in October, nor "an hour ago 5 replies" in August.
    rf"{_DAY}{_OF}(?!out of){_NAME}",
    rf"(?!ago ){_NAME}\.? {_DAY}(?!:)",
)
_ANY_YEAR, _TWO_NUMBERS = re.compile(r"\d{4}"), re.compile(r"\d\D+\d\d|\d\d年")
_CLOCK_SKEW = 2  # days


Day = tuple[date, str, str]  # with the text before and after it


def find_day(text: str, order: DateOrder | None) -> Day | None:
    """Raises ValueError if the first is no day, or could be two."""
    if not (found := _first_with_year(text)):
        return None
    parts = found.groupdict()
    year, month, day = int(parts["year"]), month_number(parts["month"]) or 0, int(parts.get("day", 1))
    if "mark" in parts and year_may_lead(found) and not (order == "dmy" or (order and day <= 12)):
        raise ValueError("the year could be first or last")
    if "mark" in parts:
        month, day = _month_and_day(day, month, parts["mark"], order)
    century = 0 if year >= 100 else 1900 if year >= 70 else 2000
    before, after = found.string[: found.start()], found.string[found.end() :]
    return date(gregorian_year(century + year), month, day), before, parts.get("clock") or after


def year_may_lead(in_numbers: re.Match[str]) -> bool:
    return in_numbers["mark"] == "-" and int(in_numbers["year"]) < 32


def find_day_without_year(text: str, today: date, days_ahead: int) -> Day | None:
    """The latest such day that is not further ahead."""
    if _ANY_YEAR.search(text) or not (found := _first(_WITHOUT_YEAR, text := in_gregorian(text))):
        return None
    month, day = month_number(found["month"]) or 0, int(found["day"])
    latest = today + timedelta(max(_CLOCK_SKEW, days_ahead))
    year = latest.year - ((month, day) > (latest.month, latest.day))
    return date(year, month, day), text[: found.start()], text[found.end() :]


@lru_cache(maxsize=256)
def _first_with_year(text: str) -> re.Match[str] | None:
    """One text is often asked about several times: whether it is a date, and which, in either order."""
    text = in_gregorian(text)
    if _ANY_YEAR.search(text):
        return _first(_WITH_YEAR, text)
    return _first(_WITH_A_SHORT_YEAR, text) if _TWO_NUMBERS.search(text) else None


def _first(patterns: tuple[re.Pattern[str], ...], text: str) -> re.Match[str] | None:
    best = None
    for pattern in patterns:
        found = _with_a_month(pattern, text)
        if found and (not best or found.start() < best.start()):
            best = found
        if best and not any(map(str.isdigit, text[: best.start()])):
            break
    return best


def _with_a_month(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    found = pattern.search(text)
    while found and month_number(found["month"]) is None:
        found = pattern.search(text, found.start() + 1)
    return found


def _month_and_day(first: int, second: int, mark: str, order: DateOrder | None) -> tuple[int, int]:
    """Nearly everyone who writes dots puts the day first."""
    if second > 12 or (order == "mdy" and first <= 12):
        return first, second
    if order or mark == "." or first > 12 or first == second:
        return second, first
    raise ValueError("the day and the month could be either way round")
