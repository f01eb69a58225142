"""Keeping each crawl within its bounds. A link beyond them is held, and goes on if they are widened."""

from collections.abc import Iterable

from msgspec import msgpack, structs

from mole.database.tables import State
from mole.keys import fingerprint
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.stats import Stats
from mole_scheduler.sweep import Sweep
from mole_scheduler.task import Task
from mole_scheduler.task_store import TaskStore

_UNSETTLED = 0


class CrawlBounds:
    def __init__(self, store: TaskStore, catalogue: Catalogue, stats: Stats) -> None:
        self._store = store
        self._catalogue = catalogue
        self._stats = stats
        self._sweep = Sweep(store)

    @property
    def busy(self) -> bool:
        return bool(self._sweep)

    def count(self, task: Task) -> None:
        """The task is about to be fetched."""
        if task.trail and task.is_untaken_link:
            task.trail = structs.replace(task.trail, is_counted=True)
            self._stats.edit(task.source).history.crawled += 1
            self.plan([task.source] if self._is_spent(task.source) else [])

    def plan(self, names: Iterable[str]) -> None:
        for name in names:
            if self._catalogue.get(name) and self._bounds(name) != self._stats.get(name).history.crawl_bounds:
                self._stats.edit(name).history.crawl_bounds = _UNSETTLED
                self._sweep.start(name)

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        name, tasks = self._sweep.step()
        for task in tasks if self._catalogue.get(name) else ():
            if task.is_untaken_link and (task.state == State.HELD) != self._store.is_out_of_bounds(task):
                self._store.settle(task, now)
        if name not in self._sweep and self._catalogue.get(name):
            self._stats.edit(name).history.crawl_bounds = self._bounds(name)

    def _is_spent(self, name: str) -> bool:
        subscription = self._catalogue.get(name)
        return subscription is not None and self._stats.get(name).history.pages_left(subscription.source) == 0

    def _bounds(self, name: str) -> int | None:
        subscription = self._catalogue.get(name)
        if not (subscription and (crawl := subscription.source.crawling)):
            return None
        source = subscription.source
        return fingerprint(msgpack.encode((crawl, source.first_kind, source.robots, self._is_spent(name))))
