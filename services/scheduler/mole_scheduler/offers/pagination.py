"""Going on to the page that `next` names, or stopping there."""

import logging

from msgspec import structs

from mole.database.tables import Priority, State
from mole.keys import item_key
from mole.messages import MOST_PAGES_OF_AN_ARTICLE, PageCursor
from mole.spec.model import Next
from mole.units import count_of
from mole_scheduler.offers.offers import News
from mole_scheduler.politeness.retries import DELAYS
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_OF_AN_ARTICLE = Next(depth=MOST_PAGES_OF_AN_ARTICLE)


class Pagination:
    def __init__(self, store: TaskStore, registry: SourceRegistry) -> None:
        self._store = store
        self._registry = registry

    def go_on(
        self, task: Task, following: PageCursor | None, news: News, now: float, *, is_first_poll: bool
    ) -> bool:
        """After a page has been read. One document's pages are one task, and each of a list's is its own.

        Says whether the walk has ended short of what was known.
        """
        has_left_a_gap = False
        if following and (kind := self._registry.kind_of(task)):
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
            elif not (task.needs_fetch or self._registry.is_written_off(task)):
                task.page_cursor, task.needs_fetch = following, True
        if not task.needs_fetch:
            if task.is_further_list:
                task.sources = ()  # with no source, it is deleted
            task.page_cursor = None
        return has_left_a_gap

    def should_have_items(self, task: Task) -> bool:
        """A page that a link names on the way to what is known. After all its attempts, it is the end."""
        kind, page_cursor = self._registry.kind_of(task), task.page_cursor
        if (
            not (kind and page_cursor and task.is_further_list)
            or page_cursor.depth
            or task.attempts >= len(DELAYS)
        ):
            return False
        rule = kind.next
        is_a_link = not rule or (rule.until == "seen" and not rule.template and rule.body is None)
        return is_a_link and task.priority == Priority.FOUND

    def _offer_page(self, before: Task, page_cursor: PageCursor, now: float, *, is_wanted: bool) -> None:
        # A backfill keeps apart from the polls, which may pass over the same pages meanwhile.
        key = item_key(
            before.source,
            before.kind,
            f"next {before.as_parent} {page_cursor.depth} {page_cursor.visited[-1]}",
        )
        task = self._store.find_one(key)
        if not (is_wanted or (task and task.state == State.FAILED)):
            return
        if task:
            # An earlier walk has not got past here, and what it was after may have moved further down.
            page_cursor = structs.replace(page_cursor, past_seen=True)
            task.sources = (before.source,)
            task.refetch()
        else:
            task = self._store.create(key, before.kind, page_cursor.url, before.source, before.as_parent, now)
        task.page_cursor, task.row, task.variables, task.poll = (
            page_cursor,
            before.row,
            before.variables,
            before.poll,
        )
        task.priority = Priority.REQUESTED if page_cursor.depth else before.priority_of_offers
        self._store.save(task, now)


def _warn_of_the_rest(task: Task, following: PageCursor, depth: int) -> None:
    rest = f"mole refetch {task.source} --page {task.kind} --depth N"
    advice = 'raise its "depth"' if following.joins else rest
    pages = count_of(depth, "page")
    log.warning("%s: %s: next stopped after %s. For the rest: %s", task.source, task.url, pages, advice)
