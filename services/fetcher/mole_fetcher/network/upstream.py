"""The guard proxy's connections to servers: past the address guard, and through any upstream proxy."""

import asyncio
from urllib.parse import unquote, urlsplit

from mole.certificates import ca_file
from mole.errors import BadInput, PageError, Refused, first_line
from mole.settings import PROXY_SCHEMES, Settings, parse_server_url
from mole.units import format_duration
from mole.urls import Origin, basic_authorization
from mole_fetcher.http.exchange import TimedOut
from mole_fetcher.http.head import HeadReader
from mole_fetcher.network import resolver
from mole_fetcher.network.resolver import Streams

_PORTS = {"https": 443}  # otherwise 1080, as in libcurl


class Route:
    def __init__(self, settings: Settings, home: Origin | None, proxy: str | None) -> None:
        """`home` is of the source's own URL."""
        self._settings = settings
        self._home = home
        try:
            self._proxy = urlsplit(parse_server_url(proxy, PROXY_SCHEMES)) if proxy else None
        except BadInput:
            raise Refused("its proxy is not an http, https, socks5 or socks5h URL") from None
        self._takes_requests = bool(self._proxy and self._proxy.scheme.startswith("http"))
        credentials = basic_authorization(proxy) if proxy and self._takes_requests else None
        self._authorization = f"Proxy-Authorization: {credentials}\r\n" if credentials else ""

    def to(self, target: Origin) -> "Route":
        """The route that requests for this target take."""
        return self

    async def connect(self, target: Origin, *, as_tunnel: bool) -> Streams:
        """A tunnel, or else a connection for one request in plain HTTP."""
        limit = self._settings.connect_timeout
        look_up = resolver.look_up_for_a_proxy if self._proxy else resolver.look_up
        addresses = await look_up(target, self._home, self._settings, limit)
        try:
            async with asyncio.timeout(limit):
                streams = await self._first_leg(target, addresses)
                if as_tunnel and self._takes_requests:
                    await self._ask_for_tunnel(target, *streams)
                return streams
        except TimeoutError:
            raise TimedOut(f"no connection within {format_duration(limit)} (MOLE_CONNECT_TIMEOUT)") from None
        except (OSError, EOFError, asyncio.LimitOverrunError) as error:
            raise self._unreached(target, first_line(error)) from None

    def request_head(self, method: str, target: Origin, path: str) -> bytes:
        asked = target.url + path if self._takes_requests else path
        return f"{method} {asked} HTTP/1.1\r\n{self._authorization}".encode()

    def check_status(self, target: Origin, status: int) -> None:
        """A client would take a proxy's call for credentials to be the guard proxy's."""
        if status == 407:
            raise self._unreached(target, "it answered 407")

    def _unreached(self, target: Origin, why: str) -> PageError:
        way = " through the proxy" if self._proxy else ""
        return PageError(f"could not connect to {target.site}{way}: {why}", retry=True)

    async def _first_leg(self, target: Origin, addresses: list[str]) -> Streams:
        if not (proxy := self._proxy):
            return await resolver.connect(target, addresses, None, self._settings.connect_timeout)
        host, port = proxy.hostname or "", proxy.port or _PORTS.get(proxy.scheme, 1080)
        if self._takes_requests:
            tls = resolver.tls_context(ca_file()) if proxy.scheme == "https" else None
            return await asyncio.open_connection(host, port, ssl=tls)
        user, password = (part and unquote(part) for part in (proxy.username, proxy.password))
        name = addresses[0] if addresses and proxy.scheme == "socks5" else target.host.strip("[]")
        return await _through_socks((host, port, user, password), name, target.port)

    async def _ask_for_tunnel(
        self, target: Origin, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        place = f"{target.host}:{target.port}"
        try:
            writer.write(f"CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{self._authorization}\r\n".encode())
            status, _ = await (head := HeadReader(reader)).status()
            if not 200 <= status < 300:
                raise ConnectionError(f"it answered {status or 'nonsense'}")
            await head.headers()
        except BaseException:
            writer.transport.abort()
            raise


async def _through_socks(proxy: tuple[str, int, str | None, str | None], host: str, port: int) -> Streams:
    from python_socks import ProxyError, ProxyType  # slow to import, and seldom needed
    from python_socks.async_.asyncio import Proxy

    try:
        connected = await Proxy(ProxyType.SOCKS5, *proxy, rdns=True).connect(host, port)
    except ProxyError as error:
        raise ConnectionError(str(error)) from None
    return await asyncio.open_connection(sock=connected)
