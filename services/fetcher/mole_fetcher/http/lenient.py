"""A second try, through `http.client`, at a server whose response libcurl refuses and a browser reads.

libcurl has no option to pass over a header line without a colon, a control character in one, a
Content-Length that is no number, an unknown Transfer-Encoding or blank lines before the status line.
"""

import asyncio
import http.client
import io
import re
import time
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from mole.errors import PageError, first_line
from mole.runtime.concurrency import WorkerThread
from mole.settings import Settings
from mole.urls import basic_authorization
from mole_fetcher.http.exchange import HttpResponse, HugeHeaders, Request
from mole_fetcher.http.head import HeadReader
from mole_fetcher.network import resolver

_READ_AT_ONCE, _PIECES_AT_ONCE = 2**14, 64


async def send(request: Request, response: HttpResponse, settings: Settings) -> None:
    addresses = await resolver.look_up(request.target, request.home, settings, request.time_left / 2)
    tls = resolver.tls_context(resolver.ca_file()) if request.target.scheme == "https" else None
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
    except (OSError, http.client.InvalidURL) as error:
        raise PageError(first_line(error), retry=True) from None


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
    socket: Any = _BlockingSocket(f"HTTP/1.1 200\n{framing}\n".encode(), reader)
    parser, thread = _Parser(socket), WorkerThread("lenient")
    pieces = iter(lambda: parser.read1(_READ_AT_ONCE), b"")
    try:
        await thread.call(parser.begin)
        while batch := await thread.call(lambda: list(islice(pieces, _PIECES_AT_ONCE))):
            for piece in batch:
                response.add_body(piece)
    finally:
        thread.stop()
    if parser.length:
        raise EOFError


class _Parser(http.client.HTTPResponse):
    def _read_and_discard_trailer(self) -> None:
        """The body is whole by then, and a sloppy server may never send one."""


class _WholeLines(io.BufferedReader):
    def readline(self, size: int | None = -1) -> bytes:
        if not (line := super().readline(size)).endswith(b"\n"):
            raise EOFError  # or a chunk's size that is cut after a 0 would end the body
        return line

    def read(self, _size: int | None = -1) -> bytes:
        """The parser skips the CRLF after a chunk with this, and would take a digit along after a bare LF."""
        return self.readline(2).rjust(2)


class _BlockingSocket(io.RawIOBase):
    """Gives `start`, and then the stream, to a thread other than the loop's."""

    def __init__(self, start: bytes, reader: asyncio.StreamReader) -> None:
        self._start, self._reader, self._loop = io.BytesIO(start), reader, asyncio.get_running_loop()

    def makefile(self, _mode: str) -> io.BufferedReader:
        return _WholeLines(self, 2**16)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer))
        data = data or asyncio.run_coroutine_threadsafe(self._reader.read(len(buffer)), self._loop).result()
        buffer[: len(data)] = data
        return len(data)
