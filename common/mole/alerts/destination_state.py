"""How far a destination has got in its alert's events, and when it is tried again. No I/O."""

from collections.abc import Sequence

from msgspec import Struct

_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_ASKED_PAUSE = 1, 300, 3600
_FLAGGED_AFTER = 3  # failures in a row
_ATTEMPTS_LOGGED = 20


class Attempt(Struct, frozen=True, array_like=True):
    time: float
    destination: str
    events: int
    error: str | None = None
    receipts: Sequence[int] = ()  # of the recipients that it reached, though others failed


class DestinationState(Struct):
    """The fields are the columns of `alert_destinations`."""

    alert: str
    destination: str
    delivered: int
    attempted: int = 0
    failures: int = 0
    retry_at: float = 0
    failing_since: float | None = None
    error: str | None = None
    delivered_at: float | None = None
    log: Sequence[Attempt] = ()  # the oldest first

    @property
    def is_flagged(self) -> bool:
        return self.failures >= _FLAGGED_AFTER

    @property
    def receipts(self) -> list[int]:
        """Also from before the last attempt, which may have failed before it came to the recipients."""
        return next((list(each.receipts) for each in reversed(self.log) if each.receipts), [])

    def is_due(self, now: float) -> bool:
        # A longer wait than any that is given was read from a wrong clock.
        return not now < self.retry_at <= now + _LONGEST_ASKED_PAUSE

    def batch_end(self, released: int, most: int) -> int:
        """A batch that has failed is sent again as it was, so that its receiver can tell the repeat."""
        return self.attempted if self.attempted > self.delivered else min(released, self.delivered + most)

    def succeeded(self, up_to: int, events: int, now: float) -> None:
        self.delivered, self.retry_at = up_to, 0
        self.failures, self.failing_since, self.error = 0, None, None
        if events:
            self.delivered_at = now
            self._note(Attempt(now, self.destination, events))

    def failed(
        self,
        up_to: int,
        events: int,
        error: str,
        asked_pause: float | None,
        now: float,
        receipts: Sequence[int] = (),
    ) -> None:
        pause = min(_FIRST_PAUSE * 1.5 ** min(self.failures, 100), _LONGEST_PAUSE)
        self.retry_at = now + max(pause, min(asked_pause or 0, _LONGEST_ASKED_PAUSE))
        self.attempted, self.failures, self.error = up_to, self.failures + 1, error
        self.failing_since = self.failing_since or now
        self._note(Attempt(now, self.destination, events, error, receipts))

    def _note(self, attempt: Attempt) -> None:
        self.log = [*self.log, attempt][-_ATTEMPTS_LOGGED:]
