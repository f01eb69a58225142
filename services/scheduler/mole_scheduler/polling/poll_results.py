"""What the end of a poll teaches about its source: that it fails, has moved, is gone, or how busy it is."""

import logging
import shlex

from mole.database.tables import Priority
from mole.messages import Done, Failed, RedirectChain, Unchanged
from mole.requests.page_request import PageRequest
from mole.source_history.poll_record import Move, PageShape, PollRecord
from mole.spec.model import AUTO_FEED, Source
from mole.units import format_minute
from mole.url_variants import has_fallen_to_the_front_page
from mole_scheduler.polling.polls import Polls
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

log = logging.getLogger(__name__)


class PollResults:
    def __init__(self, stores: Stores, polls: Polls) -> None:
        self._sources, self._stats, self._polls = stores.sources, stores.stats, polls

    def reason_to_reject(self, task: Task, report: Done, redirects: RedirectChain | None) -> str | None:
        """Why a page that could be read is not the source's own."""
        if (
            not (source := self._sources.source(task.source))
            or not self._is_own_page(task)
            or task.is_past_first_page
            or source.watches_with(task.kind)  # the processor has compared it with what is stored
        ):
            return None
        if self.moved_to(task) and not (report.offers or report.stored or report.doubt):
            return "it lists nothing"
        before, shape = (
            self._stats.get(task.source).history.polls.shape,
            _shape_of(source, _final_url(task, redirects), report),
        )
        if not before or before.url != shape.url or before == shape or shape.name == "feed":
            return None
        if shape.name == "web page" and (before.name != "feed" or _names_a_feed(report)):
            return None
        advice = f"If that is as it should be: mole dismiss {shlex.quote(source.name)}"
        found = "leads to the site's front page" if shape.name == "front page" else "is a web page"
        return f"it was a {before.name}, and now {found}. {advice}"

    def moved_to(self, task: Task) -> str | None:
        """If this poll only checks whether its source's old URL is back."""
        record, source = self._stats.get(task.source).history.polls, self._sources.source(task.source)
        is_a_check = source and self._is_own_page(task) and task.url == source.url and not record.failures % 2
        return record.moved_to(source) if source and is_a_check else None

    def note_turnover(self, task: Task, now: float) -> None:
        self._stats.edit(task.source).history.polls.turned_over_at = now

    def answered(
        self, task: Task, report: Done | Unchanged, redirects: RedirectChain | None, now: float
    ) -> None:
        stats = self._stats.edit(task.source)
        stats.poll_error = None
        if not (source := self._sources.source(task.source)) or task.is_past_first_page:
            return
        record = stats.history.polls
        if record.first_poll is None:
            record.first_poll = 0 if stats.documents else task.poll
        if self._is_own_page(task):
            _note_move(record, source, task, redirects)
            record.shape = (
                _shape_of(source, _final_url(task, redirects), report)
                if isinstance(report, Done)
                else record.shape
            )
        if isinstance(report, Done) and _only_names_a_feed(report):
            return  # the page only names its feed, whose answer is what counts
        record.note_answer(source, now)
        if isinstance(report, Done):
            record.max_age, record.ttl = report.max_age or 0, report.ttl or 0
            successor = report.listing.successor if report.listing else None
            record.successor = None if successor in (source.url, _final_url(task, redirects)) else successor
        elif report.max_age is not None:
            record.max_age = report.max_age
        self._polls.plan_again(source.name)

    def found(self, page: Task, news: int) -> None:
        """Only what the latest poll has led to counts, and not the rest of an earlier backlog."""
        stats = self._stats.get(page.source)
        is_from_the_poll = page.priority <= Priority.FOUND and page.poll >= self._polls.number_of(stats.name)
        if is_from_the_poll and stats.history.polls.adaptive_interval:
            self._stats.edit(page.source).history.polls.note_news(news)
            self._polls.plan_again(page.source)

    def failed(self, task: Task, failure: Failed, redirects: RedirectChain | None, now: float) -> None:
        if not (source := self._sources.source(task.source)):
            return
        stats = self._stats.edit(source.name)
        record = stats.history.polls
        record.failures += task.attempts == 1
        self._polls.plan_again(source.name)
        # What a passing redirect leads to, or an address that the source has left, does not speak for it.
        is_its_address = task.url == (record.moved_to(source) or source.url) and not (
            redirects and redirects.count and redirects.moved_to != redirects.url
        )
        if failure.status == 410 and self._is_own_page(task) and is_its_address:
            record.gone = (
                f"{redirects.url if redirects else task.url} answered HTTP 410 Gone at {format_minute(now)}"
            )
            record.times_gone += 1
            stats.polled_rules = None  # so that it is polled as soon as it is resumed
            self._sources.set_enabled(source.name, False)
            log.warning("%s is paused, since %s", source.name, record.gone)

    def _is_own_page(self, task: Task) -> bool:
        subscription = self._sources.get(task.source)
        return subscription is not None and task.key == subscription.poll_key


def _only_names_a_feed(report: Done) -> bool:
    return any(offer.kind == AUTO_FEED for offer in report.offers[:1])


def _names_a_feed(report: Done) -> bool:
    return _only_names_a_feed(report) or bool(report.listing and report.listing.feed)


def _final_url(task: Task, redirects: RedirectChain | None) -> str:
    return redirects.url if redirects else task.request_url


def _shape_of(source: Source, final_url: str, report: Done) -> PageShape:
    url = source.url or ""
    if report.listing and not report.listing.is_a_web_page:
        return PageShape(url, "feed")
    has_fallen = has_fallen_to_the_front_page(url, final_url) and not source.crawling
    return PageShape(url, "front page" if has_fallen else "web page")


def _note_move(record: PollRecord, source: Source, task: Task, redirects: RedirectChain | None) -> None:
    """Only once the new address has given a page, which a parked domain's error or a loop never does."""
    url = (redirects and redirects.moved_to) or task.url
    if url == source.url or PageRequest(source, task.kind).method != "GET":
        record.move, record.polls_since_move = None, 0
    elif url and source.url and url != record.moved_to(source):
        record.move, record.polls_since_move = Move(source.url, url), 0
        log.info("%s has moved to %s, and is polled there from now on", source.name, url)
