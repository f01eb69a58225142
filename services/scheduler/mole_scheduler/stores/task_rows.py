"""Tasks as rows: the statements that read and write them, many at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Connection, delete, func, literal, select, text

from mole.database.bulk import chunks, insert_many, on_sqlite, repack_rows, select_by_keys, update_many
from mole.database.tables import (
    IS_LEASED,
    IS_PARKED,
    IS_QUEUED,
    IS_TROUBLED,
    IS_WAITING,
    LAST_WRITTEN,
    Priority,
    State,
    tasks,
)
from mole.keys import url_hash
from mole.messages import CrawlState, Digest, PageCursor, RedirectChain, RereadCursor
from mole_scheduler.task import SavedValidators, Task

_FIELDS = Task.__struct_encode_fields__
_COLUMNS = (*_FIELDS, "url_hash", "text_hash")

SELECT_TASKS = select(*(tasks.c[name] for name in _FIELDS))
# What every turn asks is plain SQL, since SQLAlchemy would take longer over it than the database does.
_SELECT_WHERE = f"SELECT {', '.join(f'tasks.{name}' for name in _FIELDS)} FROM tasks WHERE"
_QUEUED = (
    f"{_SELECT_WHERE} {IS_QUEUED} AND site = {{0}}name AND priority <= {{0}}lowest"
    " ORDER BY priority, due, id LIMIT {0}most"
)
_QUEUED_AT_SITE = _QUEUED.format(":")
# Each site's tasks come from the partial index. Sorting all queued tasks would scan the frontier.
_QUEUED_AT_SITES = (
    "SELECT found.* FROM unnest(%s, %s, %s) AS wanted (name, lowest, most),"
    f" LATERAL ({_QUEUED.format('wanted.')}) AS found"
)

_PACKED = {
    "hop": RedirectChain,
    "walk": PageCursor,
    "trail": CrawlState,
    "digest": Digest,
    "reread": RereadCursor,
    "validators": SavedValidators,
}
_READERS: dict[str, Callable[[Any], Any]] = {
    **{name: msgspec.msgpack.Decoder(kind).decode for name, kind in _PACKED.items()},
    **dict.fromkeys(("key", "row", "variables"), bytes),
    **dict.fromkeys(("needs_fetch", "needs_write", "has_document", "deleted"), bool),
    "sources": lambda names: tuple(names.split("\n")) if names else (),
}
_READERS_BY_PLACE = [(_FIELDS.index(name), read) for name, read in _READERS.items()]
_STORED_FORMS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_PACKED, msgspec.msgpack.Encoder().encode),
    **dict.fromkeys(("state", "priority"), int),
    "sources": "\n".join,
    "url_hash": url_hash,
}

Snapshot = tuple[Any, ...]  # a task at one moment: the value that each column is made from


class Quota(NamedTuple):
    """How many of a queue's queued tasks to take, down to which priority."""

    lowest: int
    most: int


class TaskRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def last_id(self) -> int:
        return self._connection.scalar(select(func.max(tasks.c.id))) or 0

    def last_written(self) -> int:
        return self._connection.scalar(LAST_WRITTEN) or 0

    def next_due(self) -> float | None:
        due: float | None = self._connection.scalar(select(func.min(tasks.c.due)).where(text(IS_WAITING)))
        return due

    def with_keys(self, keys: Collection[bytes]) -> Iterator[Task]:
        return map(_from_row, select_by_keys(self._connection, f"{_SELECT_WHERE} key", keys))

    def with_ids(self, ids: Iterable[int]) -> list[Task]:
        return self.read(SELECT_TASKS.where(tasks.c.id.in_(wanted))) if (wanted := list(ids)) else []

    def with_link(self, link_hash: int) -> list[Task]:
        return self.read(SELECT_TASKS.where(tasks.c.link_hash == link_hash))

    def with_text(self, text_hash: int, most: int) -> list[Task]:
        return self.read(SELECT_TASKS.where(tasks.c.text_hash == text_hash).limit(most))

    def texts_among(self, hashes: Collection[int]) -> set[int]:
        """It reads one row for each, however many have it."""
        found: set[int] = set()
        for chunk in chunks(hashes, 400):
            wanted = ", ".join(f"({int(each)})" for each in chunk)
            has_it = "EXISTS (SELECT 1 FROM tasks WHERE text_hash = wanted.hash)"
            query = f"WITH wanted (hash) AS (VALUES {wanted}) SELECT hash FROM wanted WHERE {has_it}"
            found.update(self._connection.exec_driver_sql(query).scalars())
        return found

    def with_urls(self, hashes: Collection[int]) -> Iterator[Task]:
        """By the page that it fetches, or by its item's link."""
        for chunk in chunks(hashes):
            for column in tasks.c.url_hash, tasks.c.link_hash:
                yield from self.read(SELECT_TASKS.where(column.in_(chunk)))

    def queued_behind_polls(self, queue: str, wanted: Quota) -> list[Task]:
        query = SELECT_TASKS.where(text(IS_QUEUED), tasks.c.site == queue)
        query = query.where(tasks.c.priority.between(Priority.POLL + 1, wanted.lowest))
        return self.read(query.order_by(*tasks.c["priority", "due", "id"]).limit(wanted.most))

    def out_of_attempts(self, source: str, attempts: int, most: int) -> list[Task]:
        query = SELECT_TASKS.where(text(IS_TROUBLED), tasks.c.source == source, tasks.c.state == State.FAILED)
        return self.read(query.where(tasks.c.attempts > attempts).order_by(tasks.c.id.desc()).limit(most))

    def latest_of_source(self, source: str, most: int) -> list[Task]:
        return self.read(SELECT_TASKS.where(tasks.c.source == source).order_by(tasks.c.id.desc()).limit(most))

    def queued(self, wanted: Mapping[str, Quota]) -> Iterator[Task]:
        if self._connection.dialect.name == "postgresql":
            lowests, mosts = map(list, zip(*wanted.values(), strict=True))
            found = self._connection.exec_driver_sql(_QUEUED_AT_SITES, (list(wanted), lowests, mosts))
            yield from map(_from_row, found.all())
        else:
            for name, each in wanted.items():
                yield from map(
                    _from_row, on_sqlite(self._connection, _QUEUED_AT_SITE, {"name": name} | each._asdict())
                )

    def leased(self) -> list[Task]:
        return self.read(SELECT_TASKS.where(text(IS_LEASED)))

    def due(self, now: float, most: int) -> list[Task]:
        return self.read(
            SELECT_TASKS.where(text(IS_WAITING), tasks.c.due <= now).order_by(tasks.c.due).limit(most)
        )

    def parked(self, queue: str, after: int, most: int) -> list[Task]:
        query = SELECT_TASKS.where(text(IS_PARKED), tasks.c.site == queue, tasks.c.id > after)
        return self.read(query.order_by(tasks.c.id).limit(most))

    def of_source(self, source: str, after: int, most: int) -> list[Task]:
        query = SELECT_TASKS.where(tasks.c.source == source, tasks.c.id > after)
        return self.read(query.order_by(tasks.c.id).limit(most))

    def offered_by(self, source: str, most: int) -> list[Task]:
        """No index serves this."""
        return self.read(SELECT_TASKS.where(lists_source(source)).limit(most))

    def done_between(
        self, source: str, after: int, most: int, before: float
    ) -> tuple[list[Task], int | None]:
        """Those that are done, among a source's next tasks. And the id to go on after, if any is left."""
        rows = self._next_of_source(source, after, most)
        found = self.with_ids(row.id for row in rows if row.state == State.DONE and row.first_seen <= before)
        return found, rows[-1].id if len(rows) == most and rows[-1].first_seen <= before else None

    def deleted_between(self, source: str, after: int, most: int, last: int) -> tuple[list[Task], int | None]:
        """Likewise those whose documents are deleted, up to that id."""
        rows = self._next_of_source(source, after, most, tasks.c.id <= last)
        found = self.with_ids(row.id for row in rows if row.deleted)
        return found, rows[-1].id if len(rows) == most else None

    def _next_of_source(
        self, source: str, after: int, most: int, *where: ColumnElement[bool]
    ) -> Sequence[Any]:
        query = select(*tasks.c["id", "state", "first_seen", "deleted"])
        query = query.where(tasks.c.source == source, tasks.c.id > after, *where)
        return self._connection.execute(query.order_by(tasks.c.id).limit(most)).all()

    def repack(self, ids: Collection[int]) -> None:
        repack_rows(self._connection, tasks.c.id, ids)

    def insert(self, new: Sequence[Snapshot]) -> None:
        if new:
            columns = zip(_COLUMNS, zip(*new, strict=True), strict=True)
            given = {name: _stored(name, values) for name, values in columns if values.count(None) < len(new)}
            insert_many(self._connection, tasks, given)

    def update(self, changes: Sequence[tuple[Snapshot, Snapshot]]) -> None:
        """Takes each task as it was and as it is. A column that none has changed spares its indices."""
        before, after = (list(zip(*each, strict=True)) for each in zip(*changes, strict=True))
        columns = zip(_COLUMNS, before, after, strict=True)
        if changed := {name: _stored(name, new) for name, old, new in columns if old != new}:
            update_many(self._connection, tasks, changed | {"id": after[_COLUMNS.index("id")]})

    def delete(self, ids: Collection[int]) -> None:
        for chunk in chunks(ids):
            self._connection.execute(delete(tasks).where(tasks.c.id.in_(chunk)))

    def read(self, query: Any) -> list[Task]:
        return [_from_row(row) for row in self._connection.execute(query).all()]


def lists_source(name: str) -> ColumnElement[bool]:
    """Not by LIKE, which ignores case in SQLite."""
    names = literal("\n") + tasks.c.sources + "\n"
    return func.replace(names, f"\n{name}\n", "") != names


def _from_row(row: Sequence[Any]) -> Task:
    values = list(row)
    for place, read in _READERS_BY_PLACE:
        if (value := values[place]) is not None:
            values[place] = read(value)
    return Task(*values)


def snapshot(task: Task) -> Snapshot:
    url, text = None if task.is_found_by_key_alone else task.url, (task.digest and task.digest.text) or None
    return astuple(task) + (url, text)  # noqa: RUF005 (it is quicker)


def _stored(name: str, values: Sequence[Any]) -> Sequence[Any]:
    store = _STORED_FORMS.get(name)
    return [None if value is None else store(value) for value in values] if store else values
