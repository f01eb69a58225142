"""What the live fetchers offer, by their heartbeats. No I/O."""

import math
from collections.abc import Collection

from mole.messages import Heartbeat
from mole.runtime.reporter import HEARTBEAT_EVERY, SILENT_AFTER, worker_name
from mole.spec.model import BACKENDS, Backend

_ALL_REPORT_WITHIN = HEARTBEAT_EVERY + 1
_ROUNDING = 1e-5  # a lease gives its time in whole microseconds


class Capacity:
    def __init__(self, now: float, *, may_be_remote: bool, awaits_own: bool) -> None:
        self._may_be_remote = may_be_remote
        self._awaits_own = awaits_own
        self._process = _process_of(worker_name())
        self._listening_since = now
        self._alive: Collection[Heartbeat] = ()
        self.slots: dict[Backend, int] = dict.fromkeys(BACKENDS, 0)
        self._up_since: dict[Backend, float] = {}

    def update(self, alive: Collection[Heartbeat], now: float) -> None:
        self._alive = alive
        for backend in BACKENDS:
            self.slots[backend] = sum(each.slots.get(backend, 0) for each in alive)
            if self.slots[backend]:
                self._up_since.setdefault(backend, now)
            else:
                self._up_since.pop(backend, None)
        self._awaits_own = self._awaits_own and not any(map(self._is_own, alive))

    def lose_broker(self, now: float) -> None:
        self._listening_since = now
        self._up_since.clear()

    def is_missing(self, backend: Backend) -> bool:
        """Plain orders do not wait for a first heartbeat, so that nothing delays the start of a crawl."""
        return not self.slots[backend] and (backend != "http" or bool(self._alive))

    def lack(self, backend: Backend) -> str | None:
        return min((each.lacks[backend] for each in self._alive if backend in each.lacks), default=None)

    def served_since(self, backend: Backend, time: float) -> bool:
        return self._up_since.get(backend, math.inf) < time + _ROUNDING

    def have_all_reported(self, now: float) -> bool:
        """Until then, a backend may only seem to be missing."""
        if self._awaits_own:
            return False
        if not self._alive:
            return now >= self._listening_since + SILENT_AFTER
        return not self._may_be_remote or now >= self._listening_since + _ALL_REPORT_WITHIN

    def _is_own(self, heartbeat: Heartbeat) -> bool:
        return not self._may_be_remote or _process_of(heartbeat.worker) == self._process


def _process_of(worker: str) -> str:
    return worker.rpartition(":")[0]
