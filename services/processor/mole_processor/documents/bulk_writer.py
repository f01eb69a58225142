"""Writing documents and responses in bulk, and reporting them only once they are stored."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import structs

from mole.errors import Outage
from mole.runtime.concurrency import WorkerThread, in_own_thread, wait_for_event
from mole.runtime.outage_retry import OutageRetry, back_off
from mole.runtime.spool import Spool
from mole.storage.storage import Storage
from mole_processor.documents.storing import Outcome, Work, store
from mole_processor.workers.protocol import Extracted, Unreadable

T = TypeVar("T")

_BULK_DOCUMENTS = 200
_BULK_BYTES = 5 * 2**20
# A bulk's two commits cost about as much as twenty documents, so they gather: longer while they keep coming.
_SHORTEST_GAP, _LONGEST_GAP = 0.1, 1
_IDLE_AFTER = 0.06
_SLOW_AFTER = 3


class _Pending(NamedTuple):
    work: Work  # its body has no content
    content: Spool | None
    done: Callable[[Outcome], None]
    size: int  # in bytes, without the few that JSON adds

    def with_content(self) -> Work:
        job, result, body = self.work
        return Work(
            job, result, body and structs.replace(body, content=self.content.read() if self.content else b"")
        )


class BulkWriter:
    def __init__(self, storage: Storage, outage_retry: OutageRetry) -> None:
        self._storage = storage
        self._outage_retry = outage_retry
        self._thread = WorkerThread("storage")
        self._waiting: deque[_Pending] = deque()
        self._waiting_bytes = 0
        self._any = asyncio.Event()
        self._full = asyncio.Event()
        self._last_came = 0.0
        self._is_awaited = False  # a waiting document's page leads on to others
        self._calls = self._answers = 0  # of the thread

    def submit(self, work: Work, done: Callable[[Outcome], None], content: Spool | None = None) -> None:
        """`content` is that of its body, and is closed once it has been stored."""
        page = work.result if isinstance(work.result, Extracted) else Extracted()
        size = len(msgspec.msgpack.encode(page.document) if page.document else work.job.row or b"")
        size += content.size if content else 0
        self._waiting.append(_Pending(work, content, done, size))
        self._waiting_bytes += size
        self._last_came = time.monotonic()
        self._is_awaited |= bool(page.offers or page.next)
        self._any.set()
        if self._has_full_bulk:
            self._full.set()

    async def run(self) -> None:
        while True:
            await self._any.wait()
            started, self._is_awaited = time.monotonic(), False
            await self._store(self._next_bulk())
            if not self._waiting:
                self._any.clear()
            if not self._has_full_bulk:
                self._full.clear()
                await self._gather(started)

    async def call(self, use: Callable[[Storage], T]) -> T:
        """Between two bulks, and through an outage."""
        return await self._outage_retry.call(partial(self._on_thread, partial(use, self._storage)))

    async def notice_silence(self) -> None:
        """An open connection waits without a word for a server that has gone silent. A new one tells."""
        while True:
            calls = self._calls
            await asyncio.sleep(_SLOW_AFTER)
            if self._answers < calls:
                await self._outage_retry.call(partial(in_own_thread, self._storage.archive.database.ping))

    async def close(self) -> None:
        await self._thread.close(self._storage.close)

    @property
    def _has_full_bulk(self) -> bool:
        return len(self._waiting) >= _BULK_DOCUMENTS or self._waiting_bytes >= _BULK_BYTES

    async def _on_thread(self, function: Callable[[], T]) -> T:
        self._calls += 1
        try:
            return await self._thread.call(function)
        finally:
            self._answers += 1

    async def _gather(self, since: float) -> None:
        until = since + _SHORTEST_GAP
        while not self._full.is_set() and (pause := until - time.monotonic()) > 0:
            await wait_for_event(self._full, pause)
            if not self._is_awaited:
                until = min(self._last_came + _IDLE_AFTER, since + _LONGEST_GAP)

    def _next_bulk(self) -> list[_Pending]:
        bulk = [self._waiting.popleft()]
        size = bulk[0].size
        while self._waiting and len(bulk) < _BULK_DOCUMENTS and size + self._waiting[0].size <= _BULK_BYTES:
            bulk.append(self._waiting.popleft())
            size += bulk[-1].size
        self._waiting_bytes -= size
        return sorted(bulk, key=lambda pending: pending.work.job.lease)

    async def _store(self, bulk: list[_Pending]) -> None:
        # Progress ends the call, so the pauses and the time limit start afresh for those that are left.
        while bulk:
            await self._outage_retry.call(partial(self._write, bulk))
            if bulk:
                await back_off()

    async def _write(self, bulk: list[_Pending]) -> None:
        """Leaves in `bulk` those that must be tried again, and raises Outage if that is all of them."""
        results = await self._on_thread(
            lambda: store(self._storage, [pending.with_content() for pending in bulk], time.time())
        )
        again = []
        for pending, (outcome, refusal) in zip(bulk, results, strict=True):
            if refusal and not refusal.lasting:
                again.append((pending, refusal))
            else:
                if pending.content:
                    pending.content.close()
                pending.done(Outcome(Unreadable(refusal.reason)) if refusal else outcome)
        if len(again) == len(bulk):
            raise Outage(again[0][1].reason)
        bulk[:] = [pending for pending, _ in again]
