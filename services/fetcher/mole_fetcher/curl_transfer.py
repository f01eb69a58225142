"""libcurl's callbacks for one request. They can only abort it, so the reason is kept here."""

import asyncio
import socket
import time
from collections.abc import Callable
from typing import Any

import pycurl
from tornado.curl_httpclient import CurlError

from mole.errors import PageError, Refused
from mole_fetcher import guard
from mole_fetcher.exchange import Answer, HugeHeaders, Malformed, Request

_E_TOO_LARGE = 100  # pycurl has no name for it
_MALFORMED = pycurl.E_FTP_WEIRD_SERVER_REPLY, pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_BAD_CONTENT_ENCODING


class Transfer:
    def __init__(self, request: Request, allowed: Callable[[str], bool], answer: Answer) -> None:
        self._request = request
        self._allowed = allowed
        self._answer = answer
        self._tried_to_connect = False
        self._failure: PageError | None = None
        self._refused: PageError | None = None

    def prepare(self, curl: pycurl.Curl) -> None:
        headers = [f"{name}: {value}".encode() for name, value in self._request.headers.items()]
        curl.setopt(pycurl.HTTPHEADER, [*headers, b"Expect:"])  # or a body would wait for "100 Continue"
        curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        curl.setopt(pycurl.PREREQFUNCTION, self._before_request)
        curl.setopt(pycurl.HEADERFUNCTION, self._on_header)  # Tornado's fails on one sloppy line
        curl.setopt(pycurl.WRITEFUNCTION, self._on_chunk)
        # Set even when empty, or `http_proxy` and `no_proxy` in the environment would be obeyed.
        curl.setopt(pycurl.PROXY, self._request.proxy or "")
        curl.setopt(pycurl.NOPROXY, "")

    def explain(self, error: CurlError) -> PageError:
        if self._failure:
            return self._failure
        if error.errno == pycurl.E_COULDNT_CONNECT and self._refused:
            return self._refused
        if error.errno == pycurl.E_OPERATION_TIMEDOUT:
            return self._answer.timed_out()
        if error.errno == _E_TOO_LARGE or "Too large response headers" in error.message:
            return HugeHeaders()
        malformed = error.errno in _MALFORMED and self._answer.connected and not self._request.proxy
        return (Malformed if malformed else PageError)(error.message, retry=True)

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        if not self._allowed(ip := address.addr[0]):
            if not self._tried_to_connect:
                self._refused = Refused(guard.refusal(ip, self._request.target))
            return pycurl.SOCKET_BAD
        self._tried_to_connect, self._refused = True, None
        try:
            opened = socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return pycurl.SOCKET_BAD
        asyncio.get_running_loop().call_soon(opened.close)  # pycurl gives libcurl a duplicate
        return opened

    def _before_request(self, ip: str, *_: object) -> int:
        # A reused connection opens no socket, and another source may have been allowed to open it.
        if not self._allowed(ip):
            self._failure = Refused(guard.refusal(ip, self._request.target))
        elif self._answer.connected:
            # libcurl would ask again by itself, but one order allows one request.
            self._failure = PageError("the server closed the connection without an answer", retry=True)
        elif time.time() > self._request.finish_by:
            # The process was suspended before libcurl's clock began, and the slot may be another's by now.
            self._failure = self._answer.timed_out()
        self._answer.connected = True
        return pycurl.PREREQFUNC_ABORT if self._failure else pycurl.PREREQFUNC_OK

    def _on_header(self, line: bytes) -> None:
        self._answer.begun = self._answer.connected  # before that, it is a proxy that answers
        self._answer.add_header(line)

    def _on_chunk(self, chunk: bytes) -> int:
        try:
            self._answer.add_body(chunk)
        except PageError as error:
            self._failure = error
            return 0
        return len(chunk)
