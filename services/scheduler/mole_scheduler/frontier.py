"""The scheduler's decisions, one turn at a time. A turn is handed the time and is one transaction."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from mole.clock import Clock
from mole.database.engine import Connection
from mole.messages import AnyReport, Heartbeat
from mole.settings import Settings
from mole.spec.model import BACKENDS
from mole.units import format_time, rough_duration
from mole_scheduler.dispatch import Dispatched
from mole_scheduler.stores.stats import Totals
from mole_scheduler.stores.stores import Stores
from mole_scheduler.wiring import Components

log = logging.getLogger(__name__)

_CLOCK_JUMPED = (
    'the clock has jumped ahead by %s. In case it is wrong, "keep" and "compact_after" count that time'
    " only from %s"
)
_HOUSEKEEP_EVERY = 1
_REFRESH_LIMITS_EVERY = 60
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
        self._load(None, now, free_leases=free_leases)

    def turn(
        self,
        reports: Sequence[AnyReport | Heartbeat],
        now: float,
        *,
        dispatch: bool = True,
        broker_problem: str | None = None,
    ) -> Dispatched:
        """Gives the messages to publish, once committed. An error leaves the frontier unusable."""
        reports = [*self._reload_if_outdated(now), *reports]
        self._advance_clock(now)
        parts, stores, housekeeps = self.parts, self.parts.stores, now >= self._housekeep_at
        with self._connection.begin():
            parts.reports.apply(reports, now)
            if housekeeps:
                self._housekeep(broker_problem, now)
            if housekeeps or parts.inbox.has_more:
                self._read_inbox(now)
            for job in parts.jobs:
                if job.next_at <= now and not stores.sources.is_outdated:
                    job.run(now)
            dispatch &= not stores.sources.is_outdated
            polled = parts.polls.start_due(now) if dispatch else []
            dispatched = parts.dispatcher.dispatch(now) if dispatch else Dispatched()
            self._write_changes(now, saves_processing=housekeeps or not dispatch)
            has_time = housekeeps or not parts.leases  # with no leases, a single run may end
            if dispatch and has_time:  # not while stopping, since its own fetcher withdraws then
                parts.missing_backends.review(now)
        stores.tasks.end_turn()
        if has_time and not (self.has_long_work(now) or parts.dispatcher.writes_queued):
            stores.release_space()
        self._progress.totals = structs.replace(stores.stats.totals)
        self._progress.polled.update(polled)
        return dispatched

    def poll_again(self, names: Collection[str]) -> None:
        """A single run polls each source once, and might end before it next read the inbox."""
        self._progress.polled.difference_update(names)
        self.parts.polls.plan(names)
        self.parts.inbox.has_more = True

    def has_long_work(self, now: float) -> bool:
        return self._long_work_at() <= now

    def next_turn_at(self, *, dispatch: bool = True) -> float:
        """When there is something to do even if no report comes."""
        parts = self.parts
        times = [self._housekeep_at, self._long_work_at()]
        return min(*times, parts.polls.next_at, parts.dispatcher.next_at()) if dispatch else min(times)

    def is_idle(self, now: float) -> bool:
        """Whether a single run has nothing left to wait for."""
        parts = self.parts
        is_busy = (
            parts.leases
            or self.has_long_work(now)
            or parts.missing_backends.is_undecided
            or parts.dispatcher.writes_queued
        )
        has_plans = parts.polls.next_at < math.inf or any(
            parts.sites.has_work_soon(backend, ONCE_WAITS_UP_TO, now)
            and not parts.capacity.is_missing(backend)
            for backend in BACKENDS
        )
        return not (is_busy or has_plans or parts.stores.tasks.next_due <= now + ONCE_WAITS_UP_TO)

    def sites_backing_off(self, now: float) -> dict[str, float]:
        return self.parts.sites.backing_off(ONCE_WAITS_UP_TO, now)

    def leave(self, now: float) -> None:
        with self._connection.begin():
            self.parts.workers.save(None, now, leaving=True)

    def _load(self, clock: Clock | None, now: float, *, free_leases: bool = False) -> None:
        self._housekeep_at, self._refresh_limits_at = now, now + _REFRESH_LIMITS_EVERY
        with self._connection.begin():
            stores = Stores(self._connection, clock, structs.replace(self._progress.totals), now)
            self.parts = Components(
                stores, self._settings, self._progress.polled if self._once else None, now
            )
            self.parts.dispatcher.restore_leases(now)
            # Nobody here is at work on the leases of a restored backup.
            for lease in self.parts.leases if free_leases or stores.is_restored else ():
                self.parts.reports.expire(lease, now, blame_task=False)

    def _reload_if_outdated(self, now: float) -> list[Heartbeat]:
        """As after a takeover. Gives the heartbeats to apply again, or the workers would seem to be gone."""
        stores, workers = self.parts.stores, self.parts.workers
        if not (stores.clock.has_gone_back(now) or stores.sources.is_outdated):
            return []
        self._load(stores.clock, now)
        return workers.heartbeats

    def _advance_clock(self, now: float) -> None:
        parts, clock = self.parts, self.parts.stores.clock
        if clock.advance(now) and min(parts.retention.next_at, parts.compaction.next_at) < math.inf:
            log.warning(_CLOCK_JUMPED, rough_duration(clock.in_doubt), format_time(clock.trusted_at))

    def _housekeep(self, broker_problem: str | None, now: float) -> None:
        self._housekeep_at = now + _HOUSEKEEP_EVERY
        self.parts.stores.save_clock()
        self.parts.workers.save(broker_problem, now)
        self.parts.reports.expire_leases(now)

    def _read_inbox(self, now: float) -> None:
        if self.parts.inbox.read(now) or now >= self._refresh_limits_at:
            self._refresh_limits_at = now + _REFRESH_LIMITS_EVERY
            self.parts.sites.refresh_limits(now)
            self.parts.robots.forget_failures(now)

    def _write_changes(self, now: float, *, saves_processing: bool) -> None:
        parts = self.parts
        if saves_processing:  # once a second, and in the last turn before a stop
            parts.stores.tasks.save_processing()
        parts.dispatcher.collect_queued(now)
        parts.sites.flush()
        parts.stores.stats.flush(now)

    def _long_work_at(self) -> float:
        parts = self.parts
        return (
            0
            if parts.inbox.has_more or parts.stores.sources.is_outdated
            else min(job.next_at for job in parts.jobs)
        )
