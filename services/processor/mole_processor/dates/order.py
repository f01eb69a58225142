"""Whether the day or the month comes first in a date such as 06/07/2017."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from mole.spec.model import DateOrder
from mole_processor.dates import LONGEST_DATE
from mole_processor.dates.days import IN_NUMBERS, year_may_lead
from mole_processor.dates.words import fold

Column = tuple[str, str]  # what reads its dates, and the mark between their numbers
Votes = Counter[DateOrder | None]  # how many dates show each order

# Not those that put the year first, such as Chinese, or that have both habits, such as Swahili.
_DAY_FIRST_LANGUAGES = (
    "am ar az be bg bn bs ca cs cy da de el es et fi fo fr ga gl gu he hi hr hy id is it ka kk km kn lb lo lv"
    " mk ml mr ms mt my nb nl nn no pa pl pt ro ru sk sl sq sr sv ta te th tr uk ur uz vi"
)
_DAY_FIRST_ENGLISH = (
    "150 ae at au bb bd be bw ch cy de dk es eu fi fj fr gb gg gi hk id ie il im in it je jm lk mt mu my"
    " ng nl nz pk se sg tt tz ug uk zm zw"
)
_MONTH_FIRST_ENGLISH = frozenset({"us", "as", "gu", "mp", "pr", "vi", "ph"})
_OF_BOTH_HABITS = _MONTH_FIRST_ENGLISH | {"ca", "pa"}  # for other languages
_BY_DOMAIN: dict[str, DateOrder] = {
    **dict.fromkeys(("gov", "mil", "edu", "us"), "mdy"),
    **dict.fromkeys(("uk", "ie", "au", "nz"), "dmy"),
}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}|[0-9]{3}))?(?![a-z])")
_CLEAR_MAJORITY = 3  # to one, since a column may hold a slip


@lru_cache(maxsize=256)
def order_in_language(tag: str | None) -> DateOrder | None:
    if not (found := _TAG.match((tag or "").strip().lower())):
        return None
    language, region = found.groups()
    if language == "en" and region in _MONTH_FIRST_ENGLISH:
        return "mdy"
    if language == "en":
        return "dmy" if region in _DAY_FIRST_ENGLISH.split() else None
    return "dmy" if language in _DAY_FIRST_LANGUAGES.split() and region not in _OF_BOTH_HABITS else None


def order_in_domain(host: str) -> DateOrder | None:
    """Only those domains that are seldom used outside their country."""
    return _BY_DOMAIN.get(host.rpartition(".")[2])


def dates_in_numbers(text: str) -> Iterator[re.Match[str]]:
    text = text.strip()[:LONGEST_DATE]
    return IN_NUMBERS.finditer(text if text.isascii() else fold(text))


def order_shown(in_numbers: re.Match[str]) -> DateOrder | None:
    first, second = int(in_numbers["day"]), int(in_numbers["month"])
    if 0 < first <= 12 < second <= 31:
        return "mdy"
    return "dmy" if 0 < second <= 12 < first <= 31 and not year_may_lead(in_numbers) else None


def prevailing_order(shown: Votes) -> DateOrder | None:
    day_first, month_first = shown["dmy"], shown["mdy"]
    if day_first >= max(1, _CLEAR_MAJORITY * month_first):
        return "dmy"
    return "mdy" if month_first >= max(1, _CLEAR_MAJORITY * day_first) else None
