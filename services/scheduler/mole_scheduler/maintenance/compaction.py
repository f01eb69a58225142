"""`compact_after`: folding a source's old finished tasks into its filter, in bounded steps."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from mole.database.tables import State
from mole.spec.model import AUTO_SITEMAP, ROBOTS, Source
from mole.units import parse_duration
from mole_scheduler.maintenance.compact_tasks import Folding
from mole_scheduler.offers.feed_entries import EntryStore
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task
from mole_scheduler.timetable import Timetable

_STEP = 1000
_MOST_SOURCES_IN_A_TURN = 5
_LONGEST_REST = 3600
_REST_FOR_EACH_STEP = 1  # so that going over a long backlog again and again takes little of the time


class _Round(NamedTuple):
    done_up_to: int = 0
    steps: int = 0


class Compaction:
    """Tasks finish in any order, so each round looks at all that are old enough and still there."""

    def __init__(
        self, store: TaskStore, entries: EntryStore, folding: Folding, registry: SourceRegistry
    ) -> None:
        self._store = store
        self._entries = entries
        self._folding = folding
        self._registry = registry
        self._clock = store.clock
        self._timetable = Timetable()
        self._rounds: dict[str, _Round] = {}

    @property
    def next_at(self) -> float:
        return self._timetable.next_at

    def plan(self, names: Iterable[str]) -> None:
        for name in filter(self._source, names):
            self._timetable.set(name, 0)

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        for name in self._timetable.take_due(now, _MOST_SOURCES_IN_A_TURN):
            after, steps = self._rounds.pop(name, _Round())
            if not (source := self._source(name)):
                continue
            age = parse_duration(source.compact_after or "")
            before = self._clock.trusted(now) - age
            seen_before = math.inf if after < self._clock.last_task else before
            done, last = self._store.rows.done_between(name, after, _STEP, seen_before)
            old = (task for task in self._store.track(done) if self._last_touched(task) <= before)
            self._fold(name, [task for task in old if _may_go(task, source)])
            if last:
                self._rounds[name] = _Round(last, steps + 1)
            rest = max(min(age / 10, _LONGEST_REST), (steps + 1) * _REST_FOR_EACH_STEP)
            self._timetable.set(name, now if last else now + rest)

    def _last_touched(self, task: Task) -> float:
        """Its last write counts too, so that a cursor has had its time."""
        last_run = self._clock.time_of(max(task.lease, task.written or 0))
        return max(self._clock.first_seen(task.id, task.first_seen), last_run)

    def _fold(self, name: str, tasks: list[Task]) -> None:
        shown = self._entries.of_tasks(name, [task.key for task in tasks])
        # An entry with no link of its own stays, so that its edits arrive.
        unlinked = {key for key, entry in shown.items() if entry.link is None or entry.link_repeats}
        self._folding.fold([task for task in tasks if task.key not in unlinked])

    def _source(self, name: str) -> Source | None:
        subscription = self._registry.get(name)
        return subscription.source if subscription and subscription.source.compact_after else None


def _may_go(task: Task, source: Source) -> bool:
    """Not while anything but dedup has a use for it."""
    is_revisited = task.is_poll or task.kind in (ROBOTS, AUTO_SITEMAP) or task.kind in source.timed_kinds
    will_expire = source.keep and task.has_document
    return task.state == State.DONE and task.sources == (source.name,) and not (is_revisited or will_expire)
