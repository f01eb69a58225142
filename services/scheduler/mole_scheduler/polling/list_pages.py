"""A source's own list page: choosing between its rows and its feed, and refusing a menu in its list's place.

The page's rows are held back until its feed has been read. If that fails, has other items or lacks a new
row, the page is fetched again, and its rows are taken.
"""

import logging
import shlex
from collections.abc import Sequence

from msgspec import structs

from mole.clock import is_recent
from mole.messages import Done, Failed, Listing, Offer
from mole.source_history.list_record import FeedChoice, ListRecord, reading_of
from mole.spec.model import AUTO_FEED, AUTO_START, Source
from mole_scheduler.offers.offers import Offers
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_RETRY_FEED_AFTER = 3600


class ListPages:
    def __init__(self, stores: Stores) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._offers = Offers(stores)

    def chosen(self, task: Task, report: Done, now: float) -> Done | Failed | None:
        """The report with the offers that count. None for a feed that is not used."""
        source, listing = self._sources.source(task.source), report.listing
        if not (source and listing):
            return report
        if task.is_past_first_page:
            return self._further_page(task, report, listing)
        if task.kind == AUTO_FEED:
            return report if self._judge_feed(task, report.offers, now) else None
        if task.kind != AUTO_START or not task.is_poll:
            return report
        if listing.is_a_web_page and source.read_as != "feed":
            return self._first_page(task, source, report, listing, now)
        self._stats.edit(source.name).history.polls.list_record = None
        return report

    def gives_up_feed(self, task: Task, reason: str, now: float) -> bool:
        """After a failed fetch. It is no fault of the source if its page can be read instead."""
        if not (choice := self._choice_about(task)):
            return False
        was_used = choice.uses_feed
        choice.note_failure(reason, now)
        self._leave_feed(task, choice, now, was_used=was_used)
        return True

    def offers_in_a_reread(self, task: Task, report: Done) -> Sequence[Offer]:
        """An old response changes no choice, and gives only what today's would let it."""
        record, listing = self._record(task), report.listing
        if listing and listing.is_a_web_page and self._is_a_feed(task):
            return ()
        if not (record and listing):
            return report.offers
        uses_feed = bool(record.feed and record.feed.uses_feed)
        if task.kind == AUTO_FEED:
            return report.offers if uses_feed or not (record.feed or record.shown) else ()
        is_wanted = not (listing.no_list or (listing.feed and uses_feed) or record.is_a_menu(report.offers))
        return report.offers if is_wanted else ()

    def note_rows_taken(self, task: Task, report: Done) -> bool:
        """Says whether they are the page's first, after its feed or after an edit."""
        record = self._record(task) if task.kind == AUTO_START else None
        if (
            not record
            or record.has_given_rows
            or (record.feed and record.feed.uses_feed)
            or not report.offers
        ):
            return False
        record.has_given_rows = True
        self._stats.edit(task.source).history.forget_kind(AUTO_START)
        return True

    def _first_page(
        self, task: Task, source: Source, report: Done, listing: Listing, now: float
    ) -> Done | Failed:
        polls = self._stats.edit(source.name).history.polls
        record = polls.list_record = polls.list_of(source) or ListRecord(reading_of(source))
        feed, no_list = listing.feed, listing.no_list
        if not no_list and record.is_a_menu(report.offers):
            no_list = (
                "its list is empty or gone, and only links that stood beside it are left."
                f" If those are its items: mole dismiss {shlex.quote(source.name)}"
            )
        if no_list and not (feed and record.may_stand_in(feed.url)):
            return Failed(task.id, task.lease, no_list, retry=False)
        rows = () if no_list else report.offers
        ends_with_news = bool(rows) and record.note_shown(rows)
        if not no_list:
            record.other_links = listing.other_links
        if not (feed and feed.url):
            is_a_backfill = task.page_cursor and task.page_cursor.depth
            record.feed = record.feed if is_a_backfill else None
            return report
        choice = record.feed = record.feed or FeedChoice(feed.url)
        is_another_feed, choice.url = choice.url != feed.url, feed.url
        choice.note_rows(rows)
        if not choice.uses_feed:
            is_due = choice.verdict == "unusable" and not is_recent(choice.judged_at, _RETRY_FEED_AFTER, now)
            if is_due or is_another_feed:
                self._offers.take(task, [structs.replace(feed, force=True)], now)
            return report
        self._offers.take(task, choice.take_from_page(rows), now)
        # A feed that has stopped does not change, so it is read in full whenever the page has.
        feed = structs.replace(feed, force=bool(choice.rows) and not choice.is_compared)
        following = report.next if ends_with_news else None
        return structs.replace(report, offers=(feed,), next=following, matches=None, validators=None)

    def _further_page(self, task: Task, report: Done, listing: Listing) -> Done | Failed:
        if not listing.is_a_web_page:
            return report
        if self._is_a_feed(task):
            return Failed(task.id, task.lease, "it is a web page, not a feed or a sitemap", retry=True)
        record = self._record(task)
        return (
            structs.replace(report, offers=(), next=None)
            if record and record.is_a_menu(report.offers)
            else report
        )

    def _judge_feed(self, task: Task, entries: Sequence[Offer], now: float) -> bool:
        if not (choice := self._choice_about(task)):
            return True
        was_used = choice.uses_feed
        choice.note_entries(entries, now)
        if not choice.uses_feed:
            self._leave_feed(task, choice, now, was_used=was_used)
            return False
        self._stats.edit(task.source).history.forget_kind(AUTO_START)
        if choice.lacking:
            self._fetch_page_again(task, now)
        return True

    def _leave_feed(self, task: Task, choice: FeedChoice, now: float, *, was_used: bool) -> None:
        task.cancel_fetch()
        task.validators = None
        self._stats.edit(task.source).history.forget_kind(AUTO_FEED)
        if was_used:
            log.info("%s: %s", task.source, choice.describe())
            self._fetch_page_again(task, now)

    def _fetch_page_again(self, feed: Task, now: float) -> None:
        subscription = self._sources.get(feed.source)
        if subscription and subscription.poll_key and (page := self._tasks.find_one(subscription.poll_key)):
            page.refetch(unconditional=True)
            page.cause = page.cause or feed.cause
            self._tasks.save(page, now)

    def _choice_about(self, task: Task) -> FeedChoice | None:
        """If the task is the feed of a page that has rows of its own."""
        record = self._record(task) if task.kind == AUTO_FEED and not task.is_past_first_page else None
        return record.feed if record and record.feed and record.feed.rows else None

    def _record(self, task: Task) -> ListRecord | None:
        source = self._sources.source(task.source)
        return self._stats.get(task.source).history.polls.list_of(source) if source else None

    def _is_a_feed(self, task: Task) -> bool:
        shape = self._stats.get(task.source).history.polls.shape
        return task.kind == AUTO_START and shape is not None and shape.name == "feed"
