"""A second try, through `http.client`, at a server whose response libcurl refuses and a browser reads.

libcurl has no option to pass over a header line without a colon, a control character in one, a
Content-Length that is no number, an unknown Transfer-Encoding or blank lines before the status line.
This speaks HTTP/1.1, so it also serves where a server's HTTP/2 is invalid, or it asks for HTTP/1.1.
"""

import asyncio
import http.client
import io
import re
import ssl
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from mole.certificates import ca_file
from mole.errors import PageError, first_line
from mole.settings import Settings
from mole.urls import basic_authorization
from mole_fetcher.http.exchange import BadCertificate, HttpResponse, HugeHeaders, Request
from mole_fetcher.http.head import HeadReader
from mole_fetcher.network import resolver

_READ_AT_ONCE = 2**14
_LONGEST_LINE = 2**16


async def send(request: Request, response: HttpResponse, settings: Settings) -> None:
    addresses = await resolver.look_up(request.target, request.home, settings, request.time_left / 2)
    tls = _tls_context(request.chain) if request.target.scheme == "https" else None
    try:
        async with asyncio.timeout(request.finish_by - time.time()):
            reader, writer = await resolver.connect(request.target, addresses, tls, settings.connect_timeout)
            try:
                response.connected = True
                _write_request(request, writer)
                await read_response(reader, response)
            finally:
                writer.transport.abort()
    except TimeoutError:
        raise response.timed_out() from None
    except ssl.SSLCertVerificationError as error:
        raise BadCertificate(first_line(error)) from None
    except (OSError, http.client.InvalidURL) as error:
        raise PageError(first_line(error), retry=True) from None


def _tls_context(chain: str | None) -> ssl.SSLContext:
    if not chain:
        return resolver.tls_context(ca_file())
    context = ssl.create_default_context(cadata=chain)
    context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN  # or an intermediate would count as a root
    return context


async def read_response(reader: asyncio.StreamReader, response: HttpResponse) -> None:
    head = HeadReader(reader)
    try:
        response.status, _ = await head.status()
        response.begun = True
        if response.status < 200:
            raise PageError("the response is not HTTP", retry=True)
        response.add_headers(re.sub(rb"[\x00\r]", b" ", line) for line in await head.headers())
        if response.status < 300 and response.status != 204:  # nothing reads another body
            await _read_body(reader, response)
    except (EOFError, http.client.HTTPException):
        raise PageError("it broke off in mid-response, or its chunks are invalid", retry=True) from None
    except asyncio.LimitOverrunError:
        raise HugeHeaders from None


def _write_request(request: Request, writer: asyncio.StreamWriter) -> None:
    url = urlsplit(request.url)
    headers = {"Host": url.netloc.rpartition("@")[2], "Accept": "*/*"}
    if authorization := basic_authorization(request.url):
        headers["Authorization"] = authorization
    headers |= request.headers | {"Connection": "close"}
    path = url._replace(scheme="", netloc="-", fragment="").geturl().removeprefix("//-")
    connection = http.client.HTTPConnection(request.target.host, request.target.port)
    connection.send = writer.write  # type: ignore[method-assign, assignment]
    connection.request(request.method, path, request.body, {key: headers[key].encode() for key in headers})


async def _read_body(reader: asyncio.StreamReader, response: HttpResponse) -> None:
    # The parser sees only the header that frames the body. It would stop at the first broken line.
    lengths = set(response.headers.get("content-length", ()))
    has_length = len(lengths) == 1 and re.fullmatch("[0-9]{1,18}", min(lengths))
    framing = f"Content-Length: {lengths.pop()}\n" if has_length else ""
    if "chunked" in (response.header("transfer-encoding") or "").lower():
        framing = "Transfer-Encoding: chunked\n"
    received: Any = _Received(f"HTTP/1.1 200\n{framing}\n".encode())
    parser = _Parser(received)
    parser.begin()
    while len(received.data) <= _LONGEST_LINE:
        with suppress(BlockingIOError):
            while piece := parser.read1(_READ_AT_ONCE):
                response.add_body(piece)
            return
        await asyncio.sleep(0)  # or a flood of tiny chunks would hold up the loop
        if not (more := await reader.read(_READ_AT_ONCE)):
            break
        received.data += more
    if framing:  # without it, the end of the connection is the end of the body
        raise EOFError


class _Parser(http.client.HTTPResponse):
    def _read_and_discard_trailer(self) -> None:
        """The body is whole by then, and a sloppy server may never send one."""


class _Received(io.BufferedIOBase):
    """The parser's file. A read that would have to wait takes nothing, and raises BlockingIOError."""

    def __init__(self, start: bytes) -> None:
        self.data = bytearray(start)

    def makefile(self, _mode: str) -> "_Received":
        return self

    def read1(self, size: int = _READ_AT_ONCE) -> bytes:
        if size and not self.data:
            raise BlockingIOError
        taken = bytes(self.data[:size])
        del self.data[:size]
        return taken

    def readline(self, _size: int | None = -1) -> bytes:
        return self.read1(self._end_of_line(0))

    def read(self, _size: int | None = -1) -> bytes:
        """The parser skips the CRLF after a chunk with this. Here it may be a bare LF."""
        if (end := self._end_of_line(0)) > 2:
            raise EOFError
        self._end_of_line(end)  # it reads the next size in the same step, which cannot be resumed halfway
        return self.read1(end).rjust(2)

    def _end_of_line(self, start: int) -> int:
        if (place := self.data.find(b"\n", start)) < 0:
            raise BlockingIOError
        return place + 1
