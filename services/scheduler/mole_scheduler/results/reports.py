"""Matching each report to its lease, and expiring the leases that get none.

An expired lease is dispatched again. That makes up for every lost message, so the broker need keep nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from mole.messages import (
    AnyReport,
    Done,
    Failed,
    Fetched,
    Heartbeat,
    Redirected,
    Returned,
    RobotsRead,
    Unchanged,
)
from mole.spec.model import ROBOTS
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.leasing.workers import WorkerRegistry
from mole_scheduler.offers.redirects import RedirectDedup
from mole_scheduler.politeness.active_sites import ActiveSites
from mole_scheduler.politeness.robots import Robots
from mole_scheduler.results.pages import PageResults
from mole_scheduler.stores.stores import Stores


@dataclass
class ReportHandler:
    stores: Stores
    sites: ActiveSites
    robots: Robots
    leases: Leases
    workers: WorkerRegistry
    redirects: RedirectDedup
    pages: PageResults

    def __post_init__(self) -> None:
        self._tasks = self.stores.tasks

    def apply(self, reports: Sequence[AnyReport | Heartbeat], now: float) -> None:
        # On this path it is `type`, since a Struct's metaclass makes a false `isinstance` slow.
        with self.pages.batch([report for report in reports if type(report) is Done], now):
            for report in reports:
                if type(report) is Heartbeat:
                    self.workers.record_heartbeat(report, now)
                else:
                    self._apply(report, now)

    def expire_leases(self, now: float) -> None:
        has_processor = self.workers.has_processor
        for lease in self.leases:
            # While there is no processor, fetching a page again would be wasted on its site.
            if lease.expires_at <= now and (lease.fetching or has_processor):
                # Only a fetch that got lost while its backend was served can be the task's own fault.
                backend, sent_at = lease.backend, self.stores.clock.time_of(lease.task.lease)
                self.expire(
                    lease, now, blame_task=bool(backend and self.workers.has_served(backend, sent_at))
                )

    def expire(self, lease: Lease, now: float, *, blame_task: bool) -> None:
        task = lease.task
        # Its document may have been stored, and only the report lost.
        self._tasks.number_write(task, None, now)
        task.validators = None
        failure = Failed(task.id, task.lease, "the fetcher that took it never reported", retry=True)
        self._end(lease, failure if blame_task else Returned(task.id, task.lease), now)

    def _apply(self, report: AnyReport, now: float) -> None:
        """A report counts only if its lease is current, and only forwards."""
        if not (lease := self.leases.current(report.task, report.lease)):
            if isinstance(report, Done) and report.stored:
                self._late_write(report, now)
            return
        if lease.queue and lease.fetching and type(report) is not Returned:
            self.stores.stats.totals.requests += not (type(report) is Failed and report.refused)
            self.sites.record_response(lease.queue, report, now)
        elif (backend := lease.backend) and backend != "http":
            self.leases.pause(backend, now)
        if type(report) is Fetched:
            if lease.fetching:
                self.leases.fetched(lease, report.size, now)
                self._tasks.start_processing(lease.task)
        elif lease.fetching or type(report) is not Returned:
            self._end(lease, report, now)

    def _end(self, lease: Lease, report: AnyReport, now: float) -> None:
        task = lease.task
        self.leases.end(lease, now)
        task.end_lease()
        if task.deleted:
            self._tasks.keys_to_free.add(task.key)
        if type(report) is Returned and lease.request:
            task.repeat_fetch()
        elif type(report) is Returned:
            task.request_write()
        elif type(report) is Redirected:
            task.follow_redirect(report.redirects)
        elif task.kind == ROBOTS:
            task.end_redirects()
            self.robots.learn(task, _robots_result(report), now)
        elif not lease.request:
            self.pages.written(task, report, now)
        elif isinstance(report, (Done, Unchanged, Failed)):
            if type(report) is Done:
                self.redirects.forget_earlier_ends(task, lease.request)
            self.pages.fetched(task, report, lease.inputs, now)
        if (
            task.is_poll
            and lease.queue
            and lease.queue.backend == "app"
            and self.stores.sources.get(task.source)
        ):
            self._acknowledge(lease, report)
        self.redirects.lease_ended(lease, was_read=isinstance(report, Done), now=now)
        if task.cause:
            task.end_cause()
        self._tasks.save(task, now)

    def _acknowledge(self, lease: Lease, report: AnyReport) -> None:
        """A fetcher keeps what it has captured from an app until an order says what came of it."""
        history = self.stores.stats.edit(lease.task.source).history
        if isinstance(report, (Done, Unchanged)):
            history.last_read = report.lease
        elif isinstance(report, Failed) and not (lease.fetching and report.retry):  # as for a lost fetcher
            history.last_failed = report.lease

    def _late_write(self, report: Done, now: float) -> None:
        """It may be what the index holds, if the run that replaced it has stored nothing."""
        for task in self._tasks.track(self._tasks.rows.with_ids([report.task])):
            if task.document_hash != report.document_hash:
                self._tasks.number_write(task, None, now)
                self._tasks.save_in_place(task)


def _robots_result(report: AnyReport) -> str | Failed | None:
    if isinstance(report, Failed):
        reason = report.reason if report.refused else f"asking for robots.txt failed: {report.reason}"
        return structs.replace(report, reason=reason, status=None)  # the page itself has given none
    return report.text if isinstance(report, RobotsRead) else None
