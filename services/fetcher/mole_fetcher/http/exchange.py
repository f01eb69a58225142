"""One request, its response as it arrives, and the ways in which that can pass a limit."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from mole.errors import PageError
from mole.runtime.spool import Budget, Spool
from mole.settings import Settings
from mole.units import format_duration, format_size
from mole.urls import Origin

MOST_HEADER_BYTES, LONGEST_HEADER = 300 * 1024, 100 * 1024  # libcurl's own limits
_MOST_PIECES = 200_000  # each is a call into Python, so a flood of tiny chunks would take up the loop


class TimedOut(PageError):
    def __init__(self, reason: str, *, unending: bool = False) -> None:
        super().__init__(reason, retry=True)
        self.unending = unending


class TooLarge(PageError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is larger than {format_size(limit)} (MOLE_MAX_BODY)")


class HugeHeaders(PageError):
    def __init__(self) -> None:
        super().__init__("its headers pass the fixed limits: 300 KiB, 5,000 lines, 100 KiB a line")


class Malformed(PageError):
    """libcurl will not read the response, though a browser might."""


class BadCertificate(PageError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason, retry=True)
        self.lacks_issuer = "unable to get local issuer" in reason  # OpenSSL's words


@dataclass(slots=True)
class Request:
    url: str
    target: Origin
    home: Origin | None  # of the source's own URL
    headers: dict[str, str]
    proxy: str | None
    finish_by: float
    lenient: bool = False
    method: str = "GET"
    body: bytes | None = None
    may_use_http2: bool = True
    chain: str | None = None  # the site's intermediates and their root, in place of the usual authorities

    @property
    def time_left(self) -> float:
        return max(0.01, self.finish_by - time.time())


class HttpResponse:
    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._settings = settings
        self.connected = False
        self.begun = False
        self.status = 0
        self.headers: dict[str, list[str]] = {}  # by lower-case name, read as Latin-1
        self.body = Spool(budget)
        self.gzipped: bytes | None = None  # its body as it came, if that can be kept as it is
        self._pieces = 0

    def header(self, name: str) -> str | None:
        return self.headers[name][-1] if name in self.headers else None

    def add_headers(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            name, colon, value = line.decode("latin-1").partition(":")
            if (name := name.lower()).startswith("http/"):
                self.headers.clear()  # those were an interim response's
            elif colon:
                self.headers.setdefault(name.strip(), []).append(value.strip(" \t\r\n"))

    def add_body(self, chunk: bytes) -> None:
        if self.body.size + len(chunk) > self._settings.max_body:
            raise TooLarge(self._settings.max_body)
        self._pieces += 1
        if self._pieces > _MOST_PIECES:
            raise PageError(f"the body comes in more than {_MOST_PIECES:,} pieces")
        self.body.add(chunk)

    def timed_out(self) -> TimedOut:
        if not self.connected:
            limit = format_duration(self._settings.connect_timeout)
            return TimedOut(f"no connection within {limit} (MOLE_CONNECT_TIMEOUT)")
        what = "the answer began, but did not end" if self.begun else "no answer"
        return TimedOut(f"{what} within {time_limit(self._settings)}", unending=self.begun)


def time_limit(settings: Settings) -> str:
    return f"{format_duration(settings.fetch_timeout)} (MOLE_FETCH_TIMEOUT)"
