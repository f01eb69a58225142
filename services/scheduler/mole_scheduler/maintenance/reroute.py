"""Moving queued tasks to another backend's queue after an edit.

Dispatch does that too, but never comes to the queues of a backend that no fetcher offers.
"""

from collections.abc import Collection

from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.maintenance.job import BackgroundJob, Cursor
from mole_scheduler.stores.stores import Stores


class Reroute(BackgroundJob):
    def __init__(self, stores: Stores, capacity: Capacity) -> None:
        super().__init__(stores)
        self._capacity = capacity
        self._http_was_missing = False

    def plan(self, names: Collection[str]) -> None:
        """From the counts alone, so it also finds what was edited while no scheduler ran."""
        for backlog in self._stats.backend_counts.counts:
            if backlog.backend != self._sources.backend_of(backlog.source, backlog.kind):
                self.start(backlog.source)
        self._http_was_missing = False

    @property
    def next_at(self) -> float:
        return 0 if self._capacity.is_missing("http") != self._http_was_missing else super().next_at

    def run(self, now: float) -> None:
        is_missing = self._capacity.is_missing("http")
        if is_missing and not self._http_was_missing:
            self._tasks.flush()
            elsewhere = self._stats.backend_counts.by_source()
            for name in self._sources.active_names():
                if self._sources.goes_beyond_http(name) and self._stats.get(name).pending > elsewhere[name]:
                    self.start(name)
        self._http_was_missing = is_missing
        super().run(now)

    def step(self, name: str, after: int, now: float) -> Cursor | None:
        tasks, cursor = self._next_tasks(name, after)
        for task in tasks:
            if task.is_in_a_site_queue and task.queue != self._sources.queue_of(task):
                if self._sources.source_to_fetch_for(task):
                    self._tasks.save(task, now)
                else:
                    self._tasks.park(task)
        return cursor
