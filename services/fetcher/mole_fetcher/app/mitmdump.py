"""Running mitmdump with Mole's addon, and reading the addon's events."""

import asyncio
import json
import shutil
import socket
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Literal

import msgspec

from mole.certificates import ca_file
from mole.errors import Unavailable
from mole.settings import Address
from mole_fetcher.app.locks import HostLock
from mole_fetcher.programs.program import Program

_ADDON = Path(__file__).with_name("addon.py")
_PATTERNS = "capture.json"
_STARTS_WITHIN = 30
_LONGEST_EVENT = 2**22


class Event(msgspec.Struct):
    what: Literal["listening", "began", "ended", "distrusted"]
    size: int
    port: int = 0
    host: str = ""  # whose certificate the client has refused
    id: str = ""  # of a request
    url: str = ""  # with no query
    matches: tuple[str, ...] = ()  # the regexes that the whole URL holds
    status: int = 0
    error: str = ""
    content_type: str = ""
    encoding: str = ""
    too_large: bool = False
    body: bytes = b""  # as it was sent


def find_mitmdump() -> str:
    if not (path := shutil.which("mitmdump")):
        raise Unavailable('mitmdump is not on the PATH. Install mitmproxy, as with "apt install mitmproxy"')
    return path


def certificate_path() -> Path:
    """Of the authority that mitmproxy makes at its first start, and that a device must trust."""
    return Path("~/.mitmproxy/mitmproxy-ca-cert.cer").expanduser()


class Mitmdump:
    def __init__(self, on_event: Callable[[Event], None]) -> None:
        self._on_event = on_event
        self._program: Program | None = None
        self._reading: asyncio.Task[None] | None = None
        self.port = 0

    @property
    def is_running(self) -> bool:
        return self._reading is not None and not self._reading.done()

    async def start(self, address: Address, upstream: str, patterns: Iterable[str], max_body: int) -> None:
        """Port 0 is any."""

        def prepare(folder: Path) -> tuple[list[str], dict[str, str]]:
            _write_patterns(folder, patterns)
            command = [
                *(find_mitmdump(), "--scripts", str(_ADDON), "--mode", f"upstream:{upstream}"),
                *("--listen-host", address.host, "--listen-port", str(address.port)),
                *("--set", f"ssl_verify_upstream_trusted_ca={ca_file()}", "--set", "stream_large_bodies=1m"),
                *("--set", "flow_detail=0", "--set", "termlog_verbosity=error"),
            ]
            return command, {"CAPTURE_FILE": str(folder / _PATTERNS), "CAPTURE_LIMIT": str(max_body)}

        async with _first_start_lock(), AsyncExitStack() as on_failure:
            on_failure.push_async_callback(self.aclose)
            ours, theirs = socket.socketpair()
            self._reading = asyncio.create_task(self._read(ours))
            self._reading.add_done_callback(lambda _: ours.close())
            with theirs:
                self._program = await Program.start("mitmdump", prepare, [theirs.fileno()])
            await self._wait_until_ready(self._program)
            on_failure.pop_all()

    def set_patterns(self, patterns: Iterable[str]) -> None:
        """From the next request on."""
        if self._program and self.is_running:
            _write_patterns(self._program.folder, patterns)

    async def aclose(self) -> None:
        if self._reading:
            self._reading.cancel()
        if self._program:
            await self._program.stop()
        if self._reading:
            await asyncio.wait([self._reading])

    async def _wait_until_ready(self, program: Program) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_STARTS_WITHIN):
                while not (self.port or program.ended.done()):
                    await asyncio.sleep(0.02)
        if not self.port:
            output = " ".join(list(program.output)[-2:]).rstrip(".") or "it gave no reason"
            if "PermissionError" in output:
                raise Unavailable(
                    f"mitmdump may not write to {certificate_path().parent}. Set HOME to your folder"
                )
            raise Unavailable(f"mitmdump did not start ({output}). Install mitmproxy 8 or later")

    async def _read(self, channel: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=channel, limit=_LONGEST_EVENT)
        with closing(writer), suppress(EOFError, OSError):
            while True:
                event = msgspec.json.decode(await reader.readuntil(b"\n"), type=Event)
                event.body = await reader.readexactly(event.size)
                self.port = self.port or event.port
                self._on_event(event)


def _write_patterns(folder: Path, patterns: Iterable[str]) -> None:
    (draft := folder / "draft.json").write_text(json.dumps(list(patterns)))
    draft.replace(folder / _PATTERNS)


@asynccontextmanager
async def _first_start_lock() -> AsyncIterator[None]:
    """Two that start together would each make an authority of its own."""
    lock = HostLock(str(certificate_path()))
    try:
        while not (certificate_path().exists() or lock.take()):
            await asyncio.sleep(0.1)
        yield
    finally:
        lock.release()
