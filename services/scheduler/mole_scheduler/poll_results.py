"""What the end of a poll teaches about its source: that it fails, has moved, is gone, or how busy it is."""

import logging

from sqlalchemy import Connection

from mole.database.sources import pause_unless_locked
from mole.database.tables import Priority
from mole.messages import Done, Failed, Hop, Unchanged
from mole.page_request import PageRequest
from mole.polling import Move, PollRecord
from mole.spec.model import AUTO_FEED, Source
from mole.units import format_minute
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.polls import Polls
from mole_scheduler.stats import Stats
from mole_scheduler.task import Task

log = logging.getLogger(__name__)


class PollResults:
    def __init__(self, connection: Connection, polls: Polls, catalogue: Catalogue, stats: Stats) -> None:
        self._connection = connection
        self._polls = polls
        self._catalogue = catalogue
        self._stats = stats

    def answered(self, task: Task, report: Done | Unchanged, now: float) -> None:
        """The task must still have its hop."""
        stats = self._stats.edit(task.source)
        stats.poll_error = None
        if not (source := self._source(task)) or task.is_past_first_page:
            return
        record = stats.history.polls
        if self._is_own_page(task):
            _note_move(record, source, task)
        if isinstance(report, Done) and any(offer.kind == AUTO_FEED for offer in report.offers):
            return  # the page only names its feed, whose answer is what counts
        record.note_answer(source, now)
        if isinstance(report, Done):
            record.max_age, record.ttl = report.max_age or 0, report.ttl or 0
        elif report.max_age is not None:
            record.max_age = report.max_age
        self._polls.plan_again(source.name)

    def found(self, page: Task, news: int) -> None:
        """Only what the latest poll has led to counts, and not the rest of an earlier backlog."""
        stats = self._stats.get(page.source)
        is_from_the_poll = page.priority <= Priority.FOUND and page.poll >= self._polls.number_of(stats.name)
        if is_from_the_poll and stats.history.polls.rhythm:
            self._stats.edit(page.source).history.polls.note_news(news)
            self._polls.plan_again(page.source)

    def failed(self, task: Task, failure: Failed, hop: Hop | None, now: float) -> None:
        if not (source := self._source(task)):
            return
        stats = self._stats.edit(source.name)
        record = stats.history.polls
        record.failures += task.attempts == 1
        self._polls.plan_again(source.name)
        # What a passing redirect leads to, or an address that the source has left, does not speak for it.
        is_its_address = task.url == (record.moved_to(source) or source.url) and not (
            hop and hop.count and hop.moved_to != hop.url
        )
        if failure.status == 410 and self._is_own_page(task) and is_its_address:
            record.gone = f"{hop.url if hop else task.url} answered HTTP 410 Gone at {format_minute(now)}"
            stats.polled_rules = None  # so that it is polled as soon as it is resumed
            pause_unless_locked(self._connection, source.name)
            log.warning("%s is paused, since %s", source.name, record.gone)

    def _source(self, task: Task) -> Source | None:
        subscription = self._catalogue.get(task.source)
        return subscription.source if subscription else None

    def _is_own_page(self, task: Task) -> bool:
        subscription = self._catalogue.get(task.source)
        return subscription is not None and task.key == subscription.poll_key


def _note_move(record: PollRecord, source: Source, task: Task) -> None:
    """Only once the new address has given a page, which a parked domain's error or a loop never does."""
    url = (task.hop and task.hop.moved_to) or task.url
    if url == source.url or PageRequest(source, task.kind).method != "GET":
        record.move = None
    elif url and source.url and url != record.moved_to(source):
        record.move = Move(source.url, url)
        log.info("%s has moved to %s, and is polled there from now on", source.name, url)
