"""`every: auto`: how fast a source's new items come, and so how long to wait. No I/O.

For a given number of requests, the mean delay of an item is least when each source is polled in proportion
to the square root of its rate. So a wait is the geometric mean of the gap between items and a constant.
Everything short-term is measured in `least`, the source's `min_every`, which thereby sets its eagerness.
"""

import math

from msgspec import Struct

_HOUR, _DAY = 3600, 86_400
_REMEMBERS_FOR = 60 * _DAY
_MOST_ITEMS = 200  # a busy source forgets sooner
_HOURS_REMEMBERED_FOR = 14 * _DAY
_MOST_IN_AN_HOUR = 3  # from one poll, so that a single burst does not pass for a habit
_GUESS_WEIGHS = 0.5  # in items
# In units of `least`:
_CONSTANT = 2
_FIRST_WAIT = 6
_RECENT = 24


class AdaptiveInterval(Struct, omit_defaults=True):
    looked_at: float | None = None  # the last poll that was answered
    looked_before: float | None = None
    items: float = 0
    watched: float = 0  # seconds. Both fade with time
    recent_items: float = 0
    recent_watched: float = 0
    hours: list[float] = []  # the items by the hour of the day, in UTC

    def note_poll(self, now: float, least: float) -> None:
        self.looked_before, self.looked_at = self.looked_at, now
        if self.looked_before is None:
            return
        gap = max(0, now - self.looked_before)
        kept = min(math.exp(-gap / _REMEMBERS_FOR), _MOST_ITEMS / max(self.items, 1))
        self.items, self.watched = self.items * kept, self.watched * kept + gap
        kept = math.exp(-gap / (_RECENT * least))
        self.recent_items, self.recent_watched = self.recent_items * kept, self.recent_watched * kept + gap
        kept = math.exp(-gap / _HOURS_REMEMBERED_FOR)
        self.hours = [count * kept for count in self.hours]

    def note_items(self, count: int) -> None:
        """The last poll has led to new items. What the first one finds is a backlog, of unknown age."""
        if self.looked_at is None or self.looked_before is None or not count:
            return
        self.items += count
        self.recent_items += count
        self.hours = self.hours or [0.0] * 24
        hours = range(int(self.looked_before // _HOUR), int(self.looked_at // _HOUR) + 1)[-24:]
        for hour in hours:
            self.hours[hour % 24] += min(count / len(hours), _MOST_IN_AN_HOUR)

    def wait(self, start: float, least: float, most: float) -> float:
        """From a poll at `start` to the next, within the bounds."""
        constant, first = _CONSTANT * least, min(_FIRST_WAIT * least, math.sqrt(least * most))
        rate = (self.items + _GUESS_WEIGHS) / (self.watched + _GUESS_WEIGHS * first**2 / constant)
        expected = rate * self._weight(start) * self.recent_watched
        surge = (self.recent_items + _GUESS_WEIGHS) / (expected + _GUESS_WEIGHS)
        # Hour by hour, since a quiet night ends. A surge or a lull is taken to pass.
        waited, owed = 0.0, 1.0
        while waited < most:
            lasting = surge ** math.exp(-waited / (_RECENT * least))
            polls_a_second = math.sqrt(rate * self._weight(start + waited) * lasting / constant)
            step = _HOUR - (start + waited) % _HOUR + 1
            if polls_a_second * step >= owed:
                return min(max(waited + owed / polls_a_second, least), most)
            waited, owed = waited + step, owed - polls_a_second * step
        return most

    def _weight(self, at: float) -> float:
        """How busy that hour is, beside the mean. With few items to go by, it stays near 1."""
        if not self.hours:
            return 1
        return (self.hours[int(at // _HOUR) % 24] + 1) / (sum(self.hours) / 24 + 1)
