"""The header Retry-After."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

SECONDS = re.compile(r"[0-9]{1,12}(?:\.[0-9]+)?")


def parse_retry_after(text: str | None, date: str | None) -> float:
    """In seconds. A time is read by the server's own clock, its header Date, which may be off."""
    if SECONDS.fullmatch(text or ""):
        return float(text or 0)
    until = _timestamp(text)
    return max(0, until - (_timestamp(date) or time.time())) if until else 0


def _timestamp(date: str | None) -> float | None:
    try:
        moment = parsedate_to_datetime(date or "")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
