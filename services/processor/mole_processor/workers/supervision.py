"""Supervising one child process: starting it, sending it pages, and enforcing its limits."""

import asyncio
import fcntl
import mmap
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from mole.units import format_duration, format_size
from mole_processor.workers.protocol import FRAME_LENGTH, Limits, Request, Unreadable, frame

# glibc would hand the parser's memory back to the system after each page, and fault it in again.
_MALLOC_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": str(64 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20)}
_CHECK_MEMORY_EVERY = 0.05

R = TypeVar("R")


class Overrun(NamedTuple):
    """The page has passed a limit, and the child is dead."""

    reason: str


class Child(Generic[R]):
    """It starts when it is first needed, and again after it has died."""

    def __init__(self, limits: Limits, memory: int, decode: Callable[[bytes], R]) -> None:
        self._decode = decode
        self._limits = limits
        self._memory = memory
        self._process: asyncio.subprocess.Process | None = None
        self._memory_timer: asyncio.TimerHandle | None = None
        self._memory_used = 0
        self._progress = -1  # a pipe, with a byte for each page that the child has started
        self._sent = self._unanswered = 0  # pages of the last batch

    @property
    def busy(self) -> bool:
        return self._unanswered > 0

    async def send(self, pages: Sequence[Request]) -> None:
        # What one page has left behind must not count against the next.
        if self._process and (
            self._process.returncode is not None or self._memory_used > self._memory * 0.75
        ):
            await self.stop()
        if not self._process:
            self._process, self._progress = await _start()
        self._count_started()
        assert self._process.stdin
        self._process.stdin.write(frame((self._limits, pages)))
        self._sent = self._unanswered = len(pages)
        self._watch_memory(self._process)

    async def receive(self) -> tuple[int, R | Unreadable | Overrun]:
        """A page's place among the unanswered, and its result. After a death it is `busy` with none."""
        assert self._process and self._process.stdout and self._memory_timer
        try:
            (length,) = FRAME_LENGTH.unpack(await self._process.stdout.readexactly(FRAME_LENGTH.size))
            result = self._decode(await self._process.stdout.readexactly(length))
        except asyncio.IncompleteReadError:
            code, memory_used = await self._process.wait(), self._memory_used
            unstarted = self._sent - self._count_started()
            culprit = max(0, self._unanswered - unstarted - 1)
            await self.stop()
            return culprit, self._explain_death(code, memory_used)
        self._unanswered -= 1
        if not self._unanswered:
            self._memory_timer.cancel()
        return 0, result

    async def stop(self) -> None:
        process, self._process, self._memory_used, self._unanswered = self._process, None, 0, 0
        if self._memory_timer:
            self._memory_timer.cancel()
        if process:
            os.close(self._progress)
            _kill(process)
            await process.communicate()

    def _count_started(self) -> int:
        try:
            return len(os.read(self._progress, 4096))
        except BlockingIOError:
            return 0

    def _watch_memory(self, process: asyncio.subprocess.Process) -> None:
        # Not an rlimit: when an allocation fails, parsers give a misleading error or half a tree.
        def check() -> None:
            self._memory_used = _resident_bytes(process.pid)
            if self._memory_used > self._memory:
                _kill(process)
            else:
                self._watch_memory(process)

        self._memory_timer = asyncio.get_running_loop().call_later(_CHECK_MEMORY_EVERY, check)

    def _explain_death(self, code: int, memory_used: int) -> Unreadable | Overrun:
        if code == -signal.SIGPROF:
            limit = format_duration(self._limits.seconds)
            return Overrun(f"reading it took longer than {limit} (MOLE_EXTRACT_TIMEOUT)")
        if memory_used > self._memory:
            return Overrun(f"reading it took more than {format_size(self._memory)} (MOLE_EXTRACT_MEMORY)")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Unreadable(f"the process that was reading it died ({cause})", retry=True)


async def _start() -> tuple[asyncio.subprocess.Process, int]:
    progress, childs_end = os.pipe()
    os.set_blocking(progress, False)
    try:
        return await _spawn(childs_end), progress
    except BaseException:
        os.close(progress)
        raise
    finally:
        os.close(childs_end)


async def _spawn(progress: int) -> asyncio.subprocess.Process:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
    # -P: import nothing from the working directory.
    command = sys.executable, "-P", "-m", "mole_processor.workers.child", str(os.getpid()), str(progress)
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        pass_fds=[progress],
        env=_MALLOC_SETTINGS | environment,
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
        limit=2**20,
    )
    if sys.platform == "linux" and process.stdin:
        # Through the usual 64 KB, a batch would take 16 turns of the loop.
        with suppress(OSError, ValueError):
            fcntl.fcntl(process.stdin.get_extra_info("pipe"), fcntl.F_SETPIPE_SZ, 2**20)
    return process


def _kill(process: asyncio.subprocess.Process) -> None:
    # Not `process.kill()`, which reaps a dead child behind asyncio's back and so loses its exit code.
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)


def _resident_bytes(pid: int) -> int:
    """Zero if it is gone, or on a system other than Linux."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
