"""Long-lived child processes that extract pages. One that overruns or dies fails its page alone."""

import asyncio
import os
import signal
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from mole.concurrency import until_first_ends
from mole.messages import Body, Job
from mole.settings import Settings
from mole.units import format_duration
from mole_processor.work import FRAME_LENGTH, Limits, Result, Unreadable, frame

_MOST_CHILDREN = 4
_BATCH_PAGES = 32
_BATCH_BYTES = 2**20
# glibc would hand the parser's memory back to the system after each page, and fault it in again.
_MALLOC_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": str(64 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20)}

_decode: Callable[[bytes], Result] = msgspec.msgpack.Decoder(Result).decode


class _Work(NamedTuple):
    job: Job
    body: Body
    done: Callable[[Result], None]


class ExtractionPool:
    def __init__(self, settings: Settings) -> None:
        self._limits = Limits(settings.max_offers, settings.max_text, settings.extract_timeout)
        self._waiting: deque[_Work] = deque()
        self._idle: list[asyncio.Event] = []

    def submit(self, job: Job, body: Body, done: Callable[[Result], None]) -> None:
        self._waiting.append(_Work(job, body, done))
        if self._idle and len(self._waiting) == 1:
            self._idle.pop().set()  # the one that worked last, so that spare children are never started

    async def extract(self, job: Job, body: Body) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self.submit(job, body, result.set_result)
        return await asyncio.shield(result)

    async def run(self) -> None:
        # Two at least, so that one slow page never holds up all the others.
        children = min(_MOST_CHILDREN, max(2, os.cpu_count() or 1))
        await until_first_ends(*(self._keep_child() for _ in range(children)))

    async def _keep_child(self) -> None:
        child: asyncio.subprocess.Process | None = None
        try:
            while True:
                batch = await self._next_batch()
                if child is None or child.returncode is not None:
                    child = await _start_child()
                await self._serve(child, batch)
        finally:
            if child:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.communicate()

    async def _next_batch(self) -> deque[_Work]:
        while not self._waiting:
            self._idle.append(wake := asyncio.Event())
            await wake.wait()
        batch: deque[_Work] = deque()
        size = 0
        while self._waiting and len(batch) < _BATCH_PAGES and size < _BATCH_BYTES:
            batch.append(self._waiting.popleft())
            size += len(batch[-1].body.content)
        if self._waiting and self._idle:
            self._idle.pop().set()
        return batch

    async def _serve(self, child: asyncio.subprocess.Process, batch: deque[_Work]) -> None:
        assert child.stdin and child.stdout
        child.stdin.write(frame((self._limits, [(work.job, work.body) for work in batch])))
        while batch:
            try:
                (length,) = FRAME_LENGTH.unpack(await child.stdout.readexactly(FRAME_LENGTH.size))
                result = _decode(await child.stdout.readexactly(length))
            except asyncio.IncompleteReadError:
                result = self._explain_death(await child.wait())
                self._waiting.extendleft(batch.pop() for _ in range(len(batch) - 1))
            batch.popleft().done(result)

    def _explain_death(self, code: int) -> Unreadable:
        if code == -signal.SIGPROF:
            limit = format_duration(self._limits.seconds)
            return Unreadable(f"reading it took longer than {limit} (MOLE_EXTRACT_TIMEOUT)")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Unreadable(f"the process that was reading it died ({cause})", retry=True)


async def _start_child() -> asyncio.subprocess.Process:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
    return await asyncio.create_subprocess_exec(
        *(
            sys.executable,
            "-P",
            "-m",
            "mole_processor.child",
        ),  # -P: import nothing from the working directory
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=_MALLOC_SETTINGS | environment,
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
        limit=2**20,
    )
