"""When a page has loaded what it is going to load. No I/O."""

from dataclasses import dataclass, field

_QUIET_FOR = 0.3
_LONG_REQUEST = 10  # one that takes longer is a long poll or a stream


@dataclass(frozen=True)
class _Patience:
    for_stirring: float  # not counting the time that requests take
    in_all: float


_USUAL = _Patience(4, 15)
_WHEN_RESTLESS = _Patience(1, 5)


@dataclass
class Loading:
    """A page with a ticker or adverts never comes to rest. Once it has shown that, it gets less time."""

    _requests: dict[str, tuple[str, float]] = field(default_factory=dict)
    _lingering: set[str] = field(default_factory=set)
    _patience: _Patience = _USUAL
    _began: float = 0
    _looked: float = 0
    _stirred: float = 0
    _without_requests: float = 0

    def begin(self, now: float) -> None:
        self._began = self._looked = self._stirred = now
        self._without_requests = 0

    def request(self, name: str, url: str, now: float) -> None:
        if (place := url.partition("?")[0]) not in self._lingering:
            self._requests[name] = place, now

    def response(self, name: str, now: float) -> None:
        if self._requests.pop(name, None):
            self.stir(now)

    def forget_requests(self) -> None:
        self._requests.clear()

    def stir(self, now: float) -> None:
        self._stirred = now

    def is_over(self, now: float) -> bool:
        for name, (place, since) in list(self._requests.items()):
            if now - since > _LONG_REQUEST:
                self._lingering.add(place)
                del self._requests[name]
        self._without_requests += 0 if self._requests else now - self._looked
        self._looked = now
        if not self._requests and now - self._stirred >= _QUIET_FOR:
            return True
        has_stirred_enough = not self._requests and self._without_requests > self._patience.for_stirring
        if is_over := has_stirred_enough or now - self._began > self._patience.in_all:
            self._patience = _WHEN_RESTLESS
        return is_over
