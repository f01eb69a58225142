"""Leasing queued tasks, within each site's limits and the window. One order allows one request."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from msgspec import structs

from mole.database.queue_names import WRITE_QUEUE
from mole.database.tables import Priority
from mole.messages import Failed, Job, Order, Page, RedirectChain
from mole.settings import Settings
from mole.spec.model import BACKENDS, ROBOTS
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.maintenance.crawl_bounds import CrawlBounds
from mole_scheduler.offers.redirects import RedirectDedup
from mole_scheduler.politeness.active_sites import ActiveSites
from mole_scheduler.politeness.robots import Robots
from mole_scheduler.politeness.site import SiteQueue
from mole_scheduler.results.failures import Failures
from mole_scheduler.stores.sources import Subscription
from mole_scheduler.stores.stores import Stores
from mole_scheduler.stores.task_rows import Quota
from mole_scheduler.task import FETCHING, POLL, QUEUED, Task

_REPORTS_ARRIVE_IN = 5  # after a takeover, reports for leases that look expired may still be queued


@dataclass(slots=True)
class Dispatched:
    orders: list[Order] = field(default_factory=list)
    writes: list[Page] = field(default_factory=list)


@dataclass
class Dispatcher:
    stores: Stores
    settings: Settings
    sites: ActiveSites
    robots: Robots
    leases: Leases
    redirects: RedirectDedup
    failures: Failures
    bounds: CrawlBounds
    writes_queued: bool = True

    def __post_init__(self) -> None:
        self._tasks, self._sources, self._clock = self.stores.tasks, self.stores.sources, self.stores.clock

    def dispatch(self, now: float) -> Dispatched:
        self._tasks.queue_due(now)
        self.collect_queued(now)
        dispatched = Dispatched()
        if self.writes_queued and (room := self.leases.write_room()) > 0:
            tasks = self._tasks.track(self._tasks.rows.queued({WRITE_QUEUE: Quota(int(Priority.LAST), room)}))
            self.writes_queued = len(tasks) == room
            dispatched.writes += filter(None, (self._write(task, now) for task in tasks))
        self.leases.end_pauses(now)
        self.sites.serve(self.leases, partial(self._fetch_all, dispatched.orders, now), now)
        return dispatched

    def collect_queued(self, now: float) -> None:
        """Lets each queue know of the tasks that have joined it."""
        queued = self._tasks.pop_newly_queued()
        fetches = [task for task in queued if task.queue != WRITE_QUEUE]
        self.writes_queued |= len(fetches) < len(queued)
        self.sites.note_queued(fetches, now)

    def next_at(self) -> float:
        if self.writes_queued and self.leases.write_room() > 0:
            return 0
        ready = (self.sites.next_ready_at(backend, self.leases.fetch_room(backend)) for backend in BACKENDS)
        return min(self._tasks.next_due, self.leases.next_pause_ends_at, *ready)

    def restore_leases(self, now: float) -> None:
        """Those of an earlier scheduler keep their sites' slots, since the requests may still be running."""
        tasks = self._tasks.track(self._tasks.rows.leased())
        self.sites.load((task.queue for task in tasks if task.queue != WRITE_QUEUE), now)
        for task in tasks:
            lease = Lease(task, None, None, now + self.settings.lease)
            if task.queue != WRITE_QUEUE:
                lease.request, lease.queue = self.redirects.request_key(task), self.sites.queue(task.queue)
            if task.state == FETCHING:
                lease.fetching = True
                sent_at = min(self._clock.time_of(task.lease), now)
                lease.expires_at = max(sent_at + self.settings.fetch_lease, now + _REPORTS_ARRIVE_IN)
            self.leases.add(lease)

    def _write(self, task: Task, now: float) -> Page | None:
        subscription = next(filter(None, map(self._sources.get, (task.source, *task.sources))), None)
        if not (subscription or task.is_dropped):
            self._tasks.park(task)
            return None
        reread = None if task.needs_write else task.reread
        task.lease_write(self._clock.number(now))
        self._tasks.save(task, now)
        self.leases.add(Lease(task, None, None, now + self.settings.lease, size=len(task.row or b"")))
        job = self._job(task, subscription, now)
        if reread:
            return Page(structs.replace(job, reread=reread))
        return Page(structs.replace(job, sources=()) if task.must_have_no_document else job)

    def _fetch_all(self, orders: list[Order], now: float, quotas: dict[str, Quota]) -> Counter[str]:
        """Counts the tasks that each queue had."""
        tasks = self._tasks.track(self._tasks.rows.queued(quotas))
        found = Counter(task.queue for task in tasks)
        tasks = self._with_room_for_items(tasks, quotas)
        for task, queue in [(task, self.sites.queue(task.queue)) for task in tasks]:
            # An earlier task of this batch may have moved it.
            if task.state == QUEUED and task.queue == queue.name and (order := self._fetch(task, queue, now)):
                orders.append(order)
        return found

    def _with_room_for_items(self, tasks: list[Task], quotas: dict[str, Quota]) -> list[Task]:
        """Polls go first, but where they would take a site's whole rate, its other tasks get half."""
        polls = Counter(task.queue for task in tasks if task.priority == POLL)
        for name, quota in quotas.items():
            queue = self.sites.queue(name)
            queue.polls_in_a_row = queue.polls_in_a_row + quota.most if polls[name] == quota.most else 0
            if queue.polls_in_a_row > 1:
                half = quota._replace(most=max(1, quota.most // 2))
                others = self._tasks.track(self._tasks.rows.queued_behind_polls(name, half))
                put_off = [task for task in tasks if task.queue == name][quota.most - len(others) :]
                tasks = [task for task in tasks if task not in put_off] + others
                # The feed that a page names is one more poll.
                queue.polls_in_a_row *= bool(others) and all(task.is_poll for task in others)
        return tasks

    def _fetch(self, task: Task, queue: SiteQueue, now: float) -> Order | None:
        subscription, site = self._sources.source_to_fetch_for(task), queue.site
        if not subscription and task.kind != ROBOTS:
            self._tasks.park(task)
        elif not subscription or (task.priority == POLL and task.key != subscription.poll_key):
            self._cancel(task, now)
        elif task.source in self._sources.replacing and task.is_unfetched_submission:
            self._tasks.delete(task)
        elif self._sources.queue_of(task) != queue.name or self._tasks.is_out_of_bounds(task):
            self._tasks.save(task, now)  # its source has been edited since it was queued
        elif (verdict := self.robots.judge(task, subscription.source, site, now)) == "unknown":
            self.robots.request(task, subscription.source.name, site, now)
            self._tasks.save(task, now)
        elif verdict == "forbidden":
            self.failures.forbid(task, now)
        elif isinstance(verdict, Failed):
            if verdict.retry:
                site.bucket.take(now)  # so that a dead site's tasks use up their attempts at its rate
            self.failures.refuse(task, verdict, now)
        elif not site.bucket.available(now):  # a Crawl-delay has only now been read
            self._tasks.save(task, now)
        elif self.redirects.admit(task, request := self.redirects.request_key(task), now):
            return self._order(task, request, queue, subscription, now)
        return None

    def _cancel(self, task: Task, now: float) -> None:
        """Nobody needs it any more: a robots.txt for a paused source, or the poll of a former URL."""
        if task.kind == ROBOTS:
            self.robots.learn(task, None, now)
        task.cancel_fetch()
        self._tasks.save(task, now)

    def _order(
        self, task: Task, request: bytes, queue: SiteQueue, subscription: Subscription, now: float
    ) -> Order:
        queue.site.bucket.take(now)
        self.bounds.count(task)
        task.lease_fetch(self._clock.number(now))
        self._tasks.save(task, now)
        inputs = subscription.rules_hash ^ (task.row_hash or 0)
        self.leases.add(
            Lease(task, request, queue, now + self.settings.fetch_lease, fetching=True, inputs=inputs)
        )
        start_by = now + self.settings.start_within
        history = self.stores.stats.get(subscription.source.name).history
        # A poll asks afresh, so that a session that has gone bad does not last.
        needs_cookies = history.cookies and queue.backend == "http" and task.priority > POLL
        return Order(
            self._job(task, subscription, now),
            task.request_url,
            start_by,
            start_by + self.settings.fetch_timeout,
            task.redirects
            or (RedirectChain(task.request_url, 0, history.cookies) if needs_cookies else None),
            task.validators.usable(inputs, now) if task.validators and not task.page_cursor else None,
            queue.backend,
            history.last_read,
            history.last_failed,
        )

    def _job(self, task: Task, subscription: Subscription | None, now: float) -> Job:
        history, verdict = self.stores.stats.get(task.source).history, task.verdict
        return Job(
            task.id,
            task.lease,
            task.key,
            subscription.rules if subscription else b"",
            task.kind,
            task.url,
            task.row,
            () if task.deleted else task.sources,
            self._sources.tags(task.sources),
            task.first_seen,
            task.page_fields,
            task.variables,
            task.cursor_at(now),
            crawl_state=task.crawl_state,
            notations=history.notations.get(task.kind),
            has_document=task.has_document and verdict != "error",
            is_a_second_look=verdict == "doubted",
            kept_fields=history.kept_fields(task.kind) if history.collapses else (),
            error_pages=(*history.error_pages, *task.known_error_page),
            site_title=history.site_title,
            discards_page=verdict == "error",
            installation=self.stores.installation,
            keep_pages=subscription.keep_pages if subscription else 0,
            listed_in=task.listed_in,
            is_dropped=task.is_dropped,
            exceeded_limit=task.error and task.exceeded_limit,
        )
