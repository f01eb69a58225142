"""Keeping each crawl within its bounds. A link beyond them is held, and goes on if they are widened.

Links that `include` or `exclude` leaves out can be endless, so they are not kept, and a wider
pattern has the crawl's pages read again.
"""

from collections.abc import Iterable

from msgspec import msgpack, structs

from mole.database.tables import State
from mole.keys import fingerprint
from mole.spec.model import Crawl
from mole_scheduler.maintenance.job import Sweep
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_UNSETTLED = 0


class CrawlBounds:
    def __init__(self, store: TaskStore, registry: SourceRegistry, stats: Stats) -> None:
        self._store = store
        self._registry = registry
        self._stats = stats
        self._sweep = Sweep(store)

    @property
    def busy(self) -> bool:
        return bool(self._sweep)

    def count(self, task: Task) -> None:
        """The task is about to be fetched."""
        if task.crawl_state and task.is_untaken_link:
            task.crawl_state = structs.replace(task.crawl_state, is_counted=True)
            self._stats.edit(task.source).history.crawled += 1
            self.plan([task.source] if self._is_spent(task.source) else [])

    def plan(self, names: Iterable[str]) -> None:
        for name in names:
            self._note_edit(name)
            if self._registry.get(name) and self._bounds(name) != self._stats.get(name).history.crawl_bounds:
                self._stats.edit(name).history.crawl_bounds = _UNSETTLED
                self._sweep.start(name)

    def work(self, now: float) -> None:
        """One step. The store must be flushed."""
        name, tasks = self._sweep.step()
        if not self._registry.get(name):
            return
        # With no pages left, that waits for a higher `max_pages`.
        rereads = self._stats.get(name).history.has_links_to_find and not self._is_spent(name)
        for task in tasks:
            if task.is_untaken_link:
                if (task.state == State.HELD) != self._store.is_out_of_bounds(task):
                    self._store.save(task, now)
            elif rereads and self._may_have_dropped_links(task):
                task.refetch()
                self._store.save(task, now)
        if name not in self._sweep:
            history = self._stats.edit(name).history
            history.crawl_bounds = self._bounds(name)
            history.has_links_to_find &= not rereads

    def _note_edit(self, name: str) -> None:
        if (crawl := self._crawl(name)) and crawl != (former := self._stats.get(name).history.crawl):
            history = self._stats.edit(name).history
            history.crawl = crawl
            history.has_links_to_find |= former is not None and _may_admit_more(crawl, former)

    def _may_have_dropped_links(self, task: Task) -> bool:
        """Any edit has the source's own page polled."""
        is_read = task.leased or not (task.needs_fetch or task.error)
        if task.is_poll or not (is_read and task.url and self._registry.crawls(task)):
            return False
        crawl = self._crawl(task.source)
        return (
            not task.crawl_state
            or task.crawl_state.is_start
            or (crawl is not None and crawl.admits(task.url))
        )

    def _crawl(self, name: str) -> Crawl | None:
        subscription = self._registry.get(name)
        return subscription.source.crawling if subscription else None

    def _is_spent(self, name: str) -> bool:
        subscription = self._registry.get(name)
        return subscription is not None and self._stats.get(name).history.pages_left(subscription.source) == 0

    def _bounds(self, name: str) -> int | None:
        subscription = self._registry.get(name)
        if not (subscription and (crawl := subscription.source.crawling)):
            return None
        source = subscription.source
        return fingerprint(msgpack.encode((crawl, source.first_kind, source.robots, self._is_spent(name))))


def _may_admit_more(crawl: Crawl, former: Crawl) -> bool:
    """What a reworded regex finds cannot be known, so it counts as wider."""
    includes_more = not crawl.include or not set(crawl.include) <= set(former.include)
    return (bool(former.include) and includes_more) or not set(former.exclude) <= set(crawl.exclude)
