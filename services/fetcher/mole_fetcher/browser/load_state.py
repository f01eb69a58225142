"""When a page has loaded what it is going to load. No I/O."""

from dataclasses import dataclass, field
from typing import NamedTuple

_QUIET_FOR = 0.3
_LONG_REQUEST = 10  # one that takes longer is a long poll or a stream


class _TimeLimits(NamedTuple):
    for_activity: float  # not counting the time that requests take
    in_all: float


_USUAL = _TimeLimits(4, 15)
_IF_NEVER_IDLE = _TimeLimits(1, 5)


@dataclass
class LoadState:
    """A page with a ticker or adverts is never idle. Once it has shown that, it gets less time."""

    _requests: dict[str, tuple[str, float]] = field(default_factory=dict)
    _long_polls: set[str] = field(default_factory=set)
    _limits: _TimeLimits = _USUAL
    _began: float = 0
    _checked_at: float = 0
    _active_at: float = 0
    _without_requests: float = 0

    def begin(self, now: float) -> None:
        self._began = self._checked_at = self._active_at = now
        self._without_requests = 0

    def request(self, name: str, url: str, now: float) -> None:
        if (place := url.partition("?")[0]) not in self._long_polls:
            self._requests[name] = place, now

    def response(self, name: str, now: float) -> None:
        if self._requests.pop(name, None):
            self.note_activity(now)

    def forget_requests(self) -> None:
        self._requests.clear()

    def note_activity(self, now: float) -> None:
        self._active_at = now

    def is_over(self, now: float) -> bool:
        for name, (place, since) in list(self._requests.items()):
            if now - since > _LONG_REQUEST:
                self._long_polls.add(place)
                del self._requests[name]
        self._without_requests += 0 if self._requests else now - self._checked_at
        self._checked_at = now
        if not self._requests and now - self._active_at >= _QUIET_FOR:
            return True
        has_been_active_enough = not self._requests and self._without_requests > self._limits.for_activity
        if is_over := has_been_active_enough or now - self._began > self._limits.in_all:
            self._limits = _IF_NEVER_IDLE
        return is_over
