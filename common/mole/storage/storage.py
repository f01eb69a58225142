"""The three stores of one process."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from mole.archive.archive import Archive
from mole.database.engine import Database
from mole.database.lock import rebuild_lock
from mole.errors import Outage
from mole.index import Index, Write, open_index
from mole.settings import Settings

log = logging.getLogger(__name__)

Progress = Callable[[str], None]

_LOG_EVERY = 10
_LOOK_EVERY = 0.2


@dataclass
class Storage:
    """Nothing is opened until it is used. For one thread at a time."""

    settings: Settings
    database: Database
    archive: Archive
    index: Index

    @classmethod
    def of(cls, settings: Settings, index_timeout: float = 60) -> "Storage":
        return cls(settings, Database(settings), Archive(settings), open_index(settings, index_timeout))

    def write_to_index(self, writes: Sequence[Write]) -> list[str]:
        """Gives the reasons for which documents were refused for good."""
        refusals = list(filter(None, self.index.write(writes))) if writes else []
        for refusal in (each for each in refusals if not each.lasting):
            raise Outage(refusal.reason)
        return [refusal.reason for refusal in refusals]

    def close(self) -> None:
        self.archive.close()
        self.index.close()


class LoggedProgress:
    """Work that ends within a few seconds says nothing."""

    def __init__(self) -> None:
        self._next_at = math.inf

    def __call__(self, text: str) -> None:
        now = time.monotonic()
        if now >= self._next_at:
            log.info("%s", text)
        if not now < self._next_at < math.inf:
            self._next_at = now + _LOG_EVERY


@contextmanager
def alone_with_the_index(storage: Storage, is_needed: Callable[[], bool] = lambda: True) -> Iterator[bool]:
    """Waits until no other process is rebuilding it. Gives False as soon as there is no more need."""
    progress = LoggedProgress()
    while is_needed():
        with rebuild_lock(storage.database) as is_held:
            if is_held:
                yield is_needed()
                return
        progress("Waiting for another process, which is upgrading or rebuilding the index")
        threading.Event().wait(_LOOK_EVERY)  # `time.sleep` fails under libfaketime
    yield False
