"""A trial's browser in another process, so that no page's scripts run beside the database's password.

Each connection to its Unix socket has a browser of its own, and carries one order and one answer at a time.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing, closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from mole.errors import MoleError, Unavailable
from mole.messages import Order
from mole.runtime.concurrency import stop_signal
from mole.settings import Settings
from mole_fetcher.browser.backend import BrowserBackend
from mole_fetcher.outcomes import Outcome

log = logging.getLogger(__name__)

T = TypeVar("T")

_LENGTH_BYTES = 4
_BESIDES_THE_BODY = 64 * 2**20  # screenshots, mostly
_LATE_BY = 60  # Chromium's start and a screenshot come on top of an order's time


class _Request(msgspec.Struct):
    order: Order
    wants_screenshots: bool


class _Answer(msgspec.Struct):
    outcome: Outcome | str  # text says why the browser is unavailable
    screenshots: list[bytes]


class PreviewerBackend:
    """The end that asks. It trusts the other no more than a page."""

    def __init__(
        self, socket: Path, settings: Settings, on_screenshot: Callable[[bytes], None] | None
    ) -> None:
        self._socket = socket
        self._settings = settings
        self._on_screenshot = on_screenshot
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def count_slots(self) -> int:
        await self._connect()
        return 1

    async def fetch(self, order: Order) -> Outcome:
        reader, writer = await self._connect()
        _send(writer, _Request(order, bool(self._on_screenshot)))
        try:
            async with asyncio.timeout(self._settings.fetch_timeout + _LATE_BY):
                answer = await _receive(reader, _Answer, self._settings)
        except (OSError, EOFError, msgspec.DecodeError):
            await self.aclose()
            raise Unavailable(f"the previewer at {self._socket} gave no answer. See its log") from None
        if self._on_screenshot:
            for screenshot in answer.screenshots:
                self._on_screenshot(screenshot)
        if isinstance(answer.outcome, str):
            raise Unavailable(answer.outcome)
        return answer.outcome

    async def aclose(self) -> None:
        if self._streams:
            self._streams[1].close()
            self._streams = None

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        try:
            self._streams = self._streams or await asyncio.open_unix_connection(self._socket)
        except OSError as error:
            raise Unavailable(
                f"cannot reach the previewer at {self._socket} (MOLE_PREVIEWER): {error.strerror or error}"
            ) from None
        return self._streams


async def run_previewer(socket: Path, settings: Settings) -> None:
    stop, trials = stop_signal(), set[asyncio.Task[None]]()

    def begin(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        trials.add(trial := asyncio.create_task(_serve_trial(settings, reader, writer)))
        trial.add_done_callback(trials.remove)

    try:
        server = await asyncio.start_unix_server(begin, socket)
    except OSError as error:
        raise MoleError(f"cannot listen on {socket}: {error.strerror or error}.") from None
    log.info("loading the browser pages of previews, at %s", socket)
    with closing(server):
        await stop.wait()
    for trial in trials:
        trial.cancel()
    await asyncio.gather(*trials, return_exceptions=True)


async def _serve_trial(
    settings: Settings, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    async with aclosing(BrowserBackend(settings)) as browser:
        with closing(writer), suppress(ConnectionError, EOFError, msgspec.DecodeError):
            while True:
                request = await _receive(reader, _Request, settings)
                _send(writer, await _load(browser, request))


async def _load(browser: BrowserBackend, request: _Request) -> _Answer:
    screenshots: list[bytes] = []
    browser.on_screenshot = screenshots.append if request.wants_screenshots else None
    try:
        return _Answer(await browser.fetch(request.order), screenshots)
    except Unavailable as error:
        return _Answer(str(error), screenshots)


def _send(writer: asyncio.StreamWriter, message: _Request | _Answer) -> None:
    packed = msgspec.msgpack.encode(message)
    writer.write(len(packed).to_bytes(_LENGTH_BYTES) + packed)


async def _receive(reader: asyncio.StreamReader, kind: type[T], settings: Settings) -> T:
    length = int.from_bytes(await reader.readexactly(_LENGTH_BYTES))
    if length > settings.max_body + _BESIDES_THE_BODY:
        raise msgspec.DecodeError("it is too long")
    return msgspec.msgpack.decode(await reader.readexactly(length), type=kind)
