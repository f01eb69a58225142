"""What a fetched page, or a written document, does to its task and its source."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import structs

from mole.database.tables import Cause
from mole.messages import AnyReport, CrawlState, Done, Doubt, Failed, Offer, RereadResult, Unchanged, Withheld
from mole.spec.model import AUTO_FEED
from mole_scheduler.offers.canonicals import note_no_document
from mole_scheduler.offers.lost_fields import LostFields
from mole_scheduler.offers.offers import Offers
from mole_scheduler.offers.pagination import Pagination
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.polling.list_pages import ListPages
from mole_scheduler.polling.poll_results import PollResults
from mole_scheduler.results.failures import Failures, as_stored
from mole_scheduler.results.session_cookies import with_cookies
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import SavedValidators, Task


class PageResults:
    def __init__(self, stores: Stores, polls: PollResults, drift: DriftMonitor, failures: Failures) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._polls, self._drift, self._failures = polls, drift, failures
        self._offers, self._pagination = Offers(stores), Pagination(stores)
        self._lost_fields, self._list_pages = LostFields(stores), ListPages(stores)

    @contextmanager
    def batch(self, reports: Sequence[Done], now: float) -> Iterator[None]:
        """Within it, these reports share their lookups and their counting."""
        self._tasks.look_ahead_for_texts({report.digest.text for report in reports if report.digest})
        if len(lists := [report.offers for report in reports if report.offers]) > 1:
            self._tasks.look_ahead([offer.key for offers in lists for offer in offers])
        yield
        self._drift.flush(now)

    def written(self, task: Task, report: AnyReport, now: float) -> None:
        if isinstance(report, Failed):
            self._failures.write_failed(task, report.reason)
        elif isinstance(report, Done) and report.reread:
            self._reread(task, report, report.reread, now)
        elif isinstance(report, Done):
            self._count_document(task, report, now)
            task.write_succeeded(report.document_hash)
            self._offers.take(task, report.offers, now)  # the attachments in its row

    def fetched(self, task: Task, report: Done | Unchanged | Failed, inputs: int | None, now: float) -> None:
        if type(report) is Done and (task.is_poll or task.page_cursor):
            chosen = self._rejection(task, report) or self._list_pages.chosen(task, report, now)
            if chosen is None:
                task.fetch_succeeded(now)
                return
            report = chosen
        if type(report) is Failed:
            self._failures.fetch_failed(task, report, now)
            return
        if task.is_poll and not (type(report) is Done and report.doubt):
            self._failures.end_outage(task.source, now)
            self._polls.answered(task, report, task.redirects, now)
        if (
            report.cookies
            and self._sources.offers_more(task)
            and (source := self._sources.source(task.source))
        ):
            history = self._stats.edit(task.source).history
            history.cookies = with_cookies(history.cookies, report.cookies, source)
        was_read = task.fetched_at is not None
        task.fetch_succeeded(now)
        if type(report) is Unchanged:
            task.validators = task.validators and structs.replace(
                task.validators, validators=report.validators
            )
            self._drift.unchanged(task, now)
        elif report.doubt:
            self._doubted(task, report, report.doubt, now)
        else:
            self._read(task, report, inputs, now, was_read=was_read)
            if report.stored and (report.digest or task.digest):
                self._failures.note_digest(task, report.digest, now)
                self._failures.plan_check(task)

    def _reread(self, task: Task, report: Done, read: RereadResult, now: float) -> None:
        """An old page says nothing of its source's health, so only its document and offers count."""
        if report.stored:
            self._count_document(task, report, now)
            task.page_stored()
            task.page_fields = report.page_fields
            if task.validators:
                task.validators = structs.replace(task.validators, rules=self._sources.rules_mark(task))
        if read.lease and task.reread:
            page = task.as_reread(read.lease)
            offers: Sequence[Offer] = report.offers
            if read.list_number:
                report = structs.replace(
                    report, offers=tuple(self._list_pages.offers_in_a_reread(page, report))
                )
                offers = self._lost_fields.identifiable(page, report, now, was_read=True)
            last_known = self._tasks.last_id
            self._offers.take(page, [offer for offer in offers if not offer.crawl_link], now)
            if read.list_number and report.next and self._tasks.last_id > last_known:
                task.look_past_known_items()
        task.reread_ended(read)

    def _rejection(self, task: Task, report: Done) -> Failed | None:
        """The processor could read the page, but what is known of its source speaks against it."""
        if not (report.offers or self._is_of_the_first_poll(task)) and self._pagination.should_have_items(
            task
        ):
            reason = "it is missing or empty, though the page before it had new items and leads to it"
            return Failed(task.id, task.lease, reason, retry=True)
        why = self._polls.reason_to_reject(task, report, task.redirects) if task.is_poll else None
        return Failed(task.id, task.lease, why, retry=False) if why else None

    def _is_of_the_first_poll(self, task: Task) -> bool:
        return task.poll == self._stats.get(task.source).history.polls.first_poll

    def _read(self, task: Task, report: Done, inputs: int | None, now: float, *, was_read: bool) -> None:
        is_edited = task.is_poll and report.stored and report.document_hash != task.document_hash
        if report.stored:
            if self._sources.was_read_by_other_rules(task):
                task.cause = task.cause or Cause.REREAD
            self._count_document(task, report, now)
            task.page_stored()
        if report.withheld:
            self._withhold(task, report.withheld, report.offers, now)
        task.validators = None
        if not (report.next and report.next.joins) or report.stored:
            task.page_fields = report.page_fields
        if report.offers and (task.is_dropped or not self._sources.get(task.source)):
            task.repeat_fetch()  # its source is gone, and reads it again if it comes back
            return
        if report.validators and inputs is not None:
            task.validators = SavedValidators(
                report.validators, inputs, now, rules=self._sources.rules_mark(task)
            )
        offers: Sequence[Offer] = report.offers
        if not report.stored:
            offers = self._lost_fields.identifiable(task, report, now, was_read=was_read)
        news = self._offers.take(task, offers, now)
        if report.listing and self._list_pages.note_rows_taken(task, report):
            # What was known came from a feed or other rules, so a new last row is no sign of a gap.
            news, was_read = news._replace(ends_with_news=news.is_all_new), False
        only_names_its_feed = len(offers) == 1 and offers[0].kind == AUTO_FEED
        if only_names_its_feed and report.next:  # its rows are held back, and the last ones are new
            news = news._replace(ends_with_news=True)
        if (news.items or is_edited) and not only_names_its_feed:
            self._polls.found(task, news.items or is_edited)
        is_all_there_is = (
            task.is_poll and was_read and len(offers) > 1 and not (report.next or task.page_cursor)
        )
        if report.notations and self._sources.get(task.source):
            self._stats.edit(task.source).history.note_notations(task.kind, report.notations)
        if report.matches:
            self._drift.read(task, report.matches, now, has_known_items=news.items < len(offers))
            self._lost_fields.note_document(task, report, now)
        elif task.crawl_state:
            self._drift.crawled(task, now)
        is_first_poll = bool(report.next) and self._is_of_the_first_poll(task)
        has_left_a_gap = self._pagination.go_on(task, report.next, news, now, is_first_poll=is_first_poll)
        if has_left_a_gap or (news.is_all_new and is_all_there_is):
            self._polls.note_turnover(task, now)

    def _doubted(self, task: Task, report: Done, doubt: Doubt, now: float) -> None:
        self._drift.lost(task, () if task.is_poll else doubt.lost_fields, now)
        self._lost_fields.note_document(task, report, now)
        self._failures.take_second_look(task, doubt.digest, now)

    def _withhold(self, task: Task, withheld: Withheld, offers: Sequence[Offer], now: float) -> None:
        task.crawl_state = structs.replace(
            task.crawl_state or CrawlState(), withheld=as_stored(withheld.reason)
        )
        if task.has_document and withheld.by_its_wish:
            task.withdraw_document()
        elif task.has_document:
            self._failures.write_failed(task, withheld.reason)  # it may be a broken rule or a login
        if not (
            task.has_document or any(each.crawl_link and each.crawl_link.is_canonical for each in offers)
        ):
            note_no_document(self._tasks, task, now)

    def _count_document(self, task: Task, report: Done, now: float) -> None:
        if report.stored:
            totals = self._stats.totals
            totals.new_documents += not task.has_document
            totals.updated_documents += task.has_document and report.document_hash != task.document_hash
            cause = task.cause or (Cause.REREAD if report.reread else None)
            self._tasks.note_stored(task, report, cause, now)
