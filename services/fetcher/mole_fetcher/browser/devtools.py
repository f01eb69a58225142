"""The DevTools connection to Chromium. It is imported only at launch, since pyppeteer is an extra.

Mole uses pyppeteer's connection, keyboard and mouse. Its launcher would download a browser and open a port
to every local user, and its pages know nothing of frames that run in a process of their own.
"""

import asyncio
import warnings

from pyppeteer.connection import Connection

from mole_fetcher.browser.protocol import Event, Session
from mole_fetcher.network.resolver import Streams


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


class PipeConnection(Connection):  # type: ignore[misc]
    """Adds flat sessions: each message names the target that it is for."""

    def __init__(self, streams: Streams) -> None:
        with warnings.catch_warnings(action="ignore"):  # about the WebSocket, which is never opened
            super().__init__("ws://pipe", asyncio.get_running_loop())
        self._ws = self.connection = _Pipe(streams)
        self._connected = True
        self.sessions: dict[str, Session] = {}
        self._session_of_call: dict[int, str] = {}
        self.browser = Session(self, "")
        self.setClosedCallback(self.browser.disconnect)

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
