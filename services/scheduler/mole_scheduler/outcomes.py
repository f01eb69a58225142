"""What each report, or the lack of one, does to its task."""

import logging
from collections.abc import Sequence

from msgspec import Struct, structs

from mole.database.tables import State
from mole.messages import (
    AnyReport,
    Done,
    Failed,
    Fetched,
    Offer,
    Redirected,
    Returned,
    RobotsRead,
    Trail,
    Unchanged,
    Withheld,
)
from mole.spec.model import AUTO_FEED, ROBOTS
from mole.text import one_line
from mole.units import rough_duration
from mole_scheduler.canonicals import Canonicals
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.landings import Landings
from mole_scheduler.leases import Lease, Leases
from mole_scheduler.offers import Offers
from mole_scheduler.poll_results import PollResults
from mole_scheduler.retries import retry_delay
from mole_scheduler.robots import Robots
from mole_scheduler.robots_txt import refusal
from mole_scheduler.sites import Sites
from mole_scheduler.stats import Stats
from mole_scheduler.task import SavedValidators, Task
from mole_scheduler.task_store import TaskStore
from mole_scheduler.walks import Walks
from mole_scheduler.watching import Watching

log = logging.getLogger(__name__)


class Totals(Struct):
    """Since this scheduler started."""

    requests: int = 0
    new_documents: int = 0
    updated_documents: int = 0
    failed: int = 0


class Outcomes:
    def __init__(
        self,
        store: TaskStore,
        sites: Sites,
        leases: Leases,
        offers: Offers,
        canonicals: Canonicals,
        poll_results: PollResults,
        walks: Walks,
        landings: Landings,
        robots: Robots,
        watching: Watching,
        catalogue: Catalogue,
        stats: Stats,
        totals: Totals,
    ) -> None:
        self._store = store
        self._leases = leases
        self._sites = sites
        self._offers = offers
        self._canonicals = canonicals
        self._poll_results = poll_results
        self._walks = walks
        self._landings = landings
        self._robots = robots
        self._catalogue = catalogue
        self._stats = stats
        self._totals = totals
        self._watching = watching

    def apply(self, report: AnyReport, now: float) -> None:
        """A report counts only if its lease is current, and only forwards."""
        if not (lease := self._leases.current(report.task, report.lease)):
            if isinstance(report, Done) and report.stored:
                self._late_write(report, now)
            return
        # On this path it is `type`, since a Struct's metaclass makes a false `isinstance` slow.
        if lease.lane and lease.fetching and type(report) is not Returned:
            self._totals.requests += not (type(report) is Failed and report.refused)
            self._sites.hear(lease.lane, report, now)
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
        if not (task.trail and task.is_untaken_link):
            self.refuse(
                task, Failed(task.id, task.lease, refusal(task.request_url), retry=False, refused=True), now
            )
            return
        task.trail = structs.replace(task.trail, is_forbidden=True)
        self._canonicals.came_to_nothing(task, now)
        self._store.settle(task, now)

    def refuse(self, task: Task, failure: Failed, now: float) -> None:
        """Fails a queued task without a request."""
        task.needs_fetch = False
        self._fetch_failed(task, failure, now)
        self._store.settle(task, now)

    def _end(self, lease: Lease, report: AnyReport, now: float) -> None:
        task = lease.task
        self._leases.end(lease, now)
        if type(report) is Returned:
            task.needs_fetch |= lease.request is not None
            task.needs_write |= lease.request is None
        elif type(report) is Redirected:
            # A task that has changed meanwhile starts again from its own URL.
            task.hop, task.needs_fetch = None if task.needs_fetch else report.hop, True
        elif task.kind == ROBOTS:
            task.hop = None
            self._robots.learn(task, _robots_result(report), now)
        elif not lease.request:
            self._written(task, report, now)
        elif type(report) is Failed:
            self._fetch_failed(task, report, now)
        elif isinstance(report, (Done, Unchanged)):
            if isinstance(report, Done):
                self._landings.forget_earlier_ends(task, lease.request)
            self._fetched(lease, report, now)
        self._landings.lease_ended(lease, landed=isinstance(report, Done), now=now)
        self._store.settle(task, now)

    def _late_write(self, report: Done, now: float) -> None:
        """It may be what the index holds, if the run that replaced it has stored nothing."""
        for task in self._store.track(self._store.rows.with_id(report.task)):
            if task.document_hash != report.document_hash:
                self._store.number_write(task, None, now)
                self._store.move(task, State(task.state))

    def _written(self, task: Task, report: AnyReport, now: float) -> None:
        if isinstance(report, Failed):
            self._give_up(task, report.reason)
        elif isinstance(report, Done):
            self._note_document(task, report, now)
            task.has_document = report.stored
            task.document_hash = report.document_hash
            if not task.url:
                task.error, task.page_fields = None, ""

    def _fetched(self, lease: Lease, report: Done | Unchanged, now: float) -> None:
        task = lease.task
        if task.is_poll:
            self._poll_results.answered(task, report, now)
        task.hop, task.attempts, task.error, task.fetched_at = None, 0, None, now
        if type(report) is Unchanged:
            task.validators = task.validators and structs.replace(
                task.validators, validators=report.validators
            )
            self._watching.unchanged(task, now)
            return
        is_edited = task.is_poll and report.stored and report.document_hash != task.document_hash
        self._note_document(task, report, now)
        task.has_document |= report.stored
        if report.withheld:
            self._withhold(task, report.withheld, report.offers, now)
        task.validators = None
        if not (report.next and report.next.joins) or report.stored:
            task.page_fields = report.page_fields
        if report.offers and not (task.sources and self._catalogue.get(task.source)):
            task.needs_fetch = True  # its source is gone, and reads it again if it comes back
            return
        if report.validators and lease.inputs is not None:
            task.validators = SavedValidators(report.validators, lease.inputs, now)
        news = self._offers.take(task, report.offers, now)
        only_names_its_feed = len(report.offers) == 1 and report.offers[0].kind == AUTO_FEED
        if (news or is_edited) and not only_names_its_feed:
            self._poll_results.found(task, news or is_edited)
        if report.matches:
            self._watching.read(task, report.matches, now, has_known_items=news < len(report.offers))
        self._walks.go_on(task, report.next, now, found_news=news > 0)

    def _withhold(self, task: Task, withheld: Withheld, offers: Sequence[Offer], now: float) -> None:
        task.trail = structs.replace(task.trail or Trail(), withheld=_as_stored(withheld.reason))
        if task.has_document and withheld.by_its_wish:
            task.has_document, task.needs_write = False, True  # which deletes it
        elif task.has_document:
            self._give_up(task, withheld.reason)  # it may be a broken rule or a login, so the document stays
        if not (task.has_document or any(offer.lead and offer.lead.is_canonical for offer in offers)):
            self._canonicals.came_to_nothing(task, now)

    def _fetch_failed(self, task: Task, failure: Failed, now: float) -> None:
        reason = (f"redirected to {task.hop.url}: " if task.hop and task.hop.count else "") + failure.reason
        hop, task.hop = task.hop, None
        if task.needs_fetch:
            return  # it has changed meanwhile, and starts afresh
        if self._catalogue.is_written_off(task):
            return
        task.attempts += 1
        self._watching.failed(task, failure, now)
        if task.is_poll:
            self._poll_results.failed(task, failure, hop, now)
        is_item = task.row is not None and not task.is_further_list
        if (is_item or task.is_joining) and task.attempts == 1:
            task.needs_write = True  # the row, or the pages so far, stand in meanwhile
        is_barred = task.is_further_list and failure.status in (401, 403)  # no poll will offer its items
        same_again = task.error == _as_stored(reason)
        delay = retry_delay(failure, task.attempts, is_item=is_item or is_barred, same_again=same_again)
        if delay is None:
            task.fetched_at = now
            self._give_up(task, reason)
            if self._catalogue.crawls(task):
                self._canonicals.came_to_nothing(task, now)
        else:
            task.needs_fetch, task.due = True, now + delay
            self._note_error(task, reason, f"trying again in {rough_duration(delay)}")

    def _give_up(self, task: Task, reason: str) -> None:
        self._totals.failed += not task.is_poll
        self._note_error(task, reason, "the poll has failed" if task.is_poll else "set aside")

    def _note_error(self, task: Task, reason: str, consequence: str) -> None:
        task.error = _as_stored(reason)
        stats, story = self._stats.edit(task.source), f"{_place(task)}: {task.error}"
        if task.is_poll:
            stats.poll_error = story
        else:
            stats.last_failure = story
        log.warning("%s: %s; %s", task.source, story, consequence)

    def _note_document(self, task: Task, report: Done, now: float) -> None:
        if not report.stored:
            return
        self._totals.new_documents += not task.has_document
        self._totals.updated_documents += task.has_document and report.document_hash != task.document_hash
        self._store.number_write(task, report.document_hash, now)


def _place(task: Task) -> str:
    if task.walk and task.is_past_first_page:
        return f"{task.walk.url} (page {task.walk.page})"
    return task.url or "an item"


def _as_stored(reason: str) -> str:
    return one_line(reason)[:1000]


def _robots_result(report: AnyReport) -> str | Failed | None:
    if isinstance(report, Failed):
        reason = report.reason if report.refused else f"asking for robots.txt failed: {report.reason}"
        return structs.replace(report, reason=reason, status=None)  # the page itself has given none
    return report.text if isinstance(report, RobotsRead) else None
