"""The links that a crawled page offers, and their places in the queue."""

from collections.abc import Sequence

from msgspec import structs

from mole.database.tables import Priority, State
from mole.messages import CrawlLink, CrawlState, Offer
from mole.spec.model import Source
from mole_scheduler.offers.canonicals import defer_to_canonical
from mole_scheduler.offers.dedup import note_found
from mole_scheduler.politeness.retries import retry_if_due
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_RANKS = 1000


def take_crawl_links(
    store: TaskStore, source: Source, page: Task, offers: Sequence[Offer], now: float
) -> int:
    """Counts those that were news."""
    tasks, news = store.find([offer.key for offer in offers]), 0
    for offer in offers:
        assert offer.crawl_link is not None
        state = _following(page.crawl_state or CrawlState(), offer.crawl_link)
        priority = _priority(state, offer.crawl_link, by_topic=bool(source.topic))
        if not (task := tasks.get(offer.key)):
            task = Task.new(offer.key, offer.kind, offer.url, source.name, page.id, now)
            task.crawl_state, task.priority, task.poll = state, priority, page.poll
            task.cause = page.cause
            store.save(task, now)
            news += task.state != State.HELD
        elif note_found(task, page) or _take_shortcut(task, state, priority) or retry_if_due(task, page, now):
            store.save(task, now)
        if offer.crawl_link.is_canonical:
            defer_to_canonical(store, page, task, now)
    return news


def _following(state: CrawlState, link: CrawlLink) -> CrawlState:
    steps = state.calendar_steps + link.is_another_date if link.is_calendar else 0
    return CrawlState(state.depth + (not link.is_canonical), steps, is_start=False)


def _priority(state: CrawlState, link: CrawlLink, *, by_topic: bool) -> int:
    if link.is_canonical:
        return Priority.CRAWLED  # the page that named it waits for it
    rank = round((1 - link.promise) * _RANKS) if by_topic else min(state.depth, _RANKS)
    return Priority.CRAWLED + 1 + rank + (2 * _RANKS if link.is_calendar else 0)


def _take_shortcut(task: Task, state: CrawlState, priority: int) -> bool:
    """Says whether this way to a link is better than the one by which it was found."""
    known = task.crawl_state
    if not known or task.priority < Priority.CRAWLED or task.state in (State.DONE, State.FAILED):
        return False
    if (
        known.depth <= state.depth
        and known.calendar_steps <= state.calendar_steps
        and task.priority <= priority
    ):
        return False
    steps = min(known.calendar_steps, state.calendar_steps)
    task.crawl_state = structs.replace(known, depth=min(known.depth, state.depth), calendar_steps=steps)
    task.priority = min(priority, task.priority)
    return True
