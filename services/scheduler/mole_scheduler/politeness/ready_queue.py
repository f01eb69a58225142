"""The lanes that stand in line for one backend's slots."""

import heapq
import math
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

from mole.database.tables import Priority
from mole_scheduler.politeness.site import Lane, Site

_SLOW_SITE_WAITS = 1
_SLOT_WAITS_FOR_A_TOKEN = 5

LowestFor = Callable[[Site], Priority | None]


class Room(NamedTuple):
    """A backend's free slots."""

    slots: int
    doubtful: int  # those that sites which are not known to answer may take
    slow: int  # and those that have timed out


class Line:
    """Whoever has waited longest goes first.

    A lane needs a slot of its backend and a token of its site at the same moment. If another backend takes
    each token as it comes, that moment never comes. So the lane stays in front, with a slot kept for it.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Lane]] = []
        self._front: dict[Lane, None] = {}
        self._aside: OrderedDict[Lane, None] = OrderedDict()  # doubtful ones, for which there was no room
        self._order = count()
        self.kept = 0  # slots, for the lanes at the front
        self.last_turn = 0

    def __bool__(self) -> bool:
        return bool(self._heap or self._front or self._aside)

    def __iter__(self) -> Iterator[Lane]:
        return chain(self._front, self._aside, (lane for _, _, lane in self._heap))

    def next_at(self, room: Room) -> float:
        times = [lane.site.bucket.next_token_at() for lane in self._front if lane.free_slots > 0]
        if self._heap and room.slots > self.kept:
            times.append(self._heap[0][0])
        if self._aside and room.slots > self.kept and room.doubtful > 0:
            times.append(0)
        return min(times) if times and room.slots > 0 else math.inf

    def join(self, lane: Lane, at: float) -> None:
        if not lane.scheduled and lane.has_work and lane.free_slots > 0:
            lane.scheduled = True
            heapq.heappush(self._heap, (max(at, lane.site.bucket.next_token_at()), next(self._order), lane))

    def recall(self, lane: Lane, now: float) -> None:
        """Its site has answered, so it need not wait among the doubtful."""
        if lane in self._aside:
            del self._aside[lane]
            lane.scheduled = False
            self.join(lane, now)

    def keep_in_front(self, lane: Lane, now: float) -> None:
        lane.scheduled = True
        self._front[lane] = None
        self.kept += _goes_soon(lane, now)

    def follow_new_rates(self, now: float) -> None:
        # A lane keeps its place, or those that came first would be served for ever under load.
        self._heap = [
            (max(min(at, now), lane.site.bucket.next_token_at()), order, lane)
            for at, order, lane in self._heap
        ]
        heapq.heapify(self._heap)

    def call(self, free: Room, in_flight: int, lowest_for: LowestFor, now: float) -> dict[Lane, Priority]:
        """Takes out lanes that may go now, each with the lowest priority that it may serve."""
        called: dict[Lane, Priority] = {}
        room, doubtful_room, slow_room = free
        for lane in self._leave(lambda: room - len(called), lambda: doubtful_room, now):  # noqa: B023
            lane.scheduled = False
            if lane.slow and slow_room <= 0:
                self.join(lane, now + _SLOW_SITE_WAITS)
            elif lane.is_doubtful and doubtful_room <= 0:
                lane.scheduled = True
                self._aside[lane] = None
            elif not lane.may_go(now):
                if lane.is_outrun:
                    self.keep_in_front(lane, now)
                else:
                    self.join(lane, math.nextafter(now, math.inf))
            elif lane.in_flight and room - len(called) == 1 and self.spares_a_slot(lane, in_flight, called):
                continue  # it joins again when one of its own orders ends
            elif lane.has_work and (lowest := lowest_for(lane.site)) is not None:
                slow_room, doubtful_room = slow_room - lane.slow, doubtful_room - lane.is_doubtful
                called[lane] = Priority.ROBOTS if lane.site.awaits_robots else lowest
        return called

    def spares_a_slot(self, lane: Lane, in_flight: int, called: Iterable[Lane]) -> bool:
        """Tabs are few and held for long, so while others want them, the last is for a lane that has none."""
        has_rivals = bool(self) or in_flight > lane.in_flight or any(each is not lane for each in called)
        return has_rivals and lane.backend != "http"

    def _leave(self, room: Callable[[], int], doubtful_room: Callable[[], int], now: float) -> Iterator[Lane]:
        for lane in list(self._front):
            if room() > 0 and (lane.may_go(now) or not lane.is_outrun):
                del self._front[lane]
                yield lane
        self.kept = sum(_goes_soon(lane, now) for lane in self._front)
        while self._aside and doubtful_room() > 0 and room() > self.kept:
            yield self._aside.popitem(last=False)[0]
        while self._heap and self._heap[0][0] <= now and room() > self.kept:
            yield heapq.heappop(self._heap)[2]


def _goes_soon(lane: Lane, now: float) -> bool:
    """Other sites must not wait long for a slot that stands idle."""
    site = lane.site
    times_out = lane.free_slots <= 0 and any(each.slow for each in site.lanes.values())
    return not times_out and site.bucket.next_token_at() <= now + _SLOT_WAITS_FOR_A_TOKEN
