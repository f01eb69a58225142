"""The scheduler as a service: the broker and the clock around the frontier."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from mole.broker import Broker, Delivery, send_what_fits
from mole.errors import MoleError, Standby
from mole.messages import (
    FETCH_QUEUES,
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
from mole.runtime.concurrency import WorkerThread, until_first_ends, wait_for_event
from mole.runtime.metrics import Counter, Gauge, Histogram
from mole.runtime.outage_retry import OutageRetry
from mole.settings import Settings
from mole_scheduler.dispatch import Dispatched
from mole_scheduler.leader import Leader
from mole_scheduler.summary import Summary
from mole_scheduler.turn_delay import TurnDelay

log = logging.getLogger(__name__)

_PREFETCH = 1000
# SQLite has no queue for its write lock. A command gets it only if it is free when the command looks.
_ROOM_FOR_COMMANDS = 0.01

_DISPATCHED = Counter("mole_scheduler_dispatched", "Tasks that were sent out, by queue.", ["queue"])
_TURNS = Histogram(
    "mole_scheduler_turn_seconds", "Time for a turn.", buckets=(0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)
)
_LEADING = Gauge("mole_scheduler_leading", "1 if this scheduler has the lock, and 0 if it stands by.")


class Scheduler:
    def __init__(
        self, settings: Settings, broker: Broker, outage_retry: OutageRetry, *, once: bool = False
    ) -> None:
        self._settings = settings
        self._broker = broker
        self._outage_retry = outage_retry
        self._once = once
        self._leader = Leader(settings, once=once, shared_broker=broker.shared)
        _LEADING.set_function(lambda: self._leader.leading)
        self._thread = WorkerThread("scheduler")
        self._consuming = False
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

    async def poll_again(self, names: Collection[str]) -> None:
        """With `once`, for sources that have just been edited. It is `finished` again after their work."""
        await self._thread.call(lambda: self._leader.frontier.poll_again(names))
        self.finished.clear()
        self._wake.set()

    async def drain(self) -> None:
        """Applies the reports that have arrived."""
        if self._leader.leading:
            self._drained.clear()
            self._wake.set()
            await self._drained.wait()

    async def close(self) -> None:
        await self._thread.close(self._leader.leave)

    @property
    def summary(self) -> Summary:
        return self._leader.summary()

    async def _take_turns(self) -> None:
        while True:
            started = time.monotonic()
            dispatch = await self._outage_retry.call(self._turn)
            frontier = self._leader.frontier
            turn_delay = TurnDelay(started, time.monotonic(), frontier.parts.leases.in_flight)
            if not self._reports:
                self._drained.set()
                if self._once and frontier.is_idle(time.time()):
                    self.finished.set()
            if frontier.has_long_work(time.time()):
                await asyncio.sleep(_ROOM_FOR_COMMANDS)
                continue
            budget = frontier.parts.sites.latency_budget
            # Capped, since the wall clock may jump.
            due = time.monotonic() + min(frontier.next_turn_at(dispatch=dispatch) - time.time(), 1)
            due = max(due, turn_delay.until(budget, for_reports=False))
            await _sleep_until(min(due, turn_delay.until(budget, for_reports=True)))
            if not self._wake.is_set() and (pause := due - time.monotonic()) > 0:
                await wait_for_event(self._wake, pause)

    async def _turn(self) -> bool:
        """Says whether the turn was free to dispatch."""
        if taking_over := not self._leader.leading:
            await self._take_over()
        self._wake.clear()
        reports, deliveries = self._reports[:], self._deliveries[:]
        problem = self._broker.problem
        # Leases that cannot be published would only expire.
        self._held_back = not self._outbox.empty()
        dispatch = not (self._stopping or problem or self._held_back)
        with _TURNS.time():
            dispatched = await self._thread.call(
                partial(self._leader.turn, reports, dispatch=dispatch, problem=problem)
            )
        if taking_over and not self._once:
            log.info("the scheduler is running on %s", self._leader.database.name)
        del self._reports[: len(reports)], self._deliveries[: len(deliveries)]
        for delivery in deliveries:
            delivery.ack()
        if dispatched.orders or dispatched.writes:
            self._outbox.put_nowait(dispatched)
        return dispatch

    async def _take_over(self) -> None:
        # Only the lock's holder takes reports. Those in hand are kept, in case it is this one again.
        self._listen(False)
        leading, database = await self._thread.call(self._leader.take_lock), self._leader.database.name
        if leading:
            self._listen(True)
            return
        self._reports.clear()  # leases make up for them
        while self._deliveries:
            self._deliveries.pop().ack()
        if self._once:
            raise MoleError(f"another scheduler is running on {database}.")
        raise Standby(f"another scheduler is running on {database}; this one takes over when it stops")

    def _listen(self, wanted: bool) -> None:
        if wanted != self._consuming:
            self._consuming = wanted
            for queue in REPORT_QUEUE, HEARTBEAT_QUEUE:
                if wanted:
                    self._broker.consume(queue, self._receive, _PREFETCH)
                else:
                    self._broker.cancel(queue)

    def _receive(self, delivery: Delivery[Reports | Heartbeat]) -> None:
        self._deliveries.append(delivery)
        if isinstance(delivery.message, Reports):
            self._reports += delivery.message.reports
            self._wake.set()
        else:
            self._reports.append(delivery.message)
            if delivery.message.stage == "fetcher":
                self._wake.set()  # tasks may be waiting for its slots

    async def _publish(self) -> None:
        while True:
            dispatched = await self._outbox.get()
            if self._held_back:
                self._wake.set()
            # An order outlives its start-by time, so that a fetcher can hand it back before its lease ends.
            for backend, queue in FETCH_QUEUES.items():
                orders = [order for order in dispatched.orders if order.backend == backend]
                await self._send(queue, orders, self._settings.fetch_lease)
            await self._send(PROCESS_QUEUE, dispatched.writes, self._settings.lease)

    async def _send(self, queue: str, messages: Sequence[Order | Page], ttl: float) -> None:
        _DISPATCHED.labels(queue).inc(len(messages))
        if not messages:
            return
        for message, reason in await send_what_fits(messages, partial(self._broker.publish, queue, ttl=ttl)):
            self._reports.append(Failed(message.job.task, message.job.lease, reason, retry=False))


async def _sleep_until(moment: float) -> None:
    """Even if that is past, the last turn's orders get to leave the outbox. Or the next could add none."""
    await asyncio.sleep(moment - time.monotonic())
