"""The sites that have work, and which of them may get a request now."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count

from sqlalchemy import Connection, insert, select, text

from mole.database.bulk import chunks, upsert
from mole.database.queue_names import split_lane
from mole.database.tables import Priority, site_sources, sites
from mole.messages import AnyReport, Failed
from mole.spec.model import BACKENDS, Backend
from mole.units import rough_duration
from mole_scheduler.politeness.allocation import Window, share_out
from mole_scheduler.politeness.ready_queue import Line, Room
from mole_scheduler.politeness.site import Lane, Limits, Site
from mole_scheduler.politeness.throttle import Manners
from mole_scheduler.politeness.token_bucket import TokenBucket
from mole_scheduler.politeness.turn_delay import Haste
from mole_scheduler.stores.sources import Catalogue
from mole_scheduler.stores.task_rows import Wanted
from mole_scheduler.task import Task

log = logging.getLogger(__name__)


class Sites:
    def __init__(self, connection: Connection, catalogue: Catalogue, now: float) -> None:
        self._connection = connection
        self._catalogue = catalogue
        self._sites: dict[str, Site] = {}
        self._changed: set[Site] = set()
        self._lines = {backend: Line() for backend in BACKENDS}
        self._turns = count(1)
        self.haste = Haste()
        # A site with a queue stays in memory, so only now are there queues to learn of.
        queues = connection.scalars(select(sites.c.name).where(text("has_queue"))).all()
        self.load(queues, now)
        for lane in map(self.lane, queues):
            lane.has_queue = True
            self._lines[lane.backend].join(lane, now)

    def lane(self, name: str) -> Lane:
        backend, site = split_lane(name)
        return self._sites[site].lane(backend)

    def has_work_for(self, backend: Backend) -> bool:
        return bool(self._lines[backend])

    def has_work_soon(self, backend: Backend, within: float, now: float) -> bool:
        """A wait for a token counts as soon however long it is, and a back-off only up to `within`."""
        return any(lane.site.backs_off_for(now) <= within for lane in self._lines[backend])

    def backing_off(self, beyond: float, now: float) -> dict[str, float]:
        """The sites that are held back for longer than that, each with the time of its next request."""
        return {
            site.name: site.bucket.next_token_at()
            for site in list(self._sites.values())
            if site.backs_off_for(now) > beyond
        }

    def next_ready_at(self, backend: Backend, room: Room) -> float:
        return self._lines[backend].next_at(room)

    def sources_awaiting_robots(self) -> set[str]:
        return {name for site in self._sites.values() if site.awaits_robots for name in site.visitors}

    def load(self, lanes: Iterable[str], now: float) -> None:
        names = (split_lane(lane)[1] for lane in lanes if lane not in self._sites)
        for chunk in chunks({name for name in names if name not in self._sites}):
            loaded = {name: Site(name, TokenBucket(1, 1)) for name in chunk}
            for row in self._connection.execute(select(sites).where(sites.c.name.in_(chunk))):
                loaded[row.name].bucket = TokenBucket(row.rate, 1, row.full_at, row.paused_until)
                loaded[row.name].manners = Manners(row.slowdown, row.crawl_delay, row.answers)
            for name, source in self._connection.execute(
                select(site_sources).where(site_sources.c.site.in_(chunk))
            ):
                loaded[name].visitors.add(source)
            self._sites |= loaded
            for site in loaded.values():
                site.lane("http")  # whose row is the one that the bucket is read from
                self._set_limits(site, now)

    def note_queued(self, tasks: Collection[Task], now: float) -> None:
        arrivals = dict.fromkeys((task.site, task.priority, task.sources) for task in tasks)  # most are alike
        self.load((name for name, _, _ in arrivals), now)
        new_visitors = defaultdict(list)
        for name, priority, sources in arrivals:
            lane = self.lane(name)
            site = lane.site
            if not lane.has_queue:
                lane.has_queue = True
                self._changed.add(site)
            site.has_robots_queued |= priority == Priority.ROBOTS
            for source in sources:
                if source not in site.visitors:
                    site.visitors.add(source)
                    new_visitors[site].append(source)
            self._lines[lane.backend].join(lane, now)
        if new_visitors:
            rows = [
                {"site": site.name, "source": name} for site, names in new_visitors.items() for name in names
            ]
            self._connection.execute(insert(site_sources), rows)
            for site, names in new_visitors.items():
                self._add_limits(site, names, now)

    def hear(self, lane: Lane, report: AnyReport, now: float) -> None:
        """Takes the end of one of its requests."""
        site, manners = lane.site, lane.site.manners
        before, was_paused = (manners.slowdown, manners.answers), now < site.bucket.paused_until
        lane.slow = type(report) is Failed and report.timed_out
        pause = manners.hear(report, is_plain=lane.backend in ("http", "external"), is_paused=was_paused)
        if pause or before != (manners.slowdown, manners.answers):
            site.pace(now)
            self._changed.add(site)
        for each in site.lanes.values() if manners.answers and not before[1] else ():
            self._lines[each.backend].recall(each, now)
        if pause:
            site.bucket.pause(now + pause)
            if not was_paused:
                log.warning(
                    "%s asks for a pause, and gets no request for %s", site.name, rough_duration(pause)
                )

    def heed_crawl_delay(self, site: Site, origin: str, source: str, delay: float, now: float) -> None:
        if site.manners.heed(origin, source, delay):
            site.pace(now)
            self._changed.add(site)

    def reconsider(self, now: float) -> None:
        """Takes up changed limits, and forgets the sites that are idle."""
        for site in list(self._sites.values()):
            busy = site.leased or site.bucket.full_at > now or site in self._changed
            if busy or any(lane.has_queue or lane.slow or lane.scheduled for lane in site.lanes.values()):
                self._set_limits(site, now)
            else:
                del self._sites[site.name]
        for line in self._lines.values():
            line.follow_new_rates(now)
        for site in self._sites.values():
            self.wake(site, now)

    def wake(self, site: Site, at: float) -> None:
        for backend, lane in site.lanes.items():
            self._lines[backend].join(lane, at)

    def choose(self, window: Window, now: float) -> dict[str, Wanted]:
        """The caller must `put_back` each lane."""
        return share_out(self._lines, window, now)

    def put_back(self, lane: Lane, wanted: Wanted, found: int, now: float) -> None:
        line = self._lines[lane.backend]
        lane.last_turn = line.last_turn = next(self._turns)
        self._changed.add(lane.site)
        self.haste.note(lane.site.bucket.rate, lane.site.limits.concurrency, now)
        if found < wanted.most:
            if wanted.lowest == Priority.ROBOTS:
                lane.site.has_robots_queued = False
            elif wanted.lowest == Priority.LAST:
                lane.has_queue = False
            else:
                return  # the rest must wait until one of the site's leases ends, which wakes it
        line.join(lane, now)

    def flush(self) -> None:
        rows = [
            {
                "name": lane.name,
                "full_at": site.bucket.full_at,
                "rate": site.bucket.rate,
                "has_queue": lane.has_queue,
                "slowdown": site.manners.slowdown,
                "paused_until": site.bucket.paused_until,
                "crawl_delay": site.manners.crawl_delay,
                "answers": site.manners.answers,
            }
            for site in self._changed
            for lane in site.lanes.values()
        ]
        upsert(self._connection, sites, rows)
        self._changed.clear()

    def _set_limits(self, site: Site, now: float) -> None:
        site.stated.clear()
        self._add_limits(site, (*self._catalogue.sources_at(site.name), *site.visitors), now)

    def _add_limits(self, site: Site, sources: Iterable[str], now: float) -> None:
        site.stated |= self._catalogue.stated_limits(sources)
        site.limits = Limits.strictest(site.stated)
        site.pace(now)
