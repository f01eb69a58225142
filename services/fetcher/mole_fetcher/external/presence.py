"""Whether any outside worker is connected."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

_GONE_AFTER = 15


class WorkerPresence:
    def __init__(self, *, expects_workers: bool) -> None:
        self._lasts_until = time.monotonic() + _GONE_AFTER if expects_workers else 0.0
        self._busy = 0
        self._arrival = asyncio.Event()

    def __bool__(self) -> bool:
        return self._busy > 0 or time.monotonic() < self._lasts_until

    def note_contact(self) -> None:
        self._lasts_until = time.monotonic() + _GONE_AFTER
        self._arrival.set()

    @contextmanager
    def busy(self) -> Iterator[None]:
        """A worker says nothing while it waits for a task, or works on one."""
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1

    async def until_present(self) -> None:
        while not self:
            self._arrival.clear()
            await self._arrival.wait()

    async def until_absent(self) -> None:
        while self:
            await asyncio.sleep(max(0.5, self._lasts_until - time.monotonic()))
