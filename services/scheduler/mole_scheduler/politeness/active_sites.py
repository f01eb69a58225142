"""The sites that have work, and which of them may get a request now."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import count

from mole.database.bulk import chunks
from mole.database.queue_names import split_queue_name
from mole.database.tables import Priority
from mole.messages import AnyReport, Failed
from mole.spec.model import BACKENDS, Backend
from mole.units import rough_duration
from mole_scheduler.politeness.allocation import Window, allocate
from mole_scheduler.politeness.ready_queue import FreeSlots, ReadyQueue
from mole_scheduler.politeness.site import Site, SiteQueue
from mole_scheduler.politeness.throttle import Throttle
from mole_scheduler.politeness.token_bucket import TokenBucket
from mole_scheduler.site_limits import Limits
from mole_scheduler.stores.sites import SiteRow
from mole_scheduler.stores.stores import Stores
from mole_scheduler.stores.task_rows import Quota
from mole_scheduler.task import Task
from mole_scheduler.turn_delay import LatencyBudget

log = logging.getLogger(__name__)


class ActiveSites:
    def __init__(self, stores: Stores, now: float) -> None:
        self._store, self._sources = stores.sites, stores.sources
        self._sites: dict[str, Site] = {}
        self._changed: set[Site] = set()
        self._ready = {backend: ReadyQueue() for backend in BACKENDS}
        self._turns = count(1)
        self.latency_budget = LatencyBudget()
        # A site with a queue stays in memory, so only now are there queues to learn of.
        queues = stores.sites.queues_with_tasks()
        self.load(queues, now)
        for queue in map(self.queue, queues):
            queue.has_tasks = True
            self._ready[queue.backend].push(queue, now)

    def queue(self, name: str) -> SiteQueue:
        backend, site = split_queue_name(name)
        return self._sites[site].queue(backend)

    def has_work_for(self, backend: Backend) -> bool:
        return bool(self._ready[backend])

    def has_work_soon(self, backend: Backend, within: float, now: float) -> bool:
        """A wait for a token counts as soon however long it is, and a back-off only up to `within`."""
        return any(queue.site.backs_off_for(now) <= within for queue in self._ready[backend])

    def backing_off(self, beyond: float, now: float) -> dict[str, float]:
        """The sites that are held back for longer than that, each with the time of its next request."""
        return {
            site.name: site.bucket.next_token_at()
            for site in list(self._sites.values())
            if site.backs_off_for(now) > beyond
        }

    def next_ready_at(self, backend: Backend, room: FreeSlots) -> float:
        return self._ready[backend].next_at(room)

    def sources_awaiting_robots(self) -> set[str]:
        return {name for site in self._sites.values() if site.awaits_robots for name in site.sources}

    def load(self, queues: Iterable[str], now: float) -> None:
        names = (split_queue_name(queue)[1] for queue in queues if queue not in self._sites)
        for chunk in chunks({name for name in names if name not in self._sites}):
            loaded = {name: Site(name, TokenBucket(1, 1)) for name in chunk}
            for row in self._store.read(chunk):
                loaded[row.name].bucket = TokenBucket(row.rate, 1, row.full_at, row.paused_until)
                loaded[row.name].throttle = Throttle(row.slowdown, row.crawl_delay, row.answers)
            for name, source in self._store.sources_at(chunk):
                loaded[name].sources.add(source)
            self._sites |= loaded
            for site in loaded.values():
                site.queue("http")  # whose row is the one that the bucket is read from
                self._set_limits(site, now)

    def note_queued(self, tasks: Collection[Task], now: float) -> None:
        # Most are alike.
        arrivals = dict.fromkeys((task.queue, task.priority, task.sources) for task in tasks)
        self.load((name for name, _, _ in arrivals), now)
        new_sources = defaultdict(list)
        for name, priority, sources in arrivals:
            queue = self.queue(name)
            site = queue.site
            if not queue.has_tasks:
                queue.has_tasks = True
                self._changed.add(site)
            site.has_robots_queued |= priority == Priority.ROBOTS
            for source in sources:
                if source not in site.sources:
                    site.sources.add(source)
                    new_sources[site].append(source)
            self._ready[queue.backend].push(queue, now)
        if new_sources:
            self._store.add_sources(
                (site.name, name) for site, names in new_sources.items() for name in names
            )
            for site, names in new_sources.items():
                self._add_limits(site, names, now)

    def record_response(self, queue: SiteQueue, report: AnyReport, now: float) -> None:
        """Takes the end of one of its requests."""
        site, throttle = queue.site, queue.site.throttle
        before, was_paused = (throttle.slowdown, throttle.answers), now < site.bucket.paused_until
        queue.slow = type(report) is Failed and report.timed_out
        pause = throttle.record_response(
            report, is_plain=queue.backend in ("http", "external"), is_paused=was_paused
        )
        if pause or before != (throttle.slowdown, throttle.answers):
            site.update_rate(now)
            self._changed.add(site)
        for each in site.queues.values() if throttle.answers and not before[1] else ():
            self._ready[each.backend].promote(each, now)
        if pause:
            site.bucket.pause(now + pause)
            if not was_paused:
                log.warning(
                    "%s asks for a pause, and gets no request for %s", site.name, rough_duration(pause)
                )

    def set_crawl_delay(self, site: Site, origin: str, source: str, delay: float, now: float) -> None:
        if site.throttle.set_crawl_delay(origin, source, delay):
            site.update_rate(now)
            self._changed.add(site)

    def refresh_limits(self, now: float) -> None:
        """Takes up changed limits, and forgets the sites that are idle."""
        for site in list(self._sites.values()):
            busy = site.leased or site.bucket.full_at > now or site in self._changed
            if busy or any(
                queue.has_tasks or queue.slow or queue.scheduled for queue in site.queues.values()
            ):
                self._set_limits(site, now)
            else:
                del self._sites[site.name]
        for ready in self._ready.values():
            ready.follow_new_rates(now)
        for site in self._sites.values():
            self.wake(site, now)

    def wake(self, site: Site, at: float) -> None:
        for backend, queue in site.queues.items():
            self._ready[backend].push(queue, at)

    def serve(self, window: Window, take: Callable[[dict[str, Quota]], Counter[str]], now: float) -> None:
        """`take` gets a quota for each queue whose turn it is, and counts the tasks that each had."""
        if quotas := allocate(self._ready, window, now):
            found = take(quotas)
            for name, quota in quotas.items():
                self._put_back(self.queue(name), quota, found[name], now)

    def _put_back(self, queue: SiteQueue, quota: Quota, found: int, now: float) -> None:
        ready = self._ready[queue.backend]
        queue.last_turn = ready.last_turn = next(self._turns)
        self._changed.add(queue.site)
        self.latency_budget.note(queue.site.bucket.rate, queue.site.limits.concurrency, now)
        if found < quota.most:
            if quota.lowest == Priority.ROBOTS:
                queue.site.has_robots_queued = False
            elif quota.lowest == Priority.LAST:
                queue.has_tasks = False
            else:
                return  # the rest must wait until one of the site's leases ends, which wakes it
        ready.push(queue, now)

    def flush(self) -> None:
        self._store.save(_row(queue) for site in self._changed for queue in site.queues.values())
        self._changed.clear()

    def _set_limits(self, site: Site, now: float) -> None:
        site.stated.clear()
        self._add_limits(site, (*self._sources.sources_at(site.name), *site.sources), now)

    def _add_limits(self, site: Site, sources: Iterable[str], now: float) -> None:
        site.stated |= self._sources.stated_limits(sources)
        site.limits = Limits.strictest(site.stated)
        site.update_rate(now)


def _row(queue: SiteQueue) -> SiteRow:
    bucket, throttle = queue.site.bucket, queue.site.throttle
    return SiteRow(
        queue.name,
        queue.has_tasks,
        bucket.rate,
        bucket.full_at,
        bucket.paused_until,
        throttle.slowdown,
        throttle.crawl_delay,
        throttle.answers,
    )
