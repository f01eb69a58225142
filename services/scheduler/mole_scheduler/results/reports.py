"""What each report, or the lack of one, does to its task."""

import logging
from collections.abc import Sequence

from msgspec import structs

from mole.database.tables import State
from mole.messages import (
    AnyReport,
    CrawlState,
    Done,
    Doubt,
    Failed,
    Fetched,
    Offer,
    Redirected,
    Returned,
    RobotsRead,
    Unchanged,
    Withheld,
)
from mole.spec.model import AUTO_FEED, ROBOTS
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.offers.canonicals import Canonicals
from mole_scheduler.offers.lost_fields import LostFields
from mole_scheduler.offers.offers import Offers
from mole_scheduler.offers.pagination import Pagination
from mole_scheduler.offers.redirects import RedirectDedup
from mole_scheduler.politeness.robots import Robots
from mole_scheduler.politeness.robots_txt import refusal
from mole_scheduler.politeness.sites import Sites
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.polling.poll_results import PollResults
from mole_scheduler.results.failures import Failures, as_stored
from mole_scheduler.results.session_cookies import with_cookies
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats, Totals
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import SavedValidators, Task

log = logging.getLogger(__name__)


class ReportHandler:
    def __init__(
        self,
        store: TaskStore,
        sites: Sites,
        leases: Leases,
        offers: Offers,
        collapses: LostFields,
        canonicals: Canonicals,
        poll_results: PollResults,
        pagination: Pagination,
        redirect_dedup: RedirectDedup,
        robots: Robots,
        drift: DriftMonitor,
        registry: SourceRegistry,
        stats: Stats,
        totals: Totals,
    ) -> None:
        self._store = store
        self._leases = leases
        self._sites = sites
        self._offers = offers
        self._canonicals = canonicals
        self._poll_results = poll_results
        self._pagination = pagination
        self._redirect_dedup = redirect_dedup
        self._robots = robots
        self._registry = registry
        self._stats = stats
        self._totals = totals
        self._drift = drift
        self._lost_fields = collapses
        self._failures = Failures(store, canonicals, poll_results, drift, registry, stats, totals)

    def apply(self, report: AnyReport, now: float) -> None:
        """A report counts only if its lease is current, and only forwards."""
        if not (lease := self._leases.current(report.task, report.lease)):
            if isinstance(report, Done) and report.stored:
                self._late_write(report, now)
            return
        # On this path it is `type`, since a Struct's metaclass makes a false `isinstance` slow.
        if lease.queue and lease.fetching and type(report) is not Returned:
            self._totals.requests += not (type(report) is Failed and report.refused)
            self._sites.record_response(lease.queue, report, now)
        elif (backend := lease.backend) and backend != "http":
            self._leases.pause(backend, now)
        if type(report) is Fetched:
            if lease.fetching:
                self._leases.fetched(lease, report.size, now)
                self._store.note_fetched(lease.task)
        elif lease.fetching or type(report) is not Returned:
            self._end(lease, report, now)

    def expire(self, lease: Lease, *, blame_task: bool, now: float) -> None:
        task = lease.task
        # Its document may have been stored, and only the report lost.
        self._store.number_write(task, None, now)
        task.validators = None
        failure = Failed(task.id, task.lease, "the fetcher that took it never reported", retry=True)
        self._end(lease, failure if blame_task else Returned(task.id, task.lease), now)

    def forbid(self, task: Task, now: float) -> None:
        """By robots.txt. That is no failure of a link which a crawl has only come across."""
        if not (task.crawl_state and task.is_untaken_link):
            self.refuse(
                task, Failed(task.id, task.lease, refusal(task.request_url), retry=False, refused=True), now
            )
            return
        task.crawl_state = structs.replace(task.crawl_state, is_forbidden=True)
        self._canonicals.came_to_nothing(task, now)
        self._store.save(task, now)

    def refuse(self, task: Task, failure: Failed, now: float) -> None:
        """Fails a queued task without a request."""
        task.needs_fetch = False
        self._failures.fetch_failed(task, failure, now)
        self._store.save(task, now)

    def _end(self, lease: Lease, report: AnyReport, now: float) -> None:
        task = lease.task
        self._leases.end(lease, now)
        if type(report) is Returned:
            task.needs_fetch |= lease.request is not None
            task.needs_write |= lease.request is None
        elif type(report) is Redirected:
            # A task that has changed meanwhile starts again from its own URL.
            task.redirects, task.needs_fetch = None if task.needs_fetch else report.redirects, True
        elif task.kind == ROBOTS:
            task.redirects = None
            self._robots.learn(task, _robots_result(report), now)
        elif not lease.request:
            self._written(task, report, now)
        elif type(report) is Failed:
            self._failures.fetch_failed(task, report, now)
        elif isinstance(report, (Done, Unchanged)):
            if isinstance(report, Done):
                self._redirect_dedup.forget_earlier_ends(task, lease.request)
            self._fetched(lease, report, now)
        if task.is_poll and lease.queue and lease.queue.backend == "app" and self._registry.get(task.source):
            self._acknowledge(lease, report)
        self._redirect_dedup.lease_ended(lease, landed=isinstance(report, Done), now=now)
        self._store.save(task, now)

    def _acknowledge(self, lease: Lease, report: AnyReport) -> None:
        """A fetcher keeps what it has heard from an app until an order says what came of it."""
        history = self._stats.edit(lease.task.source).history
        if isinstance(report, (Done, Unchanged)):
            history.last_read = report.lease
        elif isinstance(report, Failed) and not (lease.fetching and report.retry):  # as for a lost fetcher
            history.last_failed = report.lease

    def _late_write(self, report: Done, now: float) -> None:
        """It may be what the index holds, if the run that replaced it has stored nothing."""
        for task in self._store.track(self._store.rows.with_id(report.task)):
            if task.document_hash != report.document_hash:
                self._store.number_write(task, None, now)
                self._store.move(task, State(task.state))

    def _written(self, task: Task, report: AnyReport, now: float) -> None:
        if isinstance(report, Failed):
            self._failures.give_up(task, report.reason)
        elif isinstance(report, Done):
            self._note_document(task, report, now)
            task.has_document = report.stored
            task.document_hash = report.document_hash
            if not task.url:
                task.error, task.page_fields = None, ""

    def _fetched(self, lease: Lease, report: Done | Unchanged, now: float) -> None:
        task = lease.task
        if (
            type(report) is Done
            and (task.is_poll or task.page_cursor)
            and (failure := self._mistrust(task, report))
        ):
            self._failures.fetch_failed(task, failure, now)
            return
        if task.is_poll and not (type(report) is Done and report.doubt):
            self._failures.end_outage(task.source, now)
            self._poll_results.answered(task, report, now)
        if report.cookies and self._registry.leads_on(task) and (known := self._registry.get(task.source)):
            history = self._stats.edit(task.source).history
            history.cookies = with_cookies(history.cookies, report.cookies, known.source)
        was_read = task.fetched_at is not None
        task.redirects, task.attempts, task.error, task.fetched_at, task.times_set_aside = (
            None,
            0,
            None,
            now,
            0,
        )
        if type(report) is Unchanged:
            task.validators = task.validators and structs.replace(
                task.validators, validators=report.validators
            )
            self._drift.unchanged(task, now)
        elif report.doubt:
            self._doubted(task, report, report.doubt, now)
        else:
            self._read(lease, report, now, was_read=was_read)
            if report.stored and (report.digest or task.digest):
                self._failures.note_digest(task, report.digest, now)
                self._failures.plan_check(task)

    def _mistrust(self, task: Task, report: Done) -> Failed | None:
        """The processor could read the page, but what is known of its source speaks against it."""
        if not (report.offers or self._is_of_the_first_poll(task)) and self._pagination.should_have_items(
            task
        ):
            reason = "it is missing or empty, though the page before it had new items and leads to it"
            return Failed(task.id, task.lease, reason, retry=True)
        doubt = self._poll_results.mistrust(task, report) if task.is_poll else None
        return Failed(task.id, task.lease, doubt, retry=False) if doubt else None

    def _is_of_the_first_poll(self, task: Task) -> bool:
        return task.poll == self._stats.get(task.source).history.polls.first_poll

    def _read(self, lease: Lease, report: Done, now: float, *, was_read: bool) -> None:
        task = lease.task
        is_edited = task.is_poll and report.stored and report.document_hash != task.document_hash
        self._note_document(task, report, now)
        task.has_document |= report.stored
        if report.withheld:
            self._withhold(task, report.withheld, report.offers, now)
        task.validators = None
        if not (report.next and report.next.joins) or report.stored:
            task.page_fields = report.page_fields
        if report.offers and not (task.sources and self._registry.get(task.source)):
            task.needs_fetch = True  # its source is gone, and reads it again if it comes back
            return
        if report.validators and lease.inputs is not None:
            task.validators = SavedValidators(report.validators, lease.inputs, now)
        offers = (
            report.offers
            if report.stored
            else self._lost_fields.identifiable(task, report, now, was_read=was_read)
        )
        news = self._offers.take(task, offers, now)
        only_names_its_feed = len(offers) == 1 and offers[0].kind == AUTO_FEED
        if (news.items or is_edited) and not only_names_its_feed:
            self._poll_results.found(task, news.items or is_edited)
        is_all_there_is = (
            task.is_poll and was_read and len(offers) > 1 and not (report.next or task.page_cursor)
        )
        if report.notations and self._registry.get(task.source):
            self._stats.edit(task.source).history.note_notations(task.kind, report.notations)
        if report.matches:
            self._drift.read(task, report.matches, now, has_known_items=news.items < len(offers))
            self._lost_fields.note_document(task, report, now)
        elif task.crawl_state:
            self._drift.crawled(task, now)
        is_first_poll = bool(report.next) and self._is_of_the_first_poll(task)
        has_left_a_gap = self._pagination.go_on(task, report.next, news, now, is_first_poll=is_first_poll)
        if has_left_a_gap or (news.is_all_new and is_all_there_is):
            self._poll_results.note_turnover(task, now)

    def _doubted(self, task: Task, report: Done, doubt: Doubt, now: float) -> None:
        self._drift.lost(task, () if task.is_poll else doubt.lost_fields, now)
        self._lost_fields.note_document(task, report, now)
        self._failures.doubt(task, doubt.digest, now)

    def _withhold(self, task: Task, withheld: Withheld, offers: Sequence[Offer], now: float) -> None:
        task.crawl_state = structs.replace(
            task.crawl_state or CrawlState(), withheld=as_stored(withheld.reason)
        )
        if task.has_document and withheld.by_its_wish:
            task.has_document, task.needs_write = False, True  # which deletes it
        elif task.has_document:
            # It may be a broken rule or a login, so the document stays.
            self._failures.give_up(task, withheld.reason)
        if not (
            task.has_document or any(offer.crawl_link and offer.crawl_link.is_canonical for offer in offers)
        ):
            self._canonicals.came_to_nothing(task, now)

    def _note_document(self, task: Task, report: Done, now: float) -> None:
        if not report.stored:
            return
        self._totals.new_documents += not task.has_document
        self._totals.updated_documents += task.has_document and report.document_hash != task.document_hash
        self._store.number_write(task, report.document_hash, now)


def _robots_result(report: AnyReport) -> str | Failed | None:
    if isinstance(report, Failed):
        reason = report.reason if report.refused else f"asking for robots.txt failed: {report.reason}"
        return structs.replace(report, reason=reason, status=None)  # the page itself has given none
    return report.text if isinstance(report, RobotsRead) else None
