"""Where orders wait for outside workers, and then for their results.

An order holds one of its site's slots all the while. So however long they pile up here, no more than
the site's `concurrency` can go at once.
"""

import asyncio
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from secrets import token_hex

from mole.errors import PageError
from mole.messages import Order, Returned
from mole.runtime.concurrency import in_own_thread, wait_for_event
from mole.settings import Settings
from mole.spec.model import unpack_source
from mole_fetcher import outcomes
from mole_fetcher.external.formats import Result, Task
from mole_fetcher.external.presence import WorkerPresence
from mole_fetcher.external.results import response_in
from mole_fetcher.external.stand_ins import StandIns
from mole_fetcher.http.exchange import Request, TimedOut, time_limit
from mole_fetcher.http.request import request_for
from mole_fetcher.http.response import interpret
from mole_fetcher.network import resolver
from mole_fetcher.outcomes import Outcome


@dataclass(slots=True)
class _PendingOrder:
    order: Order
    task: Task
    result: Result | None = None
    left_queue: asyncio.Event = field(default_factory=asyncio.Event)
    answered: asyncio.Event = field(default_factory=asyncio.Event)


class ExternalBackend:
    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str] = os.environ,
        *,
        expects_workers: bool = False,
    ) -> None:
        """With `expects_workers`, it starts as if one had just called."""
        self._settings = settings
        self._stand_ins = lru_cache(1024)(lambda rules: StandIns(unpack_source(rules), environment))
        self.presence = WorkerPresence(expects_workers=expects_workers)
        self._waiting: dict[str, _PendingOrder] = {}  # by lease, oldest first
        self._leased: dict[str, _PendingOrder] = {}
        self._has_new = asyncio.Event()

    async def lease(self, count: int, wait: float) -> list[Task]:
        """Waits that long for the first task. If it is cancelled, it has taken none."""
        self.presence.note_contact()
        until = time.monotonic() + wait
        with self.presence.busy():
            while not (tasks := self._hand_out(count)) and (left := until - time.monotonic()) > 0:
                self._has_new.clear()
                await wait_for_event(self._has_new, left)
        self.presence.note_contact()
        return tasks

    def accept(self, result: Result) -> bool:
        """False if its lease is stale."""
        if pending := self._leased.pop(result.lease, None):
            self.presence.note_contact()
            pending.result = result
            pending.answered.set()
        return pending is not None

    def leased_tasks(self) -> set[int]:
        return {pending.order.job.task for pending in self._leased.values()}

    def return_waiting(self) -> None:
        while self._waiting:
            self._waiting.popitem()[1].left_queue.set()

    async def count_slots(self) -> int:
        return self._settings.fetch_slots if self.presence else 0

    async def fetch(self, order: Order) -> Outcome:
        settings, stand_ins = self._settings, self._stand_ins(order.job.rules)
        try:
            request = request_for(order, stand_ins, settings, {})
            stand_ins.move_login_to_a_header(request)
            # As behind a proxy, the address that the worker connects to cannot be seen.
            look_up = resolver.look_up_for_a_proxy if request.proxy else resolver.look_up
            await look_up(request.target, request.home, settings, request.time_left / 2)
            if not (result := await self._await_result(_PendingOrder(order, self._task(request, stand_ins)))):
                return Returned(order.job.task, order.job.lease)
            response, body = await in_own_thread(lambda: response_in(result, settings))
            return interpret(order, response, body, stand_ins, settings)
        except PageError as error:
            return outcomes.failure(order, error, stand_ins)

    async def aclose(self) -> None:
        """It holds nothing but orders, which end with their `fetch`."""

    def _task(self, request: Request, stand_ins: StandIns) -> Task:
        return Task(
            token_hex(16),
            request.url,
            request.method,
            request.headers,
            request.body,
            stand_ins.within(request),
            self._settings.fetch_timeout,
            self._settings.max_body,
        )

    async def _await_result(self, pending: _PendingOrder) -> Result | None:
        """None if no worker takes it in time."""
        lease, order = pending.task.lease, pending.order
        self._waiting[lease] = pending
        self._has_new.set()
        try:
            await wait_for_event(pending.left_queue, order.start_by - time.time())
            if lease in self._leased:
                with self.presence.busy():
                    await wait_for_event(pending.answered, order.finish_by - time.time())
                if not pending.result:
                    limit = time_limit(self._settings)
                    raise TimedOut(f"the worker that took it gave no result within {limit}")
            return pending.result
        finally:
            self._waiting.pop(lease, None)
            self._leased.pop(lease, None)

    def _hand_out(self, count: int) -> list[Task]:
        now = time.time()
        ready = [pending for pending in self._waiting.values() if now <= pending.order.start_by][:count]
        for pending in ready:
            self._leased[pending.task.lease] = self._waiting.pop(pending.task.lease)
            pending.left_queue.set()
        return [pending.task for pending in ready]
