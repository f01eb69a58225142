"""The site queues that wait for one backend's slots."""

import heapq
import math
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

from mole.database.tables import Priority
from mole_scheduler.politeness.site import Site, SiteQueue

_SLOW_SITE_WAITS = 1
_SLOT_WAITS_FOR_A_TOKEN = 5

LowestFor = Callable[[Site], Priority | None]


class FreeSlots(NamedTuple):
    """A backend's free slots."""

    slots: int
    unproven: int  # those that sites which are not known to answer may take
    slow: int  # and those that have timed out


class ReadyQueue:
    """Whoever has waited longest goes first.

    A queue needs a slot of its backend and a token of its site at the same moment. If another backend takes
    each token as it comes, that moment never comes. So the queue stays in front, with a slot kept for it.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, SiteQueue]] = []
        self._front: dict[SiteQueue, None] = {}
        self._aside: OrderedDict[SiteQueue, None] = OrderedDict()  # unproven, with no room for them
        self._order = count()
        self.kept = 0  # slots, for the queues at the front
        self.last_turn = 0

    def __bool__(self) -> bool:
        return bool(self._heap or self._front or self._aside)

    def __iter__(self) -> Iterator[SiteQueue]:
        return chain(self._front, self._aside, (queue for _, _, queue in self._heap))

    def next_at(self, room: FreeSlots) -> float:
        times = [queue.site.bucket.next_token_at() for queue in self._front if queue.free_slots > 0]
        if self._heap and room.slots > self.kept:
            times.append(self._heap[0][0])
        if self._aside and room.slots > self.kept and room.unproven > 0:
            times.append(0)
        return min(times) if times and room.slots > 0 else math.inf

    def push(self, queue: SiteQueue, at: float) -> None:
        if not queue.scheduled and queue.has_work and queue.free_slots > 0:
            queue.scheduled = True
            heapq.heappush(self._heap, (max(at, queue.site.bucket.next_token_at()), next(self._order), queue))

    def promote(self, queue: SiteQueue, now: float) -> None:
        """Its site has answered, so it need not wait among the unproven."""
        if queue in self._aside:
            del self._aside[queue]
            queue.scheduled = False
            self.push(queue, now)

    def keep_in_front(self, queue: SiteQueue, now: float) -> None:
        queue.scheduled = True
        self._front[queue] = None
        self.kept += _goes_soon(queue, now)

    def follow_new_rates(self, now: float) -> None:
        # A queue keeps its place, or those that came first would be served for ever under load.
        self._heap = [
            (max(min(at, now), queue.site.bucket.next_token_at()), order, queue)
            for at, order, queue in self._heap
        ]
        heapq.heapify(self._heap)

    def pop_ready(
        self, free: FreeSlots, in_flight: int, lowest_for: LowestFor, now: float
    ) -> dict[SiteQueue, Priority]:
        """Takes out queues that may go now, each with the lowest priority that it may serve."""
        popped: dict[SiteQueue, Priority] = {}
        room, unproven_room, slow_room = free
        for queue in self._candidates(lambda: room - len(popped), lambda: unproven_room, now):  # noqa: B023
            queue.scheduled = False
            if queue.slow and slow_room <= 0:
                self.push(queue, now + _SLOW_SITE_WAITS)
            elif queue.is_unproven and unproven_room <= 0:
                queue.scheduled = True
                self._aside[queue] = None
            elif not queue.may_go(now):
                if queue.is_starved:
                    self.keep_in_front(queue, now)
                else:
                    self.push(queue, math.nextafter(now, math.inf))
            elif queue.in_flight and room - len(popped) == 1 and self.spares_a_slot(queue, in_flight, popped):
                continue  # it is pushed again when one of its own orders ends
            elif queue.has_work and (lowest := lowest_for(queue.site)) is not None:
                slow_room, unproven_room = slow_room - queue.slow, unproven_room - queue.is_unproven
                popped[queue] = Priority.ROBOTS if queue.site.awaits_robots else lowest
        return popped

    def spares_a_slot(self, queue: SiteQueue, in_flight: int, popped: Iterable[SiteQueue]) -> bool:
        """Tabs are few and held for long, so while others want them, the last is for a site with none."""
        has_rivals = bool(self) or in_flight > queue.in_flight or any(each is not queue for each in popped)
        return has_rivals and queue.backend != "http"

    def _candidates(
        self, room: Callable[[], int], unproven_room: Callable[[], int], now: float
    ) -> Iterator[SiteQueue]:
        for queue in list(self._front):
            if room() > 0 and (queue.may_go(now) or not queue.is_starved):
                del self._front[queue]
                yield queue
        self.kept = sum(_goes_soon(queue, now) for queue in self._front)
        while self._aside and unproven_room() > 0 and room() > self.kept:
            yield self._aside.popitem(last=False)[0]
        while self._heap and self._heap[0][0] <= now and room() > self.kept:
            yield heapq.heappop(self._heap)[2]


def _goes_soon(queue: SiteQueue, now: float) -> bool:
    """Other sites must not wait long for a slot that stands idle."""
    site = queue.site
    times_out = queue.free_slots <= 0 and any(each.slow for each in site.queues.values())
    return not times_out and site.bucket.next_token_at() <= now + _SLOT_WAITS_FOR_A_TOKEN
