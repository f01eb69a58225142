"""The address guard for an outside program: a forwarding proxy on loopback.

A program's own hooks show URLs, and not the addresses behind them. mitmproxy's has no password,
since mitmproxy's own port is open anyway, to a device that cannot give one.
"""

import asyncio
import hmac
import re
from asyncio import StreamReader, StreamWriter
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress

from mole.errors import PageError
from mole.runtime.concurrency import until_first_ends
from mole.urls import Origin, origin_of, resolve
from mole_fetcher.http.exchange import MOST_HEADER_BYTES
from mole_fetcher.http.head import HeadReader
from mole_fetcher.network.resolver import Streams
from mole_fetcher.network.upstream import Route

USER = "mole"

_REQUEST_LINE = re.compile(r"([!-~]+) ([!-~]+) HTTP/1\.[01]")
_FOR_ONE_HOP = re.compile(rb"(?im)^(?:proxy-connection|proxy-authorization|connection|keep-alive):.*\n")
_CREDENTIALS = re.compile(rb"(?im)^proxy-authorization: *basic +(\S+)")
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="mole"\r\nConnection: close\r\nContent-Length: 0\r\n\r\n'
)
_UPGRADE = re.compile(rb"(?im)^upgrade:")
_AT_ONCE = 2**16


class GuardProxy:
    def __init__(
        self, route: Route, on_failure: Callable[[Origin, PageError], None], password: str | None = None
    ) -> None:
        """A client sees only a lost connection; `on_failure` gets why.

        Every user of the host can reach loopback. `password`, with the name `USER`, keeps the others out.
        """
        self._credentials = b64encode(f"{USER}:{password}".encode()) if password else None
        self._route = route
        self._on_failure = on_failure
        self._server: asyncio.Server | None = None
        self._clients: set[asyncio.Task[None]] = set()

    async def open(self) -> str:
        """Gives its URL."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=MOST_HEADER_BYTES)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def aclose(self) -> None:
        if self._server:
            self._server.close()
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._clients.add(client := asyncio.create_task(self._serve(reader, writer)))
        client.add_done_callback(self._clients.discard)
        client.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            first, _, headers = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
            if not (line := _REQUEST_LINE.fullmatch(first.decode("latin-1"))):
                return
            if not self._admits(headers):
                writer.write(_CHALLENGE)
                return
            method, asked = line.groups()
            is_tunnel = method == "CONNECT"
            url = resolve(f"https://{asked}/" if is_tunnel else asked, "about:blank")
            if not url or not (is_tunnel or asked.lower().startswith("http://")):
                return
            target = origin_of(url)
            try:
                await self._forward(method, target, asked, headers, (reader, writer))
            except PageError as error:
                self._on_failure(target, error)

    def _admits(self, headers: bytes) -> bool:
        if not self._credentials:
            return True
        given = _CREDENTIALS.search(headers)
        return given is not None and hmac.compare_digest(given[1], self._credentials)

    async def _forward(self, method: str, target: Origin, url: str, headers: bytes, client: Streams) -> None:
        reader, writer = client
        route = self._route.to(target)
        from_server, to_server = await route.connect(target, as_tunnel=method == "CONNECT")
        try:
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                responding = _relay(from_server, writer)
            else:
                path = re.sub("^[^/]*//[^/?]*/?", "/", url)
                headers = _one_use(headers, _UPGRADE.search(headers))
                to_server.write(route.request_head(method, target, path) + headers)
                responding = self._relay_response(target, from_server, writer)
            await until_first_ends(_relay(reader, to_server), responding)
        finally:
            to_server.transport.abort()

    async def _relay_response(self, target: Origin, from_server: StreamReader, writer: StreamWriter) -> None:
        head = HeadReader(from_server)
        status, line = await head.status()
        self._route.check_status(target, status)
        writer.write(line + _one_use(b"".join(await head.headers()), status == 101) + b"\r\n")
        await _relay(from_server, writer)


def _one_use(headers: bytes, upgrades: object) -> bytes:
    """A client that kept its connection would send its next request down it, for whatever host."""
    connection = b"Connection: Upgrade\r\n" if upgrades else b"Connection: close\r\n"
    return connection + _FOR_ONE_HOP.sub(b"", headers)


async def _relay(reader: StreamReader, writer: StreamWriter) -> None:
    while chunk := await reader.read(_AT_ONCE):
        writer.write(chunk)
        await writer.drain()
