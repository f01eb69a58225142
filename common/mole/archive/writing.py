"""One transaction's writes to documents, versions and responses, which stand or fall together."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from msgspec import structs
from sqlalchemy import Connection

from mole.archive.documents import delete_versions, keep_versions, read_records, save_records
from mole.archive.lists import Matched, Shown, forget_lists, note_shown
from mole.archive.responses import Response, Responses
from mole.archive.versions import Applied, Change, Record, apply_change
from mole.documents import Document
from mole.index import Write, latest_writes


class Delivered(NamedTuple):
    """What one task has brought."""

    change: Change | None = None
    response: Response | None = None
    shown: Shown | None = None  # by a list
    is_partly_read: bool = False  # a rule has stopped matching, so other rules may get more from its page
    is_dropped: bool = False  # then its lists go too
    matched: Matched | None = None  # by a list that has rules


def write_all(
    connection: Connection, responses: Responses, deliveries: Sequence[Delivered], now: str
) -> list[Write | None]:
    """For each delivery, what the index is to hold of its document."""
    keys = {bytes.fromhex(each.change.address.id) for each in deliveries if each.change}
    keys |= {each.response.key for each in deliveries if each.response}
    batch = _Batch(connection, responses, read_records(connection, keys), now)
    writes = [batch.add(delivered) for delivered in deliveries]
    batch.save()
    return writes


def amend_all(
    connection: Connection,
    keys: Collection[bytes],
    amend: Callable[[Document], Document],
    least_revision: int,
) -> list[Write]:
    """Changes documents with no new version."""
    before, after = read_records(connection, keys), []
    for record in before.values():
        record = record.holding(amend(document)) if (document := record.document) else record
        after.append(structs.replace(record, revision=max(record.revision + 1, least_revision)))
    save_records(connection, after, before)
    return [record.to_index() for record in after]


def adopt_all(connection: Connection, entries: Sequence[Write]) -> None:
    """Takes from an index the documents that the archive lacks, or has in an earlier version."""
    latest = {bytes.fromhex(id): write for id, write in latest_writes(entries).items()}
    before, adopted = read_records(connection, latest), []
    for key, (address, revision, document, _, position) in latest.items():
        known = before.get(key)
        if document and (not known or (known.body and known.revision < revision)):
            document.version = document.version or 1
            document.changed_at = document.changed_at or document.fetched_at or address.first_seen
            record = Record(known.number if known else 0, key, address.first_seen, revision, revision, "")
            record.position = known.position if known else position
            adopted.append(record.holding(document))
    keep_versions(
        connection, (old for each in adopted if (old := before.get(each.key)) and old.version < each.version)
    )
    save_records(connection, adopted, before)


class _Batch:
    def __init__(
        self, connection: Connection, responses: Responses, stored: dict[bytes, Record], now: str
    ) -> None:
        self._connection, self._responses, self._now = connection, responses, now
        self._stored = stored
        self._changed: dict[bytes, Record] = {}
        self._superseded: list[Record] = []
        self._new_responses: list[Response] = []
        self._unchanged: list[bytes] = []
        self._deleted: set[bytes] = set()
        self._dropped: list[bytes] = []
        self._unsaved: set[bytes] = set()

    def add(self, delivered: Delivered) -> Write | None:
        change, response = delivered.change, delivered.response
        if not (key := bytes.fromhex(change.address.id) if change else response and response.key):
            return None
        if key in self._unsaved:
            self.save()  # a task that was leased again meanwhile
        self._unsaved.add(key)
        before = self._stored.get(key)
        if change:
            record, document, _ = self._apply(before, change, delivered)
            return Write(record.address, record.revision, document, record.body, record.position)
        assert response is not None
        if delivered.shown is not None:
            if note_shown(self._connection, response, delivered.shown, delivered.matched):
                self._new_responses.append(response)
        elif not before or before.lease < response.lease:
            self._new_responses.append(response)
        return None

    def save(self) -> None:
        save_records(self._connection, self._changed.values(), self._stored)
        keep_versions(self._connection, self._superseded)
        self._responses.keep(self._new_responses, self._unchanged)
        if self._deleted:
            delete_versions(self._connection, self._deleted)
            self._responses.delete_pages(self._deleted)
        if self._dropped:
            self._responses.delete_lists(self._dropped)
            forget_lists(self._connection, self._dropped)
        self._stored |= self._changed
        for done in self._changed, self._superseded, self._new_responses, self._unchanged, self._deleted:
            done.clear()
        self._dropped.clear()
        self._unsaved.clear()

    def _apply(self, before: Record | None, change: Change, delivered: Delivered) -> Applied:
        applied = apply_change(before, change, self._now)
        if (record := applied.record) is before:
            return applied
        self._changed[record.key] = record
        if not applied.document:
            self._deleted.add(record.key)
            self._dropped += [record.key] if delivered.is_dropped else []
        elif before and 0 < before.version < record.version:
            self._superseded.append(before)
        if applied.document and (response := delivered.response):
            if before and not applied.has_changed and self._has_its_page(before, response):
                record.reading = before.reading
                if delivered.is_partly_read:
                    self._new_responses.append(response)
                else:
                    self._unchanged.append(record.key)
            else:
                self._new_responses.append(structs.replace(response, reading=record.reading))
        elif (
            change.reading and record.reading and record.list_scope is None and record.reading < change.lease
        ):
            self._responses.complete(record.key, record.reading)
        return applied

    def _has_its_page(self, record: Record, response: Response) -> bool:
        """One that today's rules have read. By them, an older page might give other values."""
        return record.list_scope is None and self._responses.has(record.key, record.reading, response.rules)
