"""What a failed fetch does to its task: it is tried again soon, or set aside for a while."""

import logging

from msgspec import structs

from mole.database.tables import State
from mole.messages import SAME_FOR_OTHER_URLS, Digest, Failed
from mole.text import one_line
from mole.units import rough_duration
from mole_scheduler.offers.canonicals import Canonicals
from mole_scheduler.politeness.retries import DELAYS, next_try_at, retry_delay
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.polling.poll_results import PollResults
from mole_scheduler.results.error_pages import ErrorPages
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats, Totals
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_MOST_REVIVED, _MOST_TIMES_REVIVED = 5000, 3
_MOST_COUNTED = 100
_SECOND_LOOK_AFTER = 5


class Failures:
    def __init__(
        self,
        store: TaskStore,
        canonicals: Canonicals,
        poll_results: PollResults,
        drift: DriftMonitor,
        registry: SourceRegistry,
        stats: Stats,
        totals: Totals,
    ) -> None:
        self._store = store
        self._canonicals = canonicals
        self._poll_results = poll_results
        self._drift = drift
        self._registry = registry
        self._stats = stats
        self._totals = totals
        self._error_pages = ErrorPages(store, registry, stats)

    def end_outage(self, source: str, now: float) -> None:
        """A poll has been answered. What used up its attempts while polls failed need not be listed still."""
        if self._stats.get(source).history.polls.failures:
            for task in self._store.track(
                self._store.rows.out_of_attempts(source, len(DELAYS), _MOST_REVIVED)
            ):
                if task.state == State.FAILED and task.url and task.times_set_aside < _MOST_TIMES_REVIVED:
                    task.needs_fetch, task.due = True, 0
                    self._store.save(task, now)

    def fetch_failed(self, task: Task, failure: Failed, now: float) -> None:
        reason = (
            f"redirected to {task.redirects.url}: " if task.redirects and task.redirects.count else ""
        ) + failure.reason
        redirects, task.redirects = task.redirects, None
        if task.is_poll and (moved_to := self._poll_results.moved_to(task)):
            task.url, task.needs_fetch = moved_to, True
        if failure.digest and task.verdict not in ("error", "copy"):
            self.note_digest(task, structs.replace(failure.digest, verdict="refused"), now)
        elif failure.is_an_error_page and task.verdict == "doubted" and task.digest:
            # So that the next page is a first look.
            task.digest = structs.replace(task.digest, verdict="refused")
        if task.needs_fetch:
            return  # it has changed meanwhile, and starts afresh
        if self._registry.is_written_off(task):
            return
        task.attempts += 1
        self._drift.failed(task, failure, now)
        if task.is_poll:
            self._poll_results.failed(task, failure, redirects, now)
        is_item = task.row is not None and not task.is_further_list
        if (is_item or task.is_joining) and task.attempts == 1:
            task.needs_write = True  # the row, or the pages so far, stand in meanwhile
        is_barred = task.is_further_list and failure.status in (401, 403)  # no poll will offer its items
        same_again = task.error == as_stored(reason)
        delay = retry_delay(failure, task.attempts, is_item=is_item or is_barred, same_again=same_again)
        if delay is None:
            task.fetched_at = now
            self.give_up(task, reason)
            task.times_set_aside = min(task.times_set_aside + 1, _MOST_COUNTED)
            self.plan_check(task)
            if self._registry.crawls(task):
                self._canonicals.came_to_nothing(task, now)
        else:
            task.needs_fetch, task.due = True, now + delay
            self._note_error(task, reason, f"trying again in {rough_duration(delay)}")

    def plan_check(self, task: Task) -> None:
        """When it is due again, the list that offered it is read, even if that has not changed."""
        if task.parent and not task.crawl_state and (due := next_try_at(task)):
            for page in self._store.track(self._store.rows.with_id(task.parent)):
                page.distrust_validators(due)
                self._store.move(page, State(page.state))

    def give_up(self, task: Task, reason: str) -> None:
        self._totals.failed += not task.is_poll
        self._note_error(task, reason, "the poll has failed" if task.is_poll else "set aside")

    def _note_error(self, task: Task, reason: str, consequence: str) -> None:
        task.error = as_stored(reason)
        stats, story = self._stats.edit(task.source), f"{_place(task)}: {task.error}"
        if task.is_poll:
            stats.poll_error = story
        else:
            stats.last_failure = story
        log.warning("%s: %s; %s", task.source, story, consequence)

    def doubt(self, task: Task, digest: Digest | None, now: float) -> None:
        """Its page is fetched again, by when the site's other pages may have given the same."""
        task.refetch()
        task.validators, task.due = None, now + _SECOND_LOOK_AFTER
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
            each.needs_fetch = True
            self._store.save(each, now)


def _place(task: Task) -> str:
    if task.page_cursor and task.is_past_first_page:
        return f"{task.page_cursor.url} (page {task.page_cursor.page})"
    return task.url or "an item"


def as_stored(reason: str) -> str:
    return one_line(reason)[:1000]
