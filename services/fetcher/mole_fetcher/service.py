"""The fetcher as a service: orders in, pages and reports out."""

import asyncio
import logging
import time
from collections.abc import Collection

from mole.broker import Broker, Delivery
from mole.errors import MessageTooLarge
from mole.messages import PROCESS_QUEUE, AnyReport, Failed, Fetched, Order, Page, Returned
from mole.runtime.concurrency import large_body_thread, until_first_ends
from mole.runtime.metrics import OUTCOMES, Counter, Gauge, Histogram, by_outcome
from mole.runtime.reporter import HEARTBEAT_EVERY, Reporter
from mole.runtime.spool import LARGE_BODY
from mole.secrets.url_credentials import split_login
from mole.settings import Settings
from mole.spec.model import OWN_BACKENDS, Backend
from mole_fetcher.backends import open_backend
from mole_fetcher.consumer import Consumer
from mole_fetcher.external.backend import ExternalBackend

log = logging.getLogger(__name__)

_GRACE = 2

_ORDERS = Counter("mole_fetcher_orders", "Orders that have ended, by how.", ["outcome"])
_BYTES = Counter("mole_fetcher_bytes", "Bytes of the pages that were passed on, after decompression.")
_SECONDS = Histogram("mole_fetcher_request_seconds", "Time for a request.", buckets=(0.1, 0.3, 1, 3, 10, 30))
_IN_HAND = Gauge("mole_fetcher_orders_in_hand", "Orders that have not ended.")


class Fetcher:
    def __init__(
        self,
        settings: Settings,
        broker: Broker,
        backends: Collection[Backend] = OWN_BACKENDS,
        external: ExternalBackend | None = None,
    ) -> None:
        """Given an ExternalBackend, it also serves outside workers."""
        self._external = external
        self._settings = settings
        self._broker = broker
        self._consumers = {
            name: Consumer(name, open_backend(name, settings), broker, self._receive) for name in backends
        }
        if external:
            self._consumers["external"] = Consumer("external", external, broker, self._receive)
        self._reporter = Reporter(broker, "fetcher")
        self._running: dict[asyncio.Task[None], Delivery[Order]] = {}
        _IN_HAND.set_function(lambda: len(self._running))

    async def run(self) -> None:
        await self._refresh()  # first, so that every heartbeat says what it serves
        following = [self._follow_workers(self._external)] if self._external else []
        await until_first_ends(self._reporter.run(), self._keep_refreshing(), *following)

    async def drain(self) -> None:
        """Lets requests finish for a moment, then hands the rest back."""
        for consumer in self._consumers.values():
            consumer.stop()
        self._announce()
        if self._external:
            self._external.return_waiting()
        if self._running:
            await asyncio.wait(self._running, timeout=_GRACE)
        unfinished = [delivery for task, delivery in self._running.items() if not task.done()]
        with_workers = self._external.leased_tasks() if self._external else set()
        await self.close()  # first, so that their slots are really free
        for delivery in unfinished:
            job = delivery.message.job
            if job.task in with_workers:
                delivery.ack()  # its request may go on, so it keeps its slot until the lease expires
            else:
                self._reporter.report(Returned(job.task, job.lease), delivery.ack)
        await self._reporter.leave()

    async def close(self) -> None:
        for consumer in self._consumers.values():
            consumer.stop()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await asyncio.gather(*(consumer.close() for consumer in self._consumers.values()))

    async def _keep_refreshing(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_EVERY)
            await self._refresh()

    async def _follow_workers(self, external: ExternalBackend) -> None:
        """Says at once when the first has come and when the last has gone."""
        while True:
            await external.presence.until_present()
            await self._refresh()
            await external.presence.until_absent()
            await self._refresh()
            external.return_waiting()

    async def _refresh(self) -> None:
        for consumer in self._consumers.values():
            await consumer.refresh()
        self._announce()

    def _announce(self) -> None:
        consumers = self._consumers.items()
        self._reporter.offer(
            {name: consumer.slots for name, consumer in consumers if consumer.slots},
            {name: consumer.problem for name, consumer in consumers if consumer.problem},
        )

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
            report = await self._fetch_and_publish(delivery.message)
        except MessageTooLarge as error:
            report = Failed(job.task, job.lease, str(error), retry=False)
        except Exception as error:
            log.exception("a fault in Mole, while fetching %s", delivery.message.url)
            report = Failed(job.task, job.lease, f"a fault in Mole: {type(error).__name__}", retry=True)
        by_outcome(_ORDERS, type(report)).inc()
        if log.isEnabledFor(logging.DEBUG):
            how = report.reason if isinstance(report, Failed) else OUTCOMES[type(report)]
            log.debug("%s: %s", split_login(delivery.message.url)[0], how)
        self._reporter.report(report, delivery.ack)

    async def _fetch_and_publish(self, order: Order) -> AnyReport:
        job = order.job
        started, consumer = time.monotonic(), self._consumers[order.backend]
        outcome = await consumer.fetch(order)
        if consumer.problem:
            self._announce()
        if not isinstance(outcome, Returned):
            _SECONDS.observe(time.monotonic() - started)
        if not isinstance(outcome, Page):
            return outcome
        size = outcome.body.size if outcome.body else 0
        outcome = await _compressed(outcome)
        publishing = self._broker.publish(PROCESS_QUEUE, [outcome], self._settings.lease)
        del outcome  # or it would wait for the broker beside its packed form
        await publishing
        _BYTES.inc(size)
        return Fetched(job.task, job.lease, size)


async def _compressed(page: Page) -> Page:
    if not (body := page.body):
        return page
    compress = body.compressed
    return Page(page.job, await large_body_thread().call(compress) if body.size > LARGE_BODY else compress())
