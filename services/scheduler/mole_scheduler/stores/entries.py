"""The fingerprints of each entry that a feed has shown."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import structs
from sqlalchemy import Connection, Row, delete, select

from mole.database.bulk import chunks, upsert
from mole.database.tables import entries
from mole.messages import Entry


class Shown(NamedTuple):
    entry: Entry
    row_hash: int | None


class Known(NamedTuple):
    task_key: bytes
    shown: Shown


def identifiers(shown: Shown) -> Iterator[tuple[str, int]]:
    entry = shown.entry
    has_guid = entry.guid is not None and not entry.guid_repeats
    if entry.guid is not None and has_guid:
        yield "guid", entry.guid
    if entry.link is not None and not entry.link_repeats:
        yield "link", entry.link
    # An unchanged row is the same entry under a new guid, unless it is too bare to tell.
    if shown.row_hash is not None and (not has_guid or entry.link is not None or entry.date is not None):
        yield "row_hash", shown.row_hash


class EntryStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def candidates(self, source: str, offered: Sequence[Shown]) -> set[Known]:
        wanted = defaultdict(set)
        for shown in offered:
            for column, value in identifiers(shown):
                wanted[column].add(value)
        found = set()
        for column, values in wanted.items():
            for chunk in chunks(values):
                query = select(entries).where(entries.c.source == source, entries.c[column].in_(chunk))
                for row in self._connection.execute(query):
                    found.add(Known(row.task_key, Shown(_entry(row), row.row_hash)))
        return found

    def with_titles(self, source: str, titles: Collection[int]) -> Iterator[Known]:
        for chunk in chunks(titles):
            query = select(entries).where(entries.c.source == source, entries.c.title.in_(chunk))
            for row in self._connection.execute(query).all():
                yield Known(row.task_key, Shown(_entry(row), row.row_hash))

    def save(self, source: str, changed: Collection[Known]) -> None:
        rows = [
            {"source": source, "task_key": task_key, "row_hash": row_hash, **structs.asdict(entry)}
            for task_key, (entry, row_hash) in changed
        ]
        upsert(self._connection, entries, rows)

    def title_of(self, source: str, task_key: bytes) -> int | None:
        query = select(entries.c.title).where(entries.c.source == source, entries.c.task_key == task_key)
        title: int | None = self._connection.scalar(query)
        return title

    def of_tasks(self, source: str, keys: Collection[bytes]) -> dict[bytes, Entry]:
        query = select(entries).where(entries.c.source == source)
        return {
            row.task_key: _entry(row)
            for chunk in chunks(keys)
            for row in self._connection.execute(query.where(entries.c.task_key.in_(chunk)))
        }

    def forget_these(self, source: str, keys: Collection[bytes]) -> None:
        for chunk in chunks(keys):
            self._connection.execute(
                delete(entries).where(entries.c.source == source, entries.c.task_key.in_(chunk))
            )

    def forget(self, source: str, most: int) -> Sequence[bytes]:
        """Deletes some of a source's entries, and gives the keys of their tasks."""
        query = select(entries.c.task_key).where(entries.c.source == source).limit(most)
        keys = self._connection.scalars(query).all()
        self.forget_these(source, keys)
        return keys


def _entry(row: Row[Any]) -> Entry:
    return Entry(row.guid, row.link, row.title, row.date, row.guid_repeats, row.link_repeats)
