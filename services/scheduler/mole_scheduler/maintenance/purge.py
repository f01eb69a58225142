"""Forgetting all that a removed source has seen, in bounded steps."""

from mole.source_history.history import History
from mole.spec.model import ROBOTS
from mole_scheduler.offers.feed_entries import EntryStore
from mole_scheduler.offers.seen_filters import SeenFilters
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_STEP = 1000


class Purges:
    def __init__(self, store: TaskStore, entries: EntryStore, filters: SeenFilters, stats: Stats) -> None:
        self._store = store
        self._entries = entries
        self._filters = filters
        self._stats = stats
        self._done_up_to: dict[str, int] = {}

    def step(self, name: str, now: float) -> bool:
        """Says whether the purge is complete."""
        own = self._store.track(self._store.rows.of_source(name, self._done_up_to.get(name, 0), _STEP))
        shared = self._store.find(keys := self._entries.forget(name, _STEP))
        for task in dict.fromkeys([*own, *shared.values()]):
            if name in task.sources and task.kind != ROBOTS:
                self._disown(task, name, now)
        if own:
            self._done_up_to[name] = own[-1].id
        elif not keys:
            self._done_up_to.pop(name, None)
            self._filters.forget(name)
            stats = self._stats.edit(name)
            stats.polled_at = stats.poll_error = stats.last_failure = stats.expired_up_to = None
            stats.history = History()
        return not (own or keys)

    def _disown(self, task: Task, name: str, now: float) -> None:
        task.sources = tuple(source for source in task.sources if source != name)
        if task.sources:
            task.source = task.sources[0] if task.source == name else task.source
            task.rewrite()
        else:
            # Whatever has ever been leased may have written a document, which a write now deletes.
            task.needs_fetch, task.needs_write = False, task.lease > 0
        self._store.save(task, now)
