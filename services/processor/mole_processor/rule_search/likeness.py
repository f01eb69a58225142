"""How nearly a value is the known one."""

import re
from collections.abc import Iterable
from datetime import datetime
from enum import IntEnum
from functools import lru_cache
from typing import Any

from mole.documents import RelativeTime, TimeWithoutYear
from mole.requests.templates import as_text
from mole.spec.model import Value
from mole.urls import canonical
from mole_processor.lists.link_targets import Target
from mole_processor.normalizing.session_ids import without_sessions

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_DAY = 86_400
_LONG_TEXT = 200


class Likeness(IntEnum):
    NONE = 0
    NEAR = 1  # worth a proposal: a long text with a few other words, or a day and a month swapped
    SAME = 2  # but for its spaces, a tracking parameter or the precision of a time
    EXACT = 3


def compare(value: Any, known: Any, rule: Value) -> Likeness:
    if value is None or known is None:
        return Likeness.NONE
    if value == known and isinstance(value, bool) == isinstance(known, bool):
        return Likeness.EXACT
    if isinstance(value, list) and isinstance(known, list):
        pairs = zip(value, known, strict=False)
        least = min((compare(each, other, rule) for each, other in pairs), default=Likeness.NONE)
        return least if len(value) == len(known) else Likeness.NONE
    if key_of(value, rule) == key_of(known, rule):
        return Likeness.SAME
    if not (isinstance(value, str) and isinstance(known, str)):
        return Likeness.NONE
    if rule.type == "date":
        return _compare_times(value, known)
    if isinstance(value, RelativeTime) and isinstance(known, RelativeTime):
        return Likeness.NEAR
    if len(known) > _LONG_TEXT and 0.8 < len(value) / len(known) < 1.25:
        words, others = set(value.split()), set(known.split())
        return Likeness.NEAR if len(words & others) > 0.85 * len(words | others) else Likeness.NONE
    return Likeness.NONE


def key_of(value: Any, rule: Value) -> str:
    """Equal for values that are the same."""
    text = as_text(value)
    return url_key(text) if rule.type == "url" else "".join(text.split())


@lru_cache(maxsize=4096)
def url_key(url: str) -> str:
    return f"{canonical(without_sessions([url])[0])}#{url.partition('#')[2]}"


def url_shapes(urls: Iterable[Any]) -> set[object]:
    return {url_shape(url) for url in urls if url}


def url_shape(url: Any) -> object:
    """Equal for URLs that one template has made."""
    is_a_url = isinstance(url, str) and url.find("/", 8) > 0
    return Target(canonical(url)).shape if is_a_url else None


def _compare_times(value: str, known: str) -> Likeness:
    if not (_TIME.fullmatch(value) and _TIME.fullmatch(known)):
        return Likeness.NONE
    apart = abs((datetime.fromisoformat(value) - datetime.fromisoformat(known)).total_seconds())
    if isinstance(value, RelativeTime) or isinstance(known, RelativeTime):
        # "3 days ago" is true for a day, and "2 weeks ago" for a week.
        return Likeness.SAME if apart <= _DAY else Likeness.NEAR if apart <= 31 * _DAY else Likeness.NONE
    if isinstance(value, TimeWithoutYear) and value[4:] == known[4:]:
        return Likeness.SAME
    is_a_day = "T00:00:00Z" in (value[10:], known[10:])
    if apart < 60 or (is_a_day and value[:10] == known[:10]):
        return Likeness.SAME
    is_swapped = value == f"{known[:5]}{known[8:10]}-{known[5:7]}{known[10:]}"
    return Likeness.NEAR if is_swapped else Likeness.NONE
