"""The headers by which a server says when to come back."""

import re

from mole.retry_after import SECONDS, parse_retry_after
from mole_fetcher.http.exchange import HttpResponse

_MAX_AGE = re.compile(r'(?:^|[,;\s])max-age\s*=\s*"?([0-9]{1,12})')
_NEVER_FRESH = re.compile(r"no-store|no-cache(?!\s*=)")


def retry_after(response: HttpResponse) -> float:
    return parse_retry_after(response.header("retry-after"), response.header("date"))


def max_age(response: HttpResponse) -> float | None:
    """For how many more seconds it is fresh, or None if Cache-Control does not say."""
    if not (control := ",".join(response.headers.get("cache-control", ())).lower()):
        return None
    if _NEVER_FRESH.search(control):
        return 0
    if not (stated := _MAX_AGE.search(control)):
        return None
    age = SECONDS.fullmatch(response.header("age") or "")
    return max(0, int(stated[1]) - (float(age[0]) if age else 0))
