"""Turning a page's offers into new and changed tasks."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import structs

from mole.database.seen import SHARED_SCOPE
from mole.database.tables import State
from mole.keys import task_key
from mole.messages import Entry, Offer
from mole.spec.model import AUTO_ARTICLE, Source
from mole.units import count_of
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.crawl_links import CrawlLinks
from mole_scheduler.dedup import add_source, apply_offer, is_anothers_item, is_news, take_row, without_page
from mole_scheduler.entries import EntryStore, Known, Shown, match_entries
from mole_scheduler.former_keys import follow_edits
from mole_scheduler.seen_filters import SeenFilters
from mole_scheduler.stats import Stats
from mole_scheduler.task import Task
from mole_scheduler.task_store import TaskStore

log = logging.getLogger(__name__)

_CLASH = (
    "%s: %s: it has %s with the id or url of another page's, and one replaces the other."
    ' If ids start again on each page, give "id" a template such as "${url}#${value}"'
)


class Offers:
    def __init__(
        self,
        store: TaskStore,
        entries: EntryStore,
        links: CrawlLinks,
        filters: SeenFilters,
        catalogue: Catalogue,
        stats: Stats,
    ) -> None:
        self._store = store
        self._entries = entries
        self._links = links
        self._filters = filters
        self._catalogue = catalogue
        self._stats = stats

    def take(self, parent: Task, offers: Sequence[Offer], now: float) -> int:
        """Counts those that were news."""
        if not (offers and (subscription := self._catalogue.get(parent.source))):
            return 0
        offers = follow_edits(self._store, subscription.source, offers)
        offers = self._filters.sift(subscription.source, offers)
        from_feed = [(offer, offer.entry) for offer in offers if offer.entry]
        news = self._take_entries(subscription.source, parent, from_feed, now) if from_feed else 0
        news += self._take_others(parent, [offer for offer in offers if not (offer.entry or offer.lead)], now)
        return news + self._links.take(
            subscription.source, parent, [each for each in offers if each.lead], now
        )

    def _take_others(self, parent: Task, others: Sequence[Offer], now: float) -> int:
        tasks = self._store.find([key for offer in others for key in (offer.key, offer.listed_as) if key])
        unknown = [offer for offer in others if offer.key not in tasks]
        earlier = self.in_former_scope(parent.source, unknown)
        former = self._under_former_keys(unknown)
        news = clashes = 0
        for offer in others:
            keys = [offer.key, offer.listed_as or offer.key]
            known = (
                tasks.get(keys[0]) or tasks.get(keys[1]) or earlier.get(offer.key) or former.get(offer.key)
            )
            news += is_news(known, offer, parent)
            clashes += bool(known and is_anothers_item(known, offer, parent))
            task = self._apply(known, offer, parent, now)
            for key in keys:
                if key not in tasks and key != task.key and key not in earlier:
                    self._store.alias(key, task)
                tasks.setdefault(key, task)
        if clashes:
            log.warning(_CLASH, parent.source, parent.url, count_of(clashes, "item"))
        return news

    def _under_former_keys(self, unknown: Iterable[Offer]) -> dict[bytes, Task]:
        keys = {key: offer.key for offer in unknown for key in offer.former_keys}
        return {keys[key]: task for key, task in self._store.find(keys).items()} if keys else {}

    def in_former_scope(self, name: str, unknown: Iterable[Offer]) -> dict[bytes, Task]:
        """An edit, such as adding `keep`, can move an automatic source out of the shared scope or into it."""
        if not (subscription := self._catalogue.get(name)) or subscription.source.pages:
            return {}
        source = subscription.source
        former_key = partial(task_key, SHARED_SCOPE) if source.scope(AUTO_ARTICLE) else source.unshared_key
        keys = {
            former_key(offer.kind, offer.url): offer.key
            for offer in unknown
            if offer.url and offer.kind == AUTO_ARTICLE
        }
        return {keys[key]: task for key, task in self._store.find(keys).items() if name in task.sources}

    def _take_entries(
        self, rules: Source, parent: Task, offers: Sequence[tuple[Offer, Entry]], now: float
    ) -> int:
        source, news = parent.source, 0
        shown = [Shown(entry, offer.row_hash) for offer, entry in offers]
        matches = match_entries(shown, self._entries.candidates(source, shown))
        keys = [known.task_key for known in matches.values()]
        tasks = self._store.find(keys + [offer.key for offer, _ in offers])
        changed: dict[bytes, Known] = {}
        for place, (offer, entry) in enumerate(offers):
            known = matches.get(place)
            if known and (task := tasks.get(known.task_key)):
                news += is_news(task, offer, parent)
                entry = _still_repeats(entry, known.shown.entry)
                has_own_link = not entry.link_repeats and self._claim_link(offer, task, tasks)
                self._apply(task, offer if has_own_link else without_page(offer), parent, now)
                latest = Known(known.task_key, Shown(entry, offer.row_hash))
            else:
                if (other := tasks.get(offer.key)) and other.row is not None and source in other.sources:
                    # Its link is already another item's, so it is a task of its own.
                    key = rules.entry_key(entry.guid, offer.row_hash)
                    offer = structs.replace(without_page(offer), key=key)
                    tasks |= self._store.find([offer.key])
                news += is_news(tasks.get(offer.key), offer, parent)
                tasks[offer.key] = self._apply(tasks.get(offer.key), offer, parent, now)
                latest = Known(offer.key, shown[place])
            if latest != known:
                changed[latest.task_key] = latest
        self._entries.save(source, changed.values())
        return news

    def _claim_link(self, offer: Offer, task: Task, tasks: dict[bytes, Task]) -> bool:
        """A known entry's new link counts as seen, unless it is already another item's."""
        if offer.url and offer.key not in tasks:
            self._store.alias(offer.key, task)
            tasks[offer.key] = task
        return tasks.get(offer.key) is task

    def _apply(self, task: Task | None, offer: Offer, parent: Task, now: float) -> Task:
        source = parent.source
        if task is None:
            task = self._store.create(offer.key, offer.kind, offer.url, source, parent.as_parent, now)
            take_row(task, offer)
            task.poll, task.priority, task.variables = parent.poll, parent.priority_of_offers, offer.variables
            self._store.settle(task, now)
            return task
        if self._catalogue.is_written_off(task):
            if add_source(task, source):  # or it would be news again at every poll
                self._store.settle(task, now)
            return task
        orphan = bool(task.sources) and not self._catalogue.get(task.source)
        if orphan:
            add_source(task, source)
            task.source = source
        if apply_offer(task, offer, parent, now) or orphan or task.state == State.PARKED:
            self._store.settle(task, now)
        return task


def _still_repeats(new: Entry, old: Entry) -> Entry:
    """A guid or a link that has been shared identifies nothing, even when the feed is down to one entry."""
    return structs.replace(
        new,
        guid_repeats=new.guid_repeats or (old.guid_repeats and old.guid == new.guid),
        link_repeats=new.link_repeats or (old.link_repeats and old.link == new.link),
    )
