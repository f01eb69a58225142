"""Leasing queued tasks, within each site's limits and the window."""

from collections import Counter
from dataclasses import dataclass, field

from msgspec import structs

from mole.database.tables import Priority, State
from mole.messages import Failed, Job, Order, Page, RedirectChain
from mole.settings import Settings
from mole.spec.model import ROBOTS
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.maintenance.crawl_bounds import CrawlBounds
from mole_scheduler.offers.redirects import RedirectDedup
from mole_scheduler.politeness.robots import Robots
from mole_scheduler.politeness.site import SiteQueue
from mole_scheduler.politeness.sites import Sites
from mole_scheduler.results.reports import ReportHandler
from mole_scheduler.stores.sources import SourceRegistry, Subscription
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.task_rows import Wanted
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import FETCHING, POLL, PROCESSING, QUEUED, WRITES, Task


@dataclass(slots=True)
class Dispatched:
    orders: list[Order] = field(default_factory=list)
    writes: list[Page] = field(default_factory=list)


@dataclass
class Dispatcher:
    store: TaskStore
    sites: Sites
    leases: Leases
    redirect_dedup: RedirectDedup
    robots: Robots
    outcomes: ReportHandler
    bounds: CrawlBounds
    registry: SourceRegistry
    stats: Stats
    settings: Settings
    writes_queued: bool = True

    def dispatch(self, now: float) -> Dispatched:
        dispatched = Dispatched()
        if self.writes_queued and (room := self.leases.write_room()) > 0:
            tasks = self.store.track(self.store.rows.queued({WRITES: Wanted(int(Priority.LAST), room)}))
            self.writes_queued = len(tasks) == room
            dispatched.writes += filter(None, (self._write(task, now) for task in tasks))
        self.leases.end_pauses(now)
        if wanted := self.sites.choose(self.leases, now):
            tasks = self.store.track(self.store.rows.queued(wanted))
            found = Counter(task.queue for task in tasks)
            tasks = self._with_room_for_items(tasks, wanted)
            for task, queue in [(task, self.sites.queue(task.queue)) for task in tasks]:
                # An earlier task of this batch may have moved it.
                if (
                    task.state == QUEUED
                    and task.queue == queue.name
                    and (order := self._fetch(task, queue, now))
                ):
                    dispatched.orders.append(order)
            for name, asked in wanted.items():
                self.sites.put_back(self.sites.queue(name), asked, found[name], now)
        return dispatched

    def _with_room_for_items(self, tasks: list[Task], wanted: dict[str, Wanted]) -> list[Task]:
        """Polls go first, but where they would take a site's whole rate, its other tasks get half."""
        polls = Counter(task.queue for task in tasks if task.priority == POLL)
        for name, asked in wanted.items():
            queue = self.sites.queue(name)
            queue.polls_in_a_row = queue.polls_in_a_row + asked.most if polls[name] == asked.most else 0
            if queue.polls_in_a_row > 1:
                half = asked._replace(most=max(1, asked.most // 2))
                others = self.store.track(self.store.rows.queued_behind_polls(name, half))
                put_off = [task for task in tasks if task.queue == name][asked.most - len(others) :]
                tasks = [task for task in tasks if task not in put_off] + others
                # The feed that a page names is one more poll.
                queue.polls_in_a_row *= bool(others) and all(task.is_poll for task in others)
        return tasks

    def _write(self, task: Task, now: float) -> Page | None:
        subscription = next(filter(None, map(self.registry.get, (task.source, *task.sources))), None)
        if task.sources and not subscription:
            self.store.park(task)
            return None
        task.needs_write = False
        job = self._lease(task, PROCESSING, subscription.rules if subscription else b"", now)
        self.leases.add(Lease(task, None, None, now + self.settings.lease, size=len(task.row or b"")))
        return Page(structs.replace(job, sources=()) if task.must_have_no_document else job)

    def _fetch(self, task: Task, queue: SiteQueue, now: float) -> Order | None:
        subscription = self.registry.fetched_for(task)
        if not subscription or (task.priority == POLL and task.key != subscription.poll_key):
            self._stand_down(task, subscription, now)
            return None
        if self.registry.queue_of(task) != queue.name:
            self.store.save(task, now)  # its site has been renamed since, or its backend edited
            return None
        if task.source in self.registry.replacing and task.is_unfetched_submission:
            self.store.delete(task)
            return None
        if self.store.is_out_of_bounds(task):
            self.store.save(task, now)
            return None
        verdict = self.robots.judge(task, subscription.source, queue.site, now)
        if verdict == "unknown":
            self.robots.request(task, subscription.source.name, queue.site, now)
            self.store.save(task, now)
            return None
        if verdict == "forbidden":
            self.outcomes.forbid(task, now)
            return None
        if isinstance(verdict, Failed):
            if verdict.retry:
                queue.site.bucket.take(now)  # so that a dead site's tasks use up their attempts at its pace
            self.outcomes.refuse(task, verdict, now)
            return None
        if not queue.site.bucket.available(now):  # a Crawl-delay has only now been heard of
            self.store.save(task, now)
            return None
        request = self.redirect_dedup.request_key(task)
        return (
            self._order(task, request, queue, subscription, now)
            if self.redirect_dedup.admit(task, request, now)
            else None
        )

    def _stand_down(self, task: Task, subscription: Subscription | None, now: float) -> None:
        if task.kind == ROBOTS:
            self.robots.learn(task, None, now)
        elif not subscription:
            self.store.park(task)
            return
        # Nobody needs it any more: a robots.txt for a paused source, or the poll of a former URL.
        task.needs_fetch, task.redirects, task.error = False, None, None
        self.store.save(task, now)

    def _order(
        self, task: Task, request: bytes, queue: SiteQueue, subscription: Subscription, now: float
    ) -> Order:
        queue.site.bucket.take(now)
        self.bounds.count(task)
        task.needs_fetch = False
        inputs = subscription.rules_hash ^ (task.row_hash or 0)
        job = self._lease(task, FETCHING, subscription.rules, now)
        self.leases.add(
            Lease(task, request, queue, now + self.settings.fetch_lease, fetching=True, inputs=inputs)
        )
        start_by = now + self.settings.start_within
        validators = task.validators.usable(inputs, now) if task.validators and not task.page_cursor else None
        finish_by = start_by + self.settings.fetch_timeout
        history = self.stats.get(subscription.source.name).history
        cookies = history.cookies
        # A poll asks afresh, so that a session that has gone bad does not last.
        needs_cookies = cookies and queue.backend == "http" and task.priority > POLL
        redirects = task.redirects or (RedirectChain(task.request_url, 0, cookies) if needs_cookies else None)
        return Order(
            job,
            task.request_url,
            start_by,
            finish_by,
            redirects,
            validators,
            queue.backend,
            history.last_read,
            history.last_failed,
        )

    def _lease(self, task: Task, state: State, rules: bytes, now: float) -> Job:
        # It is also the document's version, so it must rise even when the clock does not.
        task.lease = max(self.store.clock.number(now), task.lease + 1)
        self.store.move(task, state)
        history, verdict = self.stats.get(task.source).history, task.verdict
        return Job(
            task.id,
            task.lease,
            task.key,
            rules,
            task.kind,
            task.url,
            task.row,
            () if task.deleted else task.sources,
            self.registry.tags(task.sources),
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
        )
