"""What the fetcher remembers of each source's visits. It outlasts a browser, and never leaves the process."""

import math
from dataclasses import dataclass, field

from mole_fetcher.browser.protocol import Event

_SIGNED_IN_FOR = 900  # another fetcher may be the one that polls, and this one's session may run out
_MOST_JARS = 1000


@dataclass
class Jar:
    cookies: list[Event] = field(default_factory=list)
    storage: Event | None = None  # as signing in left it, since many sites keep their token there
    signed_in_at: float = -math.inf

    def is_signed_in(self, now: float) -> bool:
        return now < self.signed_in_at + _SIGNED_IN_FOR

    def sign_out(self) -> None:
        self.signed_in_at = -math.inf


class Jars:
    def __init__(self) -> None:
        self._jars: dict[bytes, Jar] = {}  # by their sources' rules, the least recently used first

    def of(self, rules: bytes) -> Jar:
        self._jars[rules] = jar = self._jars.pop(rules, None) or Jar()
        if len(self._jars) > _MOST_JARS:
            del self._jars[next(iter(self._jars))]
        return jar
