"""`mole submit --replace`: dropping the pages that a source was given and has yet to fetch, in steps."""

from mole_scheduler.maintenance.job import Sweep
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.tasks import TaskStore


class Replacing:
    def __init__(self, store: TaskStore, registry: SourceRegistry) -> None:
        self._store = store
        self._names = registry.replacing
        self._sweep = Sweep(store)

    def start(self, name: str) -> None:
        """Its batches wait meanwhile, so one that is under way serves a second request too."""
        if name not in self._names:
            self._names.add(name)
            self._sweep.start(name)

    def step(self) -> str | None:
        """Gives the source's name, if that completes it."""
        name, tasks = self._sweep.step()
        for task in tasks:
            if task.is_unfetched_submission:
                self._store.delete(task)
        self._store.flush()  # or a batch for the same pages would meet them
        if name in self._sweep:
            return None
        self._names.remove(name)
        return name
