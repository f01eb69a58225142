"""Writing documents to the index in bulk, and reporting them only once they are there."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from mole.documents import hash_document
from mole.errors import Outage, PageError
from mole.index import Address, Index, Refusal, Write
from mole.messages import AnyReport, Job, Validators
from mole.runtime.concurrency import WorkerThread, wait_for_event
from mole.runtime.outage_retry import OutageRetry, back_off
from mole_processor.documents.merging import needs_stored, ready_to_write
from mole_processor.workers.protocol import Extracted, Unreadable

_BULK_DOCUMENTS = 200
_BULK_BYTES = 5 * 2**20
# A commit costs about as much as ten documents, so they gather: the longer while they keep coming.
_SHORTEST_GAP, _LONGEST_GAP = 0.1, 0.5
_IDLE_AFTER = 0.06


class Outcome(NamedTuple):
    page: Extracted
    document_hash: int | None = None  # None if no document was stored
    failure: Unreadable | None = None

    def report(self, job: Job, validators: Validators | None) -> AnyReport:
        if self.failure:
            return self.failure.report(job)
        return self.page.report(job, self.document_hash, validators)


def address_of(job: Job) -> Address:
    return Address.of_task(job.key, job.first_seen)


class _Pending(NamedTuple):
    job: Job
    page: Extracted  # with no document, that is made from the job and from what is stored
    done: Callable[[Outcome], None]
    size: int  # in bytes, without the few that JSON adds


class BulkWriter:
    def __init__(self, index: Index, outage_retry: OutageRetry) -> None:
        self._index = index
        self._outage_retry = outage_retry
        self._thread = WorkerThread("index")
        self._waiting: deque[_Pending] = deque()
        self._waiting_bytes = 0
        self._any = asyncio.Event()
        self._full = asyncio.Event()
        self._last_came = 0.0
        self._is_awaited = False  # a waiting document's page leads on to others

    def submit(self, job: Job, page: Extracted, done: Callable[[Outcome], None]) -> None:
        size = len(msgspec.msgpack.encode(page.document) if page.document else job.row or b"")
        self._waiting.append(_Pending(job, page, done, size))
        self._waiting_bytes += size
        self._last_came = time.monotonic()
        self._is_awaited |= bool(page.offers or page.next)
        self._any.set()
        if self._has_full_bulk:
            self._full.set()

    async def run(self) -> None:
        await self._outage_retry.call(partial(self._thread.call, self._index.prepare))
        while True:
            await self._any.wait()
            started, self._is_awaited = time.monotonic(), False
            await self._store(self._next_bulk())
            if not self._waiting:
                self._any.clear()
            if not self._has_full_bulk:
                self._full.clear()
                await self._gather(started)

    async def refresh(self) -> None:
        await self._outage_retry.call(partial(self._thread.call, self._index.refresh))

    async def close(self) -> None:
        await self._thread.close(self._index.close)

    @property
    def _has_full_bulk(self) -> bool:
        return len(self._waiting) >= _BULK_DOCUMENTS or self._waiting_bytes >= _BULK_BYTES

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
        return bulk

    async def _store(self, bulk: list[_Pending]) -> None:
        # Progress ends the call, so the pauses and the time limit start afresh for those that are left.
        while bulk:
            await self._outage_retry.call(partial(self._write, bulk))
            if bulk:
                await back_off()

    async def _write(self, bulk: list[_Pending]) -> None:
        """Leaves in `bulk` those that must be tried again, and raises Outage if that is all of them."""
        pages = [(pending.job, pending.page) for pending in bulk]
        results = await self._thread.call(partial(write_pages, self._index, pages, time.time()))
        again = []
        for pending, (outcome, refusal) in zip(bulk, results, strict=True):
            if refusal and not refusal.lasting:
                again.append((pending, refusal))
            else:
                pending.done(outcome._replace(failure=Unreadable(refusal.reason)) if refusal else outcome)
        if len(again) == len(bulk):
            raise Outage(again[0][1].reason)
        bulk[:] = [pending for pending, _ in again]


def write_pages(
    index: Index, pages: Sequence[tuple[Job, Extracted]], now: float
) -> list[tuple[Outcome, Refusal | None]]:
    to_read = [address_of(job) for job, page in pages if needs_stored(job, page)]
    stored = dict(zip(to_read, index.read(to_read) if to_read else [], strict=True))
    outcomes, writes = [], {}
    for place, (job, page) in enumerate(pages):
        address = address_of(job)
        try:
            page = ready_to_write(job, page, stored.get(address), now)
        except PageError as error:
            outcomes.append(Outcome(page, failure=Unreadable.because(error)))
            continue
        outcomes.append(Outcome(page, hash_document(page.document) if page.document else None))
        if page.document or not job.sources:
            writes[place] = Write(address, job.lease, page.document)
    refusals = dict(zip(writes, index.write(list(writes.values())) if writes else [], strict=True))
    return [(outcome, refusals.get(place)) for place, outcome in enumerate(outcomes)]
