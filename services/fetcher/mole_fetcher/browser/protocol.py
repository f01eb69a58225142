"""The DevTools protocol as the browser backend uses it: sessions, their errors, and paused requests."""

import asyncio
import logging
from base64 import b64decode, b64encode
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from mole.errors import PageError
from mole_fetcher.http.exchange import TooLarge

if TYPE_CHECKING:
    from mole_fetcher.browser.devtools import PipeConnection

log = logging.getLogger(__name__)

Event = dict[str, Any]

AUTO_ATTACH: Event = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
_READ_AT_ONCE = 2**20


class ProtocolError(PageError):
    """Chromium has answered with an error, most often because the page has moved on."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the browser could not go on: {reason}", retry=True)


class SessionClosed(PageError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason, retry=True)


class Session:
    """A DevTools session with the browser itself, or with one of its tabs, frames or workers."""

    def __init__(self, connection: "PipeConnection", name: str) -> None:
        self._connection = connection
        self._name = name
        self._handlers: dict[str, list[Callable[[Event], object]]] = {}
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        connection.sessions[name] = self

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
            if error and not self.ended.done():
                raise ProtocolError(str(error))
            if not (error or reply.cancelled()):
                return reply.result()
        raise SessionClosed(self.ended.result())

    async def answer(self, method: str, paused: Event, **parameters: object) -> Event:
        """Sends a command about a request that Chromium has paused."""
        return await self.send(method, {"requestId": paused["requestId"], **parameters})

    async def press(self, key: str) -> None:
        from pyppeteer.input import Keyboard

        await Keyboard(self).press(" " if key == "Space" else key)

    async def click(self, x: float, y: float) -> None:
        from pyppeteer.input import Keyboard, Mouse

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


class BackgroundTasks:
    """Event handlers that run as tasks. One may find that its page has moved on."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[object]] = set()

    def start(self, coroutine: Coroutine[Any, Any, object]) -> None:
        self._tasks.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self._finished)

    def handler(self, handle: Callable[[Event], Coroutine[Any, Any, object]]) -> Callable[[Event], None]:
        return lambda event: self.start(handle(event))

    async def finish(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.finish()

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, ProtocolError | SessionClosed):
            log.error("a fault in Mole, while driving the browser", exc_info=error)


def header_entries(headers: Iterable[tuple[str, str]]) -> list[Event]:
    return [{"name": name, "value": value} for name, value in headers]


def response_header(paused: Event, name: str) -> str:
    found = (each["value"] for each in paused.get("responseHeaders", ()) if each["name"].lower() == name)
    return next(found, "")


async def read_body(session: Session, paused: Event, limit: int, used: int = 0) -> bytes:
    """Takes the body from a paused response, piece by piece, for it may be endless."""
    taken = await session.answer("Fetch.takeResponseBodyAsStream", paused)
    stream, body, has_ended = {"handle": taken["stream"]}, bytearray(), False
    while not has_ended and used + len(body) <= limit:
        piece = await session.send("IO.read", stream | {"size": _READ_AT_ONCE})
        data, has_ended = piece["data"], piece["eof"]
        body += b64decode(data) if piece.get("base64Encoded") else data.encode(errors="replace")
    await session.send("IO.close", stream)
    if used + len(body) > limit:
        raise TooLarge(limit)
    return bytes(body)


async def fulfil(session: Session, paused: Event, headers: list[Event], body: bytes) -> None:
    reply = {"responseCode": paused["responseStatusCode"], "responseHeaders": headers}
    await session.answer("Fetch.fulfillRequest", paused, body=b64encode(body).decode(), **reply)
