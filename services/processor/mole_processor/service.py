"""The processor as a service: pages in, documents to the archive and the index, reports out."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import structs

from mole.broker import Broker, Delivery
from mole.database.repairs import repairs_of
from mole.messages import PROCESS_QUEUE, Body, Done, Job, Page, Validators
from mole.runtime.concurrency import until_first_ends, wait_for_event
from mole.runtime.metrics import Counter, Gauge, by_outcome
from mole.runtime.outage_retry import OutageRetry
from mole.runtime.reporter import Reporter
from mole.runtime.spool import Spool
from mole.settings import Settings
from mole.source_history.proposals import AppliedRepair
from mole.spec.model import unpack_source
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write
from mole_processor.documents import maintenance
from mole_processor.documents.bulk_writer import BulkWriter
from mole_processor.documents.rereading import load_kept, reread
from mole_processor.documents.storing import Outcome, Work
from mole_processor.workers.pool import ExtractionPool
from mole_processor.workers.protocol import Extracted, Result

log = logging.getLogger(__name__)

Finish = Callable[[Outcome], None]

_GRACE = 2
_LAST_MAINTENANCE_WITHIN = 15
_REREADS_AT_ONCE = 16  # the scheduler cannot know how large their responses are

_PAGES = Counter("mole_processor_pages", "Pages and rows that have ended, by how.", ["outcome"])
_STORED = Counter("mole_processor_documents", "Documents that were written to the index.")
_IN_HAND = Gauge("mole_processor_pages_in_hand", "Pages and rows that wait to be read or stored.")


class _InHand(NamedTuple):
    job: Job
    acks: list[Callable[[], None]]


class Processor:
    def __init__(self, settings: Settings, broker: Broker, outage_retry: OutageRetry) -> None:
        self._broker = broker
        self._outage_retry = outage_retry
        self._window = settings.window
        self._pool = ExtractionPool(settings)
        self._writer = BulkWriter(Storage.of(settings), outage_retry)
        # Lists have one of their own, since their next pages must not wait for the index.
        self._list_writer = BulkWriter(Storage.of(settings), outage_retry)
        self._checks, self._expiry = maintenance.checks(settings), maintenance.expiry(settings)
        self._tiering = maintenance.tiering(settings)
        self._repaired: set[str] = set()
        self._repairs = maintenance.repairs(settings, self._repaired.update)
        self._reporter = Reporter(broker, "processor", lambda: outage_retry.problem)
        self._installation: int | None = None  # until the stores are known to be one Mole's
        self._unchecked: asyncio.Queue[Delivery[Page]] = asyncio.Queue()
        self._rereads: asyncio.Queue[tuple[Job, Finish]] = asyncio.Queue()
        self._unfinished: dict[tuple[int, int], _InHand] = {}  # by task and lease
        _IN_HAND.set_function(lambda: len(self._unfinished))
        self._idle = asyncio.Event()
        self._idle.set()

    async def run(self) -> None:
        # The whole window, so that no page waits in the queue, where nothing would renew its lease.
        self._broker.consume(PROCESS_QUEUE, self._receive, self._window)
        await until_first_ends(
            self._pool.run(),
            self._reporter.run(),
            self._work(),
            self._writer.notice_silence(),
            self._list_writer.notice_silence(),
            self._give_way_in_outages(),
        )

    async def repair_sources(self) -> set[str]:
        """For a single run that has no work left. Gives the sources repaired since the last call."""
        await self._repairs.run_once()
        repaired = set(self._repaired)
        self._repaired -= repaired
        return repaired

    async def finish_run(self) -> None:
        """Ends a single run, which may be the only chance for maintenance."""
        await self._writer.call(lambda storage: storage.index.refresh())
        await self._checks.run_once()
        await self._expiry.run_once()
        await until_first_ends(self._tiering.run_once(), asyncio.sleep(_LAST_MAINTENANCE_WITHIN, 0))

    async def drain(self) -> None:
        """Finishes the pages in hand, for a moment. The rest are delivered again, or fetched again."""
        if self._broker.shared:
            self._broker.cancel(PROCESS_QUEUE)
        await wait_for_event(self._idle, _GRACE)
        await self._reporter.leave()

    async def close(self) -> None:
        await asyncio.gather(self._writer.close(), self._list_writer.close())

    async def _work(self) -> None:
        self._installation = await self._writer.call(_prepare)
        await until_first_ends(
            self._writer.run(),
            self._list_writer.run(),
            self._take_unchecked(),
            *(self._reread() for _ in range(_REREADS_AT_ONCE)),
            self._checks.run(),
            self._expiry.run(at_once=False),
            self._repairs.run(at_once=False),
            self._tiering.run(),
        )

    async def _give_way_in_outages(self) -> None:
        """Or its pages would fill the window, and stop the processors that can still store theirs."""
        stuck_for = 0
        while True:
            stuck_for = stuck_for + 1 if self._outage_retry.problem else 0
            if await self._broker.give_way(PROCESS_QUEUE, stuck_for):
                # One that is older than a lease is dropped by the broker, so its lease must run out.
                for job, _ in self._unfinished.values():
                    self._reporter.release(job)
                while not self._unchecked.empty():
                    self._reporter.release(self._unchecked.get_nowait().message.job)
            await asyncio.sleep(1)

    def _receive(self, delivery: Delivery[Page]) -> None:
        self._reporter.hold(job := delivery.message.job)
        if job.installation == self._installation:
            self._take(delivery)
        else:
            self._unchecked.put_nowait(delivery)

    async def _take_unchecked(self) -> None:
        """Another Mole's pages stay in the queue if its scheduler runs. If not, they are left-overs."""
        gone: set[int] = set()
        while True:
            delivery = await self._unchecked.get()
            if (job := delivery.message.job).installation == self._installation:
                self._take(delivery)
                continue
            if job.installation not in gone:
                await self._outage_retry.call(self._broker.check)
                log.warning("dropping the pages that another Mole has left in the queues")
                gone.add(job.installation)
            self._reporter.release(job)
            delivery.ack()

    def _take(self, delivery: Delivery[Page]) -> None:
        job, body = delivery.message.job, delivery.message.body
        if known := self._unfinished.get((job.task, job.lease)):  # it has been delivered again
            known.acks.append(delivery.ack)
            return
        self._unfinished[job.task, job.lease] = _InHand(job, [delivery.ack])
        self._idle.clear()
        finish = partial(self._finish, job, body.validators if body else None)
        if body:
            # Without its content, which may have to wait on the disk through an outage.
            extracted = partial(self._extracted, job, structs.replace(body, content=b""), finish)
            self._pool.submit(job, body, extracted)
        elif job.reread:
            self._rereads.put_nowait((job, finish))
        else:
            self._writer.submit(Work(job, Extracted()), finish)

    def _extracted(self, job: Job, body: Body, finish: Finish, result: Result, content: Spool) -> None:
        for warning in result.warnings if isinstance(result, Extracted) else ():
            log.warning("%s: %s: %s", ", ".join(job.sources), job.url, warning)
        has_document = isinstance(result, Extracted) and result.document
        (self._writer if has_document else self._list_writer).submit(Work(job, result, body), finish, content)

    async def _reread(self) -> None:
        while True:
            await self._reread_one(*await self._rereads.get())

    async def _reread_one(self, job: Job, finish: Finish) -> None:
        kept = await self._writer.call(lambda storage: load_kept(storage.archive, job))
        applied = await self._writer.call(lambda storage: _applied_repairs(storage, job))
        result, problem = await reread(job, kept, self._pool.extract, applied)
        if problem:
            log.warning("%s: %s: a kept page cannot be read: %s", ", ".join(job.sources), job.url, problem)
        if result.document:
            self._writer.submit(Work(job, result), finish)
        else:
            finish(Outcome(result))

    def _finish(self, job: Job, validators: Validators | None, end: Outcome) -> None:
        report, acks = end.report(job, validators), self._unfinished.pop((job.task, job.lease)).acks

        def ack() -> None:
            for each in acks:
                each()

        by_outcome(_PAGES, type(report)).inc()
        _STORED.inc(isinstance(report, Done) and report.stored)
        self._reporter.report(report, ack)
        if not self._unfinished:
            self._idle.set()


def _applied_repairs(storage: Storage, job: Job) -> Sequence[AppliedRepair]:
    if not (job.sources and (source := unpack_source(job.rules)).pages):
        return ()
    with storage.database.transaction(read_only=True) as connection:
        return repairs_of(connection, source.own_scope).applied


def _prepare(storage: Storage) -> int:
    prepare_to_write(storage)
    return storage.archive.state().installation
