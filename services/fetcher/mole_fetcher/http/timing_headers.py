"""The headers by which a server says when to come back."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

from mole_fetcher.http.exchange import HttpResponse

_SECONDS = re.compile(r"[0-9]{1,12}(?:\.[0-9]+)?")
_MAX_AGE = re.compile(r'(?:^|[,;\s])max-age\s*=\s*"?([0-9]{1,12})')
_NEVER_FRESH = re.compile(r"no-store|no-cache(?!\s*=)")


def retry_after(response: HttpResponse) -> float:
    """In seconds. A date is read by the server's own clock, which may be off."""
    text = response.header("retry-after") or ""
    if _SECONDS.fullmatch(text):
        return float(text)
    until = _timestamp(text)
    return max(0, until - (_timestamp(response.header("date")) or time.time())) if until else 0


def max_age(response: HttpResponse) -> float | None:
    """For how many more seconds it is fresh, or None if Cache-Control does not say."""
    if not (control := ",".join(response.headers.get("cache-control", ())).lower()):
        return None
    if _NEVER_FRESH.search(control):
        return 0
    if not (stated := _MAX_AGE.search(control)):
        return None
    age = _SECONDS.fullmatch(response.header("age") or "")
    return max(0, int(stated[1]) - (float(age[0]) if age else 0))


def _timestamp(date: str | None) -> float | None:
    try:
        moment = parsedate_to_datetime(date or "")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
