"""The scheduler as a service: the lock, the broker and the clock around the frontier."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any, NamedTuple

from mole.broker import Broker, Delivery
from mole.concurrency import Sidecar, until_first_ends, wait_for_event
from mole.database.engine import Database
from mole.database.lock import LockedConnection, try_lock
from mole.errors import MessageTooLarge, MoleError, Outage
from mole.messages import (
    FETCH_QUEUE,
    HEARTBEAT_QUEUE,
    PROCESS_QUEUE,
    REPORT_QUEUE,
    AnyReport,
    Failed,
    Heartbeat,
    Order,
    Page,
    Reports,
)
from mole.outages import Patience
from mole.settings import Settings
from mole_scheduler.dispatch import Dispatched
from mole_scheduler.frontier import Frontier, Progress
from mole_scheduler.outcomes import Totals

log = logging.getLogger(__name__)

_PREFETCH = 1000
# A turn costs about the same for one report as for fifty. Under load, reports gather for this long.
_SHORTEST_GAP = 0.004


class Summary(NamedTuple):
    totals: Totals
    polled: int
    pending: int
    retrying: int
    failed_sources: dict[str, str]
    healthy_sources: int


class Scheduler:
    def __init__(self, settings: Settings, broker: Broker, patience: Patience, *, once: bool = False) -> None:
        self._settings = settings
        self._broker = broker
        self._patience = patience
        self._once = once
        self._database = Database(settings)
        self._sidecar = Sidecar("scheduler")
        self._locked: LockedConnection | None = None
        self._frontier: Frontier | None = None
        self._last_frontier: Frontier | None = None
        self._consuming = False
        self._progress = Progress()
        self._reports: list[AnyReport | Heartbeat] = []
        self._deliveries: list[Delivery[Any]] = []
        self._wake = asyncio.Event()
        self._outbox: asyncio.Queue[Dispatched] = asyncio.Queue()
        self._held_back = False
        self._stopping = False
        self._drained = asyncio.Event()
        self.finished = asyncio.Event()  # with `once`: nothing is left to wait for

    async def run(self) -> None:
        await until_first_ends(self._take_turns(), self._publish())

    def stop_dispatching(self) -> None:
        self._stopping = True

    async def drain(self) -> None:
        """Applies the reports that have arrived."""
        if self._frontier:
            self._drained.clear()
            self._wake.set()
            await self._drained.wait()

    async def close(self) -> None:
        await self._sidecar.close(self._leave)

    @property
    def summary(self) -> Summary:
        totals, polled = self._progress.totals, sorted(self._progress.polled)
        if not (frontier := self._last_frontier):
            return Summary(totals, len(polled), 0, 0, {}, 0)
        active = [frontier.stats.get(name) for name in polled if frontier.catalogue.active(name)]
        failed = {stats.name: stats.poll_error for stats in active if stats.poll_error}
        pending, retrying = sum(stats.pending for stats in active), sum(stats.retrying for stats in active)
        healthy = len(active) - len(failed)
        return Summary(totals, len(polled), pending, retrying, failed | frontier.catalogue.broken, healthy)

    async def _take_turns(self) -> None:
        while True:
            started = time.monotonic()
            frontier, dispatch = await self._patience.call(self._turn)
            if not self._reports:
                self._drained.set()
                if self._once and frontier.is_idle(time.time()):
                    self.finished.set()
            # Capped, since the wall clock may jump.
            pause = min(frontier.next_turn_at(dispatch=dispatch) - time.time(), 1)
            if pause > 0:
                await wait_for_event(self._wake, pause)
                if (gap := started + _SHORTEST_GAP - time.monotonic()) > 0 and self._reports:
                    await asyncio.sleep(gap)

    async def _turn(self) -> tuple[Frontier, bool]:
        frontier = self._frontier or await self._take_over()
        self._wake.clear()
        reports, deliveries = self._reports[:], self._deliveries[:]
        problem = self._broker.problem
        # Leases that cannot be published would only expire.
        self._held_back = not self._outbox.empty()
        dispatch = not (self._stopping or problem or self._held_back)

        def turn() -> Dispatched:
            try:
                with self._database.explaining_errors():
                    return frontier.turn(reports, time.time(), dispatch=dispatch, broker_problem=problem)
            except BaseException:
                self._step_down()
                raise

        dispatched = await self._sidecar.call(turn)
        del self._reports[: len(reports)], self._deliveries[: len(deliveries)]
        for delivery in deliveries:
            delivery.ack()
        if dispatched.orders or dispatched.writes:
            self._outbox.put_nowait(dispatched)
        return frontier, dispatch

    async def _take_over(self) -> Frontier:
        frontier = await self._sidecar.call(self._load)
        self._listen(frontier is not None)
        if not frontier:
            problem = f"another scheduler is running on {self._database.name}"
            raise (
                MoleError(f"{problem}.")
                if self._once
                else Outage(f"{problem}; this one takes over when it stops")
            )
        if not self._once:
            log.info("the scheduler is running on %s", self._database.name)
        return frontier

    def _load(self) -> Frontier | None:
        if not (locked := try_lock(self._database)):
            return None
        self._locked = locked
        # In-process queues died with their last holder. This one's own workers may still be busy.
        free = not self._broker.shared and not self._last_frontier
        try:
            with self._database.explaining_errors():
                self._frontier = Frontier(
                    locked.connection,
                    self._settings,
                    self._progress,
                    time.time(),
                    once=self._once,
                    free_leases=free,
                )
        except BaseException:
            self._step_down()
            raise
        self._last_frontier = self._frontier
        return self._frontier

    def _step_down(self) -> None:
        locked, self._locked, self._frontier = self._locked, None, None
        if locked:
            with suppress(Outage), self._database.explaining_errors():
                locked.close()

    def _leave(self) -> None:
        if self._frontier:
            with suppress(Outage), self._database.explaining_errors():
                self._frontier.leave(time.time())
        self._step_down()

    def _listen(self, leading: bool) -> None:
        """Only the lock's holder takes reports. Leases make up for those that a former holder drops."""
        if leading != self._consuming:
            self._consuming = leading
            for queue in REPORT_QUEUE, HEARTBEAT_QUEUE:
                if leading:
                    self._broker.consume(queue, self._receive, _PREFETCH)
                else:
                    self._broker.cancel(queue)
        if not leading:
            self._reports.clear()
            while self._deliveries:
                self._deliveries.pop().ack()

    def _receive(self, delivery: Delivery[Reports | Heartbeat]) -> None:
        self._deliveries.append(delivery)
        if isinstance(delivery.message, Reports):
            self._reports += delivery.message.reports
            self._wake.set()
        else:
            self._reports.append(delivery.message)

    async def _publish(self) -> None:
        while True:
            dispatched = await self._outbox.get()
            if self._held_back:
                self._wake.set()
            # An order outlives its start-by time, so that a fetcher can hand it back before its lease ends.
            await self._send(FETCH_QUEUE, dispatched.orders, self._settings.fetch_lease)
            await self._send(PROCESS_QUEUE, dispatched.writes, self._settings.lease)

    async def _send(self, queue: str, messages: list[Order] | list[Page], ttl: float) -> None:
        try:
            await self._broker.publish(queue, messages, ttl)
        except MessageTooLarge as error:
            if half := len(messages) // 2:
                await self._send(queue, messages[:half], ttl)
                await self._send(queue, messages[half:], ttl)
            else:
                self._reports.append(
                    Failed(messages[0].job.task, messages[0].job.lease, str(error), retry=False)
                )
