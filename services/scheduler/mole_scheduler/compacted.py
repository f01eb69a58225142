"""Telling whether a page that has no task is new, or has been compacted."""

from collections.abc import Collection, Sequence

from msgspec import structs
from sqlalchemy import Connection

from mole.database.seen import SHARED_SCOPE, SeenFilter, own_key, scopes_with_a_filter
from mole.messages import Offer
from mole.spec.model import Source
from mole_scheduler.stats import Stats
from mole_scheduler.task_store import TaskStore


class Compacted:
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
        own = {
            offer.key: own_key(source, offer.kind, offer.url, offer.key)
            for offer in offers
            if offer.key not in tasks
        }
        listed = {offer.key: offer.listed_as for offer in offers if offer.listed_as and offer.key in own}
        seen = self.among(source.name, {*own.values(), *listed.values()})
        # Another source's compacted document has that id, and nothing can add a source to it any more.
        taken = self.among(SHARED_SCOPE, [key for key in own if own[key] != key])
        return [
            structs.replace(offer, key=own[offer.key]) if offer.key in taken else offer
            for offer in offers
            if seen.isdisjoint((own.get(offer.key), listed.get(offer.key)))
        ]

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
