"""Each source's cookies, web storage and sign-in. They outlast a browser, and never leave the process."""

import math
import re
from dataclasses import dataclass, field

from mole_fetcher.browser.protocol import Event

_SIGNED_IN_FOR = 900  # another fetcher may be the one that polls, and this one's session may run out
_BACKOFFS = (5, 60, 900)  # after each failed sign-in, since a site locks an account that keeps trying
_QUERY = re.compile(r"\?[^#]*")


@dataclass
class StorageState:
    cookies: list[Event] = field(default_factory=list)
    storage: Event | None = None  # as signing in left it, since many sites keep their token there
    signed_in_at: float = -math.inf
    form_at: str | None = None  # where signing in begins
    failure: str = ""
    _failures: int = 0
    _retry_at: float = -math.inf

    def is_signed_in(self, now: float) -> bool:
        return now < self.signed_in_at + _SIGNED_IN_FOR

    def note_sign_in(self, now: float) -> None:
        self.signed_in_at, self._failures, self._retry_at = now, 0, -math.inf

    def note_failure(self, reason: str, now: float) -> None:
        self.failure, self._retry_at = reason, now + _BACKOFFS[min(self._failures, len(_BACKOFFS) - 1)]
        self._failures += 1

    def backoff_left(self, now: float) -> float:
        return max(0, self._retry_at - now)

    def sign_out(self, began: float) -> None:
        """A page that began before the last sign-in says nothing of it."""
        if self.signed_in_at <= began:
            self.signed_in_at = -math.inf

    def leads_to_the_form(self, asked: str, reached: str) -> bool:
        form, asked, reached = (_QUERY.sub("", url) for url in (self.form_at or "", asked, reached))
        return reached == form != asked
