"""A site, whose limits all backends share, and its queue for each backend."""

import math
from dataclasses import dataclass, field

from mole.database.queue_names import queue_name
from mole.spec.model import Backend
from mole_scheduler.politeness.throttle import Throttle
from mole_scheduler.politeness.token_bucket import TokenBucket
from mole_scheduler.site_limits import DEFAULT_LIMITS, Limits

_NOT_WORTH_WAITING = 3


@dataclass(slots=True, eq=False)
class Site:
    name: str
    bucket: TokenBucket
    throttle: Throttle = field(default_factory=Throttle)
    limits: Limits = DEFAULT_LIMITS
    stated: set[Limits] = field(default_factory=set)  # few, even among thousands of sources
    sources: set[str] = field(default_factory=set)  # that have had a task there
    queues: "dict[Backend, SiteQueue]" = field(default_factory=dict)
    in_flight: int = 0
    leased: int = 0  # in flight, or fetched and not yet stored
    leased_bytes: int = 0
    awaits_robots: bool = False  # then it serves only requests for a robots.txt
    has_robots_queued: bool = True

    def update_rate(self, now: float) -> None:
        """Sets the bucket by its limits and its throttle."""
        rate, burst = self.limits.rate, self.limits.burst
        if not self.limits.obeys_robots:
            self.throttle.crawl_delay = 0
        if delay := self.throttle.crawl_delay:
            rate, burst = min(rate, 1 / delay), 1
        self.bucket.resize(rate / self.throttle.slowdown, burst, now)

    def backs_off_for(self, now: float) -> float:
        """How long its next request must wait, beyond what its rate asks for."""
        added = (1 - 1 / self.throttle.slowdown) / self.bucket.rate
        if self.throttle.seems_down and added > _NOT_WORTH_WAITING and not self.bucket.available(now):
            return math.inf  # each wait is short, but a long queue would take days
        return max(self.bucket.paused_until - now, min(added, self.bucket.next_token_at() - now))

    def queue(self, backend: Backend) -> "SiteQueue":
        if backend not in self.queues:
            self.queues[backend] = SiteQueue(queue_name(backend, self.name), self, backend)
        return self.queues[backend]


@dataclass(slots=True, eq=False)
class SiteQueue:
    name: str
    site: Site
    backend: Backend
    has_tasks: bool = False
    in_flight: int = 0
    # Its last request timed out. Not the site's mark, since a script that loops says nothing of the site.
    slow: bool = False
    scheduled: bool = False
    last_turn: int = 0
    polls_in_a_row: int = 0  # that have taken all that it could send

    @property
    def free_slots(self) -> int:
        site = self.site
        free = site.limits.concurrency - site.in_flight
        if self.backend != "http" and site.limits.has_plain_pages and site.limits.concurrency > 1:
            # Browser and app pages take long, so together they leave one slot to plain HTTP.
            free -= not site.queues["http"].in_flight
        return min(free, 1 - self.in_flight) if self.slow else free

    @property
    def is_unproven(self) -> bool:
        """For all that is known, its next request may hang."""
        return self.slow or not self.site.throttle.answers

    @property
    def has_work(self) -> bool:
        if self.site.awaits_robots:
            return self.has_tasks and self.backend == "http" and self.site.has_robots_queued
        return self.has_tasks

    @property
    def is_starved(self) -> bool:
        """Whether another backend has had the site since, and will take its next token or slot too."""
        rivals = (queue for queue in self.site.queues.values() if queue.last_turn > self.last_turn)
        return self.has_work and not self.in_flight and any(queue.has_tasks for queue in rivals)

    def may_go(self, now: float) -> bool:
        return self.free_slots > 0 and self.site.bucket.available(now) > 0
