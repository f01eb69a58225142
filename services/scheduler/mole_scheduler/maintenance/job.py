"""Going through all of a source's tasks, in bounded steps."""

from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_STEP = 1000


class Sweep:
    def __init__(self, store: TaskStore) -> None:
        self._store = store
        self._done_up_to: dict[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self._done_up_to)

    def __contains__(self, source: str) -> bool:
        return source in self._done_up_to

    def start(self, source: str) -> None:
        """From the beginning, even if one is under way."""
        self._done_up_to[source] = 0

    def step(self) -> tuple[str, list[Task]]:
        """The sources take turns, and a finished one leaves the sweep. The store must be flushed."""
        source = next(iter(self._done_up_to))
        tasks = self._store.rows.of_source(source, self._done_up_to.pop(source), _STEP)
        if len(tasks) == _STEP:
            self._done_up_to[source] = tasks[-1].id
        return source, self._store.track(tasks)
