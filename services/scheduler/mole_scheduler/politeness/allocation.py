"""Sharing the window's room among the backends, and each backend's among its site queues. No I/O."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Protocol

from mole.database.tables import Priority
from mole.spec.model import Backend
from mole_scheduler.politeness.ready_queue import FreeSlots, ReadyQueue
from mole_scheduler.politeness.site import Site, SiteQueue
from mole_scheduler.stores.task_rows import Quota


class Window(Protocol):
    fetching: defaultdict[Backend, int]

    def room(self) -> int: ...
    def fetch_room(self, backend: Backend) -> FreeSlots: ...
    def lowest_priority_for(self, site: Site) -> Priority | None: ...


def allocate(by_backend: Mapping[Backend, ReadyQueue], window: Window, now: float) -> dict[str, Quota]:
    """How many tasks to take from each of the queues that have waited longest."""
    popped = _pop_ready(by_backend, window, now)
    quotas = {}
    spare = window.room() - sum(map(len, popped.values()))
    for backend, queues in popped.items():
        ready, in_flight = by_backend[backend], window.fetching[backend]
        kept = ready.kept or any(ready.spares_a_slot(queue, in_flight, queues) for queue in queues)
        free = window.fetch_room(backend)
        room = max(len(queues), free.slots - kept)
        spare_unproven = free.unproven - sum(queue.is_unproven for queue in queues)
        for place, (queue, priority) in enumerate(queues.items()):
            share = min(room, spare + len(queues) - place) // (len(queues) - place)
            most = min(queue.free_slots, queue.site.bucket.available(now), share)
            if priority == Priority.LAST and queue.site.limits.has_a_topic:
                most = min(most, queue.site.limits.concurrency - queue.site.leased)
            if queue.is_unproven:
                most = min(most, 1 + spare_unproven)
                spare_unproven -= most - 1
            quotas[queue.name] = Quota(int(priority), most)
            room, spare = room - most, spare - (most - 1)
    return quotas


def _pop_ready(
    by_backend: Mapping[Backend, ReadyQueue], window: Window, now: float
) -> dict[Backend, dict[SiteQueue, Priority]]:
    """At most one queue of each site: the one whose last turn is longest ago."""
    popped: dict[Backend, dict[SiteQueue, Priority]] = {}
    left = window.room()
    # Backends take turns too, for when the window has little room.
    for backend, ready in sorted(by_backend.items(), key=lambda each: each[1].last_turn):
        if ready and left > 0 and (free := window.fetch_room(backend)).slots > 0:
            free = free._replace(slots=min(left, free.slots))
            popped[backend] = ready.pop_ready(free, window.fetching[backend], window.lowest_priority_for, now)
            left -= len(popped[backend])
    if len(popped) > 1:
        first: dict[Site, SiteQueue] = {}
        everyone = [queue for queues in popped.values() for queue in queues]
        for queue in sorted(everyone, key=lambda queue: queue.last_turn):
            if first.setdefault(queue.site, queue) is not queue:
                del popped[queue.backend][queue]
                by_backend[queue.backend].keep_in_front(queue, now)
    return popped
