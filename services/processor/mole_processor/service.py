"""The processor as a service: pages in, documents to the index, reports out."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from mole.broker import Broker, Delivery
from mole.index import open_index
from mole.messages import PROCESS_QUEUE, Done, Job, Page, Validators
from mole.runtime.concurrency import until_first_ends, wait_for_event
from mole.runtime.metrics import Counter, Gauge, by_outcome
from mole.runtime.outage_retry import OutageRetry
from mole.runtime.reporter import Reporter
from mole.settings import Settings
from mole_processor.documents.bulk_writer import BulkWriter, Outcome
from mole_processor.documents.index_maintenance import IndexMaintenance
from mole_processor.workers.pool import ExtractionPool
from mole_processor.workers.protocol import Extracted, Result, Unreadable

log = logging.getLogger(__name__)

_GRACE = 2
_LAST_MAINTENANCE_WITHIN = 15

_PAGES = Counter("mole_processor_pages", "Pages and rows that have ended, by how.", ["outcome"])
_STORED = Counter("mole_processor_documents", "Documents that were written to the index.")
_IN_HAND = Gauge("mole_processor_pages_in_hand", "Pages and rows that wait to be read or stored.")


class Processor:
    def __init__(self, settings: Settings, broker: Broker, outage_retry: OutageRetry) -> None:
        self._broker = broker
        self._window = settings.window
        self._pool = ExtractionPool(settings)
        self._writer = BulkWriter(open_index(settings), outage_retry)
        self._maintenance = IndexMaintenance(settings)
        self._reporter = Reporter(broker, "processor", lambda: outage_retry.problem)
        self._unfinished = 0
        _IN_HAND.set_function(lambda: self._unfinished)
        self._idle = asyncio.Event()
        self._idle.set()

    async def run(self) -> None:
        # The whole window, so that no page waits in the queue, where nothing would renew its lease.
        self._broker.consume(PROCESS_QUEUE, self._receive, self._window)
        await until_first_ends(
            self._pool.run(), self._writer.run(), self._reporter.run(), self._maintenance.run()
        )

    async def finish_run(self) -> None:
        """Ends a single run, which may be the only chance to move and merge old indices."""
        await self._writer.refresh()
        await until_first_ends(self._maintenance.run_once(), asyncio.sleep(_LAST_MAINTENANCE_WITHIN))

    async def drain(self) -> None:
        """Finishes the pages in hand, for a moment. The rest are delivered again, or fetched again."""
        if self._broker.shared:
            self._broker.cancel(PROCESS_QUEUE)
        await wait_for_event(self._idle, _GRACE)
        await self._reporter.leave()

    async def close(self) -> None:
        await self._writer.close()

    def _receive(self, delivery: Delivery[Page]) -> None:
        self._unfinished += 1
        self._idle.clear()
        job, body = delivery.message.job, delivery.message.body
        self._reporter.hold(job)
        # It does not hold the body, which would stay in memory through an outage.
        finish = partial(self._finish, job, body.validators if body else None, delivery.ack)
        if body:
            self._pool.submit(job, body, partial(self._extracted, job, finish))
        else:
            self._writer.submit(job, Extracted(), finish)

    def _extracted(self, job: Job, finish: Callable[[Outcome], None], result: Result) -> None:
        if isinstance(result, Unreadable):
            finish(Outcome(Extracted(), failure=result))
            return
        for warning in result.warnings:
            log.warning("%s: %s: %s", ", ".join(job.sources), job.url, warning)
        if result.document:
            self._writer.submit(job, result, finish)
        else:
            finish(Outcome(result))

    def _finish(self, job: Job, validators: Validators | None, ack: Callable[[], None], end: Outcome) -> None:
        report = end.report(job, validators)
        by_outcome(_PAGES, type(report)).inc()
        _STORED.inc(isinstance(report, Done) and report.stored)
        self._reporter.report(report, ack)
        self._unfinished -= 1
        if not self._unfinished:
            self._idle.set()
