"""Moving and merging old indices periodically, beside the writes."""

import asyncio
import logging
import random
import time
from contextlib import closing

from mole.errors import first_line
from mole.index import open_index
from mole.runtime.concurrency import in_own_thread
from mole.settings import Settings

log = logging.getLogger(__name__)

_EVERY = 600


class IndexMaintenance:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._one_at_a_time = asyncio.Lock()
        self._last_problem: str | None = None

    async def run(self) -> None:
        while True:
            await self.run_once()
            # With jitter, so that processors that start together drift apart.
            await asyncio.sleep(_EVERY * random.uniform(0.8, 1.2))

    async def run_once(self) -> None:
        problem = None
        try:
            async with self._one_at_a_time:
                await in_own_thread(self._maintain)
        except Exception as error:  # whatever the server answers to this, the writes must go on
            problem = first_line(error)
            if problem != self._last_problem:
                log.warning("old indices are not moved or merged for now: %s", problem)
        self._last_problem = problem

    def _maintain(self) -> None:
        with closing(open_index(self._settings)) as index:
            index.maintain(time.time() - self._settings.cold_after)
