"""What is done from time to time beside the writes: checks, expiry, repairs, and tiering old indices."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from contextlib import closing

from mole.errors import Conflict, first_line
from mole.runtime.concurrency import in_own_thread
from mole.settings import Settings
from mole.storage.ownership import claim_index
from mole.storage.retention import expire_archive
from mole.storage.rewrite import rewrite_documents
from mole.storage.storage import Storage
from mole.storage.upkeep import repair_if_needed
from mole_processor.repairs.review import review_sources

log = logging.getLogger(__name__)

_MOST_OF_THE_TIME = 0.01
_LONGEST_PAUSE = 600


class PeriodicJob:
    def __init__(
        self, settings: Settings, work: Callable[[Storage], None], every: float, if_it_fails: str
    ) -> None:
        self._settings, self._work, self._every, self._if_it_fails = settings, work, every, if_it_fails
        self._one_at_a_time = asyncio.Lock()
        self._last_problem: str | None = None

    async def run(self, *, at_once: bool = True) -> None:
        before, took = 0.0, await self.run_once() if at_once else 0
        while True:
            # One slow run, such as a rebuild or a wait for a lock, says nothing of the next.
            pause = max(self._every, min(min(before, took) / _MOST_OF_THE_TIME, _LONGEST_PAUSE))
            # With jitter, so that processors that start together drift apart.
            await asyncio.sleep(pause * random.uniform(0.8, 1.2))
            before, took = took, await self.run_once()

    async def run_once(self) -> float:
        """Gives the time that it took, unless it failed."""
        problem, started = None, time.monotonic()
        try:
            async with self._one_at_a_time:
                await in_own_thread(self._do)
        except Conflict:
            raise  # the index has moved, so this processor must not write on
        except Exception as error:  # whatever the server answers to this, the writes must go on
            problem = first_line(error)
            if problem != self._last_problem:
                log.warning("%s for now: %s", self._if_it_fails, problem)
        self._last_problem = problem
        return 0 if problem else time.monotonic() - started

    def _do(self) -> None:
        with closing(Storage.of(self._settings)) as storage:
            self._work(storage)


def checks(settings: Settings) -> PeriodicJob:
    def check(storage: Storage) -> None:
        repair_if_needed(storage)
        rewrite_documents(storage)

    return PeriodicJob(settings, check, 10, "the index is not checked")


def expiry(settings: Settings) -> PeriodicJob:
    return PeriodicJob(
        settings, lambda storage: expire_archive(storage, time.time()), 10, "old responses are not deleted"
    )


def repairs(settings: Settings, note_repaired: Callable[[list[str]], None]) -> PeriodicJob:
    return PeriodicJob(
        settings, lambda storage: note_repaired(review_sources(storage)), 5, "no repairs are looked for"
    )


def tiering(settings: Settings) -> PeriodicJob:
    def maintain(storage: Storage) -> None:
        claim_index(storage)  # or the template would lose its owner
        storage.index.maintain(time.time() - settings.cold_after)

    return PeriodicJob(settings, maintain, _LONGEST_PAUSE, "old indices are not moved or merged")
