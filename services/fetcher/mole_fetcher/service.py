"""The fetcher as a service: orders in, pages and reports out."""

import asyncio
import logging
import time

from mole.broker import Broker, Delivery
from mole.errors import MessageTooLarge
from mole.messages import FETCH_QUEUE, PROCESS_QUEUE, AnyReport, Failed, Fetched, Order, Page, Returned
from mole.metrics import Counter, Gauge, Histogram, outcome_of
from mole.reporter import Reporter
from mole.settings import Settings
from mole_fetcher.http_backend import HttpBackend

log = logging.getLogger(__name__)

_GRACE = 2

_ORDERS = Counter("mole_fetcher_orders", "Orders that have ended, by how.", ["outcome"])
_BYTES = Counter("mole_fetcher_bytes", "Bytes of the pages that were passed on, after decompression.")
_SECONDS = Histogram("mole_fetcher_request_seconds", "Time for a request.", buckets=(0.1, 0.3, 1, 3, 10, 30))
_IN_HAND = Gauge("mole_fetcher_orders_in_hand", "Orders that have not ended.")


class Fetcher:
    def __init__(self, settings: Settings, broker: Broker) -> None:
        self._settings = settings
        self._broker = broker
        self._backend: HttpBackend | None = HttpBackend(settings)
        self._reporter = Reporter(broker, "fetcher")
        self._running: dict[asyncio.Task[None], Delivery[Order]] = {}
        self._slots = asyncio.Semaphore(settings.fetch_slots)
        self._stopping = False
        _IN_HAND.set_function(lambda: len(self._running))

    async def run(self) -> None:
        self._broker.consume(FETCH_QUEUE, self._receive, self._settings.fetch_slots)
        await self._reporter.run()

    async def drain(self) -> None:
        """Lets requests finish for a moment, then hands the rest back."""
        self._stopping = True
        self._broker.cancel(FETCH_QUEUE)
        if self._running:
            await asyncio.wait(self._running, timeout=_GRACE)
        unfinished = list(self._running.values())
        await self.close()  # first, so that their slots are really free
        for delivery in unfinished:
            self._reporter.report(
                Returned(delivery.message.job.task, delivery.message.job.lease), delivery.ack
            )
        await self._reporter.leave()

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        if self._backend:
            self._backend.close()
            self._backend = None

    def _receive(self, delivery: Delivery[Order]) -> None:
        if delivery.redelivered:
            # Whoever had it may have made the request, or be making it still. Its lease will expire.
            delivery.ack()
            return
        task = asyncio.create_task(self._serve(delivery))
        self._running[task] = delivery
        task.add_done_callback(self._running.pop)

    async def _serve(self, delivery: Delivery[Order]) -> None:
        job = delivery.message.job
        try:
            report = await self._carry_out(delivery.message)
        except MessageTooLarge as error:
            report = Failed(job.task, job.lease, str(error), retry=False)
        except Exception as error:
            log.exception("a fault in Mole, while fetching %s", delivery.message.url)
            report = Failed(job.task, job.lease, f"a fault in Mole: {type(error).__name__}", retry=True)
        _ORDERS.labels(outcome_of(report)).inc()
        self._reporter.report(report, delivery.ack)

    async def _carry_out(self, order: Order) -> AnyReport:
        job = order.job
        # Orders from a lost connection may still be running, beside a new connection's full share.
        async with self._slots:
            if self._stopping or not self._backend or time.time() > order.start_by:
                return Returned(job.task, job.lease)
            with _SECONDS.time():
                outcome = await self._backend.fetch(order)
        if not isinstance(outcome, Page):
            return outcome
        await self._broker.publish(PROCESS_QUEUE, [outcome], self._settings.lease)
        _BYTES.inc(size := len(outcome.body.content) if outcome.body else 0)
        return Fetched(job.task, job.lease, size)
