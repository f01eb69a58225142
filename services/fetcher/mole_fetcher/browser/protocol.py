"""What all parts of the browser backend know of the DevTools protocol."""

import asyncio
import logging
from base64 import b64decode, b64encode
from collections.abc import Coroutine, Iterable
from typing import TYPE_CHECKING, Any

from mole.errors import PageError
from mole_fetcher.http.exchange import TooLarge

if TYPE_CHECKING:
    from mole_fetcher.browser.devtools import Session

log = logging.getLogger(__name__)

Event = dict[str, Any]

_READ_AT_ONCE = 2**20


class ProtocolError(PageError):
    """Chromium has answered with an error, most often because the page has moved on."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the browser could not go on: {reason}", retry=True)


class SessionClosed(PageError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason, retry=True)


class BackgroundTasks:
    """Event handlers that run as tasks. One may find that its page has moved on."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[object]] = set()

    def start(self, coroutine: Coroutine[Any, Any, object]) -> None:
        self._tasks.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self._finished)

    async def finish(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.finish()

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        if (
            not task.cancelled()
            and (error := task.exception())
            and not isinstance(error, ProtocolError | SessionClosed)
        ):
            log.error("a fault in Mole, while driving the browser", exc_info=error)


def header_entries(headers: Iterable[tuple[str, str]]) -> list[Event]:
    return [{"name": name, "value": value} for name, value in headers]


def response_header(paused: Event, name: str) -> str:
    found = (each["value"] for each in paused.get("responseHeaders", ()) if each["name"].lower() == name)
    return next(found, "")


async def read_body(session: "Session", paused: Event, limit: int, room: int) -> bytes:
    """Takes the body from a paused response, piece by piece, for it may be endless."""
    stream = await session.send("Fetch.takeResponseBodyAsStream", {"requestId": paused["requestId"]})
    body = bytearray()
    while True:
        piece = await session.send("IO.read", {"handle": stream["stream"], "size": _READ_AT_ONCE})
        body += (
            b64decode(piece["data"]) if piece.get("base64Encoded") else piece["data"].encode(errors="replace")
        )
        if piece["eof"] or len(body) > room:
            await session.send("IO.close", {"handle": stream["stream"]})
            if len(body) > room:
                raise TooLarge(limit)
            return bytes(body)


async def fulfil(session: "Session", paused: Event, headers: list[Event], body: bytes) -> None:
    reply = {"responseCode": paused["responseStatusCode"], "responseHeaders": headers}
    await session.send(
        "Fetch.fulfillRequest", reply | {"requestId": paused["requestId"], "body": b64encode(body).decode()}
    )
