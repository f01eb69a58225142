"""When each source is next due for something."""

import heapq
import math


class Timetable:
    def __init__(self) -> None:
        self._heap: list[tuple[float, str]] = []
        self._due: dict[str, float] = {}  # an entry of the heap counts only if it stands here too

    @property
    def next_at(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def set(self, name: str, due: float) -> None:
        if self._due.get(name) != due:
            self._due[name] = due
            heapq.heappush(self._heap, (due, name))

    def take_due(self, now: float, most: int) -> list[str]:
        names: list[str] = []
        while self.next_at <= now and len(names) < most:
            at, name = heapq.heappop(self._heap)
            if self._due.get(name) == at:
                del self._due[name]
                names.append(name)
        return names
