"""Telling a story once, however many copies of it follow."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from mole.archive.archive import Archive
from mole.database.alert_stories import add_stories, alerts_that_told, stories_by_lookup_key
from mole.database.engine import Connection
from mole.documents import Document
from mole.duplicates.comparison import are_copies
from mole.duplicates.keys import lookup_keys
from mole.duplicates.words import Words

_CROWDED = 8  # a key that so many stories have comes from a template
_MOST_COMPARED = 4


class Stories:
    """For one batch. A story is known by the first of its copies that any alert told."""

    def __init__(self, archive: Archive, documents: Mapping[bytes, Document]) -> None:
        self._archive = archive
        self._words = {key: Words(document) for key, document in documents.items()}
        self._lookups = {key: lookup_keys(words) for key, words in self._words.items()}
        self._new_lookups: list[tuple[int, bytes, int]] = []
        self._newly_told: set[tuple[bytes, str]] = set()

    def load(self, connection: Connection, others: Iterable[bytes]) -> None:
        """`others` are documents that are only counted."""
        self._stories = stories_by_lookup_key(connection, set[int]().union(*self._lookups.values()))
        known = {story for stories in self._stories.values() for story in stories}
        self._told = alerts_that_told(connection, {*known, *self._lookups, *others})

    def count(self, key: bytes, alerts: Collection[str]) -> list[str]:
        """Gives those that have not had this very document, which they now have."""
        untold = [name for name in alerts if name not in self._told[key]]
        self._told[key].update(untold)
        self._newly_told.update((key, name) for name in untold)
        return untold

    def tell(self, key: bytes, alerts: Collection[str]) -> list[str]:
        """Gives those that have had neither this document nor a copy of it."""
        if not (untold := self.count(key, alerts)):
            return []
        if stories := list(self._stories_of(key)):
            return self.count(stories[0], [name for name in untold if not self._has_told(name, stories)])
        for lookup in self._lookups[key]:
            if len(stories := self._stories[lookup]) < _CROWDED and key not in stories:
                self._new_lookups.append((lookup, key, len(stories)))
                stories.append(key)
        return untold

    def save(self, connection: Connection, now: float) -> None:
        add_stories(connection, self._newly_told, self._new_lookups, now)

    def _has_told(self, alert: str, stories: Iterable[bytes]) -> bool:
        return any(alert in self._told[story] for story in stories)

    def _stories_of(self, key: bytes) -> Iterator[bytes]:
        """There may be several, since a copy that was edited too much starts a story of its own."""
        found = [self._stories[lookup] for lookup in self._lookups[key]]
        shared = Counter(story for each in found if len(each) < _CROWDED for story in each if story != key)
        # Enough of those crowd the original's keys, of which it is still the first.
        firsts = Counter(each[0] for each in found if len(each) >= _CROWDED and each[0] != key)
        for story in dict(shared.most_common(_MOST_COMPARED) + firsts.most_common(1)):
            for document in () if story in self._words else self._archive.read([story]):
                self._words[story] = Words(document)
            if story in self._words and are_copies(self._words[story], self._words[key]):
                yield story
