"""What the fetcher remembers of each source's visits. It outlasts a browser, and never leaves the process."""

import math
import re
from dataclasses import dataclass, field

from mole_fetcher.browser.protocol import Event

_SIGNED_IN_FOR = 900  # another fetcher may be the one that polls, and this one's session may run out
_RESTS = (5, 60, 900)  # after each failed sign-in, since a site locks an account that keeps trying
_MOST_JARS = 1000
_QUERY = re.compile(r"\?[^#]*")


@dataclass
class Jar:
    cookies: list[Event] = field(default_factory=list)
    storage: Event | None = None  # as signing in left it, since many sites keep their token there
    signed_in_at: float = -math.inf
    form_at: str | None = None  # where signing in begins
    failure: str = ""
    _failures: int = 0
    _rests_until: float = -math.inf

    def is_signed_in(self, now: float) -> bool:
        return now < self.signed_in_at + _SIGNED_IN_FOR

    def note_sign_in(self, now: float) -> None:
        self.signed_in_at, self._failures, self._rests_until = now, 0, -math.inf

    def note_failure(self, reason: str, now: float) -> None:
        self.failure, self._rests_until = reason, now + _RESTS[min(self._failures, len(_RESTS) - 1)]
        self._failures += 1

    def rest_left(self, now: float) -> float:
        return max(0, self._rests_until - now)

    def sign_out(self, began: float) -> None:
        """A page that began before the last sign-in says nothing of it."""
        if self.signed_in_at <= began:
            self.signed_in_at = -math.inf

    def leads_to_the_form(self, asked: str, reached: str) -> bool:
        form, asked, reached = (_QUERY.sub("", url) for url in (self.form_at or "", asked, reached))
        return reached == form != asked


class Jars:
    def __init__(self) -> None:
        self._jars: dict[bytes, Jar] = {}  # by their sources' rules, the least recently used first

    def of(self, rules: bytes) -> Jar:
        self._jars[rules] = jar = self._jars.pop(rules, None) or Jar()
        if len(self._jars) > _MOST_JARS:
            del self._jars[next(iter(self._jars))]
        return jar
