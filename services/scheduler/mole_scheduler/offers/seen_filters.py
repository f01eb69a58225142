"""Telling whether a page that has no task is new, or has been compacted."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import structs

from mole.database.seen_filter import (
    SHARED_SCOPE,
    deletion_mark,
    keys_to_look_for,
)
from mole.keys import item_key, url_hash
from mole.messages import Entry, Offer
from mole.spec.model import AUTO_ARTICLE, Source
from mole_scheduler.offers.dedup import without_page
from mole_scheduler.offers.variant_marks import link_of, variant_marks
from mole_scheduler.stores.seen import SeenStore
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task


def without_compacted(stores: Stores, source: Source, offers: Sequence[Offer]) -> Sequence[Offer]:
    """The offers without those that the source has compacted."""
    filters = stores.seen
    if not filters.scopes or filters.scopes.isdisjoint((source.name, SHARED_SCOPE)):
        return offers
    tasks = stores.tasks.find([offer.key for offer in offers])
    unknown = [offer for offer in offers if offer.key not in tasks]
    wanted = {offer.key: _keys_of(source, offer) for offer in unknown}
    marks = (mark for offer in unknown if offer.entry for mark in marks_of(offer.entry, offer.row_hash))
    seen = filters.among(source.name, set(marks).union(*wanted.values()))
    taken = filters.among(SHARED_SCOPE, wanted) if source.scope(AUTO_ARTICLE) == SHARED_SCOPE else ()
    kept = []
    for offer in offers:
        if offer.key in tasks:
            kept.append(offer)
        elif offer.entry and not seen.isdisjoint(_identities(offer.entry, offer.row_hash)):
            continue
        elif not seen.isdisjoint(wanted[offer.key]):
            if offer.entry and _link_mark(offer.entry) in seen:  # a new entry, with an old one's link
                key = source.entry_key(offer.entry.guid, offer.row_hash)
                kept.append(structs.replace(without_page(offer), key=key))
        elif offer.key in taken and offer.url:
            # Another source's compacted document has that id, and no task could add a source to it.
            kept.append(structs.replace(offer, key=source.unshared_key(offer.kind, offer.url)))
        else:
            kept.append(offer)
    new = [offer for offer in kept if offer.key not in tasks] if source.keep else []
    variants = _expired_variants(filters, source.name, new)
    return [offer for offer in kept if offer.key not in variants]


def note_url_variants(filters: SeenStore, tasks: Iterable[Task]) -> None:
    """Of those that are about to lose their rows."""
    marks: defaultdict[str, list[bytes]] = defaultdict(list)
    for task in tasks:
        if link := link_of(task.url, task.row):
            for name in task.sources:
                marks[name] += variant_marks(task.kind, link, task.row)
    for name, keys in marks.items():
        filters.add(name, keys)


def _expired_variants(filters: SeenStore, source: str, new: Iterable[Offer]) -> set[bytes]:
    """Not an item with the very link of an expired one, since its key has already told them apart."""
    marks = {
        offer.key: (deletion_mark(url_hash(link)), variant_marks(offer.kind, link, offer.row))
        for offer in new
        if (link := link_of(offer.url, offer.row))
    }
    seen = filters.among(source, {mark for exact, loose in marks.values() for mark in (exact, *loose)})
    return {key for key, (exact, loose) in marks.items() if exact not in seen and seen.intersection(loose)}


def marks_of(entry: Entry, row_hash: int | None) -> list[bytes]:
    """What a filter keeps of a feed's entry, whose guid, link or title may change or be used again."""
    return _identities(entry, row_hash) + ([] if entry.link is None else [_link_mark(entry)])


def _identities(entry: Entry, row_hash: int | None) -> list[bytes]:
    """Two entries that share one of these are the same, as `match_entries` would find."""
    guid, link = None if entry.guid_repeats else entry.guid, None if entry.link_repeats else entry.link
    is_too_bare = guid is not None and entry.link is None and entry.date is None
    identities = (  # their places are part of the stored format
        (None,) if guid is None and link is None else (entry.guid, entry.link),
        (guid, entry.title),
        (link, entry.title),
        (guid, entry.date),
        (link, entry.date),
        (None if is_too_bare else row_hash,),
    )
    return [item_key("", "", f"{place} {each}") for place, each in enumerate(identities) if None not in each]


def _link_mark(entry: Entry) -> bytes:
    return item_key("", "", f"link {entry.link}")


def _keys_of(source: Source, offer: Offer) -> set[bytes]:
    return keys_to_look_for(source, offer.kind, offer.url, offer.key) | {
        offer.listed_as or offer.key,
        *offer.former_keys,
    }
