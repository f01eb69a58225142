"""When an alert's digest is due. No I/O."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from mole.alerts.model import Digest
from mole.units import parse_duration


def next_digest(digest: Digest, created_at: float, after: float) -> float:
    """A time of day that daylight saving skips comes an hour late, and one that it repeats comes once."""
    if digest.every:  # counted from the alert's start, so that a late digest does not put off the next
        every = parse_duration(digest.every)
        return created_at + ((after - created_at) // every + 1) * every
    zone, at = ZoneInfo(digest.timezone), time.fromisoformat(digest.at or "")
    today = datetime.fromtimestamp(after, zone).date()
    moments = (datetime.combine(today + timedelta(days), at, zone).timestamp() for days in range(-1, 3))
    return next(moment for moment in moments if moment > after)
