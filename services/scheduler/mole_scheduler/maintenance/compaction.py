"""`compact_after`: choosing the old finished tasks that a source's seen filter replaces."""

import math
from collections import Counter
from collections.abc import Collection

from mole.database.tables import State
from mole.spec.model import AUTO_SITEMAP, ROBOTS, Source
from mole.units import parse_duration
from mole_scheduler.maintenance.job import STEP, BackgroundJob, Cursor
from mole_scheduler.maintenance.move_to_seen_filter import move_to_seen_filter
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_LONGEST_PAUSE = 3600
_PAUSE_FOR_EACH_STEP = 1  # so that going over a long backlog again and again takes little of the time


class Compaction(BackgroundJob):
    """Tasks finish in any order, so each round looks at all that are old enough and still there."""

    def __init__(self, stores: Stores) -> None:
        super().__init__(stores)
        self._clock = stores.clock
        self._steps: Counter[str] = Counter()  # in each source's round

    def plan(self, names: Collection[str]) -> None:
        for name in names:
            if (source := self._sources.source(name)) and source.compact_after:
                self.start(name, self._after.get(name, 0))

    def step(self, name: str, after: int, now: float) -> Cursor | None:
        if not ((source := self._sources.source(name)) and source.compact_after):
            return None
        age = parse_duration(source.compact_after)
        before = self._clock.trusted(now) - age
        seen_before = math.inf if after < self._clock.last_task else before
        done, last = self._tasks.rows.done_between(name, after, STEP, seen_before)
        old = (task for task in self._tasks.track(done) if self._last_touched(task) <= before)
        self._compact(name, [task for task in old if _may_go(task, source)])
        self._steps[name] += 1
        if last:
            return Cursor(last)
        return Cursor(
            0, now + max(min(age / 10, _LONGEST_PAUSE), self._steps.pop(name) * _PAUSE_FOR_EACH_STEP)
        )

    def _last_touched(self, task: Task) -> float:
        """Its last write counts too, so that an export cursor has had its time."""
        last_run = self._clock.time_of(max(task.lease, task.written or 0))
        return max(self._clock.first_seen(task.id, task.first_seen), last_run)

    def _compact(self, name: str, tasks: list[Task]) -> None:
        shown = self._stores.entries.of_tasks(name, [task.key for task in tasks])
        # An entry with no link of its own stays, so that its edits arrive.
        unlinked = {key for key, entry in shown.items() if entry.link is None or entry.link_repeats}
        move_to_seen_filter(self._stores, [task for task in tasks if task.key not in unlinked])


def _may_go(task: Task, source: Source) -> bool:
    """Not while anything but dedup has a use for it."""
    is_revisited = task.is_poll or task.kind in (ROBOTS, AUTO_SITEMAP) or task.kind in source.timed_kinds
    will_expire = source.keep and task.has_document
    return task.state == State.DONE and task.sources == (source.name,) and not (is_revisited or will_expire)
