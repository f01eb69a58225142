"""Waiting for a server that is away."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from mole.errors import Outage, Standby

log = logging.getLogger(__name__)
T = TypeVar("T")

_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 2
_REMIND_EVERY = 60


async def back_off(pause: float = _FIRST_PAUSE) -> None:
    """With jitter, so that those who were refused together do not come back together."""
    await asyncio.sleep(pause * random.uniform(0.5, 1))


class OutageRetry:
    """Repeats a call through an outage, for up to `limit` seconds, and says what it waits for."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit = limit
        self.problem: str | None = None

    async def call(self, attempt: Callable[[], Awaitable[T]]) -> T:
        started, reminded, pause = time.monotonic(), -math.inf, _FIRST_PAUSE
        last: Outage | None = None
        while True:
            try:
                result = await attempt()
            except Outage as outage:
                now = time.monotonic()
                if now - started >= self.limit:
                    raise
                self.problem = None if isinstance(outage, Standby) else str(outage)
                if now - reminded >= _REMIND_EVERY or type(outage) is not type(last):
                    log.warning("waiting: %s", outage)
                    reminded = now
                last = outage
                await back_off(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
            else:
                if last:
                    log.info("going on, after waiting %.0f s (was: %s)", time.monotonic() - started, last)
                    self.problem = None
                return result
