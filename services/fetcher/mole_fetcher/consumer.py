"""Consuming one fetch queue, for as long as its backend can serve orders."""

import asyncio
import logging
import time

from mole.broker import Broker, Handler
from mole.errors import Unavailable
from mole.messages import FETCH_QUEUES, Failed, Order, Returned
from mole.runtime import open_files
from mole.spec.model import Backend
from mole_fetcher.backends import FetchBackend
from mole_fetcher.outcomes import Outcome

log = logging.getLogger(__name__)

_PAUSE = 60  # after it has failed to start
_WAIT_FOR_FILES = 1


class Consumer:
    def __init__(self, name: Backend, backend: FetchBackend, broker: Broker, handler: Handler) -> None:
        self._name = name
        self._backend = backend
        self._broker = broker
        self._handler = handler
        self._paused_until = self._quiet_until = 0.0
        self._stopped = self._closed = False
        self._busy = 0
        self.slots = 0
        self.problem: str | None = None

    async def refresh(self) -> None:
        """A program may have been installed since, or a device plugged in."""
        try:
            slots = await self._backend.count_slots()
        except Unavailable as error:
            self._set_slots(0, str(error))
        else:
            if time.monotonic() >= self._paused_until:
                self._set_slots(slots, None)

    async def fetch(self, order: Order) -> Outcome:
        # Orders from a lost connection may still be running, beside a new connection's full share.
        while 0 < self.slots <= self._busy and time.time() <= order.start_by:
            await asyncio.sleep(0.1)
        if self.slots and time.time() <= order.start_by:
            self._busy += 1
            try:
                return await self._fetch_or_return(order)
            except Unavailable as error:
                if self.problem != str(error):
                    log.warning('tasks of "fetch: %s" must wait: %s', self._name, error)
                self._paused_until = time.monotonic() + _PAUSE
                self._set_slots(0, str(error))
            finally:
                self._busy -= 1
        return Returned(order.job.task, order.job.lease)

    async def _fetch_or_return(self, order: Order) -> Outcome:
        """A failure for lack of open files is no fault of the site or the task, and costs them nothing."""
        started = time.monotonic()
        try:
            outcome = await self._backend.fetch(order)
        except OSError as error:
            if not open_files.note_error(error):
                raise
        else:
            is_unanswered = type(outcome) is Failed and outcome.retry and not outcome.status
            if not (is_unanswered and open_files.have_run_out(started)):
                return outcome
        if started >= self._quiet_until:
            self._quiet_until = started + _PAUSE
            log.warning("requests must wait, since this process is at %s", open_files.describe_limit())
        await asyncio.sleep(_WAIT_FOR_FILES)
        return Returned(order.job.task, order.job.lease)

    def stop(self) -> None:
        self._set_slots(0, self.problem)
        self._stopped = True

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            await self._backend.aclose()

    def _set_slots(self, slots: int, problem: str | None) -> None:
        if slots != self.slots and not self._stopped:
            self._broker.cancel(FETCH_QUEUES[self._name])
            if slots:
                self._broker.consume(FETCH_QUEUES[self._name], self._handler, slots)
            self.slots = slots
        self.problem = problem
