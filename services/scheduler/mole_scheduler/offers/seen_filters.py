"""Telling whether a page that has no task is new, or has been compacted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec import structs
from sqlalchemy import Connection

from mole.database.seen_filter import (
    SHARED_SCOPE,
    SeenFilter,
    deletion_mark,
    keys_to_look_for,
    scopes_with_a_filter,
)
from mole.keys import item_key, url_hash
from mole.messages import Entry, Offer
from mole.spec.model import AUTO_ARTICLE, Source
from mole_scheduler.offers.dedup import without_page
from mole_scheduler.offers.variant_marks import link_of, spelling_marks
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


class SeenFilters:
    def __init__(self, connection: Connection, store: TaskStore, stats: Stats) -> None:
        self._connection = connection
        self._store = store
        self._stats = stats
        self._scopes = set(scopes_with_a_filter(connection))  # so that all others cost nothing

    def add(self, scope: str, keys: Collection[bytes]) -> None:
        if keys:
            self._scopes.add(scope)
            SeenFilter(self._connection, scope).add(keys)

    def among(self, scope: str, keys: Collection[bytes]) -> set[bytes]:
        return SeenFilter(self._connection, scope).among(keys) if scope in self._scopes else set()

    def sift(self, source: Source, offers: Sequence[Offer]) -> Sequence[Offer]:
        """The offers without those that the source has compacted."""
        if not self._scopes or self._scopes.isdisjoint((source.name, SHARED_SCOPE)):
            return offers
        tasks = self._store.find([offer.key for offer in offers])
        unknown = [offer for offer in offers if offer.key not in tasks]
        wanted = {offer.key: _keys_of(source, offer) for offer in unknown}
        marks = (mark for offer in unknown if offer.entry for mark in marks_of(offer.entry, offer.row_hash))
        seen = self.among(source.name, set(marks).union(*wanted.values()))
        taken = self.among(SHARED_SCOPE, wanted) if source.scope(AUTO_ARTICLE) == SHARED_SCOPE else ()
        sifted = []
        for offer in offers:
            if offer.key in tasks:
                sifted.append(offer)
            elif offer.entry and not seen.isdisjoint(_identities(offer.entry, offer.row_hash)):
                continue
            elif not seen.isdisjoint(wanted[offer.key]):
                if offer.entry and _link_mark(offer.entry) in seen:  # a new entry, with an old one's link
                    key = source.entry_key(offer.entry.guid, offer.row_hash)
                    sifted.append(structs.replace(without_page(offer), key=key))
            elif offer.key in taken and offer.url:
                # Another source's compacted document has that id, and no task could add a source to it.
                sifted.append(structs.replace(offer, key=source.unshared_key(offer.kind, offer.url)))
            else:
                sifted.append(offer)
        new = [offer for offer in sifted if offer.key not in tasks] if source.keep else []
        respelled = self._respelled(source.name, new)
        return [offer for offer in sifted if offer.key not in respelled]

    def note_spellings(self, tasks: Iterable[Task]) -> None:
        """Of those that are about to lose their rows."""
        marks: defaultdict[str, list[bytes]] = defaultdict(list)
        for task in tasks:
            if link := link_of(task.url, task.row):
                for name in task.sources:
                    marks[name] += spelling_marks(task.kind, link, task.row)
        for name, keys in marks.items():
            self.add(name, keys)

    def _respelled(self, source: str, new: Iterable[Offer]) -> set[bytes]:
        """Not an item with the very link of an expired one, since its key has already told them apart."""
        marks = {
            offer.key: (deletion_mark(url_hash(link)), spelling_marks(offer.kind, link, offer.row))
            for offer in new
            if (link := link_of(offer.url, offer.row))
        }
        seen = self.among(source, {mark for exact, loose in marks.values() for mark in (exact, *loose)})
        return {
            key for key, (exact, loose) in marks.items() if exact not in seen and seen.intersection(loose)
        }

    def note_deleted(self, source: str, keys: Collection[bytes]) -> None:
        """These documents had no task."""
        if count := len(self.among(source, keys)):
            self.count_documents(source, -count)

    def count_documents(self, source: str, more: int) -> None:
        stats = self._stats.edit(source)
        more = max(more, -stats.history.compacted_documents)
        stats.documents += more
        stats.history.compacted_documents += more

    def forget(self, source: str) -> None:
        self.count_documents(source, -self._stats.get(source).history.compacted_documents)
        self._scopes.discard(source)
        SeenFilter(self._connection, source).forget()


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
