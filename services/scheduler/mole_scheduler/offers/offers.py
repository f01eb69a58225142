"""Turning a page's offers into new and changed tasks."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from mole.database.tables import Cause, State
from mole.messages import Entry, Offer
from mole.rows import names_a_part, unpack_row
from mole.spec.model import AUTO_ATTACHMENT, Source
from mole.urls import canonical
from mole_scheduler.offers.crawl_links import take_crawl_links
from mole_scheduler.offers.dedup import (
    apply_offer,
    apply_reread_offer,
    has_a_later_row,
    is_news,
    set_row,
    switch_url,
    without_page,
)
from mole_scheduler.offers.direct_links import with_direct_link
from mole_scheduler.offers.earlier_keys import EarlierKeys
from mole_scheduler.offers.feed_entries import match_entries
from mole_scheduler.offers.keys_after_edits import follow_edits, in_former_scope
from mole_scheduler.offers.list_rows import ListRows, is_new_in_this_poll, keeps_its_entry
from mole_scheduler.offers.lost_fields import LostFields
from mole_scheduler.offers.repeated_ids import with_ids_of_their_own
from mole_scheduler.offers.seen_filters import without_compacted
from mole_scheduler.offers.url_variants import (
    entries_by_url_variant,
    is_url_variant,
    items_by_url_variant,
    with_stored_url,
)
from mole_scheduler.politeness.retries import retry_if_due
from mole_scheduler.stores.entries import Known, Shown
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_FEW_ROWS = 10


class News(NamedTuple):
    items: int = 0  # that were new, or changed in what is watched
    ends_with_news: bool = False  # a feed's last entry was not known
    is_all_new: bool = False  # nor was any other


class Offers:
    def __init__(self, stores: Stores) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._stores, self._entries = stores, stores.entries
        self._earlier_keys = EarlierKeys(stores.tasks, stores.entries)
        self._lost_fields, self._list_rows = LostFields(stores), ListRows(stores)

    def take(self, parent: Task, offers: Sequence[Offer], now: float) -> News:
        if not (offers and (source := self._sources.source(parent.source))):
            return News()
        self._earlier_keys.adopt(parent, offers, now)
        kept = without_compacted(self._stores, source, follow_edits(self._tasks, source, offers))
        if attachments := [offer for offer in kept if offer.kind == AUTO_ATTACHMENT]:
            self._take_attachments(parent, attachments, now)
            kept = [offer for offer in kept if offer.kind != AUTO_ATTACHMENT]
        from_feed = [offer for offer in kept if offer.entry]
        news, fresh = self._take_entries(source, parent, from_feed, now) if from_feed else (0, [])
        news += self._take_others(
            source, parent, [each for each in kept if not (each.entry or each.crawl_link)], now
        )
        news += take_crawl_links(self._tasks, source, parent, [each for each in kept if each.crawl_link], now)
        return News(news, bool(fresh) and fresh[-1] == offers[-1].entry, len(fresh) == len(offers))

    def _take_attachments(self, parent: Task, offers: Sequence[Offer], now: float) -> None:
        """A file that many items link to is fetched once, and stays with the first."""
        tasks = self._tasks.find([offer.key for offer in offers])
        for offer in offers:
            if not (task := tasks.get(offer.key)) or task.is_dropped:
                tasks[offer.key] = self._apply(task, offer, parent, now)
            elif not parent.is_rereading and retry_if_due(task, parent, now):
                self._tasks.save(task, now)

    def _take_others(self, source: Source, parent: Task, others: Sequence[Offer], now: float) -> int:
        if not others:
            return 0
        others = with_ids_of_their_own(self._tasks, source, parent, others)
        tasks = self._tasks.find([key for offer in others for key in (offer.key, offer.listed_as) if key])
        unknown = [offer for offer in others if offer.key not in tasks and offer.listed_as not in tasks]
        earlier = in_former_scope(self._tasks, source, unknown)
        former = self._under_former_keys(unknown) | earlier
        unknown = [offer for offer in unknown if offer.key not in former]
        listed = set(tasks.values())
        moved_to = self._stats.get(source.name).history.polls.moved_to(source)
        unknown = unknown if self._may_know(parent, unknown) else []
        for key, task in items_by_url_variant(self._tasks, source, unknown, moved_to):
            if key not in former and task not in listed:
                listed.add(task)
                former[key] = task

        def task_of(offer: Offer) -> Task | None:
            return tasks.get(offer.key) or tasks.get(offer.listed_as or offer.key) or former.get(offer.key)

        if tasks or former:
            known_tasks = list(map(task_of, others))
            others = self._lost_fields.with_kept_values(parent, others, known_tasks, now)
            self._note_real_changes(parent, others, known_tasks)
        news = 0
        for offer in others:
            keys, known = [offer.key, offer.listed_as or offer.key], task_of(offer)
            news += is_news(known, offer, parent)
            task = self._apply(known, offer, parent, now, is_variant=offer.key in former)
            for key in keys:
                if key not in tasks and key != task.key and key not in earlier:
                    self._tasks.alias(key, task)
                tasks.setdefault(key, task)
        return news

    def _under_former_keys(self, unknown: Iterable[Offer]) -> dict[bytes, Task]:
        keys = {key: offer.key for offer in unknown for key in offer.former_keys}
        return {keys[key]: task for key, task in self._tasks.find(keys).items()} if keys else {}

    def _may_know(self, parent: Task, unknown: Collection[object]) -> bool:
        """What a source's first poll leads to can have had no other URL."""
        return bool(unknown) and parent.poll != self._stats.get(parent.source).history.polls.first_poll

    def _take_entries(
        self, source: Source, parent: Task, offers: Sequence[Offer], now: float
    ) -> tuple[int, list[Entry]]:
        """Counts the news, and gives the entries that were not known."""
        shown = [Shown(offer.entry, offer.row_hash) for offer in offers if offer.entry]
        matches = match_entries(shown, self._entries.candidates(source.name, shown))
        unknown = {place: offer for place, offer in enumerate(offers) if place not in matches}
        variants: dict[int, Known] = {}
        if may_know := self._may_know(parent, unknown):
            listed = {known.task_key for known in matches.values()}
            variants = entries_by_url_variant(self._tasks, self._entries, source.name, unknown, listed)
        matches |= variants
        tasks = self._tasks.find(
            [known.task_key for known in matches.values()] + [offer.key for offer in offers]
        )
        known_tasks = [
            tasks.get(matches[place].task_key) if place in matches else None for place in range(len(offers))
        ]
        known_tasks = self._list_rows.tasks_of(parent, offers, known_tasks, may_know=may_know)
        offers = self._list_rows.with_kept_values(source, parent, offers, known_tasks, now)
        self._note_real_changes(parent, offers, known_tasks)
        changed: dict[bytes, Known] = {}
        news, fresh = 0, []
        for place, (offer, task, (entry, row_hash)) in enumerate(
            zip(offers, known_tasks, shown, strict=True)
        ):
            known = matches.get(place)
            if parent.is_rereading and _is_superseded(task, tasks.get(offer.key), offer, parent):
                continue
            if task and not known:
                self._claim_link(offer, task, tasks)
            if task and keeps_its_entry(task, offer, parent):
                fresh += [entry] if is_new_in_this_poll(task, parent) else []
                continue
            if task and not known:
                self._apply(task, offer, parent, now)
                latest = Known(task.key, shown[place])
            elif known and task:
                if place in variants and (kind := source.kind(parent.kind)):
                    offer = with_stored_url(offer, task, kind.detail)
                news += is_news(task, offer, parent)
                entry = _still_repeats(entry, known.shown.entry)
                if entry.link_repeats or not self._claim_link(offer, task, tasks):
                    offer = _sharing_its_link(offer)
                self._apply(task, offer, parent, now)
                latest = Known(known.task_key, Shown(entry, row_hash))
            else:
                if (other := tasks.get(offer.key)) and other.row is not None and source.name in other.sources:
                    # Its link is already another item's, so it is a task of its own.
                    offer = structs.replace(
                        _sharing_its_link(offer), key=source.entry_key(entry.guid, row_hash)
                    )
                    tasks |= self._tasks.find([offer.key])
                news += is_news(tasks.get(offer.key), offer, parent)
                tasks[offer.key] = self._apply(tasks.get(offer.key), offer, parent, now)
                latest = Known(offer.key, shown[place])
                fresh.append(entry)
            if latest != known:
                changed[latest.task_key] = latest
        self._entries.save(source.name, changed.values())
        return news, fresh

    def _rules_since(self, parent: Task) -> int:
        """The lease of the first list that its source's rules of today have read."""
        history, subscription = self._stats.get(parent.source).history, self._sources.get(parent.source)
        if subscription and history.rules_since[0] != subscription.rules_hash:
            self._stats.edit(parent.source).history.rules_since = subscription.rules_hash, parent.lease
        return history.rules_since[1]

    def _note_real_changes(self, parent: Task, offers: Sequence[Offer], tasks: Sequence[Task | None]) -> None:
        """If edited rules leave most of a list's rows as they were, the site has changed the rest."""
        rows = [(task, offer) for task, offer in zip(tasks, offers, strict=True) if task and offer.row]
        if parent.is_rereading or not rows:
            return
        since = self._rules_since(parent)
        rows = [row for row in rows if row[0].source == parent.source and 0 < (row[0].listed_in or 0) < since]
        changed = [task for task, offer in rows if offer.row_hash != task.row_hash]
        if len(changed) <= min(len(rows) // 2, _FEW_ROWS):
            for task in changed:
                task.listed_in = parent.lease
                self._tasks.save_in_place(task)

    def _cause_after(self, task: Task, offer: Offer, parent: Task) -> int | None:
        """Of a known task's work, once it has taken the offer."""
        if task.is_dropped:
            return parent.cause_of_results
        if parent.source not in task.sources:  # one source's backlog may be another's news
            return task.cause if task.has_document or parent.cause_of_results else None
        is_another_row = task.source == parent.source and offer.row_hash not in (None, task.row_hash)
        if not (is_another_row and task.has_document) or has_a_later_row(task, parent):
            return task.cause
        source = self._sources.source(task.source)
        if parent.is_rereading or not task.listed_in:  # as after an upgrade
            return parent.cause_of_results or (Cause.REREAD if task.row else None)
        has_other_rules = source and source.pages and task.listed_in < self._rules_since(parent)
        return parent.cause or (Cause.REREAD if has_other_rules else None)

    def _claim_link(self, offer: Offer, task: Task, tasks: dict[bytes, Task]) -> bool:
        """A known entry's new link counts as seen, unless it is already another item's."""
        if offer.url and offer.key not in tasks:
            self._tasks.alias(offer.key, task)
            tasks[offer.key] = task
        return tasks.get(offer.key) is task

    def _apply(
        self, task: Task | None, offer: Offer, parent: Task, now: float, *, is_variant: bool = False
    ) -> Task:
        source = parent.source
        if task is None:
            task = Task.new(offer.key, offer.kind, offer.url, source, parent.as_parent, now)
            set_row(task, offer, parent)
            task.poll, task.priority, task.variables = parent.poll, parent.priority_of_offers, offer.variables
            task.cause = parent.cause_of_results
            if offer.row:
                self._rules_since(parent)  # or the next list would seem to be the first that they have read
            self._tasks.save(task, now)
            return task
        offer = with_direct_link(offer, task)
        task.cause = self._cause_after(task, offer, parent)
        self._tasks.note_further_source(task, source, parent.cause_of_results, now)
        if parent.is_rereading:
            if apply_reread_offer(task, offer, parent):
                self._tasks.save(task, now)
            return task
        if self._sources.is_deleted_for_good(task):
            if task.add_source(source):  # or it would be news again at every poll
                self._tasks.save(task, now)
            return task
        orphan = not (task.is_dropped or self._sources.get(task.source))
        if orphan:
            task.hand_over(source)
        if offer.row and task.url and offer.url and task.url != offer.url:
            is_variant |= canonical(task.url) != canonical(offer.url) and is_url_variant(task.url, offer.url)
        if is_variant := is_variant and task.source == source:
            switch_url(task, offer)
        listed_as = task.watch_hash, task.modified
        changed = apply_offer(task, offer, parent, now) | retry_if_due(task, parent, now)
        has_changed_on_its_site = (task.watch_hash, task.modified) != listed_as and not task.cause
        if has_changed_on_its_site and task.needs_fetch and self._sources.was_read_by_other_rules(task):
            task.validators = None  # with their mark of the old rules, which would take the blame
        if changed or is_variant or orphan or task.state == State.PARKED:
            self._tasks.save(task, now)
        if offer.row and task.source == source and (task.listed_in or 0) < self._rules_since(parent):
            # Edited rules confirm its row, so no older list may change that in a reread.
            task.listed_in = parent.lease
            self._tasks.save_in_place(task)
        return task


def _is_superseded(matched: Task | None, with_its_link: Task | None, offer: Offer, parent: Task) -> bool:
    """A kept feed may show an entry as it was before edits that have left only its link."""
    is_its_own_link = offer.entry is not None and not offer.entry.link_repeats
    task = matched or (with_its_link if is_its_own_link else None)
    return task is not None and parent.source in task.sources and has_a_later_row(task, parent)


def _sharing_its_link(offer: Offer) -> Offer:
    return offer if offer.url and names_a_part(unpack_row(offer.row).fields) else without_page(offer)


def _still_repeats(new: Entry, old: Entry) -> Entry:
    """A guid or a link that has been shared identifies nothing, even when the feed is down to one entry."""
    return structs.replace(
        new,
        guid_repeats=new.guid_repeats or (old.guid_repeats and old.guid == new.guid),
        link_repeats=new.link_repeats or (old.link_repeats and old.link == new.link),
    )
