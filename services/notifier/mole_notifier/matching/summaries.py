"""One event for all that an alert matches in a source's first poll, a backfill or a reread."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from mole.alerts.events import StoredEvent, StoredSummary
from mole.database.alert_summaries import (
    Tally,
    Work,
    ended_work,
    forget_tallies_of_removed_sources,
    forget_told_tallies,
    read_tallies,
    save_tallies,
    tallied_work,
)
from mole.database.engine import Connection
from mole.database.news import Write
from mole.database.tables import Cause
from mole_notifier.event_ids import event_id

_EXAMPLES = 5
_FIRST_POLL_LASTS = 30 * 86_400  # a page that has failed is tried again for long after


def add_to_summaries(
    connection: Connection, work: Work, matches: Iterable[tuple[Write, Sequence[str]]], now: float
) -> None:
    """What comes after its summary, such as a page that had to be retried, is told no more."""
    tallies = {each.alert: each for each in read_tallies(connection, work)}
    changed = {}
    for write, alerts in matches:
        for name in alerts:
            tally = changed[name] = tallies.setdefault(name, Tally(name, *work, write.number))
            tally.count, tally.added_at = tally.count + 1, now
            if len(tally.examples) < _EXAMPLES and write.key not in tally.examples:
                tally.examples.append(write.key)
    save_tallies(connection, changed.values())


def work_to_sum_up(connection: Connection, *, reads_tasks: bool) -> list[Work]:
    works = tallied_work(connection, is_told=False)
    return works and ended_work(connection, works, with_retries=False, reads_tasks=reads_tasks)


def sum_up(connection: Connection, works: Collection[Work], now: float) -> dict[str, list[StoredEvent]]:
    events = defaultdict(list)
    for work in works:
        tallies = [each for each in read_tallies(connection, work) if not each.is_told]
        for tally in tallies:
            summary = StoredSummary(tally.cause, tally.source, tally.count, tally.examples)
            identity = event_id(tally.alert, *work, tally.first_write)
            events[tally.alert].append(StoredEvent(identity, "summary", now, summary=summary))
            tally.is_told, tally.examples = True, []
        save_tallies(connection, tallies)
    _forget(connection, [work for work in works if work[1] != Cause.FIRST_POLL], now)
    return events


def forget_summaries(connection: Connection, now: float) -> None:
    """So that the next backfill or reread has a summary of its own."""
    forget_tallies_of_removed_sources(connection)
    works = tallied_work(connection, is_told=True)
    _forget(connection, [work for work in works if work[1] != Cause.FIRST_POLL], now)
    forget_told_tallies(connection, None, now - _FIRST_POLL_LASTS)


def _forget(connection: Connection, works: Collection[Work], now: float) -> None:
    for work in ended_work(connection, works, with_retries=True, reads_tasks=True) if works else ():
        forget_told_tallies(connection, work, now)
