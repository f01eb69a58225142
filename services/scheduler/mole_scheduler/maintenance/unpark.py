"""Queueing the parked tasks of a source that has been resumed or added again.

It goes by the queues that they are parked in: one for each source, and one that all share.
"""

from collections.abc import Collection

from mole.database.queue_names import SHARED_PARKING
from mole_scheduler.maintenance.job import STEP, BackgroundJob, Cursor


class Unpark(BackgroundJob):
    def plan(self, names: Collection[str]) -> None:
        if active := [name for name in names if self._sources.active(name)]:
            for queue in SHARED_PARKING, *(name for name in active if self._stats.get(name).pending):
                self.start(queue)

    def step(self, name: str, after: int, now: float) -> Cursor | None:
        tasks, cursor = self._track(self._tasks.rows.parked(name, after, STEP))
        for task in tasks:
            self._tasks.save(task, now)
        return cursor
