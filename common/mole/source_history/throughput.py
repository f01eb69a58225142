"""How fast a source's tasks have lately been ending, while it had any. No I/O."""

import math

from msgspec import Struct

_REMEMBERS_FOR = 60
_LONGEST_GAP = 120  # a longer one was a stop or a pause, and says nothing of the rate
_LEAST_SECONDS = 3


class Throughput(Struct, omit_defaults=True):
    tasks: float = 0
    seconds: float = 0
    at: float | None = None

    def note(self, ended: int, now: float, *, has_more: bool) -> None:
        if self.at is not None and 0 <= (gap := now - self.at) <= _LONGEST_GAP:
            kept = math.exp(-gap / _REMEMBERS_FOR)
            self.tasks, self.seconds = self.tasks * kept + ended, self.seconds * kept + gap
        self.at = now
        if not has_more:
            self.tasks, self.seconds, self.at = 0, 0, None

    @property
    def tasks_a_second(self) -> float | None:
        """None unless the present backlog has been worked on for long enough to tell."""
        return self.tasks / self.seconds if self.seconds >= _LEAST_SECONDS else None
