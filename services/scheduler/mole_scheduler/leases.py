"""The tasks that are out with workers, and the window that bounds them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mole.database.tables import State
from mole.reporter import SILENT_AFTER
from mole.settings import Settings
from mole_scheduler.sites import Site, Sites
from mole_scheduler.task import Priority, Task

_ALWAYS_ALLOWED = 1 / 128


@dataclass(slots=True, eq=False)
class Lease:
    task: Task
    request: bytes | None  # the key of what is fetched; None for a write
    site: Site | None
    expires_at: float
    fetching: bool = False  # then it holds one of its site's slots
    size: int = 0
    slow: bool = False
    inputs: int | None = None  # see SavedValidators; not known after a restart


class Leases:
    def __init__(self, settings: Settings, sites: Sites) -> None:
        self._settings = settings
        self._sites = sites
        self._leases: dict[int, Lease] = {}
        self._by_request: dict[bytes, Task] = {}
        self._bytes = self._slow = self._writes = self._write_bytes = 0
        self.fetching = 0

    def __len__(self) -> int:
        return len(self._leases)

    def __iter__(self) -> Iterator[Lease]:
        return iter(list(self._leases.values()))

    def fetch_room(self) -> int:
        return min(self._room(), self._settings.fetch_slots - self.fetching)

    def slow_room(self) -> int:
        return max(1, self._settings.window // 4) - self._slow

    def write_room(self) -> int:
        if not self._bytes_fit(self._write_bytes):
            return 0
        return min(self._room(), max(1, self._settings.window // 2) - self._writes)

    def lowest_priority_for(self, site: Site) -> Priority | None:
        """A site holds no more than is left for all others, so its slow pages cannot fill the window."""
        unread, room = site.leased - site.in_flight, self._room()
        if unread < room and self._bytes_fit(site.leased_bytes):
            return max(Priority)
        return Priority.POLL if unread < 2 * room else None  # a backlog must not delay its site's polls

    def current(self, task: int, number: int) -> Lease | None:
        lease = self._leases.get(task)
        return lease if lease and lease.task.lease == number else None

    def holder_of(self, request: bytes) -> Task | None:
        return self._by_request.get(request)

    def add(self, lease: Lease) -> None:
        self._leases[lease.task.id] = lease
        self._count_bytes(lease.site, lease.size)
        if lease.request:
            self._by_request[lease.request] = lease.task
        else:
            self._writes += 1
        if site := lease.site:
            site.leased += 1
            if lease.fetching:
                lease.slow = site.slow
                site.in_flight += 1
                self.fetching += 1
                self._slow += lease.slow

    def fetched(self, lease: Lease, size: int, now: float) -> None:
        self._free_slot(lease, now)
        lease.size, lease.expires_at = size, now + self._settings.lease
        self._count_bytes(lease.site, size)

    def renew(self, held: Mapping[int, int], now: float) -> None:
        for task, number in held.items():
            if (lease := self.current(task, number)) and not lease.fetching:
                lease.expires_at = now + max(self._settings.lease, SILENT_AFTER)

    def end(self, lease: Lease, now: float) -> None:
        self._free_slot(lease, now)
        del self._leases[lease.task.id]
        self._count_bytes(lease.site, -lease.size)
        if lease.site:
            lease.site.leased -= 1
            self._sites.wake(lease.site, now)
        if not lease.request:
            self._writes -= 1
        elif self._by_request.get(lease.request) is lease.task:
            del self._by_request[lease.request]
        lease.task.state = State.QUEUED  # no longer leased; whoever ends a lease settles its task

    def _free_slot(self, lease: Lease, now: float) -> None:
        if lease.site and lease.fetching:
            lease.fetching = False
            lease.site.in_flight -= 1
            self.fetching -= 1
            self._slow -= lease.slow
            self._sites.wake(lease.site, now)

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

    def _room(self) -> int:
        return self._settings.window - len(self._leases)
