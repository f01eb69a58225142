"""Moving queued tasks out of a lane that is no longer theirs, in bounded steps.

Dispatch does that too, but never comes to the lanes of a backend that no fetcher offers.
"""

from mole.database.tables import State
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.maintenance.job import Sweep
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import WRITES, Task


class Rerouting:
    def __init__(self, store: TaskStore, registry: SourceRegistry, stats: Stats, capacity: Capacity) -> None:
        self._store = store
        self._registry = registry
        self._stats = stats
        self._capacity = capacity
        self._sweep = Sweep(store)
        self._http_was_missing = False

    @property
    def busy(self) -> bool:
        return bool(self._sweep)

    def plan(self, *, sources_changed: bool) -> None:
        """From the counts alone, so it also finds what was edited while no scheduler ran."""
        http_is_missing = self._capacity.is_missing("http")
        for backlog in self._stats.backlogs.counts if sources_changed else ():
            if backlog.backend != self._registry.backend_of(backlog.source, backlog.kind):
                self._sweep.start(backlog.source)
        if http_is_missing and (sources_changed or not self._http_was_missing):
            elsewhere = self._stats.backlogs.by_source()
            for name in self._registry.active_names():
                if self._registry.goes_beyond_http(name) and self._stats.get(name).pending > elsewhere[name]:
                    self._sweep.start(name)
        self._http_was_missing = http_is_missing

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        _, tasks = self._sweep.step()
        for task in filter(self._is_astray, tasks):
            if self._registry.fetched_for(task):
                self._store.save(task, now)
            else:
                self._store.park(task)

    def _is_astray(self, task: Task) -> bool:
        return task.state == State.QUEUED and task.queue not in (WRITES, self._registry.queue_of(task))
