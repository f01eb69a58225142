"""Each source's counts and history. They are one row, so nothing here counts tasks."""

from collections.abc import Collection

from sqlalchemy import Connection, or_, select

from mole.database.bulk import chunks
from mole.database.sources import DISMISS
from mole.database.tables import inbox, source_stats
from mole_scheduler.stores.stats import SourceStats

HAS_FAILURES = or_(
    source_stats.c.failed + source_stats.c.retrying > 0, source_stats.c.poll_error.is_not(None)
)


class StatsByName(dict[str, SourceStats]):
    def __missing__(self, name: str) -> SourceStats:
        return SourceStats(name)


def read_stats(connection: Connection, names: Collection[str] | None = None) -> StatsByName:
    """Without the alarms whose dismissal no scheduler has taken in yet."""
    query = select(source_stats)
    if names is not None:
        query = query.where(source_stats.c.name.in_(names))
    stats = StatsByName((row.name, SourceStats.from_row(row._mapping)) for row in connection.execute(query))
    for name in connection.scalars(select(inbox.c.source).where(inbox.c.action == DISMISS)):
        stats[name].history.forget_alarms()
    return stats


def names_with_pending_tasks(connection: Connection, among: Collection[str] | None = None) -> list[str]:
    query = select(source_stats.c.name).where(source_stats.c.pending > 0)
    queries = (
        [query] if among is None else [query.where(source_stats.c.name.in_(each)) for each in chunks(among)]
    )
    return [name for each in queries for name in connection.scalars(each)]


def names_with_failures(connection: Connection) -> set[str]:
    return set(connection.scalars(select(source_stats.c.name).where(HAS_FAILURES)))
