"""Long-lived child processes that extract pages. One that overruns or dies fails its page alone.

A page first gets a small part of the limits. If it needs more, it starts again in the one child
that has them in full. So heavy pages take one core and one allowance of memory between them.
"""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from msgspec import msgpack, structs

from mole.errors import PageError
from mole.messages import Body, Job
from mole.runtime.concurrency import until_first_ends
from mole.runtime.spool import Budget, Spool
from mole.settings import Settings
from mole_processor.workers.protocol import Limits, Result, Unreadable
from mole_processor.workers.queues import PageQueues, QueuedPage
from mole_processor.workers.supervision import Child, Overrun

_MOST_LIGHT_CHILDREN = 4
_LIGHT_SECONDS = 1
_LIGHT_MEMORY = 128 * 2**20
_WAIT_WORTH_A_CHILD = 0.5  # starting one costs as much as some 400 pages

_decode: Callable[[bytes], Result] = msgpack.Decoder(Result).decode


class ExtractionPool:
    def __init__(self, settings: Settings) -> None:
        self._limits = Limits.of(settings)
        self._light_limits = structs.replace(self._limits, seconds=min(_LIGHT_SECONDS, self._limits.seconds))
        self._memory = settings.extract_memory
        self._budget = Budget(settings.window_bytes)
        self._queues = PageQueues()
        self._idle: list[asyncio.Event] = []
        self._spares: list[asyncio.Event] = []  # the children that have never been needed
        self._spare_timer: asyncio.TimerHandle | None = None
        self._any_heavy = asyncio.Event()
        self._unfinished: set[QueuedPage] = set()

    def submit(self, job: Job, body: Body, done: Callable[[Result, Spool], None]) -> None:
        """`done` is handed the content as it came, which it must close."""
        page = QueuedPage(
            job, structs.replace(body, content=b""), Spool(self._budget), done, time.monotonic()
        )
        self._unfinished.add(page)
        try:
            page.content.add(body.content)
        except PageError as error:
            self._finish(page, Unreadable(str(error), error.retry))
            return
        self._queues.light.append(page)
        if len(self._queues.light) == 1:
            self._wake()

    async def extract(self, job: Job, body: Body) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()

        def done(read: Result, content: Spool) -> None:
            content.close()
            result.set_result(read)

        self.submit(job, body, done)
        return await asyncio.shield(result)

    async def run(self) -> None:
        count = min(_MOST_LIGHT_CHILDREN, max(2, os.cpu_count() or 1))
        first, *spares = [
            Child(self._light_limits, min(_LIGHT_MEMORY, self._memory), _decode) for _ in range(count)
        ]
        heavy = Child(self._limits, self._memory, _decode)
        try:
            await until_first_ends(
                _run_child(heavy, self._read_heavy),
                _run_child(first, self._read_light),
                *map(self._run_spare, spares),
            )
        finally:
            if self._spare_timer:
                self._spare_timer.cancel()
            for page in self._unfinished:
                page.content.close()

    async def _run_spare(self, child: Child[Result]) -> None:
        self._spares.append(needed := asyncio.Event())
        self._wake()
        await needed.wait()
        await _run_child(child, self._read_light)

    async def _read_light(self, child: Child[Result]) -> None:
        while not self._queues.light:
            self._idle.append(wake := asyncio.Event())
            await wake.wait()
        batch = self._queues.next_light()
        self._wake()
        if batch:
            await child.send(_with_content(batch))
        while child.busy:
            place, result = await child.receive()
            if isinstance(result, Overrun):
                self._queues.found_heavy(batch.pop(place))
            else:
                self._finish(batch.pop(place), result)
        self._queues.put_back(batch)
        if self._queues.heavy:
            self._any_heavy.set()

    async def _read_heavy(self, child: Child[Result]) -> None:
        while not self._queues.heavy:
            self._any_heavy.clear()
            await self._any_heavy.wait()
        page = self._queues.next_heavy()
        await child.send(_with_content([page]))
        started = time.monotonic()
        _, result = await child.receive()
        if isinstance(result, Overrun):
            self._finish(page, Unreadable(result.reason))
            return
        self._finish(page, result)
        if time.monotonic() - started < self._light_limits.seconds:
            self._queues.found_light(page)
            self._wake()

    def _wake(self) -> None:
        if self._queues.light and self._idle:
            self._idle.pop().set()  # the one that worked last, whose caches are warm
        elif self._queues.light and self._spares and not self._spare_timer:
            wait = self._queues.light[0].queued_at + _WAIT_WORTH_A_CHILD - time.monotonic()
            self._spare_timer = asyncio.get_running_loop().call_later(
                wait, self._start_spare, self._queues.light[0]
            )

    def _start_spare(self, oldest: QueuedPage) -> None:
        self._spare_timer = None
        if self._queues.light and self._queues.light[0] is oldest:
            self._spares.pop().set()
        else:
            self._wake()

    def _finish(self, page: QueuedPage, result: Result) -> None:
        self._unfinished.remove(page)
        page.done(result, page.content)


async def _run_child(
    child: Child[Result], read: Callable[[Child[Result]], Coroutine[Any, Any, None]]
) -> None:
    try:
        while True:
            await read(child)
    finally:
        await child.stop()


def _with_content(batch: Sequence[QueuedPage]) -> list[tuple[Job, Body]]:
    return [(page.job, structs.replace(page.body, content=page.content.read())) for page in batch]
