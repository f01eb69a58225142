"""libcurl's multi interface on the event loop: many transfers, and the connections that they share."""

import asyncio
import selectors
from contextlib import suppress
from typing import NamedTuple

import pycurl

from mole.runtime import open_files

_MOST_CONNECTIONS = 1000
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}
_READINESS = {
    selectors.EVENT_READ: pycurl.CSELECT_IN,
    selectors.EVENT_WRITE: pycurl.CSELECT_OUT,
    selectors.EVENT_READ | selectors.EVENT_WRITE: pycurl.CSELECT_IN | pycurl.CSELECT_OUT,
}


class CurlFailure(NamedTuple):
    code: int
    message: str


class CurlMulti:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        # By default it keeps four for each running transfer, so polite visits would each need a handshake.
        self._multi.setopt(pycurl.M_MAXCONNECTS, min(_MOST_CONNECTIONS, open_files.limit() // 4))
        # A selector of its own, so that all the sockets that are ready cost the loop one callback.
        self._sockets = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._loop.add_reader(self._sockets, self._advance)
        self._running: dict[pycurl.Curl, asyncio.Future[CurlFailure | None]] = {}
        self._paused: dict[str, set[pycurl.Curl]] = {}  # by site, in the order of their turns
        self._resuming: pycurl.Curl | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._is_starting = False

    async def perform(self, curl: pycurl.Curl) -> CurlFailure | None:
        self._multi.add_handle(curl)
        ended: asyncio.Future[CurlFailure | None] = self._loop.create_future()
        self._running[curl] = ended
        if not self._is_starting:
            self._is_starting = True
            self._wake_in(0)
        try:
            return await ended
        finally:
            if self._running.pop(curl, None):  # it was cancelled
                self._multi.remove_handle(curl)

    def end_turn(self, curl: pycurl.Curl, site: str) -> None:
        """Pauses a transfer. Left alone, libcurl reads a fast server for as long as it sends."""
        if curl is not self._resuming:  # or the data that HTTP/2 holds for it could pile up
            curl.pause(pycurl.PAUSE_RECV)
            self._paused.setdefault(site, set()).add(curl)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._loop.remove_reader(self._sockets)
        self._multi.close()
        self._sockets.close()

    def _watch(self, what: int, socket: int, *_: object) -> None:
        if socket in self._watched:
            self._watched.remove(socket)
            self._sockets.unregister(socket)
        if events := _EVENTS.get(what):
            self._sockets.register(socket, events)
            self._watched.add(socket)

    def _advance(self) -> None:
        for key, events in self._sockets.select(0):
            self._multi.socket_action(key.fd, _READINESS[events])
        self._collect()
        if self._paused:
            self._resume_one()
            self._wake_in(0)
        elif (milliseconds := self._multi.timeout()) >= 0:
            self._wake_in(milliseconds / 1000)

    def _resume_one(self) -> None:
        """The sites take turns. Each goes on with its oldest transfer, so that few bodies are half read."""
        site = next(iter(self._paused))
        paused = self._paused.pop(site)
        if not (waiting := [curl for curl in self._running if curl in paused]):
            return
        if waiting[1:]:
            self._paused[site] = set(waiting[1:])
        self._resuming = waiting[0]
        try:
            self._resuming.pause(pycurl.PAUSE_CONT)
        except pycurl.error as error:  # from the data that was held for it
            self._end(self._resuming, CurlFailure(*error.args))
        finally:
            self._resuming = None

    def _wake_in(self, seconds: float) -> None:
        # Waking too early does no harm, and costs less than moving the timer for each request.
        at = self._loop.time() + seconds
        if not self._timer or at < self._timer.when():
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_at(at, self._on_time)

    def _on_time(self) -> None:
        self._timer, self._is_starting = None, False
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._advance()

    def _collect(self) -> None:
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._end(curl, None)
        for curl, code, message in failed:
            self._end(curl, CurlFailure(code, message))

    def _end(self, curl: pycurl.Curl, failure: CurlFailure | None) -> None:
        self._multi.remove_handle(curl)
        with suppress(asyncio.InvalidStateError):  # it was cancelled a moment ago
            self._running.pop(curl).set_result(failure)
