"""The DevTools connection to Chromium. Only this module imports pyppeteer, which is an extra.

It uses pyppeteer's connection, keyboard and mouse. Its launcher would download a browser and open a port
to every local user, and its pages know nothing of frames that run in a process of their own.
"""

import asyncio
import logging
import warnings
from collections.abc import Callable
from contextlib import suppress

from pyppeteer.connection import Connection
from pyppeteer.errors import NetworkError
from pyppeteer.input import Keyboard, Mouse

from mole_fetcher.browser.protocol import Event, ProtocolError, SessionClosed
from mole_fetcher.network.resolver import Streams

log = logging.getLogger(__name__)


class _Pipe:
    """`--remote-debugging-pipe`, in the shape of the WebSocket that pyppeteer expects."""

    def __init__(self, streams: Streams) -> None:
        self._reader, self._writer = streams

    async def __aenter__(self) -> "_Pipe":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def recv(self) -> str:
        too_long = False  # then it is dropped, and only its own page waits in vain
        while True:
            try:
                message = await self._reader.readuntil(b"\0")
                return "" if too_long else message[:-1].decode(errors="replace")
            except asyncio.LimitOverrunError as error:
                too_long = True
                await self._reader.readexactly(error.consumed)
            except (EOFError, OSError):
                raise ConnectionResetError from None

    async def send(self, message: str) -> None:
        if not self._writer.is_closing():
            self._writer.write(message.encode() + b"\0")

    async def close(self) -> None:
        self._writer.transport.abort()


class _Connection(Connection):  # type: ignore[misc]
    """Adds flat sessions: each message names the target that it is for."""

    def __init__(self, streams: Streams) -> None:
        with warnings.catch_warnings(action="ignore"):  # about the WebSocket, which is never opened
            super().__init__("ws://pipe", asyncio.get_running_loop())
        self._ws = self.connection = _Pipe(streams)
        self._connected = True
        self.sessions: dict[str, Session] = {}
        self._session_of_call: dict[int, str] = {}

    def call(self, session: str, method: str, parameters: Event | None) -> tuple[int, asyncio.Future[Event]]:
        reply = self.send(method, parameters)
        if session:
            self._session_of_call[self._lastId] = session
        return self._lastId, reply

    def forget(self, call: int) -> None:
        if reply := self._callbacks.pop(call, None):
            reply.cancel()

    async def _async_send(self, message: str, call: int) -> None:
        if session := self._session_of_call.pop(call, None):
            message = f'{{"sessionId":"{session}",{message[1:]}'
        await self.connection.send(message)

    def _on_query(self, message: Event) -> None:
        method, event = message.get("method", ""), message.get("params", {})
        if method == "Target.detachedFromTarget" and (left := self.sessions.get(event["sessionId"])):
            left.end("its tab was closed")
        if session := self.sessions.get(message.get("sessionId", "")):
            session.dispatch(method, event)


class Session:
    """A DevTools session with the browser itself, or with one of its tabs, frames or workers."""

    def __init__(self, connection: _Connection, name: str) -> None:
        self._connection = connection
        self._name = name
        self._handlers: dict[str, list[Callable[[Event], object]]] = {}
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        connection.sessions[name] = self

    @classmethod
    def over(cls, streams: Streams) -> "Session":
        connection = _Connection(streams)
        browser = cls(connection, "")
        connection.setClosedCallback(browser.disconnect)
        return browser

    def attached(self, name: str) -> "Session":
        """The session of a target that has been attached to."""
        session = self._connection.sessions.get(name) or Session(self._connection, name)
        if self.ended.done():
            session.end(self.ended.result())
        return session

    def on(self, method: str, handler: Callable[[Event], object]) -> None:
        self._handlers.setdefault(method, []).append(handler)

    async def send(self, method: str, parameters: Event | None = None) -> Event:
        if not self.ended.done():
            call, reply = self._connection.call(self._name, method, parameters)
            try:
                # Not awaited itself: pyppeteer's reader would die on a future that has been cancelled.
                await asyncio.wait([reply, self.ended], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
            finally:
                self._connection.forget(call)
                error = None if reply.cancelled() else reply.exception()
            if isinstance(error, NetworkError) and not self.ended.done():
                raise ProtocolError(str(error))
            if not (error or reply.cancelled()):
                return reply.result()
        raise SessionClosed(self.ended.result())

    async def press(self, key: str) -> None:
        await Keyboard(self).press(" " if key == "Space" else key)

    async def click(self, x: float, y: float) -> None:
        await Mouse(self, Keyboard(self)).click(x, y)

    def dispatch(self, method: str, event: Event) -> None:
        for handler in self._handlers.get(method, ()):
            try:
                handler(event)
            except Exception:  # or it would end the connection to every tab
                log.exception("a fault in Mole, on the browser's event %s", method)

    def end(self, reason: str) -> None:
        self._connection.sessions.pop(self._name, None)
        self._handlers.clear()
        with suppress(asyncio.InvalidStateError):
            self.ended.set_result(reason)

    def disconnect(self) -> None:
        """Ends every session."""
        for session in list(self._connection.sessions.values()):
            session.end("the browser died")
