"""Pagination: going on to the page that `next` names, or stopping there.

The processor reads `next`, but only the scheduler knows whether a page had anything new.
"""

import logging

from msgspec import structs

from mole.database.tables import Cause, Priority, State
from mole.keys import item_key
from mole.messages import MOST_PAGES_OF_AN_ARTICLE, PageCursor
from mole.spec.model import Next
from mole.units import count_of
from mole_scheduler.offers.offers import News
from mole_scheduler.politeness.retries import DELAYS
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_OF_AN_ARTICLE = Next(depth=MOST_PAGES_OF_AN_ARTICLE)


class Pagination:
    def __init__(self, stores: Stores) -> None:
        self._tasks, self._sources = stores.tasks, stores.sources

    def go_on(
        self, task: Task, following: PageCursor | None, news: News, now: float, *, is_first_poll: bool
    ) -> bool:
        """After a page has been read. One document's pages are one task, and each of a list's is its own.

        Says whether the pagination has ended short of what was known.
        """
        has_left_a_gap = False
        if following and (kind := self._sources.kind_of(task)):
            rule, found_news = kind.next, news.items > 0
            if not rule:  # the page itself has named it
                rule, found_news = _OF_AN_ARTICLE if following.joins else Next(), news.ends_with_news
            is_catching_up = found_news and not (is_first_poll or following.joins or following.depth)
            depth = following.depth or rule.most_pages(is_catching_up=is_catching_up)
            if following.page > depth:
                has_left_a_gap = is_catching_up
                if kind.next and (following.joins or found_news or following.past_seen):
                    _warn_of_the_rest(task, following, depth)
            elif not following.joins:
                is_wanted = found_news or following.past_seen or rule.until == "end"
                self._offer_page(task, following, now, is_wanted=is_wanted)
            elif not (task.needs_fetch or self._sources.is_deleted_for_good(task)):
                task.go_to_page(following)
        if not task.needs_fetch:
            task.end_pagination()
        return has_left_a_gap

    def should_have_items(self, task: Task) -> bool:
        """A page that a link names on the way to what is known. After all its attempts, it is the end."""
        kind, cursor = self._sources.kind_of(task), task.page_cursor
        if not (kind and cursor and task.is_further_list) or cursor.depth or task.attempts >= len(DELAYS):
            return False
        rule = kind.next
        is_a_link = not rule or (rule.until == "seen" and not rule.template and rule.body is None)
        return is_a_link and task.priority == Priority.FOUND

    def _offer_page(self, before: Task, cursor: PageCursor, now: float, *, is_wanted: bool) -> None:
        # A backfill keeps apart from the polls, which may pass over the same pages meanwhile.
        key = item_key(
            before.source, before.kind, f"next {before.as_parent} {cursor.depth} {cursor.visited[-1]}"
        )
        task = self._tasks.find_one(key)
        if not (is_wanted or (task and task.state == State.FAILED)):
            return
        if task:
            # An earlier poll has not got past here, and what it was after may have moved further down.
            cursor = structs.replace(cursor, past_seen=True)
            task.restart(before.source)
        else:
            task = Task.new(key, before.kind, cursor.url, before.source, before.as_parent, now)
        first = before.page_cursor.first if before.page_cursor and before.is_further_list else before.key
        task.go_to_page(structs.replace(cursor, first=first))
        task.row, task.variables, task.poll = before.row, before.variables, before.poll
        task.priority = Priority.REQUESTED if cursor.depth else before.priority_of_offers
        task.cause = Cause.BACKFILL if cursor.depth else before.cause
        self._tasks.save(task, now)


def _warn_of_the_rest(task: Task, following: PageCursor, depth: int) -> None:
    rest = f"mole refetch {task.source} --page {task.kind} --depth N"
    advice = 'raise its "depth"' if following.joins else rest
    pages = count_of(depth, "page")
    log.warning("%s: %s: next stopped after %s. For the rest: %s", task.source, task.url, pages, advice)
