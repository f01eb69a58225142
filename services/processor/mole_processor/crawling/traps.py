"""Links that lead to pages without end."""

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
_YEARS_AHEAD = 2
_MOST_REPEATS = 2


def looks_like_a_calendar(url: str) -> bool:
    return bool(_CALENDAR.search(url, url.index("/", 8)))


def is_a_trap(url: str, now: float) -> bool:
    """A path that a relative link makes longer at every step, or a calendar's far future."""
    address = url[url.index("/", 8) :]
    segments = [each for each in address.partition("?")[0].split("/") if not each.isdecimal()][1:]
    if len(segments) > _MOST_REPEATS and max(Counter(segments).values()) > _MOST_REPEATS:
        return True
    years = [int(year) for found in _CALENDAR.finditer(address) for year in found.groups() if year]
    return any(year > time.gmtime(now).tm_year + _YEARS_AHEAD for year in years)
