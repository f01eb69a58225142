"""The lanes that stand in line for one backend's slots."""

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


class Room(NamedTuple):
    """A backend's free slots."""

    slots: int
    doubtful: int  # those that sites which are not known to answer may take
    slow: int  # and those that have timed out


class ReadyQueue:
    """Whoever has waited longest goes first.

    A lane needs a slot of its backend and a token of its site at the same moment. If another backend takes
    each token as it comes, that moment never comes. So the lane stays in front, with a slot kept for it.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, SiteQueue]] = []
        self._front: dict[SiteQueue, None] = {}
        self._aside: OrderedDict[SiteQueue, None] = (
            OrderedDict()
        )  # doubtful ones, for which there was no room
        self._order = count()
        self.kept = 0  # slots, for the lanes at the front
        self.last_turn = 0

    def __bool__(self) -> bool:
        return bool(self._heap or self._front or self._aside)

    def __iter__(self) -> Iterator[SiteQueue]:
        return chain(self._front, self._aside, (queue for _, _, queue in self._heap))

    def next_at(self, room: Room) -> float:
        times = [queue.site.bucket.next_token_at() for queue in self._front if queue.free_slots > 0]
        if self._heap and room.slots > self.kept:
            times.append(self._heap[0][0])
        if self._aside and room.slots > self.kept and room.doubtful > 0:
            times.append(0)
        return min(times) if times and room.slots > 0 else math.inf

    def join(self, queue: SiteQueue, at: float) -> None:
        if not queue.scheduled and queue.has_work and queue.free_slots > 0:
            queue.scheduled = True
            heapq.heappush(self._heap, (max(at, queue.site.bucket.next_token_at()), next(self._order), queue))

    def recall(self, queue: SiteQueue, now: float) -> None:
        """Its site has answered, so it need not wait among the doubtful."""
        if queue in self._aside:
            del self._aside[queue]
            queue.scheduled = False
            self.join(queue, now)

    def keep_in_front(self, queue: SiteQueue, now: float) -> None:
        queue.scheduled = True
        self._front[queue] = None
        self.kept += _goes_soon(queue, now)

    def follow_new_rates(self, now: float) -> None:
        # A lane keeps its place, or those that came first would be served for ever under load.
        self._heap = [
            (max(min(at, now), queue.site.bucket.next_token_at()), order, queue)
            for at, order, queue in self._heap
        ]
        heapq.heapify(self._heap)

    def call(
        self, free: Room, in_flight: int, lowest_for: LowestFor, now: float
    ) -> dict[SiteQueue, Priority]:
        """Takes out lanes that may go now, each with the lowest priority that it may serve."""
        called: dict[SiteQueue, Priority] = {}
        room, doubtful_room, slow_room = free
        for queue in self._leave(lambda: room - len(called), lambda: doubtful_room, now):  # noqa: B023
            queue.scheduled = False
            if queue.slow and slow_room <= 0:
                self.join(queue, now + _SLOW_SITE_WAITS)
            elif queue.is_doubtful and doubtful_room <= 0:
                queue.scheduled = True
                self._aside[queue] = None
            elif not queue.may_go(now):
                if queue.is_outrun:
                    self.keep_in_front(queue, now)
                else:
                    self.join(queue, math.nextafter(now, math.inf))
            elif queue.in_flight and room - len(called) == 1 and self.spares_a_slot(queue, in_flight, called):
                continue  # it joins again when one of its own orders ends
            elif queue.has_work and (lowest := lowest_for(queue.site)) is not None:
                slow_room, doubtful_room = slow_room - queue.slow, doubtful_room - queue.is_doubtful
                called[queue] = Priority.ROBOTS if queue.site.awaits_robots else lowest
        return called

    def spares_a_slot(self, queue: SiteQueue, in_flight: int, called: Iterable[SiteQueue]) -> bool:
        """Tabs are few and held for long, so while others want them, the last is for a lane that has none."""
        has_rivals = bool(self) or in_flight > queue.in_flight or any(each is not queue for each in called)
        return has_rivals and queue.backend != "http"

    def _leave(
        self, room: Callable[[], int], doubtful_room: Callable[[], int], now: float
    ) -> Iterator[SiteQueue]:
        for queue in list(self._front):
            if room() > 0 and (queue.may_go(now) or not queue.is_outrun):
                del self._front[queue]
                yield queue
        self.kept = sum(_goes_soon(queue, now) for queue in self._front)
        while self._aside and doubtful_room() > 0 and room() > self.kept:
            yield self._aside.popitem(last=False)[0]
        while self._heap and self._heap[0][0] <= now and room() > self.kept:
            yield heapq.heappop(self._heap)[2]


def _goes_soon(queue: SiteQueue, now: float) -> bool:
    """Other sites must not wait long for a slot that stands idle."""
    site = queue.site
    times_out = queue.free_slots <= 0 and any(each.slow for each in site.queues.values())
    return not times_out and site.bucket.next_token_at() <= now + _SLOT_WAITS_FOR_A_TOKEN
