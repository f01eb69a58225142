"""Reading a worker's result as if Mole had received the response itself. No I/O."""

import codecs

from mole.errors import PageError
from mole.runtime.spool import Budget
from mole.settings import Settings
from mole.text import one_line
from mole_fetcher.external.formats import Result
from mole_fetcher.http.compression import decompress
from mole_fetcher.http.exchange import MOST_HEADER_BYTES, HttpResponse, HugeHeaders, TimedOut, TooLarge


def response_in(result: Result, settings: Settings) -> tuple[HttpResponse, bytes]:
    """Raises PageError if the worker got no response, or one that passes a limit."""
    if result.status is None:
        reason = f"the worker reports: {one_line(result.error or '')}"
        raise TimedOut(reason) if result.timed_out else PageError(reason, retry=True)
    response = HttpResponse(settings, Budget(0))
    response.status = result.status
    lines = [
        _as_sent(f"{name}: {value}")
        for name, values in (result.headers or {}).items()
        for value in ([values] if isinstance(values, str) else values)
    ]
    if sum(map(len, lines)) > MOST_HEADER_BYTES:
        raise HugeHeaders()
    response.add_headers(lines)
    try:
        return response, _content(result, response, settings.max_body)
    except PageError:
        if response.status < 300:
            raise
        return response, b""  # the status says more than what is wrong with its page


def _as_sent(line: str) -> bytes:
    """Most clients read headers as Latin-1, and the rest as UTF-8."""
    line = line.translate(dict.fromkeys(b"\0\r\n", " "))  # or a cookie could add a header to the next request
    try:
        return line.encode("latin-1")
    except UnicodeEncodeError:
        return line.encode()


def _content(result: Result, response: HttpResponse, limit: int) -> bytes:
    content = result.body.removeprefix("\ufeff").encode() if result.body else result.body_base64 or b""
    if len(content) > limit:
        raise TooLarge(limit)
    if result.body:
        return codecs.BOM_UTF8 + content  # it is decoded already, and the mark outranks the page's labels
    # Clients that decompress leave the header in. Only gzip shows by its bytes whether that was done.
    label = "gzip" if "gzip" in (response.header("content-encoding") or "").lower() else ""
    return decompress(content, label, response.header("content-type") or "", limit)
