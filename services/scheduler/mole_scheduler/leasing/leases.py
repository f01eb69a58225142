"""The tasks that are out with workers, and the window that bounds them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mole.database.tables import Priority
from mole.runtime.reporter import SILENT_AFTER
from mole.settings import Settings
from mole.spec.model import Backend
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.politeness.active_sites import ActiveSites
from mole_scheduler.politeness.ready_queue import FreeSlots
from mole_scheduler.politeness.site import Site, SiteQueue
from mole_scheduler.task import Task

_ALWAYS_ALLOWED = 1 / 128
_WITHDRAWAL_ARRIVES_IN = 0.5


@dataclass(slots=True, eq=False)
class Lease:
    task: Task
    request: bytes | None  # the key of what is fetched; None for a write
    queue: SiteQueue | None
    expires_at: float
    fetching: bool = False  # then it holds one of its site's slots
    size: int = 0
    slow: bool = False
    unproven: bool = False
    inputs: int | None = None  # see SavedValidators; not known after a restart

    @property
    def site(self) -> Site | None:
        return self.queue.site if self.queue else None

    @property
    def backend(self) -> Backend | None:
        """The one that has its order, until that is answered."""
        return self.queue.backend if self.queue and self.fetching else None


class Leases:
    def __init__(self, settings: Settings, sites: ActiveSites, capacity: Capacity) -> None:
        self._settings = settings
        self._sites = sites
        self._capacity = capacity
        self._leases: dict[int, Lease] = {}
        self._by_request: dict[bytes, Task] = {}
        self._bytes = self._writes = self._write_bytes = 0
        self._slow: defaultdict[Backend, int] = defaultdict(int)
        self._unproven: defaultdict[Backend, int] = defaultdict(int)
        self._pauses: dict[Backend, float] = {}
        self.fetching: defaultdict[Backend, int] = defaultdict(int)

    def __len__(self) -> int:
        return len(self._leases)

    def __iter__(self) -> Iterator[Lease]:
        return iter(list(self._leases.values()))

    @property
    def in_flight(self) -> int:
        return sum(self.fetching.values())

    def room(self) -> int:
        return self._settings.window - len(self._leases)

    def fetch_room(self, backend: Backend) -> FreeSlots:
        """Dead sites get half of the share at most. An eighth is kept for those that are known to answer."""
        share = self._share(backend)
        return FreeSlots(
            0 if backend in self._pauses else min(self.room(), share - self.fetching[backend]),
            share - share // 8 - self._unproven[backend],
            max(1, share // 2) - self._slow[backend],
        )

    def pause(self, backend: Backend, now: float) -> None:
        """A returned order may overtake the heartbeat that withdraws its backend. The next would be lost."""
        self._pauses[backend] = now + _WITHDRAWAL_ARRIVES_IN

    def end_pauses(self, now: float) -> None:
        self._pauses = {backend: until for backend, until in self._pauses.items() if until > now}

    @property
    def next_pause_ends_at(self) -> float:
        return min(self._pauses.values(), default=math.inf)

    def write_room(self) -> int:
        if not self._bytes_fit(self._write_bytes):
            return 0
        return min(self.room(), max(1, self._settings.window // 2) - self._writes)

    def lowest_priority_for(self, site: Site) -> Priority | None:
        """A site holds no more than is left for all others, so its slow pages cannot fill the window."""
        unread, room = site.leased - site.in_flight, self.room()
        if unread < room and self._bytes_fit(site.leased_bytes):
            # Which link is best is known only once the pages before it have been read.
            is_ahead = site.limits.has_a_topic and site.leased >= site.limits.concurrency
            return Priority.REQUESTED if is_ahead else Priority.LAST
        return Priority.POLL if unread < 2 * room else None  # a backlog must not delay its site's polls

    def current(self, task: int, number: int) -> Lease | None:
        lease = self._leases.get(task)
        return lease if lease and lease.task.lease == number else None

    def holder_of(self, request: bytes) -> Task | None:
        return self._by_request.get(request)

    def add(self, lease: Lease) -> None:
        self._leases[lease.task.id] = lease
        if lease.size:
            self._count_bytes(lease.site, lease.size)
        if lease.request:
            self._by_request[lease.request] = lease.task
        else:
            self._writes += 1
        if queue := lease.queue:
            queue.site.leased += 1
            if lease.fetching:
                lease.slow, lease.unproven = queue.slow, queue.is_unproven
                self._count_slots(lease, queue, 1)

    def fetched(self, lease: Lease, size: int, now: float) -> None:
        self._free_slot(lease, now)
        lease.size, lease.expires_at = size, now + self._settings.lease
        self._count_bytes(lease.site, size)

    def renew(self, held: Mapping[int, int], now: float) -> None:
        """For the pages that a processor has in hand, even if the fetcher's report was lost in a crash."""
        for task, number in held.items():
            if lease := self.current(task, number):
                lease.expires_at = now + max(self._settings.lease, SILENT_AFTER)

    def end(self, lease: Lease, now: float) -> None:
        self._free_slot(lease, now)
        del self._leases[lease.task.id]
        self._count_bytes(site := lease.site, -lease.size)
        if site:
            site.leased -= 1
            self._sites.wake(site, now)
        if not lease.request:
            self._writes -= 1
        elif self._by_request.get(lease.request) is lease.task:
            del self._by_request[lease.request]

    def _share(self, backend: Backend) -> int:
        if backend == "http":
            return 0 if self._capacity.is_missing(backend) else self._settings.fetch_slots
        # Their pages take so long that an order which had to wait in the broker would be too late.
        return min(self._capacity.slots[backend], max(1, self._settings.window // 8))

    def _free_slot(self, lease: Lease, now: float) -> None:
        if lease.queue and lease.fetching:
            lease.fetching = False
            self._count_slots(lease, lease.queue, -1)
            self._sites.wake(lease.queue.site, now)

    def _count_slots(self, lease: Lease, queue: SiteQueue, amount: int) -> None:
        queue.in_flight += amount
        queue.site.in_flight += amount
        self.fetching[queue.backend] += amount
        self._slow[queue.backend] += amount * lease.slow
        self._unproven[queue.backend] += amount * lease.unproven

    def _count_bytes(self, site: Site | None, size: int) -> None:
        self._bytes += size
        if site:
            site.leased_bytes += size
        else:
            self._write_bytes += size

    def _bytes_fit(self, held: int) -> bool:
        # A few huge pages can use up all the bytes, so whoever holds very little may go on regardless.
        most = self._settings.window_bytes
        return held < max(most - self._bytes, most * _ALWAYS_ALLOWED)
