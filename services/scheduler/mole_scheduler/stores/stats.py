"""Each source's counts and last poll, kept up as its tasks change, so that nobody need count tasks."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field, structs
from sqlalchemy import Connection, select

from mole.database.bulk import upsert
from mole.database.tables import Priority, State, source_stats
from mole.source_history.history import History
from mole_scheduler.stores.backend_counts import BackendCounts, Backlog, backlog_of
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.task import Task

_ROBOTS = Priority.ROBOTS
_UNCOUNTED, _ENDED = {State.DONE, State.HELD}, {State.DONE, State.FAILED}
_AFTER_A_FAILURE = {State.FAILED, State.WAITING}


class SourceStats(Struct):
    name: str
    documents: int = 0
    pending: int = 0
    retrying: int = 0
    failed: int = 0
    polled_at: float | None = None
    polled_rules: int | None = None
    poll_error: str | None = None
    last_failure: str | None = None
    expired_up_to: int | None = None
    history: History = field(default_factory=History)
    may_be_flagged: bool = False

    @classmethod
    def from_row(cls, row: Mapping[Any, Any]) -> "SourceStats":
        return cls(**{**row, "history": History.unpack(row["history"])})


class Totals(Struct):
    """Since this scheduler started."""

    requests: int = 0
    new_documents: int = 0
    updated_documents: int = 0
    failed: int = 0


class Tally(Struct, frozen=True, gc=False):
    """What one task adds to the counts."""

    source: str
    counter: str | None
    document_of: tuple[str, ...]
    backlog: Backlog | None
    has_ended: bool
    is_a_queued_link: bool


def tally(task: Task) -> Tally:
    state = task.state
    count: str | None = "pending"
    if state in _UNCOUNTED or task.priority == _ROBOTS:
        count = None
    elif state in _AFTER_A_FAILURE and (task.attempts or state == State.FAILED):
        # A failed poll is told by `poll_error`, and the next poll replaces it.
        count = None if task.is_poll else "failed" if state == State.FAILED else "retrying"
    document_of = task.sources if task.has_document else ()
    is_a_link = task.crawl_state is not None and count == "pending" and task.is_untaken_link
    return Tally(task.source, count, document_of, backlog_of(task), state in _ENDED, is_a_link)


class Stats:
    def __init__(self, connection: Connection, totals: Totals, sources: SourceRegistry) -> None:
        self._sources = sources
        self.totals = totals
        self._connection = connection
        rows = connection.execute(select(source_stats)).mappings()
        self._stats = {row["name"]: SourceStats.from_row(row) for row in rows}
        self._changed: set[str] = set()
        self._arrivals: defaultdict[str, int] = defaultdict(int)
        self._ended: defaultdict[str, int] = defaultdict(int)
        self.backend_counts = BackendCounts(connection)

    @property
    def last_expired(self) -> int:
        return max((stats.expired_up_to or 0 for stats in self._stats.values()), default=0)

    def get(self, name: str) -> SourceStats:
        return self._stats.get(name) or SourceStats(name)

    def edit(self, name: str) -> SourceStats:
        self._changed.add(name)
        if name not in self._stats:
            self._stats[name] = SourceStats(name)
        return self._stats[name]

    def count_compacted(self, name: str, documents: int) -> None:
        stats = self.edit(name)
        documents = max(documents, -stats.history.compacted_documents)
        stats.documents += documents
        stats.history.compacted_documents += documents

    def reset(self, name: str) -> None:
        """All but what its tasks count for."""
        self.count_compacted(name, -self.get(name).history.compacted_documents)
        stats = self.edit(name)
        stats.polled_at = stats.poll_error = stats.last_failure = stats.expired_up_to = None
        stats.history = History()

    def add(self, counted: Tally, amount: int) -> None:
        if counted.counter:
            stats = self.edit(counted.source)
            setattr(stats, counted.counter, getattr(stats, counted.counter) + amount)
            stats.history.links_queued += amount * counted.is_a_queued_link
        for name in counted.document_of:
            self.edit(name).documents += amount
        if counted.backlog:
            self.backend_counts.add(counted.backlog, amount)

    def replace(self, before: Tally | None, after: Tally) -> None:
        self.add(after, 1)
        if before:
            self.add(before, -1)
            if before.counter == "pending" and after.has_ended:
                self._ended[before.source] += 1
        for name in after.document_of:
            if not (before and name in before.document_of):
                self._arrivals[name] += 1

    def flush(self, now: float) -> None:
        for name, count in self._arrivals.items():
            self.edit(name).history.note_arrivals(count, now)
        for name, count in self._ended.items():
            stats = self.edit(name)
            stats.history.throughput.note(count, now, has_more=stats.pending > 0)
        for name in self._sources.broken:
            if not self.get(name).may_be_flagged:
                self.edit(name)
        changed = [self._stats[name] for name in self._changed]
        for stats in changed:
            stats.may_be_flagged = self._may_be_flagged(stats)
        rows = [structs.asdict(stats) | {"history": stats.history.pack()} for stats in changed]
        upsert(self._connection, source_stats, rows)
        self._changed.clear()
        self._arrivals.clear()
        self._ended.clear()
        self.backend_counts.flush()

    def _may_be_flagged(self, stats: SourceStats) -> bool:
        if stats.poll_error or stats.name in self._sources.broken:
            return True
        source = stats.history.may_have_alarms and self._sources.source(stats.name)
        return bool(source and stats.history.alarms(source, is_settled=True))
