"""Writing documents to the index in bulk, and saying so only once they are there."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import msgspec

from mole.concurrency import Sidecar, wait_for_event
from mole.documents import Document
from mole.errors import Outage
from mole.index import Address, Index, Refusal, Write
from mole.messages import Job
from mole.outages import Patience, back_off
from mole.rows import unpack_row
from mole_processor.merging import document_to_write, hash_document
from mole_processor.work import Extracted

_BULK_DOCUMENTS = 200
_BULK_BYTES = 5 * 2**20
# A commit costs about as much as ten documents, so they gather: the longer while they keep coming.
_SHORTEST_GAP, _LONGEST_GAP = 0.1, 0.5
_IDLE_AFTER = 0.06


class Outcome(NamedTuple):
    document_hash: int | None  # None if no document was stored
    refusal: str | None = None


def address_of(job: Job) -> Address:
    return Address.of_task(job.key, job.first_seen)


class _Pending(NamedTuple):
    job: Job
    document: Document | None  # None: it is made from the job and from what is stored
    relative: tuple[str, ...]  # the fields whose stored value stays
    done: Callable[[Outcome], None]
    size: int  # in bytes, without the few that JSON adds

    @property
    def needs_stored(self) -> bool:
        return bool(self.relative or (self.job.url and not self.document))


class BulkWriter:
    def __init__(self, index: Index, patience: Patience) -> None:
        self._index = index
        self._patience = patience
        self._sidecar = Sidecar("index")
        self._waiting: deque[_Pending] = deque()
        self._waiting_bytes = 0
        self._any = asyncio.Event()
        self._full = asyncio.Event()
        self._last_came = 0.0
        self._is_awaited = False  # a waiting document's page leads on to others

    def submit(self, job: Job, page: Extracted, done: Callable[[Outcome], None]) -> None:
        relative = page.relative if page.document else unpack_row(job.row).relative
        size = len(msgspec.msgpack.encode(page.document) if page.document else job.row or b"")
        self._waiting.append(_Pending(job, page.document, relative, done, size))
        self._waiting_bytes += size
        self._last_came = time.monotonic()
        self._is_awaited |= bool(page.offers or page.next)
        self._any.set()
        if self._has_full_bulk:
            self._full.set()

    async def run(self) -> None:
        await self._patience.call(partial(self._sidecar.call, self._index.prepare))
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
        await self._patience.call(partial(self._sidecar.call, self._index.refresh))

    async def close(self) -> None:
        await self._sidecar.close(self._index.close)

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
        # Progress ends the call, so the pauses and the patience start afresh for those that are left.
        while bulk:
            await self._patience.call(partial(self._write, bulk))
            if bulk:
                await back_off()

    async def _write(self, bulk: list[_Pending]) -> None:
        """Leaves in `bulk` those that must be tried again, and raises Outage if that is all of them."""
        results = await self._sidecar.call(partial(self._write_blocking, bulk))
        again = []
        for pending, (document_hash, refusal) in zip(bulk, results, strict=True):
            if refusal and not refusal.lasting:
                again.append((pending, refusal))
            else:
                pending.done(Outcome(document_hash, refusal.reason if refusal else None))
        if len(again) == len(bulk):
            raise Outage(again[0][1].reason)
        bulk[:] = [pending for pending, _ in again]

    def _write_blocking(self, bulk: list[_Pending]) -> list[tuple[int | None, Refusal | None]]:
        to_read = [address_of(pending.job) for pending in bulk if pending.needs_stored]
        stored = dict(zip(to_read, self._index.read(to_read) if to_read else [], strict=True))
        writes = {}
        for place, (job, fetched, relative, *_) in enumerate(bulk):
            address = address_of(job)
            document = document_to_write(job, fetched, relative, stored.get(address), time.time())
            if document or not job.sources:
                writes[place] = Write(address, job.lease, document)
        refusals = dict(zip(writes, self._index.write(list(writes.values())) if writes else [], strict=True))
        hashes = {place: hash_document(write.document) for place, write in writes.items() if write.document}
        return [(hashes.get(place), refusals.get(place)) for place in range(len(bulk))]
