"""What each alert has matched in a first poll, a backfill or a reread, until that work has ended."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec import Struct, msgpack, structs
from sqlalchemy import Connection, delete, select

from mole.database.bulk import chunks, upsert
from mole.database.commands import waiting_tasks
from mole.database.tables import Cause, State, alert_summaries, news, source_stats, sources, tasks

_UNDER_WAY = State.QUEUED, State.FETCHING, State.PROCESSING, State.PARKED
Work = tuple[str, int]  # a source, and a Cause


class Tally(Struct):
    """A row of `alert_summaries`."""

    alert: str
    source: str
    cause: int
    first_write: int
    count: int = 0
    examples: list[bytes] = []
    added_at: float = 0
    is_told: bool = False


def read_tallies(connection: Connection, work: Work) -> list[Tally]:
    rows = connection.execute(select(alert_summaries).where(*_is_of(work))).mappings()
    return [Tally(**{**row, "examples": msgpack.decode(row["examples"])}) for row in rows]


def save_tallies(connection: Connection, tallies: Iterable[Tally]) -> None:
    rows = [structs.asdict(each) | {"examples": msgpack.encode(each.examples)} for each in tallies]
    upsert(connection, alert_summaries, rows)


def tallied_work(connection: Connection, *, is_told: bool) -> list[Work]:
    query = select(*alert_summaries.c["source", "cause"]).where(alert_summaries.c.is_told == is_told)
    return [(source, cause) for source, cause in connection.execute(query.distinct())]


def forget_told_tallies(connection: Connection, work: Work | None, before: float) -> None:
    is_spent = alert_summaries.c.is_told, alert_summaries.c.added_at <= before
    connection.execute(delete(alert_summaries).where(*(_is_of(work) if work else ()), *is_spent))


def forget_tallies_of_removed_sources(connection: Connection) -> None:
    is_removed = alert_summaries.c.source.not_in(select(sources.c.name))
    connection.execute(delete(alert_summaries).where(alert_summaries.c.is_told, is_removed))


def _is_of(work: Work) -> tuple[Any, ...]:
    return alert_summaries.c.source == work[0], alert_summaries.c.cause == work[1]


def ended_work(
    connection: Connection, works: Collection[Work], *, with_retries: bool, reads_tasks: bool
) -> list[Work]:
    """That of which nothing is left to do or to match. Its source may be busy with other work.

    To see that takes `reads_tasks`, which goes through all of the source's.
    """
    in_inbox, busy = waiting_tasks(connection), set[str]()
    left = source_stats.c.pending + source_stats.c.retrying if with_retries else source_stats.c.pending
    for names in chunks({source for source, _ in works}):
        query = select(source_stats.c.name).where(source_stats.c.name.in_(names), left > 0)
        busy.update(connection.scalars(query))
    states = (*_UNDER_WAY, State.WAITING) if with_retries else _UNDER_WAY

    def has_tasks(source: str, cause: int) -> bool:
        is_for_it = tasks.c.cause == cause
        if cause == Cause.REREAD:
            is_for_it |= tasks.c.reread.is_not(None)
        own = tasks.c.source == source, is_for_it, tasks.c.state.in_(states)
        return connection.scalar(select(tasks.c.id).where(*own).limit(1)) is not None

    ended = [
        work
        for work in works
        if work[0] not in in_inbox and (work[0] not in busy or (reads_tasks and not has_tasks(*work)))
    ]
    # Last, since a task's news is saved with its end.
    unmatched = set(connection.execute(select(news.c.source, news.c.cause).distinct())) if ended else set()
    return [work for work in ended if work not in unmatched]
