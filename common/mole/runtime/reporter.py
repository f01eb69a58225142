"""What a worker sends to the scheduler: reports in batches, and a heartbeat."""

import asyncio
import os
import socket
import uuid
from collections.abc import Callable, Sequence

from mole.broker import Broker, send_what_fits
from mole.messages import HEARTBEAT_QUEUE, REPORT_QUEUE, AnyReport, Failed, Heartbeat, Job, Reports, Stage
from mole.runtime.concurrency import until_first_ends, wait_for_event
from mole.spec.model import Backend

HEARTBEAT_EVERY = 3
SILENT_AFTER = 12


def worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}:{uuid.uuid4().hex[:6]}"


class Reporter:
    def __init__(
        self, broker: Broker, stage: Stage, problem: Callable[[], str | None] = lambda: None
    ) -> None:
        self._broker = broker
        self._stage = stage
        self._problem = problem
        self._worker = worker_name()
        self._waiting: list[tuple[AnyReport, Callable[[], None]]] = []
        self._held: dict[int, int] = {}
        self._wake = asyncio.Event()
        self._sent = asyncio.Event()
        self._sent.set()
        self._slots: dict[Backend, int] = {}
        self._lacks: dict[Backend, str] = {}
        self._changed = asyncio.Event()

    def offer(self, slots: dict[Backend, int], lacks: dict[Backend, str]) -> None:
        """What a fetcher serves. A change is sent at once."""
        if (slots, lacks) != (self._slots, self._lacks):
            self._slots, self._lacks = slots, lacks
            self._changed.set()

    def hold(self, job: Job) -> None:
        """Keeps the job's lease alive, through the heartbeat, until it is reported."""
        self._held[job.task] = max(job.lease, self._held.get(job.task, 0))

    def release(self, done: Job | AnyReport) -> None:
        if self._held.get(done.task) == done.lease:
            del self._held[done.task]

    def report(self, report: AnyReport, ack: Callable[[], None]) -> None:
        """Sends the report, and only then acknowledges the delivery that it answers."""
        self.release(report)
        self._waiting.append((report, ack))
        self._sent.clear()
        self._wake.set()

    async def run(self) -> None:
        await until_first_ends(self._send_reports(), self._send_heartbeats())

    async def leave(self) -> None:
        await self._sent.wait()
        goodbye = Heartbeat(self._stage, self._worker, leaving=True)
        await self._broker.publish(HEARTBEAT_QUEUE, [goodbye], ttl=SILENT_AFTER)

    async def _send_reports(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            batch, self._waiting = self._waiting, []
            for report, reason in await send_what_fits([report for report, _ in batch], self._publish):
                await self._publish([Failed(report.task, report.lease, reason, retry=False)])
            for _, ack in batch:
                ack()
            if not self._waiting:
                self._sent.set()

    async def _publish(self, reports: Sequence[AnyReport]) -> None:
        await self._broker.publish(REPORT_QUEUE, [Reports(list(reports))])

    async def _send_heartbeats(self) -> None:
        while True:
            self._changed.clear()
            heartbeat = Heartbeat(
                self._stage,
                self._worker,
                self._problem(),
                dict(self._held),
                slots=self._slots,
                lacks=self._lacks,
            )
            await self._broker.publish(HEARTBEAT_QUEUE, [heartbeat], ttl=SILENT_AFTER)
            await wait_for_event(self._changed, HEARTBEAT_EVERY)
