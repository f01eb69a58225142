"""The links that a crawled page offers, and their places in the queue."""

from collections.abc import Sequence

from msgspec import structs

from mole.database.tables import Priority, State
from mole.messages import Lead, Offer, Trail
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
            assert offer.lead is not None
            trail = _following(page.trail or Trail(), offer.lead)
            priority = _priority(trail, offer.lead, by_topic=bool(source.topic))
            if not (task := tasks.get(offer.key)):
                task = self._store.create(offer.key, offer.kind, offer.url, source.name, page.id, now)
                task.trail, task.priority, task.poll = trail, priority, page.poll
                self._store.settle(task, now)
                news += task.state != State.HELD
            elif (
                note_found(task, page)
                or _take_shortcut(task, trail, priority)
                or retry_if_rested(task, page, now)
            ):
                self._store.settle(task, now)
            if offer.lead.is_canonical:
                self._canonicals.defer(page, task, now)
        return news


def _following(trail: Trail, lead: Lead) -> Trail:
    steps = trail.calendar_steps + lead.is_another_date if lead.is_calendar else 0
    return Trail(trail.depth + (not lead.is_canonical), steps, is_start=False)


def _priority(trail: Trail, lead: Lead, *, by_topic: bool) -> int:
    if lead.is_canonical:
        return Priority.CRAWLED  # the page that named it waits for it
    rank = round((1 - lead.promise) * _RANKS) if by_topic else min(trail.depth, _RANKS)
    return Priority.CRAWLED + 1 + rank + (2 * _RANKS if lead.is_calendar else 0)


def _take_shortcut(task: Task, trail: Trail, priority: int) -> bool:
    """Says whether this way to a link is better than the one by which it was found."""
    known = task.trail
    if not known or task.priority < Priority.CRAWLED or task.state in (State.DONE, State.FAILED):
        return False
    if (
        known.depth <= trail.depth
        and known.calendar_steps <= trail.calendar_steps
        and task.priority <= priority
    ):
        return False
    steps = min(known.calendar_steps, trail.calendar_steps)
    task.trail = structs.replace(known, depth=min(known.depth, trail.depth), calendar_steps=steps)
    task.priority = min(priority, task.priority)
    return True
