"""Queues within one process. Messages are frozen, so they pass as they are."""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence

from mole.broker import Delivery, Handler
from mole.messages import Message


class _Queue:
    def __init__(self) -> None:
        self.messages: deque[tuple[float, Message]] = deque()
        self.handler: Handler | None = None
        self.room = 0

    def deliver(self) -> None:
        now = time.monotonic()
        while self.messages:
            expires, message = self.messages[0]
            if expires <= now:
                self.messages.popleft()
            elif self.handler and self.room > 0:
                self.messages.popleft()
                self.room -= 1
                self.handler(Delivery(message, self._ack))
            else:
                return

    def _ack(self) -> None:
        self.room += 1
        if self.messages:
            asyncio.get_running_loop().call_soon(self.deliver)


class MemoryBroker:
    shared = False
    problem = None

    def __init__(self) -> None:
        self._queues: defaultdict[str, _Queue] = defaultdict(_Queue)

    async def check(self) -> None:
        """It is always there."""

    async def run(self) -> None:
        await asyncio.Event().wait()

    async def publish(self, queue: str, messages: Sequence[Message], ttl: float | None = None) -> None:
        expires = math.inf if ttl is None else time.monotonic() + ttl
        self._queues[queue].messages.extend((expires, message) for message in messages)
        self._queues[queue].deliver()

    def consume(self, queue: str, handler: Handler, prefetch: int) -> None:
        self._queues[queue].handler, self._queues[queue].room = handler, prefetch
        asyncio.get_running_loop().call_soon(self._queues[queue].deliver)

    def cancel(self, queue: str) -> None:
        self._queues[queue].handler = None

    async def give_way(self, queue: str, stuck_for: float) -> bool:
        return False  # there is no other consumer
