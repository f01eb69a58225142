"""Sharing the window's room among the backends, and each backend's among its lanes. No I/O."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Protocol

from mole.database.tables import Priority
from mole.spec.model import Backend
from mole_scheduler.politeness.ready_queue import ReadyQueue, Room
from mole_scheduler.politeness.site import Site, SiteQueue
from mole_scheduler.stores.task_rows import Wanted


class Window(Protocol):
    fetching: defaultdict[Backend, int]

    def room(self) -> int: ...
    def fetch_room(self, backend: Backend) -> Room: ...
    def lowest_priority_for(self, site: Site) -> Priority | None: ...


def share_out(lines: Mapping[Backend, ReadyQueue], window: Window, now: float) -> dict[str, Wanted]:
    """How many tasks to take from each of the lanes that have waited longest."""
    called = _call(lines, window, now)
    wanted = {}
    spare = window.room() - sum(map(len, called.values()))
    for backend, queues in called.items():
        line, in_flight = lines[backend], window.fetching[backend]
        kept = line.kept or any(line.spares_a_slot(queue, in_flight, queues) for queue in queues)
        free = window.fetch_room(backend)
        room = max(len(queues), free.slots - kept)
        spare_doubtful = free.doubtful - sum(queue.is_doubtful for queue in queues)
        for place, (queue, priority) in enumerate(queues.items()):
            share = min(room, spare + len(queues) - place) // (len(queues) - place)
            most = min(queue.free_slots, queue.site.bucket.available(now), share)
            if priority == Priority.LAST and queue.site.limits.has_a_topic:
                most = min(most, queue.site.limits.concurrency - queue.site.leased)
            if queue.is_doubtful:
                most = min(most, 1 + spare_doubtful)
                spare_doubtful -= most - 1
            wanted[queue.name] = Wanted(int(priority), most)
            room, spare = room - most, spare - (most - 1)
    return wanted


def _call(
    lines: Mapping[Backend, ReadyQueue], window: Window, now: float
) -> dict[Backend, dict[SiteQueue, Priority]]:
    """At most one lane of each site: the one whose last turn is longest ago."""
    called: dict[Backend, dict[SiteQueue, Priority]] = {}
    left = window.room()
    # Backends take turns too, for when the window has little room.
    for backend, line in sorted(lines.items(), key=lambda each: each[1].last_turn):
        if line and left > 0 and (free := window.fetch_room(backend)).slots > 0:
            free = free._replace(slots=min(left, free.slots))
            called[backend] = line.call(free, window.fetching[backend], window.lowest_priority_for, now)
            left -= len(called[backend])
    if len(called) > 1:
        first: dict[Site, SiteQueue] = {}
        everyone = [queue for queues in called.values() for queue in queues]
        for queue in sorted(everyone, key=lambda queue: queue.last_turn):
            if first.setdefault(queue.site, queue) is not queue:
                del called[queue.backend][queue]
                lines[queue.backend].keep_in_front(queue, now)
    return called
