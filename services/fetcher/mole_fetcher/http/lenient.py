"""A second try at a server whose answer libcurl refuses and a browser reads.

libcurl has no option to pass over a header line without a colon, a control character in one, a
Content-Length that is no number, an unknown Transfer-Encoding or blank lines before the status line.
"""

import asyncio
import re
import ssl
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

from mole.errors import PageError, first_line
from mole.urls import basic_authorization
from mole_fetcher.http.exchange import MOST_HEADER_BYTES, HttpResponse, HugeHeaders, Request
from mole_fetcher.network.resolver import connect

_STATUS_LINE = re.compile(rb"\s*(?:\xef\xbb\xbf)?HTTP/[\d.]+\s+([1-9]\d\d)\b", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"\s*([0-9a-fA-F]{1,16})\b")
_READ_AT_ONCE = 2**16


async def ask(
    request: Request,
    addresses: Sequence[str],
    tls: ssl.SSLContext | None,
    answer: HttpResponse,
    connect_within: float,
) -> None:
    """Connects only to the addresses given, which the guard has judged."""
    try:
        async with asyncio.timeout(request.finish_by - time.time()):
            reader, writer = await connect(request.target, addresses, tls, connect_within)
            try:
                answer.connected = True
                writer.write(_head(request) + (request.body or b""))
                await read_answer(reader, answer)
            finally:
                writer.transport.abort()
    except TimeoutError:
        raise answer.timed_out() from None
    except OSError as error:
        raise PageError(first_line(error), retry=True) from None


async def read_answer(reader: asyncio.StreamReader, answer: HttpResponse) -> None:
    try:
        await _read_head(reader, answer)
        lengths = set(answer.headers.get("content-length", ()))
        if answer.status == 204 or answer.status >= 300:
            return  # nothing reads such a body
        if "chunked" in (answer.header("transfer-encoding") or "").lower():
            await _read_chunks(reader, answer)
        elif len(lengths) == 1 and re.fullmatch("[0-9]{1,18}", length := lengths.pop()):
            await _read_exactly(reader, answer, int(length))
        else:
            while chunk := await reader.read(_READ_AT_ONCE):
                answer.add_body(chunk)
    except EOFError:
        raise PageError("the server closed the connection in mid-answer", retry=True) from None
    except asyncio.LimitOverrunError:
        raise HugeHeaders from None


def _head(request: Request) -> bytes:
    url = urlsplit(request.url)
    headers = {"Host": url.netloc.rpartition("@")[2], "Accept": "*/*"}
    if authorization := basic_authorization(request.url):
        headers["Authorization"] = authorization
    headers |= request.headers | {"Connection": "close"}
    if request.body is not None:
        headers["Content-Length"] = str(len(request.body))
    path = url._replace(scheme="", netloc="-", fragment="").geturl().removeprefix("//-")
    lines = [
        f"{request.method} {path or '/'} HTTP/1.1",
        *(f"{name}: {value}" for name, value in headers.items()),
    ]
    return "\r\n".join([*lines, "", ""]).encode()


async def _read_head(reader: asyncio.StreamReader, answer: HttpResponse) -> None:
    size = 0
    while True:
        line = await reader.readuntil(b"\n")
        answer.begun = True
        if (size := size + len(line)) > MOST_HEADER_BYTES:
            raise HugeHeaders
        if not line.strip():
            if answer.status >= 200:
                return
            answer.status = 0  # an interim response has ended
        elif answer.status:
            answer.add_header(re.sub(rb"[\x00\r]", b" ", line))
        elif status := _STATUS_LINE.match(line):
            answer.status, answer.headers = int(status[1]), {}
        else:
            raise PageError("the answer is not HTTP", retry=True)


async def _read_chunks(reader: asyncio.StreamReader, answer: HttpResponse) -> None:
    while size := _CHUNK_SIZE.match(await reader.readuntil(b"\n")):
        if not (length := int(size[1], 16)):
            return
        await _read_exactly(reader, answer, length)
        await reader.readuntil(b"\n")
    raise PageError("the body is not in chunks, as Transfer-Encoding says", retry=True)


async def _read_exactly(reader: asyncio.StreamReader, answer: HttpResponse, length: int) -> None:
    for done in range(0, length, _READ_AT_ONCE):
        answer.add_body(await reader.readexactly(min(_READ_AT_ONCE, length - done)))
