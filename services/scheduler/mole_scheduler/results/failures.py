"""What a failure does to its task: it is tried again soon, or set aside for a while."""

import logging

from msgspec import structs

from mole.database.tables import State
from mole.messages import SAME_FOR_OTHER_URLS, Digest, Failed
from mole.text import one_line
from mole.units import rough_duration
from mole_scheduler.offers.canonicals import note_no_document
from mole_scheduler.politeness.retries import DELAYS, next_try_at, retry_delay
from mole_scheduler.politeness.robots_txt import refusal
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.polling.list_pages import ListPages
from mole_scheduler.polling.poll_results import PollResults
from mole_scheduler.results.error_pages import ErrorPages
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_MOST_REVIVED, _MOST_TIMES_REVIVED = 5000, 3
_SECOND_LOOK_AFTER = 5


class Failures:
    def __init__(self, stores: Stores, polls: PollResults, drift: DriftMonitor) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._polls, self._drift, self._error_pages = polls, drift, ErrorPages(stores)
        self._list_pages = ListPages(stores)

    def fetch_failed(self, task: Task, failure: Failed, now: float) -> None:
        redirects = task.end_redirects()
        prefix = f"redirected to {redirects.url}: " if redirects and redirects.count else ""
        reason = as_stored(prefix + failure.reason)
        if self._list_pages.gives_up_feed(task, reason, now):
            return
        if failure.is_unreadable:
            task.validators = None  # it is kept, so a processor must see it if the page before comes back
        if task.is_poll and (moved_to := self._polls.moved_to(task)):
            task.url = moved_to
            task.repeat_fetch()
        if failure.digest and task.verdict not in ("error", "copy"):
            self.note_digest(task, structs.replace(failure.digest, verdict="refused"), now)
        elif failure.is_an_error_page and task.verdict == "doubted" and task.digest:
            # So that the next page is a first look.
            task.digest = structs.replace(task.digest, verdict="refused")
        if task.needs_fetch or self._sources.is_deleted_for_good(task):
            return  # it has changed meanwhile
        task.count_failed_attempt()
        self._drift.failed(task, failure, now)
        if task.is_poll:
            self._polls.failed(task, failure, redirects, now)
        is_barred = task.is_further_list and failure.status in (401, 403)  # no poll will offer its items
        delay = retry_delay(
            failure, task.attempts, is_item=task.is_item or is_barred, same_again=task.error == reason
        )
        if delay is None:
            task.give_up(reason, now)
            self._record(task, None)
            self.plan_check(task)
            if self._sources.crawls(task):
                note_no_document(self._tasks, task, now)
        else:
            task.retry_at(now + delay, reason)
            self._record(task, delay)
        if task.is_item and task.has_a_stand_in and task.exceeded_limit:
            task.request_write()  # its row says why it has no text

    def write_failed(self, task: Task, reason: str) -> None:
        task.write_failed(as_stored(reason))
        self._record(task, None)

    def refuse(self, task: Task, failure: Failed, now: float) -> None:
        """Fails a queued task without a request."""
        task.attempt_without_request()
        self.fetch_failed(task, failure, now)
        self._tasks.save(task, now)

    def forbid(self, task: Task, now: float) -> None:
        """By robots.txt. That is no failure of a link which a crawl has only come across."""
        if task.crawl_state and task.is_untaken_link:
            task.crawl_state = structs.replace(task.crawl_state, is_forbidden=True)
            note_no_document(self._tasks, task, now)
            self._tasks.save(task, now)
        else:
            self.refuse(
                task, Failed(task.id, task.lease, refusal(task.request_url), retry=False, refused=True), now
            )

    def end_outage(self, source: str, now: float) -> None:
        """A poll has been answered. What used up its attempts while polls failed need not be listed still."""
        if self._stats.get(source).history.polls.failures:
            for task in self._tasks.track(
                self._tasks.rows.out_of_attempts(source, len(DELAYS), _MOST_REVIVED)
            ):
                if task.state == State.FAILED and task.url and task.times_set_aside < _MOST_TIMES_REVIVED:
                    task.retry_at(0)
                    self._tasks.save(task, now)

    def plan_check(self, task: Task) -> None:
        """When it is due again, the list that offered it is read, even if that has not changed."""
        if task.parent and not task.crawl_state and (due := next_try_at(task)):
            for page in self._tasks.track(self._tasks.rows.with_ids([task.parent])):
                page.distrust_validators(due)
                self._tasks.save_in_place(page)

    def take_second_look(self, task: Task, digest: Digest | None, now: float) -> None:
        """Its page is fetched again, by when the site's other pages may have given the same."""
        task.refetch(due=now + _SECOND_LOOK_AFTER, unconditional=True)
        self.note_digest(task, structs.replace(digest or Digest(0, None), verdict="doubted"), now)
        if digest:
            self._error_pages.fetch_controls(task, digest, now)

    def note_digest(self, task: Task, digest: Digest | None, now: float) -> None:
        """If it shows an error page for what it is, the fetches that stored it have failed after all."""
        for each in self._error_pages.compare(task, digest, now):
            each.undo_page("error")
            self._drift.undone(each, now)
            if not each.leased:
                self.fetch_failed(each, Failed(each.id, each.lease, SAME_FOR_OTHER_URLS, retry=True), now)
            each.repeat_fetch()
            self._tasks.save(each, now)

    def _record(self, task: Task, delay: float | None) -> None:
        stats, message = self._stats.edit(task.source), f"{_place(task)}: {task.error}"
        if task.is_poll:
            stats.poll_error, last_word = message, "the poll has failed"
        else:
            stats.last_failure, last_word = message, "set aside"
            self._stats.totals.failed += delay is None
        outcome = last_word if delay is None else f"trying again in {rough_duration(delay)}"
        log.warning("%s: %s; %s", task.source, message, outcome)


def _place(task: Task) -> str:
    if task.page_cursor and task.is_past_first_page:
        return f"{task.page_cursor.url} (page {task.page_cursor.page})"
    return task.url or "an item"


def as_stored(reason: str) -> str:
    return one_line(reason)[:1000]
