"""What status says of the notifier and of the alerts' destinations."""

from collections.abc import Iterator

from mole.database.alert_events import count_undelivered, destinations_behind
from mole.database.engine import Connection
from mole.database.news import count_news
from mole.units import count_of, format_minute

_MOST_NAMED = 3


def notifier_backlog(connection: Connection, *, is_running: bool) -> tuple[int, str | None]:
    """What waits on it, and its problem."""
    unmatched, undelivered = count_news(connection), count_undelivered(connection)
    problems = list(_failing_destinations(connection)) if undelivered else []
    if not is_running and (unmatched or undelivered):
        counts = (unmatched, "document"), (undelivered, "event")
        work = " and ".join(count_of(number, noun) for number, noun in counts if number)
        problems.insert(0, f"not running, with {work} waiting. Start `mole run` or `mole notifier`.")
    return unmatched + undelivered, " Also, ".join(problems) or None


def _failing_destinations(connection: Connection) -> Iterator[str]:
    failing = [each for each in destinations_behind(connection) if each.is_flagged]
    for each in sorted(failing, key=lambda each: (each.alert, each.destination))[:_MOST_NAMED]:
        since = format_minute(each.failing_since or 0)
        yield (
            f"the alert {each.alert} has failed to reach {each.destination} since {since}:"
            f" {(each.error or '').rstrip('.')}. Its events are kept until it does."
        )
    if (more := len(failing) - _MOST_NAMED) > 0:
        yield f"the same goes for {count_of(more, 'more destination')}. See: mole alerts"
