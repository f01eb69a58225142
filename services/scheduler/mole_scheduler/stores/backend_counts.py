"""How many tasks are queued for any backend but plain HTTP, or out with one. Kept up as tasks change."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, select

from mole.database.bulk import upsert
from mole.database.queue_names import split_queue_name
from mole.database.tables import State, backlogs
from mole.spec.model import Backend
from mole_scheduler.task import Task


class Backlog(NamedTuple):
    backend: Backend
    source: str
    kind: str


def backlog_of(task: Task) -> Backlog | None:
    """Plain fetches are not counted, which spares them the writes."""
    if "/" in task.queue and task.state in (State.QUEUED, State.FETCHING):
        return Backlog(split_queue_name(task.queue)[0], task.source, task.kind)
    return None


class BackendCounts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        rows = connection.execute(select(backlogs).where(backlogs.c.tasks > 0))
        self.counts = Counter({Backlog(row.backend, row.source, row.kind): row.tasks for row in rows})
        self._changed: set[Backlog] = set()

    def add(self, backlog: Backlog, amount: int) -> None:
        self._changed.add(backlog)
        self.counts[backlog] += amount
        if not self.counts[backlog]:
            del self.counts[backlog]

    def by_source(self, backend: Backend | None = None) -> Counter[str]:
        totals: Counter[str] = Counter()
        for backlog, tasks in self.counts.items():
            if backend in (None, backlog.backend):
                totals[backlog.source] += tasks
        return totals

    def flush(self) -> None:
        rows = [backlog._asdict() | {"tasks": self.counts[backlog]} for backlog in self._changed]
        upsert(self._connection, backlogs, rows)
        self._changed.clear()
