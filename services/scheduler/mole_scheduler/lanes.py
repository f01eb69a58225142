"""A site, whose limits all backends share, and its lanes: a queue for each backend."""

from dataclasses import dataclass, field

from mole.database.lanes import lane_name
from mole.spec.model import Backend
from mole_scheduler.bucket import TokenBucket


@dataclass(slots=True, eq=False)
class Site:
    name: str
    bucket: TokenBucket
    concurrency: int = 1
    has_plain_pages: bool = False
    visitors: set[str] = field(default_factory=set)
    lanes: "dict[Backend, Lane]" = field(default_factory=dict)
    in_flight: int = 0
    leased: int = 0  # in flight, or fetched and not yet stored
    leased_bytes: int = 0
    awaits_robots: bool = False  # then it serves only requests for a robots.txt
    has_robots_queued: bool = True

    def lane(self, backend: Backend) -> "Lane":
        if backend not in self.lanes:
            self.lanes[backend] = Lane(lane_name(backend, self.name), self, backend)
        return self.lanes[backend]


@dataclass(slots=True, eq=False)
class Lane:
    name: str
    site: Site
    backend: Backend
    has_queue: bool = False
    in_flight: int = 0
    # Its last request timed out. Not the site's mark, since a script that loops says nothing of the site.
    slow: bool = False
    scheduled: bool = False
    last_turn: int = 0

    @property
    def free_slots(self) -> int:
        site = self.site
        free = site.concurrency - site.in_flight
        if self.backend != "http" and site.has_plain_pages and site.concurrency > 1:
            # Browser and app pages take long, so together they leave one slot to plain HTTP.
            free -= not site.lanes["http"].in_flight
        return min(free, 1 - self.in_flight) if self.slow else free

    @property
    def has_work(self) -> bool:
        if self.site.awaits_robots:
            return self.has_queue and self.backend == "http" and self.site.has_robots_queued
        return self.has_queue

    @property
    def is_outrun(self) -> bool:
        """Whether another backend has had the site since, and will take its next token or slot too."""
        rivals = (lane for lane in self.site.lanes.values() if lane.last_turn > self.last_turn)
        return self.has_work and not self.in_flight and any(lane.has_queue for lane in rivals)

    def may_go(self, now: float) -> bool:
        return self.free_slots > 0 and self.site.bucket.available(now) > 0
