"""How many requests a site may get now."""

from dataclasses import dataclass
from math import floor

_ROUNDING = 1e-6  # seconds: about what a float loses on today's timestamps


@dataclass(slots=True)
class TokenBucket:
    rate: float
    burst: int
    full_at: float = 0.0  # with the rate, the whole state, so that a restart can restore it
    paused_until: float = 0.0

    def available(self, now: float) -> int:
        if now < self.paused_until:
            return 0
        owed = (self.full_at - now - _ROUNDING) * self.rate
        return max(0, floor(self.burst - owed)) if owed > 0 else self.burst

    def next_token_at(self) -> float:
        return max(self.paused_until, self.full_at - (self.burst - 1) / self.rate)

    def take(self, now: float) -> None:
        self.full_at = max(self.full_at, now) + 1 / self.rate

    def pause(self, until: float) -> None:
        """It starts again with one token, and not with a burst."""
        self.paused_until = max(self.paused_until, until)
        self.full_at = max(self.full_at, self.paused_until + (self.burst - 1) / self.rate)

    def resize(self, rate: float, burst: int, now: float) -> None:
        """The tokens that are owed stay owed, and come back at the new rate."""
        now = max(now, self.paused_until)
        if self.full_at > now and rate != self.rate:
            self.full_at = now + (self.full_at - now) * self.rate / rate
        self.rate, self.burst = rate, burst
