"""One libcurl handle and its callbacks. They can only abort a request, so the reason is kept here."""

import asyncio
import socket
import time
from io import BytesIO
from typing import Any

import pycurl

from mole import address_guard
from mole.errors import PageError
from mole.runtime import open_files
from mole.settings import Settings
from mole_fetcher.http.curl_multi import CurlFailure, CurlMulti
from mole_fetcher.http.exchange import BadCertificate, HttpResponse, HugeHeaders, Malformed, Request

_E_TOO_LARGE = 100  # pycurl has no name for it
_MALFORMED = pycurl.E_FTP_WEIRD_SERVER_REPLY, pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_BAD_CONTENT_ENCODING
_BAD_HTTP2 = pycurl.E_HTTP2, 92  # nor for CURLE_HTTP2_STREAM
_NO_PARTIAL_CHAIN = 1 << 2
_READ_AT_ONCE = 128 * 1024
_BYTES_IN_A_TURN = 2**20
_COST_OF_A_CHUNK = 100  # in bytes, so that a flood of tiny chunks ends its turn too


class Transfer:
    """After a plain GET it can make another request. It follows no redirect, and undoes no compression."""

    def __init__(self, multi: CurlMulti, ca_file: str, settings: Settings) -> None:
        self._multi = multi
        self._allow_networks = settings.allow_networks
        self._turn_left = _BYTES_IN_A_TURN
        self._request: Request
        self._response: HttpResponse
        self._header_lines: list[bytes] = []
        self._tried_to_connect = False
        self._failure: PageError | None = None
        self._refused: PageError | None = None
        self._curl = curl = pycurl.Curl()
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.CAINFO, ca_file)
        curl.setopt(pycurl.PROXY_CAINFO, ca_file)
        # With a folder as well, libcurl would parse all the authorities again for each connection.
        curl.unsetopt(pycurl.CAPATH)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, max(1, int(settings.connect_timeout * 1000)))
        curl.setopt(pycurl.BUFFERSIZE, _READ_AT_ONCE)
        curl.setopt(pycurl.NOPROXY, "")  # or `no_proxy` in the environment would be obeyed
        curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        curl.setopt(pycurl.PREREQFUNCTION, self._before_request)
        curl.setopt(pycurl.HEADERFUNCTION, self._header_lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_chunk)

    async def make(self, request: Request, response: HttpResponse) -> None:
        """Fills in the response, or raises PageError."""
        self._request, self._response = request, response
        self._tried_to_connect, self._turn_left = False, _BYTES_IN_A_TURN
        try:
            self._prepare(request)
            if failure := await self._multi.perform(self._curl):
                raise self._explain(failure)
            response.status = self._curl.getinfo(pycurl.RESPONSE_CODE)
            response.add_headers(self._header_lines)
        except pycurl.error as error:
            raise PageError(f"libcurl cannot make this request: {error.args[-1]}") from None
        finally:
            del self._request, self._response
            self._header_lines.clear()
            self._failure = self._refused = None

    def close(self) -> None:
        self._curl.close()

    def _prepare(self, request: Request) -> None:
        curl, body = self._curl, request.body
        headers = [f"{name}: {value}".encode() for name, value in request.headers.items()]
        if any(b"\n" in line or b"\r" in line for line in headers):
            raise PageError("one of its headers holds a line break")
        curl.setopt(pycurl.URL, request.url)
        version = pycurl.CURL_HTTP_VERSION_2TLS if request.may_use_http2 else pycurl.CURL_HTTP_VERSION_1_1
        curl.setopt(pycurl.HTTP_VERSION, version)
        curl.setopt(pycurl.HTTPHEADER, [*headers, b"Expect:"])  # or a body would wait for "100 Continue"
        curl.setopt(pycurl.TIMEOUT_MS, int(request.time_left * 1000))
        curl.setopt(pycurl.PROXY, request.proxy or "")  # even when empty, or `http_proxy` would be obeyed
        if request.chain:
            curl.setopt(pycurl.CAINFO_BLOB, request.chain.encode())
            curl.setopt(pycurl.SSL_OPTIONS, _NO_PARTIAL_CHAIN)  # or an intermediate would count as a root
        if body is not None:
            is_a_post = request.method == "POST"
            curl.setopt(pycurl.POST if is_a_post else pycurl.UPLOAD, True)
            curl.setopt(pycurl.POSTFIELDSIZE if is_a_post else pycurl.INFILESIZE, len(body))
            stream = BytesIO(body)
            curl.setopt(pycurl.READFUNCTION, stream.read)
            # On a dropped connection it rewinds first, and `_before_request` then gives the reason.
            curl.setopt(pycurl.SEEKFUNCTION, lambda *place: stream.seek(*place) and pycurl.SEEKFUNC_OK)

    def _explain(self, failure: CurlFailure) -> PageError:
        request, response = self._request, self._response
        if self._failure:
            return self._failure
        if failure.code == pycurl.E_COULDNT_CONNECT and self._refused:
            return self._refused
        if failure.code == pycurl.E_OPERATION_TIMEDOUT:
            response.begun = response.connected and bool(self._header_lines)
            return response.timed_out()
        if failure.code == pycurl.E_PEER_FAILED_VERIFICATION:
            return BadCertificate(failure.message)
        if failure.code == _E_TOO_LARGE or "Too large response headers" in failure.message:
            return HugeHeaders()
        malformed = failure.code in _MALFORMED and response.connected and not request.proxy
        malformed |= failure.code in _BAD_HTTP2 and request.may_use_http2
        return (Malformed if malformed else PageError)(failure.message, retry=True)

    def _refusal(self, ip: str) -> PageError | None:
        request = self._request
        if request.proxy:  # then the address is the proxy's, and the target's has been looked up before
            return None
        return address_guard.refusal(ip, request.target, request.home, self._allow_networks)

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        if refusal := self._refusal(address.addr[0]):
            if not self._tried_to_connect:
                self._refused = refusal
            return pycurl.SOCKET_BAD
        self._tried_to_connect, self._refused = True, None
        try:
            opened = socket.socket(address.family, address.socktype, address.protocol)
            asyncio.get_running_loop().call_soon(opened.close)  # pycurl gives libcurl a duplicate,
            opened.dup().close()  # and would not say why it cannot
        except OSError as error:
            if open_files.note_error(error):
                self._refused = PageError(f"Mole has reached {open_files.describe_limit()}", retry=True)
            return pycurl.SOCKET_BAD
        return opened

    def _before_request(self, ip: str, *_: object) -> int:
        request, response = self._request, self._response
        self._header_lines.clear()  # a proxy's
        # A reused connection opens no socket, and another source may have been allowed to open it.
        if refusal := self._refusal(ip):
            self._failure = refusal
        elif response.connected:
            # libcurl would ask again by itself, but one order allows one request.
            # It does so too after HTTP_1_1_REQUIRED, and does not say which has happened.
            kind = Malformed if request.may_use_http2 and request.target.scheme == "https" else PageError
            self._failure = kind("the server closed the connection without an answer", retry=True)
        elif time.time() > request.finish_by:
            # The process was suspended before libcurl's clock began, and the slot may be another's by now.
            self._failure = response.timed_out()
        response.connected = True
        return pycurl.PREREQFUNC_ABORT if self._failure else pycurl.PREREQFUNC_OK

    def _on_chunk(self, chunk: bytes) -> int:
        try:
            self._response.add_body(chunk)
        except PageError as error:
            self._failure = error
            return 0
        self._turn_left -= len(chunk) + _COST_OF_A_CHUNK
        if self._turn_left < 0:
            self._turn_left = _BYTES_IN_A_TURN
            self._multi.end_turn(self._curl, self._request.target.site)
        return len(chunk)
