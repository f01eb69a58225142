"""Freeing the space of tasks whose documents have been deleted. With `keep`, only their keys stay."""

import math
from collections.abc import Iterable

from sqlalchemy import Connection, select

from mole.database.engine import repack_rows
from mole.database.tables import State, tasks
from mole_scheduler.leasing.leases import Leases
from mole_scheduler.maintenance.compact_tasks import Folding
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_ENDED = State.DONE, State.FAILED
_STEP = 1000
_MOST_SOURCES_IN_A_TURN = 50


class ExpiredTasks:
    def __init__(
        self,
        connection: Connection,
        store: TaskStore,
        leases: Leases,
        folding: Folding,
        registry: SourceRegistry,
        stats: Stats,
    ) -> None:
        self._connection = connection
        self._store = store
        self._folding = folding
        self._registry = registry
        self._stats = stats
        self._keys = leases.ended_deletions
        self._swept_up_to: dict[str, int] = {}

    @property
    def next_at(self) -> float:
        return 0 if self._keys or self._swept_up_to else math.inf

    def plan(self, names: Iterable[str]) -> None:
        """Some may be left that other rules had a use for."""
        self._swept_up_to |= {name: 0 for name in names if self._stats.get(name).expired_up_to}

    def note(self, task: Task) -> None:
        self._keys.add(task.key)

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        for name in list(self._swept_up_to)[:_MOST_SOURCES_IN_A_TURN]:
            if len(self._keys) < _STEP:
                self._sweep(name)
        found = self._store.track(self._store.rows.with_keys(self._keys))
        self._keys.clear()
        self._folding.fold(going := dict.fromkeys(filter(self._may_go, found)))
        emptied = [task.id for task in found if task.row == b"" and task not in going]
        repack_rows(self._connection, tasks.c.id, emptied)

    def _sweep(self, name: str) -> None:
        after, last = self._swept_up_to.pop(name), self._stats.get(name).expired_up_to or 0
        query = select(tasks.c.id, tasks.c.key, tasks.c.deleted).where(
            tasks.c.source == name, tasks.c.id > after, tasks.c.id <= last
        )
        rows = self._connection.execute(query.order_by(tasks.c.id).limit(_STEP)).all()
        self._keys.update(row.key for row in rows if row.deleted)
        if len(rows) == _STEP:
            self._swept_up_to[name] = rows[-1].id

    def _may_go(self, task: Task) -> bool:
        sources = [each.source for each in map(self._registry.get, task.sources) if each and each.source.keep]
        is_gone = task.deleted and task.state in _ENDED and not task.has_document
        if not (is_gone and 0 < len(sources) == len(task.sources)):
            return False
        # A page that leads to others stays, if a rule, a sitemap or a user may have it read again.
        is_timed = any(task.kind in source.timed_kinds for source in sources)
        may_be_read_again = is_timed or task.is_poll or task.modified or not task.parent
        return not (may_be_read_again and self._registry.leads_on(task))
