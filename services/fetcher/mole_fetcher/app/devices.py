"""Giving each task a device to itself."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mole_fetcher.app.adb import Device, ready_devices
from mole_fetcher.app.locks import HostLock


class Devices:
    def __init__(self) -> None:
        self._turns = asyncio.Lock()  # first come, first served
        self.count = 0  # when a task last looked

    @asynccontextmanager
    async def one_free(self, by: float) -> AsyncIterator[Device | None]:
        """None if all are still busy at that time."""
        serials = await ready_devices()
        self.count = len(serials)
        locks = {serial: HostLock(f"device {serial}") for serial in serials}
        try:
            serial = None
            with suppress(TimeoutError):
                async with asyncio.timeout(by - time.time()), self._turns:
                    while not (serial := next((each for each in serials if locks[each].take()), None)):
                        await asyncio.sleep(0.1)
            yield Device(serial) if serial else None
        finally:
            for lock in locks.values():
                lock.release()
