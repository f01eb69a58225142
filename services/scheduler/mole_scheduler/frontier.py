"""The scheduler's decisions, one turn at a time. A turn is handed the time and is one transaction."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import structs
from sqlalchemy import Connection

from mole.database.clock import read_clock, save_clock
from mole.database.engine import shrink_file
from mole.database.tables import State
from mole.messages import AnyReport, Done, Heartbeat
from mole.settings import Settings
from mole.spec.model import BACKENDS
from mole.units import format_time, rough_duration
from mole_scheduler.dispatch import Dispatched, Dispatcher
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.leasing.missing_backends import MissingBackends
from mole_scheduler.leasing.workers import WorkerRegistry
from mole_scheduler.maintenance.commands import TaskCommands
from mole_scheduler.maintenance.compact_tasks import Folding
from mole_scheduler.maintenance.compaction import Compaction
from mole_scheduler.maintenance.crawl_bounds import CrawlBounds
from mole_scheduler.maintenance.expired_tasks import ExpiredTasks
from mole_scheduler.maintenance.inbox import Inbox
from mole_scheduler.maintenance.purge import Purges
from mole_scheduler.maintenance.reroute import Rerouting
from mole_scheduler.maintenance.retention import Retention
from mole_scheduler.offers.canonicals import Canonicals
from mole_scheduler.offers.crawl_links import CrawlLinks
from mole_scheduler.offers.feed_entries import EntryStore
from mole_scheduler.offers.lost_fields import LostFields
from mole_scheduler.offers.offers import Offers
from mole_scheduler.offers.pagination import Pagination
from mole_scheduler.offers.redirects import RedirectDedup
from mole_scheduler.offers.seen_filters import SeenFilters
from mole_scheduler.politeness.robots import Robots
from mole_scheduler.politeness.sites import Sites
from mole_scheduler.politeness.turn_delay import LatencyBudget
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.polling.poll_results import PollResults
from mole_scheduler.polling.polls import Polls
from mole_scheduler.results.reports import ReportHandler
from mole_scheduler.stores.clock_steps import follow_step_back
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats, Totals
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import WRITES

log = logging.getLogger(__name__)

_IN_DOUBT = (
    'the clock has jumped ahead by %s. In case it is wrong, "keep" and "compact_after" count that time'
    " only from %s"
)
_LOOK_AROUND_EVERY = 1
_TIDY_EVERY = 60
_MOST_WOKEN = 1000
_REPORTS_CATCH_UP_IN = 5  # after a takeover, reports for leases that look expired may still be queued
ONCE_WAITS_UP_TO = 30


@dataclass
class Progress:
    """What a run has done. It outlives a lost connection, and changes only when a turn is committed."""

    totals: Totals = field(default_factory=Totals)
    polled: set[str] = field(default_factory=set)


class Frontier:
    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        progress: Progress,
        now: float,
        *,
        once: bool = False,
        free_leases: bool = False,
    ) -> None:
        self._connection = connection
        self._settings = settings
        self._progress = progress
        self._once = once
        with connection.begin():
            self._clock = read_clock(connection, now)
        self._load(now, free_leases=free_leases)

    def _load(self, now: float, *, free_leases: bool = False) -> None:
        connection, settings, progress = self._connection, self._settings, self._progress
        clock, once = self._clock, self._once
        self._totals = structs.replace(progress.totals)
        self._look_around_at, self._tidy_at = now, now + _TIDY_EVERY
        self._capacity = capacity = Capacity(now, may_be_remote=bool(settings.broker_url), awaits_own=once)
        with connection.begin():
            if clock.has_gone_back(now):
                follow_step_back(connection, clock, now)
            self.registry = registry = SourceRegistry(connection)
            names = registry.start()
            self.stats = stats = Stats(connection)
            entries = EntryStore(connection)
            self._store = store = TaskStore(connection, registry, stats, clock)
            self._sites = sites = Sites(connection, registry, now)
            self.leases = leases = Leases(settings, sites, capacity)
            self._workers = WorkerRegistry(connection, leases, capacity)
            self.shortages = MissingBackends(
                connection, registry, stats, sites, leases, capacity, logs=not once
            )
            self._rerouting = Rerouting(store, registry, stats, capacity)
            self._robots = robots = Robots(connection, store, sites, settings.user_agent)
            filters, canonicals = SeenFilters(connection, store, stats), Canonicals(store)
            self._redirect_dedup = redirect_dedup = RedirectDedup(store, leases, entries, filters, registry)
            collapses = LostFields(store, registry, stats)
            offers = Offers(
                store, entries, CrawlLinks(store, canonicals), filters, collapses, registry, stats
            )
            self._polls = polls = Polls(connection, store, registry, stats, progress.polled if once else None)
            self._drift = DriftMonitor(registry, stats)
            self._outcomes = outcomes = ReportHandler(
                store,
                sites,
                leases,
                offers,
                collapses,
                canonicals,
                PollResults(connection, polls, registry, stats),
                Pagination(store, registry),
                redirect_dedup,
                robots,
                self._drift,
                registry,
                stats,
                self._totals,
            )
            self._bounds = bounds = CrawlBounds(store, registry, stats)
            self._dispatcher = Dispatcher(
                store, sites, leases, redirect_dedup, robots, outcomes, bounds, registry, stats, settings
            )
            folding = Folding(connection, store, entries, registry, filters)
            expired = ExpiredTasks(connection, store, leases, folding, registry, stats)
            self._chores = chores = (
                Retention(store, expired, filters, registry, stats),
                expired,
                Compaction(store, entries, folding, registry),
            )
            purges, batches = (
                Purges(store, entries, filters, stats),
                TaskCommands(store, registry, offers, filters),
            )
            self._inbox = Inbox(connection, store, purges, registry, polls, (*chores, bounds), batches, stats)
            self._inbox.start(names)
            self._rerouting.plan(sources_changed=True)
            self._restore_leases(now, free=free_leases)

    def turn(
        self,
        reports: Sequence[AnyReport | Heartbeat],
        now: float,
        *,
        dispatch: bool = True,
        broker_problem: str | None = None,
    ) -> Dispatched:
        """The messages may be published once this returns. After an error, the frontier is unusable."""
        if self._clock.has_gone_back(now) or self.registry.is_outdated:
            reports = [*self._workers.heartbeats, *reports]  # or the workers would seem to be gone
            self._load(now)  # as after a takeover, so their leases hold
        self._advance_clock(now)
        with self._connection.begin():
            self._look_ahead(reports)
            for report in reports:
                if type(report) is Heartbeat:
                    self._workers.record_response(report, now)
                else:
                    self._outcomes.apply(report, now)
            self._drift.flush(now)
            if looks_around := now >= self._look_around_at or self.has_long_work:
                self._housekeep(broker_problem, now)
            if looks_around or not dispatch:  # the last turn before a stop dispatches nothing
                self._store.catch_up()
            polled = self._polls.start_due(now) if dispatch else []
            self._flush_tasks(now)
            for chore in self._chores:
                if chore.next_at <= now:
                    chore.work(now)
                    self._flush_tasks(now)
            if self._store.next_due <= now:
                self._wake_waiting(now)
            dispatched = self._dispatcher.dispatch(now) if dispatch else Dispatched()
            self._flush_tasks(now)
            # Not while stopping, since its own fetcher withdraws then. With no leases, a single run may end.
            if dispatch and (looks_around or not self.leases):
                self.shortages.review(now)
            self._sites.flush()
            self.stats.flush(now)
        self._store.end_turn()
        if (looks_around or not self.leases) and not self._may_be_deleting(now):
            shrink_file(self._connection)
        self._progress.totals = structs.replace(self._totals)
        self._progress.polled.update(polled)
        return dispatched

    @property
    def has_long_work(self) -> bool:
        return self._inbox.busy or self._rerouting.busy or self._bounds.busy

    @property
    def latency_budget(self) -> LatencyBudget:
        return self._sites.latency_budget

    def next_turn_at(self, *, dispatch: bool = True) -> float:
        """When there is something to do even if no report comes."""
        if self.has_long_work or (
            dispatch and self._dispatcher.writes_queued and self.leases.write_room() > 0
        ):
            return 0
        if not dispatch:
            return self._look_around_at
        ready = (self._sites.next_ready_at(backend, self.leases.fetch_room(backend)) for backend in BACKENDS)
        return min(
            self._look_around_at,
            self._polls.next_at,
            *(chore.next_at for chore in self._chores),
            self._store.next_due,
            self.leases.next_pause_ends_at,
            *ready,
        )

    def is_idle(self, now: float) -> bool:
        """Whether a single run has nothing left to wait for."""
        busy = (
            len(self.leases)
            or self.has_long_work
            or self.shortages.in_doubt
            or self._dispatcher.writes_queued
            or any(chore.next_at <= now for chore in self._chores)
        )
        planned = self._polls.next_at < math.inf or any(
            self._sites.has_work_soon(backend, ONCE_WAITS_UP_TO, now)
            and not self._capacity.is_missing(backend)
            for backend in BACKENDS
        )
        return not (busy or planned or self._store.next_due <= now + ONCE_WAITS_UP_TO)

    def sites_backing_off(self, now: float) -> dict[str, float]:
        return self._sites.backing_off(ONCE_WAITS_UP_TO, now)

    def leave(self, now: float) -> None:
        with self._connection.begin():
            self._workers.save(None, now, leaving=True)

    def _may_be_deleting(self, now: float) -> bool:
        has_chores = any(chore.next_at <= now for chore in self._chores)
        return has_chores or self._dispatcher.writes_queued or bool(self.registry.purging)

    def _advance_clock(self, now: float) -> None:
        if self._clock.advance(now) and any(chore.next_at < math.inf for chore in self._chores):
            gap, until = rough_duration(self._clock.in_doubt), format_time(self._clock.trusted_at)
            log.warning(_IN_DOUBT, gap, until)

    def _restore_leases(self, now: float, *, free: bool) -> None:
        tasks = self._store.track(self._store.rows.leased())
        self._sites.load((task.queue for task in tasks if task.queue != WRITES), now)
        for task in tasks:
            lease = Lease(task, None, None, now + self._settings.lease)
            if task.queue != WRITES:
                lease.request, lease.queue = (
                    self._redirect_dedup.request_key(task),
                    self._sites.queue(task.queue),
                )
            if task.state == State.FETCHING:
                lease.fetching = True
                sent_at = min(self._clock.time_of(task.lease), now)
                lease.expires_at = max(sent_at + self._settings.fetch_lease, now + _REPORTS_CATCH_UP_IN)
            self.leases.add(lease)
        for lease in self.leases if free else ():
            self._outcomes.expire(lease, blame_task=False, now=now)

    def _look_ahead(self, reports: Sequence[AnyReport | Heartbeat]) -> None:
        done = [report for report in reports if type(report) is Done]
        self._store.look_ahead_for_texts({report.digest.text for report in done if report.digest})
        lists = [report.offers for report in done if report.offers]
        if len(lists) > 1:
            self._store.look_ahead([offer.key for offers in lists for offer in offers])

    def _housekeep(self, broker_problem: str | None, now: float) -> None:
        self._look_around_at = now + _LOOK_AROUND_EVERY
        save_clock(self._connection, self._clock)
        self._workers.save(broker_problem, now)
        has_processor = self._workers.has_processor
        for lease in self.leases:
            # While there is no processor, fetching a page again would be wasted on its site.
            if lease.expires_at <= now and (lease.fetching or has_processor):
                # Only a fetch that got lost while its backend was served can be the task's own fault.
                backend, sent_at = lease.backend, self._clock.time_of(lease.task.lease)
                lost = backend is not None and self._capacity.served_since(backend, sent_at)
                self._outcomes.expire(lease, blame_task=lost, now=now)
        self._flush_tasks(now)
        sources_changed = self._inbox.read()
        if sources_changed or now >= self._tidy_at:
            self._tidy_at = now + _TIDY_EVERY
            self._sites.reconsider(now)
            self._robots.forget_failures(now)
        self._inbox.work(now)
        self._rerouting.plan(sources_changed=sources_changed)
        for job in self._rerouting, self._bounds:
            if job.busy:
                self._flush_tasks(now)
                job.work(now)

    def _wake_waiting(self, now: float) -> None:
        for task in self._store.track(self._store.rows.due(now, _MOST_WOKEN)):
            self._store.save(task, now)
        self._flush_tasks(now)
        self._store.next_due = self._store.rows.next_due() or math.inf

    def _flush_tasks(self, now: float) -> None:
        queued = self._store.flush()
        fetches = [task for task in queued if task.queue != WRITES]
        self._dispatcher.writes_queued |= len(fetches) < len(queued)
        self._sites.note_queued(fetches, now)
