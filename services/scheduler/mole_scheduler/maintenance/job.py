"""What all background jobs share: each goes through a source's tasks by id, a bounded step at a time."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import NamedTuple

from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task
from mole_scheduler.timetable import Timetable

STEP = 1000  # tasks
_MOST_STEPS_IN_A_TURN = 20


class Cursor(NamedTuple):
    after: int  # the id of the last task that is done
    due: float = 0


class BackgroundJob(ABC):
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._timetable = Timetable()
        self._after: dict[str, int] = {}

    def plan(self, names: Collection[str]) -> None:  # noqa: B027 (a job may be started by the inbox alone)
        """These sources are new or have changed."""

    @abstractmethod
    def step(self, name: str, after: int, now: float) -> Cursor | None:
        """Gives where and when to go on with this source, or None if it is done."""

    def __contains__(self, name: str) -> bool:
        return name in self._after

    @property
    def next_at(self) -> float:
        return self._timetable.next_at

    def start(self, name: str, after: int = 0) -> None:
        self._after[name] = after
        self._timetable.set(name, 0)

    def run(self, now: float) -> None:
        """The sources that are due take turns, until about a step's worth of tasks has been read."""
        enough = self._tasks.read_count + STEP
        for _ in range(_MOST_STEPS_IN_A_TURN):
            if self._tasks.read_count >= enough or not (due := self._timetable.take_due(now, 1)):
                return
            self._tasks.flush()  # a step chooses its tasks in SQL
            if cursor := self.step(name := due[0], self._after.pop(name), now):
                self._after[name] = cursor.after
                self._timetable.set(name, max(cursor.due, now))

    def _next_tasks(self, name: str, after: int) -> tuple[list[Task], Cursor | None]:
        return self._track(self._tasks.rows.of_source(name, after, STEP))

    def _track(self, read: list[Task]) -> tuple[list[Task], Cursor | None]:
        return self._tasks.track(read), Cursor(read[-1].id) if len(read) == STEP else None
