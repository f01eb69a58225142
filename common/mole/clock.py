"""What the scheduler makes of a wall clock that may be wrong for a while. No I/O.

Waits follow the wall clock, since ending one early costs little. Deleting cannot be undone, so retention
takes a long jump for time that has passed only once the clock has held.
"""

from msgspec import Struct

_TOLERANCE = 2  # seconds by which hosts may differ, and by which a saved reading may be out of date
_TRUSTED_GAP = 3 * 86_400
_MUST_HOLD_FOR = 1 / 50  # of a longer gap
_LONGEST_HOLD = 7 * 86_400
_MOST_STEPS = 100


def is_recent(time: float, within: float, now: float) -> bool:
    """A time that lies ahead was read from a wrong clock, and may be of any age."""
    return -_TOLERANCE <= now - time < within


class Step(Struct):
    """The clock went back."""

    last_task: int
    last_number: int
    time: float  # what came before it happened no later than this, and what came after it no earlier
    size: float  # how much trusted time it took back; 0 once the clock has been put forward again


class Clock(Struct):
    last_read: float
    ahead: float = 0  # how far numbers run ahead of the wall clock
    in_doubt: float = 0  # seconds of a jump forward that retention does not count yet
    trusted_at: float = 0  # when it will
    steps: list[Step] = []

    def number(self, now: float) -> int:
        """For leases, polls and writes: microseconds that go on rising when the clock steps back."""
        return int((now + self.ahead) * 1e6)

    def has_gone_back(self, now: float) -> bool:
        return now < self.last_read - _TOLERANCE

    def step_back(self, now: float, last_task: int) -> None:
        back = self.last_read - now
        self.ahead += back + _TOLERANCE
        step = Step(last_task, self.number(now) - 1, now, max(0, back - self.in_doubt))
        self.steps = [*self.steps, step][-_MOST_STEPS:]
        self.last_read = now
        self._doubt(self.in_doubt - back)

    def advance(self, now: float) -> bool:
        """Says whether it has jumped so far that retention must wait."""
        if (gap := now - self.last_read) <= 0:
            return False
        if now >= self.trusted_at:
            self.in_doubt = 0
        if gap > _TOLERANCE:
            if gap >= self.ahead / 2:
                self.ahead = max(0, self.ahead - (gap - _TOLERANCE))
            gap -= self._undo_steps(gap, now)
        self.last_read = now
        if has_jumped := gap > _TRUSTED_GAP:
            self._doubt(self.in_doubt + gap)
        return has_jumped

    def trusted(self, now: float) -> float:
        """The time that retention goes by."""
        return now - self.in_doubt

    def when_trusted(self, time: float) -> float:
        """What the wall clock reads when retention has reached that time."""
        return max(time, min(time + self.in_doubt, self.trusted_at))

    @property
    def last_task(self) -> int:
        """Up to this id, a task's `first_seen` may lie ahead."""
        return max((step.last_task for step in self.steps), default=0)

    def first_seen(self, task: int, stored: float) -> float:
        """When a task was made, even if the clock was wrong then."""
        earliest = next((step.time for step in reversed(self.steps) if step.last_task < task), stored)
        return min([max(stored, earliest), *(step.time for step in self.steps if step.last_task >= task)])

    def time_of(self, number: int) -> float:
        """The latest time at which that number may have been given."""
        if later := [step.time for step in self.steps if step.last_number >= number]:
            return min(number / 1e6, *later)
        return number / 1e6 - self.ahead

    def _doubt(self, seconds: float) -> None:
        self.in_doubt = seconds if seconds > _TRUSTED_GAP else 0
        self.trusted_at = self.last_read + min(self.in_doubt * _MUST_HOLD_FOR, _LONGEST_HOLD)

    def _undo_steps(self, gap: float, now: float) -> float:
        """A jump of about a step's size shows that the step was the mistake. Gives how much it explains."""
        undone = 0.0
        for place, step in reversed(list(enumerate(self.steps))):
            stood_at = step.time + step.size
            if self.last_read < stood_at and 0 < step.size <= 2 * (gap - undone):
                undone += step.size
                for each in self.steps[place:]:
                    each.time, each.size = max(each.time, min(stood_at, now)), 0
        return undone
