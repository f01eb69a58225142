"""The links that a crawled page offers: their place in the queue, and which page stands for which."""

from collections.abc import Sequence

from msgspec import structs

from mole.database.tables import Priority, State
from mole.messages import Lead, Offer, Trail
from mole.spec.model import Source
from mole_scheduler.task import Task
from mole_scheduler.task_store import TaskStore

_RANKS = 1000
_MOST_CALENDAR_STEPS = 3


class CrawlLinks:
    def __init__(self, store: TaskStore) -> None:
        self._store = store

    def take(self, source: Source, page: Task, offers: Sequence[Offer], now: float) -> int:
        """Counts those that were news."""
        tasks, news = self._store.find([offer.key for offer in offers]), 0
        for offer in offers:
            assert offer.lead is not None
            trail = _following(page.trail or Trail(), offer.lead)
            priority = _priority(trail, offer.lead, by_topic=bool(source.topic))
            if not (task := tasks.get(offer.key)):
                if trail.calendar_steps > _MOST_CALENDAR_STEPS:
                    continue
                task = self._store.create(offer.key, offer.kind, offer.url, source.name, page.id, now)
                task.trail, task.priority, task.poll = trail, priority, page.poll
                self._store.settle(task, now)
                news += 1
            elif task.trail and (trail.depth < task.trail.depth or priority < task.priority):
                self._take_shortcut(task, trail.depth, priority, now)
            if offer.lead.is_canonical:
                self._stand_for(task, page, now)
        return news

    def page_failed(self, task: Task, now: float) -> None:
        """For good. The page that it was to stand for must now stand for itself."""
        if task.trail and task.trail.named_by and (page := self._store.find_one(task.trail.named_by)):
            self._insist_on_a_document(page, task, now)

    def _take_shortcut(self, task: Task, depth: int, priority: int, now: float) -> None:
        if task.trail and task.priority >= Priority.CRAWLED and task.state not in (State.DONE, State.FAILED):
            task.trail = structs.replace(task.trail, depth=min(depth, task.trail.depth))
            task.priority = min(priority, task.priority)
            self._store.settle(task, now)

    def _stand_for(self, canonical: Task, page: Task, now: float) -> None:
        trail = page.trail or Trail(is_counted=True)
        page.trail = structs.replace(trail, defers=True)
        if trail.named_by:  # which has happened while it was out
            _fetch_again(page)
        elif canonical is page or canonical.state == State.FAILED:
            self._insist_on_a_document(page, canonical, now)
        else:
            self._insist_on_a_document(canonical, page, now)

    def _insist_on_a_document(self, task: Task, named_by: Task, now: float) -> None:
        """It is stored whatever it calls canonical, so that two pages cannot leave it to each other."""
        trail = task.trail or Trail(is_counted=True)
        if task.has_document or task.deleted or trail.named_by:
            return
        task.trail = structs.replace(trail, named_by=named_by.key)
        if trail.defers and not task.leased:
            _fetch_again(task)
        self._store.settle(task, now)


def _fetch_again(task: Task) -> None:
    task.validators = None
    task.refetch()


def _following(trail: Trail, lead: Lead) -> Trail:
    steps = trail.calendar_steps + (not lead.is_canonical) if lead.is_calendar else 0
    return Trail(trail.depth + (not lead.is_canonical), steps)


def _priority(trail: Trail, lead: Lead, *, by_topic: bool) -> int:
    if lead.is_canonical:
        return Priority.CRAWLED  # the page that named it waits for it
    rank = round((1 - lead.promise) * _RANKS) if by_topic else min(trail.depth, _RANKS)
    return Priority.CRAWLED + 1 + rank + (2 * _RANKS if lead.is_calendar else 0)
