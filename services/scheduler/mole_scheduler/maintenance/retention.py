"""`keep`: deleting a source's documents once they are old. Its tasks' ids rise with their age."""

import math
from collections.abc import Iterable

from mole.units import parse_duration
from mole_scheduler.maintenance.expired_tasks import ExpiredTasks
from mole_scheduler.offers.seen_filters import SeenFilters
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task
from mole_scheduler.timetable import Timetable

_STEP = 100
_MOST_SOURCES_IN_A_TURN = 10


class Retention:
    def __init__(
        self,
        store: TaskStore,
        expired: ExpiredTasks,
        filters: SeenFilters,
        registry: SourceRegistry,
        stats: Stats,
    ) -> None:
        self._store = store
        self._expired = expired
        self._filters = filters
        self._registry = registry
        self._stats = stats
        self._clock = store.clock
        self._timetable = Timetable()

    @property
    def next_at(self) -> float:
        return self._timetable.next_at

    def plan(self, names: Iterable[str]) -> None:
        for name in names:
            if self._keep(name):
                self._timetable.set(name, 0)

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        for name in self._timetable.take_due(now, _MOST_SOURCES_IN_A_TURN):
            if keep := self._keep(name):
                self._timetable.set(name, self._expire_some(name, keep, now))

    def _expire_some(self, name: str, keep: float, now: float) -> float:
        """Gives the time at which there is more to do."""
        tasks = self._store.rows.of_source(name, self._stats.get(name).expired_up_to or 0, _STEP)
        next_at, going = now if len(tasks) == _STEP else now + keep, []
        for task in self._store.track(tasks):
            if (due := self._expires_at(task, keep)) > now:
                next_at = due
                break
            self._stats.edit(name).expired_up_to = task.id
            if task.deleted:
                self._expired.note(task)
            elif self._may_have_a_document(task) and not self._hand_to_a_longer_keeper(task, now):
                going.append(task)
        self._filters.note_spellings(task for task in going if not self._registry.leads_on(task))
        for task in going:
            task.delete_document(still_needed=self._registry.leads_on(task))
            self._store.save(task, now)
            self._expired.note(task)
        return next_at

    def _expires_at(self, task: Task, keep: float) -> float:
        return self._clock.when_trusted(self._clock.first_seen(task.id, task.first_seen) + keep)

    def _may_have_a_document(self, task: Task) -> bool:
        """The source's own page aside, whose document every poll renews."""
        kind = self._registry.kind_of(task)
        may_get_one = not task.url or (kind and kind.gives_a_document(has_row=task.row is not None))
        return bool(task.sources and (task.has_document or may_get_one)) and not task.is_poll

    def _hand_to_a_longer_keeper(self, task: Task, now: float) -> bool:
        """Says whether it has one, which then sees to it in its own time."""
        keep, keeper = max((self._keep(name) or math.inf, name) for name in task.sources)
        if is_kept := self._expires_at(task, keep) > now:
            task.source = keeper
            self.plan([keeper])
            self._store.save(task, now)
        return is_kept

    def _keep(self, name: str) -> float | None:
        subscription = self._registry.get(name)
        return parse_duration(subscription.source.keep) if subscription and subscription.source.keep else None
