"""The sites that have work, and which of them may get a request now."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import count

from sqlalchemy import Connection, insert, select, text

from mole.database.many_rows import chunks, upsert
from mole.database.tables import site_sources, sites
from mole_scheduler.bucket import TokenBucket
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.task import Priority, Task
from mole_scheduler.task_rows import Wanted

_SLOW_SITE_WAITS = 1


@dataclass(slots=True, eq=False)
class Site:
    name: str
    bucket: TokenBucket
    has_queue: bool = False
    concurrency: int = 1
    visitors: set[str] = field(default_factory=set)
    in_flight: int = 0
    leased: int = 0  # in flight, or fetched and not yet stored
    leased_bytes: int = 0
    slow: bool = False  # its last request timed out
    awaits_robots: bool = False  # then it serves only requests for a robots.txt
    has_robots_queued: bool = True
    scheduled: bool = False

    @property
    def free_slots(self) -> int:
        return (1 if self.slow else self.concurrency) - self.in_flight

    @property
    def has_work(self) -> bool:
        return self.has_queue and (self.has_robots_queued or not self.awaits_robots)


class Sites:
    def __init__(self, connection: Connection, catalogue: Catalogue, now: float) -> None:
        self._connection = connection
        self._catalogue = catalogue
        self._sites: dict[str, Site] = {}
        self._changed: set[Site] = set()
        self._ready: list[tuple[float, int, Site]] = []
        self._order = count()
        self.load(connection.scalars(select(sites.c.name).where(text("has_queue"))).all(), now)

    def __getitem__(self, name: str) -> Site:
        return self._sites[name]

    @property
    def next_ready_at(self) -> float:
        return self._ready[0][0] if self._ready else math.inf

    def load(self, names: Iterable[str], now: float) -> None:
        for chunk in chunks({name for name in names if name not in self._sites}):
            loaded = {name: Site(name, TokenBucket(1, 1)) for name in chunk}
            for row in self._connection.execute(select(sites).where(sites.c.name.in_(chunk))):
                loaded[row.name] = Site(row.name, TokenBucket(row.rate, 1, row.full_at), row.has_queue)
            for name, source in self._connection.execute(
                select(site_sources).where(site_sources.c.site.in_(chunk))
            ):
                loaded[name].visitors.add(source)
            self._sites |= loaded
            for site in loaded.values():
                self._set_limits(site, now)
                self.wake(site, now)

    def note_queued(self, tasks: Collection[Task], now: float) -> None:
        self.load((task.site for task in tasks), now)
        new_visitors = defaultdict(list)
        for task in tasks:
            site = self._sites[task.site]
            if not site.has_queue:
                site.has_queue = True
                self._changed.add(site)
            site.has_robots_queued |= task.priority == Priority.ROBOTS
            for source in task.sources:
                if source not in site.visitors:
                    site.visitors.add(source)
                    new_visitors[site].append(source)
            self.wake(site, now)
        if new_visitors:
            rows = [
                {"site": site.name, "source": name} for site, names in new_visitors.items() for name in names
            ]
            self._connection.execute(insert(site_sources), rows)
            for site in new_visitors:
                self._set_limits(site, now)

    def reconsider(self, now: float) -> None:
        """Takes up changed limits, and forgets the sites that are idle."""
        for site in list(self._sites.values()):
            busy = site.has_queue or site.leased or site.bucket.full_at > now or site in self._changed
            if busy or site.slow or site.scheduled:
                self._set_limits(site, now)
            else:
                del self._sites[site.name]
        # A site keeps its place, or those that came first would be served for ever under load.
        self._ready = [
            (max(min(at, now), site.bucket.next_token_at()), order, site) for at, order, site in self._ready
        ]
        heapq.heapify(self._ready)
        for site in self._sites.values():
            self.wake(site, now)

    def wake(self, site: Site, at: float) -> None:
        if not site.scheduled and site.has_work and site.free_slots > 0:
            site.scheduled = True
            heapq.heappush(self._ready, (max(at, site.bucket.next_token_at()), next(self._order), site))

    def choose(
        self, room: int, slow_room: int, lowest_for: Callable[[Site], Priority | None], now: float
    ) -> dict[str, Wanted]:
        """Shares the room among the sites that have waited longest. The caller must `put_back` each."""
        chosen: dict[Site, Priority] = {}
        while len(chosen) < room and self.next_ready_at <= now:
            site = heapq.heappop(self._ready)[2]
            site.scheduled = False
            if site.slow and slow_room <= 0:
                self.wake(site, now + _SLOW_SITE_WAITS)
            elif not site.bucket.available(now):
                self.wake(site, math.nextafter(now, math.inf))
            elif site.has_work and site.free_slots > 0 and (lowest := lowest_for(site)) is not None:
                slow_room -= site.slow
                chosen[site] = Priority.ROBOTS if site.awaits_robots else lowest
        wanted = {}
        for place, (site, priority) in enumerate(chosen.items()):
            most = min(site.free_slots, site.bucket.available(now), room // (len(chosen) - place))
            wanted[site.name] = Wanted(int(priority), most)
            room -= most
        return wanted

    def put_back(self, site: Site, wanted: Wanted, found: int, now: float) -> None:
        self._changed.add(site)
        if found < wanted.most:
            if wanted.lowest == Priority.POLL:
                return  # the rest must wait until one of its leases ends, which wakes it
            if wanted.lowest == Priority.ROBOTS:
                site.has_robots_queued = False
            else:
                site.has_queue = False
        self.wake(site, now)

    def flush(self) -> None:
        rows = [
            {
                "name": site.name,
                "full_at": site.bucket.full_at,
                "rate": site.bucket.rate,
                "has_queue": site.has_queue,
            }
            for site in self._changed
        ]
        upsert(self._connection, sites, rows)
        self._changed.clear()

    def _set_limits(self, site: Site, now: float) -> None:
        rate, burst, site.concurrency = self._catalogue.limits(site.name, site.visitors)
        site.bucket.resize(rate, burst, now)
