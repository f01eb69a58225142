"""Links that lead to pages without end."""

import math
import re
import time
from collections import Counter

_YEAR = r"(?:19|20)[0-9]{2}"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_DATE = rf"({_YEAR})(?:[-/_.]w?[0-9]{{1,2}}){{1,2}}|(20[0-9]{{2}})(?:0[1-9]|1[0-2])[0-3][0-9]"
_NAMES = "calendar|calendrier|kalender|agenda"
_CALENDAR = re.compile(
    rf"/(?:{_DATE})(?:/|\.[a-z]+)?(?:\?|$)"  # a path that ends in a date. A post's goes on with its name
    rf"|[?&][\w\[\]%-]+=(?:({_YEAR})(?:-|/|%2f){_MONTH}(?![0-9]))"
    rf"|[?&](?:\w*_)?(?:year|yr|y)=({_YEAR})(?![0-9])"
    r"|[?&](?:\w*_)?(?:year|month|mon|week|day|date|ym)=-?[0-9]"
    rf"|/(?:{_NAMES}|cal)(?:\.\w+)?(?:/|\?|/?\?)(?:[a-z_]+[=/])?-?[0-9]+(?![\w-])",
    re.IGNORECASE,
)
_REST_OF_A_VALUE = re.compile(r"[^&?#]*")
_YEARS_AHEAD = 2
_MOST_REPEATS = 3
_CYCLES = (1, 2, 3)  # their lengths, in segments


def date_in(url: str) -> frozenset[str]:
    """The parts of a URL that make it look like a calendar's."""
    address = url[url.index("/", 8) :]
    return frozenset(
        found[0].strip("?&")
        + (rest[0] if "=" in found[0] and (rest := _REST_OF_A_VALUE.match(address, found.end())) else "")
        for found in _CALENDAR.finditer(address)
    )


def is_a_trap(url: str, page: str, now: float) -> bool:
    """A path that a relative link makes longer at every step, or the far future of the page's calendar."""
    address = url[url.index("/", 8) :]
    segments = [each for each in address.partition("?")[0].split("/") if each and not each.isdecimal()]
    if any(len(segments) >= 3 * n and segments[-3 * n :] == segments[-n:] * 3 for n in _CYCLES) or (
        len(segments) > _MOST_REPEATS and max(Counter(segments).values()) > _MOST_REPEATS
    ):
        return True
    years, horizon = _years(url), time.gmtime(now).tm_year + _YEARS_AHEAD
    return bool(years) and max(_years(page), default=math.inf) <= horizon < max(years)


def _years(url: str) -> list[int]:
    return [
        int(year) for found in _CALENDAR.finditer(url, url.index("/", 8)) for year in found.groups() if year
    ]
