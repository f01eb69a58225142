"""One HTTP request through Tornado's libcurl client, behind the address guard."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import certifi
import pycurl
from tornado.curl_httpclient import CurlAsyncHTTPClient, CurlError
from tornado.httpclient import HTTPRequest

from mole.concurrency import in_own_thread
from mole.errors import PageError, Refused
from mole.settings import Settings
from mole.units import format_duration
from mole.urls import Origin
from mole_fetcher import guard
from mole_fetcher.compression import decompress, too_large


class TimedOut(PageError):
    pass


@dataclass(slots=True)
class Request:
    url: str
    target: Origin
    home: Origin | None  # of the source's own URL
    headers: dict[str, str]
    proxy: str | None
    timeout: float


@dataclass(slots=True)
class Response:
    status: int
    headers: dict[str, list[str]]  # by lower-case name, read as Latin-1
    body: bytes

    def header(self, name: str) -> str | None:
        return self.headers[name][-1] if name in self.headers else None


class HttpClient:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._ca_file = ssl.get_default_verify_paths().cafile or certifi.where()
        # Requests beyond `max_clients` would queue with no timeout.
        self._client = CurlAsyncHTTPClient(
            force_instance=True, max_clients=settings.fetch_slots, max_body_size=settings.max_body
        )

    def close(self) -> None:
        self._client.close()
        # Closing a running transfer makes libcurl set its timer again, which Tornado then trips over.
        if timer := self._client._timeout:
            self._client.io_loop.remove_timeout(timer)

    async def send(self, request: Request) -> Response:
        def allowed(address: str) -> bool:
            return guard.may_connect(address, request.target, request.home, self._settings.allow_networks)

        if request.proxy:
            await self._judge_own_lookup(request, allowed)
        transfer = _Transfer(request, (lambda _: True) if request.proxy else allowed, self._settings.max_body)
        try:
            response = await self._client.fetch(
                HTTPRequest(
                    request.url,
                    # libcurl would take custom headers along to other hosts, and ask without a token.
                    follow_redirects=False,
                    decompress_response=False,
                    connect_timeout=self._settings.connect_timeout,
                    request_timeout=request.timeout,
                    ca_certs=self._ca_file,
                    prepare_curl_callback=transfer.prepare,
                ),
                raise_error=False,
            )
        except CurlError as error:
            raise transfer.failure or self._explain(error, transfer) from None
        except pycurl.error as error:
            raise PageError(f"libcurl cannot make this request: {error.args[-1]}") from None
        encoding = ",".join(transfer.headers.get("content-encoding", ()))
        body = b"".join(transfer.chunks)
        if encoding and 200 <= response.code < 300:
            body = decompress(body, encoding, self._settings.max_body)
        return Response(response.code, transfer.headers, body)

    async def _judge_own_lookup(self, request: Request, allowed: Callable[[str], bool]) -> None:
        """Behind a proxy, the address that is really connected to cannot be seen."""
        host = request.target.host.strip("[]")
        loop = asyncio.get_running_loop()
        started = loop.time()
        try:
            async with asyncio.timeout(min(self._settings.connect_timeout, request.timeout / 2)):
                found = await in_own_thread(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError):
            raise PageError(f"could not resolve {host}", retry=True) from None
        request.timeout -= loop.time() - started
        for *_, address in found:
            if not allowed(str(address[0])):
                raise Refused(guard.refusal(str(address[0]), request.target))

    def _explain(self, error: CurlError, transfer: "_Transfer") -> PageError:
        if error.errno == pycurl.E_COULDNT_CONNECT and transfer.refused:
            return transfer.refused
        if error.errno != pycurl.E_OPERATION_TIMEDOUT:
            return PageError(error.message, retry=True)
        if not transfer.sent:
            limit = format_duration(self._settings.connect_timeout)
            return TimedOut(f"no connection within {limit} (MOLE_CONNECT_TIMEOUT)", retry=True)
        limit = format_duration(self._settings.fetch_timeout)
        return TimedOut(f"no whole answer within {limit} (MOLE_FETCH_TIMEOUT)", retry=True)


class _Transfer:
    """libcurl's callbacks for one request. They can only abort it, so the reason is kept here."""

    def __init__(self, request: Request, allowed: Callable[[str], bool], max_body: int) -> None:
        self._request = request
        self._allowed = allowed
        self._max_body = max_body
        self._size = 0
        self._tried_to_connect = False
        self.headers: dict[str, list[str]] = {}
        self.chunks: list[bytes] = []
        self.sent = False
        self.failure: PageError | None = None
        self.refused: PageError | None = None

    def prepare(self, curl: pycurl.Curl) -> None:
        headers = [f"{name}: {value}".encode() for name, value in self._request.headers.items()]
        curl.setopt(pycurl.HTTPHEADER, headers)
        curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        curl.setopt(pycurl.PREREQFUNCTION, self._before_request)
        curl.setopt(pycurl.HEADERFUNCTION, self._on_header)  # Tornado's fails on one sloppy line
        curl.setopt(pycurl.WRITEFUNCTION, self._on_chunk)
        # Set even when empty, or `http_proxy` and `no_proxy` in the environment would be obeyed.
        curl.setopt(pycurl.PROXY, self._request.proxy or "")
        curl.setopt(pycurl.NOPROXY, "")

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        if not self._allowed(ip := address.addr[0]):
            if not self._tried_to_connect:
                self.refused = Refused(guard.refusal(ip, self._request.target))
            return pycurl.SOCKET_BAD
        self._tried_to_connect, self.refused = True, None
        try:
            opened = socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return pycurl.SOCKET_BAD
        asyncio.get_running_loop().call_soon(opened.close)  # pycurl gives libcurl a duplicate
        return opened

    def _before_request(self, ip: str, *_: object) -> int:
        # A reused connection opens no socket, and another source may have been allowed to open it.
        if not self._allowed(ip):
            self.failure = Refused(guard.refusal(ip, self._request.target))
        elif self.sent:
            # libcurl would ask again by itself, but one order allows one request.
            self.failure = PageError("the server closed the connection without an answer", retry=True)
        self.sent = True
        return pycurl.PREREQFUNC_ABORT if self.failure else pycurl.PREREQFUNC_OK

    def _on_header(self, line: bytes) -> None:
        name, colon, value = line.decode("latin-1").partition(":")
        if name.startswith("HTTP/"):
            self.headers.clear()  # those were an interim response's, or a proxy's
        elif colon:
            self.headers.setdefault(name.strip().lower(), []).append(value.strip(" \t\r\n"))

    def _on_chunk(self, chunk: bytes) -> int:
        self._size += len(chunk)
        if self._size > self._max_body:
            self.failure = too_large(self._max_body)
            return 0
        self.chunks.append(chunk)
        return len(chunk)
