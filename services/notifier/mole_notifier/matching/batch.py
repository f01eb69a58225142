"""What some new versions mean to the alerts: events, and documents to sum up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import structs

from mole.alerts.events import StoredEvent
from mole.archive.archive import Archive
from mole.database.alert_stories import forget_stories
from mole.database.alert_summaries import Work
from mole.database.engine import Connection, Session
from mole.database.news import Write, forget_news
from mole.documents import Document
from mole.runtime.metrics import Counter
from mole_notifier.event_ids import event_id
from mole_notifier.matching.alert_set import AlertSet
from mole_notifier.matching.stories import Stories
from mole_notifier.matching.summaries import add_to_summaries

_MOST_TEXT = 2_000_000  # or a batch of books would take long enough to lose the lock

_MATCHED = Counter("mole_notifier_versions", "Versions of documents that were put before the alerts.")
_COPIES = Counter("mole_notifier_copies", "Matches that were not told, since their story had been.")


class _Match(NamedTuple):
    write: Write
    document: Document
    alerts: list[str]


class Batch:
    """It works with no transaction that writes, so the scheduler does not wait for it."""

    def __init__(
        self, session: Session, archive: Archive, alerts: AlertSet, writes: Sequence[Write], now: float
    ) -> None:
        self._now = now
        self.writes: list[Write] = []  # the first so many
        self.events: defaultdict[str, list[StoredEvent]] = defaultdict(list)
        self._summed: defaultdict[Work, list[tuple[Write, list[str]]]] = defaultdict(list)
        versions = list(self._read(archive, writes))
        found = zip(versions, _matching(alerts, versions), strict=True)
        matches = [
            _Match(write, document, wanting)
            for (write, document), names in found
            if (wanting := [name for name in names if _wants(alerts, name, write)])
        ]
        new = [each for each in matches if not each.write.is_a_change]
        self._stories = Stories(
            archive, {each.write.key: each.document for each in new if not each.write.cause}
        )
        with session.transaction(read_only=True) as connection:
            self._stories.load(connection, (each.write.key for each in new))
        for match in matches:
            self._add(*match)

    def save(self, connection: Connection) -> None:
        """With its events, in one transaction."""
        self._stories.save(connection, self._now)
        for work, matches in self._summed.items():
            add_to_summaries(connection, work, matches, self._now)
        # Without its document, no copy of a story can be recognised.
        forget_stories(connection, expired := [write.key for write in self.writes if write.is_an_expiry])
        forget_news(connection, self.writes)
        _MATCHED.inc(len(self.writes) - len(expired))

    def _read(self, archive: Archive, writes: Sequence[Write]) -> Iterator[tuple[Write, Document]]:
        """Each as it was written, though it may have changed again. None that has been deleted."""
        records, length = archive.records({write.key for write in writes}), 0
        for write in writes:
            if length > _MOST_TEXT:
                return
            self.writes.append(write)
            if write.is_an_expiry:
                continue
            document = record.document if (record := records.get(write.key)) else None
            if document and write.version not in (0, document.version):
                its_own = archive.history(write.key, write.version, write.version)
                document = next((each.document for each in its_own), None)
            if document:
                length += len(document.text or "")
                yield write, document

    def _add(self, write: Write, document: Document, alerts: list[str]) -> None:
        if write.cause:
            # A row comes again once its page has been read.
            if not write.is_a_change and (write.known_version or not document.fetched_at):
                alerts = self._stories.count(write.key, alerts)
            self._summed[write.source, write.cause].append((write, alerts))
            return
        told = alerts if write.is_a_change else self._stories.tell(write.key, alerts)
        _COPIES.inc(len(alerts) - len(told))
        for name in told:
            self.events[name].append(_event(name, write, document, self._now))


def _matching(alerts: AlertSet, versions: Sequence[tuple[Write, Document]]) -> list[list[str]]:
    """A document that a further source has found is new only to the alerts that it did not match before."""
    documents, earlier = [document for _, document in versions], {}
    for place, (write, document) in enumerate(versions):
        if not write.version:
            others = list(takewhile(write.source.__ne__, document.sources))
            earlier[place] = structs.replace(document, sources=others)
            documents[place] = structs.replace(document, sources=[*others, write.source])
    found = alerts.match([*documents, *earlier.values()])
    for place, before in zip(earlier, found[len(documents) :], strict=True):
        found[place] = sorted(set(found[place]).difference(before))
    return found[: len(documents)]


def _wants(alerts: AlertSet, name: str, write: Write) -> bool:
    stored = alerts.stored[name]
    return write.number > stored.cursor and ("changed" if write.is_a_change else "new") in stored.alert.when


def _event(alert: str, write: Write, document: Document, now: float) -> StoredEvent:
    # A document that is deleted and found again was first seen at another time.
    what = document.id, document.first_seen
    if not write.is_a_change:
        return StoredEvent(event_id(alert, *what), "new", now, write.key, document.version or 1)
    identity = event_id(alert, *what, write.version)
    return StoredEvent(identity, "changed", now, write.key, write.version, previous=write.known_version)
