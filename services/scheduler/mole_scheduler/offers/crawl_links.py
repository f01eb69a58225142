"""The links that a crawled page offers, and their places in the queue."""

from collections.abc import Sequence

from msgspec import structs

from mole.database.tables import Priority, State
from mole.messages import CrawlLink, CrawlState, Offer
from mole.spec.model import Source
from mole_scheduler.offers.canonicals import Canonicals
from mole_scheduler.offers.dedup import note_found
from mole_scheduler.politeness.retries import retry_if_rested
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_RANKS = 1000


class CrawlLinks:
    def __init__(self, store: TaskStore, canonicals: Canonicals) -> None:
        self._store = store
        self._canonicals = canonicals

    def take(self, source: Source, page: Task, offers: Sequence[Offer], now: float) -> int:
        """Counts those that were news."""
        tasks, news = self._store.find([offer.key for offer in offers]), 0
        for offer in offers:
            assert offer.crawl_link is not None
            crawl_state = _following(page.crawl_state or CrawlState(), offer.crawl_link)
            priority = _priority(crawl_state, offer.crawl_link, by_topic=bool(source.topic))
            if not (task := tasks.get(offer.key)):
                task = self._store.create(offer.key, offer.kind, offer.url, source.name, page.id, now)
                task.crawl_state, task.priority, task.poll = crawl_state, priority, page.poll
                self._store.save(task, now)
                news += task.state != State.HELD
            elif (
                note_found(task, page)
                or _take_shortcut(task, crawl_state, priority)
                or retry_if_rested(task, page, now)
            ):
                self._store.save(task, now)
            if offer.crawl_link.is_canonical:
                self._canonicals.defer(page, task, now)
        return news


def _following(crawl_state: CrawlState, crawl_link: CrawlLink) -> CrawlState:
    steps = crawl_state.calendar_steps + crawl_link.is_another_date if crawl_link.is_calendar else 0
    return CrawlState(crawl_state.depth + (not crawl_link.is_canonical), steps, is_start=False)


def _priority(crawl_state: CrawlState, crawl_link: CrawlLink, *, by_topic: bool) -> int:
    if crawl_link.is_canonical:
        return Priority.CRAWLED  # the page that named it waits for it
    rank = round((1 - crawl_link.promise) * _RANKS) if by_topic else min(crawl_state.depth, _RANKS)
    return Priority.CRAWLED + 1 + rank + (2 * _RANKS if crawl_link.is_calendar else 0)


def _take_shortcut(task: Task, crawl_state: CrawlState, priority: int) -> bool:
    """Says whether this way to a link is better than the one by which it was found."""
    known = task.crawl_state
    if not known or task.priority < Priority.CRAWLED or task.state in (State.DONE, State.FAILED):
        return False
    if (
        known.depth <= crawl_state.depth
        and known.calendar_steps <= crawl_state.calendar_steps
        and task.priority <= priority
    ):
        return False
    steps = min(known.calendar_steps, crawl_state.calendar_steps)
    task.crawl_state = structs.replace(known, depth=min(known.depth, crawl_state.depth), calendar_steps=steps)
    task.priority = min(priority, task.priority)
    return True
