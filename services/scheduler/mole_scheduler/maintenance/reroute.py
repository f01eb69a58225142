"""Moving queued tasks out of a lane that is no longer theirs, in bounded steps.

Dispatch does that too, but never comes to the lanes of a backend that no fetcher offers.
"""

from mole.database.tables import State
from mole_scheduler.leasing.capacity import Fetchers
from mole_scheduler.maintenance.sweep import Sweep
from mole_scheduler.stores.sources import Catalogue
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import WRITES, Task


class Rerouting:
    def __init__(self, store: TaskStore, catalogue: Catalogue, stats: Stats, fetchers: Fetchers) -> None:
        self._store = store
        self._catalogue = catalogue
        self._stats = stats
        self._fetchers = fetchers
        self._sweep = Sweep(store)
        self._http_was_missing = False

    @property
    def busy(self) -> bool:
        return bool(self._sweep)

    def plan(self, *, sources_changed: bool) -> None:
        """From the counts alone, so it also finds what was edited while no scheduler ran."""
        http_is_missing = self._fetchers.is_missing("http")
        for backlog in self._stats.backlogs.counts if sources_changed else ():
            if backlog.backend != self._catalogue.backend_of(backlog.source, backlog.kind):
                self._sweep.start(backlog.source)
        if http_is_missing and (sources_changed or not self._http_was_missing):
            elsewhere = self._stats.backlogs.by_source()
            for name in self._catalogue.active_names():
                if self._catalogue.goes_beyond_http(name) and self._stats.get(name).pending > elsewhere[name]:
                    self._sweep.start(name)
        self._http_was_missing = http_is_missing

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        _, tasks = self._sweep.step()
        for task in filter(self._is_astray, tasks):
            if self._catalogue.fetched_for(task):
                self._store.settle(task, now)
            else:
                self._store.park(task)

    def _is_astray(self, task: Task) -> bool:
        return task.state == State.QUEUED and task.site not in (WRITES, self._catalogue.lane_of(task))
