"""Sending one HTTP request behind the address guard, and decompressing its response."""

import asyncio
from contextlib import closing, suppress
from weakref import WeakValueDictionary

from mole.certificates import ca_file
from mole.compression import inflated
from mole.errors import PageError
from mole.runtime.concurrency import large_body_thread
from mole.runtime.expiring import Expiring
from mole.runtime.spool import LARGE_BODY, Budget
from mole.settings import Settings
from mole.urls import Origin, resolving_names
from mole_fetcher.http import lenient
from mole_fetcher.http.compression import decompress
from mole_fetcher.http.curl_multi import CurlMulti
from mole_fetcher.http.curl_transfer import Transfer
from mole_fetcher.http.exchange import HttpResponse, Request, TooLarge
from mole_fetcher.network import resolver

_LARGEST_ERROR_PAGE = 256 * 1024


class HttpClient:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._ca_file = ca_file()
        self._budget = Budget(settings.window_bytes)
        self._large_body_turn = asyncio.Lock()
        self._site_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._without_http2: Expiring[Origin, bool] = Expiring(86_400)
        self._multi = CurlMulti()
        self._idle: list[Transfer] = []

    def close(self) -> None:
        self._multi.close()
        while self._idle:
            self._idle.pop().close()

    async def send(self, request: Request) -> tuple[HttpResponse, bytes]:
        """The response, and its body unless it is a redirect or a large error page."""
        response = HttpResponse(self._settings, self._budget)
        with closing(response.body):
            if request.lenient and not request.proxy:
                await lenient.send(request, response, self._settings)
            else:
                await self._send_with_curl(request, response)
            if request.lenient:  # it has answered in HTTP/1.1, so its next pages need no second request
                self._without_http2.put(request.target, True)
            if 200 <= response.status < 300:
                return response, await self._content(response, request.target.site)
            return response, _error_page(response) if response.status >= 400 else b""

    async def _send_with_curl(self, request: Request, response: HttpResponse) -> None:
        if request.proxy:  # the address that it really connects to cannot be seen
            within = request.time_left / 2
            if not await resolver.look_up_for_a_proxy(request.target, request.home, self._settings, within):
                request.proxy = resolving_names(request.proxy)
        request.may_use_http2 = not (request.lenient or self._without_http2.get(request.target))
        transfer = self._idle.pop() if self._idle else Transfer(self._multi, self._ca_file, self._settings)
        try:
            await transfer.make(request, response)
        finally:
            if request.body is None and not request.chain:
                self._idle.append(transfer)
            else:
                transfer.close()

    async def _content(self, response: HttpResponse, site: str) -> bytes:
        def read(limit: int) -> bytes:
            try:
                return _decompressed(response, limit)
            except PageError as error:
                # Its frames hold the body, and would until the next full garbage collection.
                error.__context__ = None
                raise error.with_traceback(None) from None

        if response.body.size <= LARGE_BODY:
            limit = min(LARGE_BODY, self._settings.max_body)
            if response.headers.get("content-encoding") == ["gzip"] and (
                plain := inflated(sent := response.body.read(), limit)
            ):
                response.gzipped = sent if len(sent) < len(plain) else None
                return plain
            with suppress(TooLarge):
                return read(limit)
        # Off the loop, with the sites taking turns. The next is read only once the loop has taken this one,
        # so that any number of bombs or huge pages takes the memory of one.
        async with self._site_turns.setdefault(site, asyncio.Lock()), self._large_body_turn:
            return await large_body_thread().call(lambda: read(self._settings.max_body))


def _error_page(response: HttpResponse) -> bytes:
    with suppress(PageError, OSError):
        if response.body.size <= _LARGEST_ERROR_PAGE:
            return _decompressed(response, _LARGEST_ERROR_PAGE)
    return b""


def _decompressed(response: HttpResponse, limit: int) -> bytes:
    encoding = ",".join(response.headers.get("content-encoding", ()))
    return decompress(response.body.read(), encoding, response.header("content-type") or "", limit)
