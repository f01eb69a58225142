"""The notifier as a service: the clock, and a thread for each delivery."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from mole.errors import Outage, Standby
from mole.runtime.concurrency import WorkerThread, in_own_thread, until_first_ends, wait_for_event
from mole.runtime.metrics import Gauge
from mole.runtime.outage_retry import OutageRetry
from mole.settings import Settings
from mole_notifier.leader import Leader

if TYPE_CHECKING:
    from mole_notifier.outbox import Delivery, Outcome
    from mole_notifier.problems import Findings

log = logging.getLogger(__name__)

_TURN_EVERY, _WITHOUT_ALERTS = 0.5, 1
_SHORTEST_PAUSE = 0.02  # deliveries that end together are recorded together, and SQLite's lock is left free
_CHECK_EVERY, _SHARE_FOR_CHECKS = 3, 0.02  # the second is of one core
_WAITS_AT_SHUTDOWN = 2

_LEADING = Gauge("mole_notifier_leading", "1 if this notifier has the lock, and 0 if it stands by.")


class Notifier:
    def __init__(
        self,
        settings: Settings,
        find_problems: "Callable[[], Findings]",
        outage_retry: OutageRetry,
        *,
        once: bool = False,
    ) -> None:
        """`find_problems` blocks."""
        self._settings, self._find_problems = settings, find_problems
        self._outage_retry, self._once = outage_retry, once
        self._leader = Leader(settings)
        _LEADING.set_function(lambda: self._leader.leading)
        self._thread = WorkerThread("notifier")
        self._deliveries: set[asyncio.Task[None]] = set()
        self._outcomes: list[Outcome] = []
        self._findings: Findings | None = None
        self._has_alerts = self._is_finishing = False
        self._wake, self._in_turn, self._in_check = asyncio.Event(), asyncio.Lock(), asyncio.Lock()

    async def run(self) -> None:
        await until_first_ends(self._take_turns(), self._watch_for_problems())

    async def finish_run(self) -> None:
        """With `once`: delivers what is due. A destination that fails is left for the next run."""
        await self._turn()
        if self._has_alerts:
            await self._check()
            self._is_finishing = True
            await self._work_off()

    async def drain(self) -> None:
        """What is cut short is sent again at the next start."""
        if self._has_alerts and not self._is_finishing:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._work_off(), _WAITS_AT_SHUTDOWN)

    async def close(self) -> None:
        for delivery in self._deliveries:
            delivery.cancel()
        await self._thread.close(self._leader.leave)

    async def _work_off(self) -> None:
        while True:
            await self._turn()
            if not (self._has_more or self._deliveries or self._outcomes):
                return
            await asyncio.sleep(_SHORTEST_PAUSE)

    @property
    def _has_more(self) -> bool:
        return self._has_alerts and bool((engine := self._leader.engine) and engine.has_more)

    async def _take_turns(self) -> None:
        while True:
            await self._turn()
            if self._has_alerts:
                await asyncio.sleep(_SHORTEST_PAUSE)
            if not self._has_more:
                await wait_for_event(self._wake, _TURN_EVERY if self._has_alerts else _WITHOUT_ALERTS)

    async def _turn(self) -> None:
        async with self._in_turn:
            await self._outage_retry.call(self._try_turn)

    async def _try_turn(self) -> None:
        self._wake.clear()
        findings, self._findings = self._findings, None
        is_last = self._is_finishing
        # A single run's digest has what that run finds.
        turn = partial(self._leader.turn, digests=is_last or not self._once, is_last=is_last)
        try:
            deliveries = await self._thread.call(partial(turn, self._outcomes, findings))
        except Standby:
            self._has_alerts = False
            if not self._once:
                raise
            self._outcomes.clear()
            return  # the other one delivers what this run finds
        self._has_alerts = deliveries is not None
        for delivery in deliveries or ():
            self._deliveries.add(task := asyncio.create_task(self._deliver(delivery)))
            task.add_done_callback(self._deliveries.discard)

    async def _deliver(self, delivery: "Delivery") -> None:
        self._outcomes.append(await in_own_thread(partial(delivery.attempt, self._settings)))
        self._wake.set()

    async def _watch_for_problems(self) -> None:
        while True:
            await asyncio.sleep(max(_CHECK_EVERY, await self._check() / _SHARE_FOR_CHECKS))

    async def _check(self) -> float:
        """In a thread of its own, since it asks the search server. Gives the CPU time that it took."""
        if not (self._has_alerts and (engine := self._leader.engine) and engine.alerts.of_problems):
            return 0
        with suppress(Outage):  # which the turns tell of
            async with self._in_check:  # so that the latest wins
                self._findings, seconds = await in_own_thread(
                    lambda: (self._find_problems(), time.thread_time())
                )
            self._wake.set()
            return seconds
        return 0
