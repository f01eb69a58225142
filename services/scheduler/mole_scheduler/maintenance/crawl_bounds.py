"""Keeping each crawl within its bounds. A link beyond them is held, and goes on if they are widened.

`max_pages` is spent as a link is dispatched, and not as it is found, so any page's best links can win.

Links that `include` or `exclude` leaves out can be endless, so they are not kept, and a wider
pattern has the crawl's pages read again.
"""

from collections.abc import Collection

from msgspec import msgpack, structs

from mole.database.tables import State
from mole.keys import fingerprint
from mole.spec.model import Crawl
from mole_scheduler.maintenance.job import BackgroundJob, Cursor
from mole_scheduler.task import Task

_UNSETTLED = 0


class CrawlBounds(BackgroundJob):
    def count(self, task: Task) -> None:
        """The task is about to be fetched."""
        if task.crawl_state and task.is_untaken_link:
            task.crawl_state = structs.replace(task.crawl_state, is_counted=True)
            self._stats.edit(task.source).history.crawled += 1
            self.plan([task.source] if self._is_spent(task.source) else [])

    def plan(self, names: Collection[str]) -> None:
        for name in names:
            self._note_edit(name)
            if self._sources.get(name) and self._bounds(name) != self._stats.get(name).history.crawl_bounds:
                self._stats.edit(name).history.crawl_bounds = _UNSETTLED
                self.start(name)

    def step(self, name: str, after: int, now: float) -> Cursor | None:
        if not self._sources.get(name):
            return None
        tasks, cursor = self._next_tasks(name, after)
        # With no pages left, that waits for a higher `max_pages`.
        rereads = self._stats.get(name).history.has_links_to_find and not self._is_spent(name)
        for task in tasks:
            if task.is_untaken_link:
                if (task.state == State.HELD) != self._tasks.is_out_of_bounds(task):
                    self._tasks.save(task, now)
            elif rereads and self._may_have_dropped_links(task):
                task.refetch()
                self._tasks.save(task, now)
        if not cursor:
            history = self._stats.edit(name).history
            history.crawl_bounds = self._bounds(name)
            history.has_links_to_find &= not rereads
        return cursor

    def _note_edit(self, name: str) -> None:
        if (crawl := self._crawl(name)) and crawl != (former := self._stats.get(name).history.crawl):
            history = self._stats.edit(name).history
            history.crawl = crawl
            history.has_links_to_find |= former is not None and _may_admit_more(crawl, former)

    def _may_have_dropped_links(self, task: Task) -> bool:
        """Any edit has the source's own page polled."""
        is_read = task.leased or not (task.needs_fetch or task.error)
        if task.is_poll or not (is_read and task.url and self._sources.crawls(task)):
            return False
        crawl = self._crawl(task.source)
        return (
            not task.crawl_state
            or task.crawl_state.is_start
            or (crawl is not None and crawl.admits(task.url))
        )

    def _crawl(self, name: str) -> Crawl | None:
        source = self._sources.source(name)
        return source.crawling if source else None

    def _is_spent(self, name: str) -> bool:
        source = self._sources.source(name)
        return source is not None and self._stats.get(name).history.pages_left(source) == 0

    def _bounds(self, name: str) -> int | None:
        if not ((source := self._sources.source(name)) and (crawl := source.crawling)):
            return None
        return fingerprint(msgpack.encode((crawl, source.first_kind, source.robots, self._is_spent(name))))


def _may_admit_more(crawl: Crawl, former: Crawl) -> bool:
    """What a reworded regex finds cannot be known, so it counts as wider."""
    includes_more = not crawl.include or not set(crawl.include) <= set(former.include)
    return (bool(former.include) and includes_more) or not set(former.exclude) <= set(crawl.exclude)
