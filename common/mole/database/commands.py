"""What commands ask the scheduler to do to tasks. The command chooses them, so the scheduler never scans."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Row, delete, func, insert, select

from mole.database.bulk import chunks
from mole.database.engine import Session
from mole.database.tables import IS_UNFETCHED_SUBMISSION, inbox, tasks

BATCH, DELETION, REPLACE = "batch", "deletion", "replace"  # actions in the inbox
BATCH_SIZE = 1000


class _Batch(Struct, frozen=True, tag=True):
    keys: list[bytes]


class Submit(_Batch, frozen=True):
    urls: list[str]  # each with the login that it was given with, unless that is the source's
    kind: str
    force: bool
    is_backfill: bool = False  # they are so many that alerts only sum them up


class Retry(_Batch, frozen=True):
    pass


class Refetch(_Batch, frozen=True):
    depth: int | None = None


class Rewrite(_Batch, frozen=True):
    """Their documents, with no fetch."""


class Reread(_Batch, frozen=True):
    """Their kept responses."""

    since: float = 0


class Delete(_Batch, frozen=True):
    sources: list[str] = []  # of each document, for when its task has been compacted


Batch = Submit | Retry | Refetch | Rewrite | Reread | Delete

unpack_batch: Callable[[bytes], Batch] = msgspec.msgpack.Decoder(Batch).decode


def send_batch(connection: Connection, source: str | None, batch: Batch, size: int | None = None) -> None:
    """`size` is the number of tasks that it will queue, if that is not all of them."""
    size = len(batch.keys) if size is None else size
    action = DELETION if isinstance(batch, Delete) else BATCH
    row = {"action": action, "source": source, "batch": msgspec.msgpack.encode(batch), "size": size}
    connection.execute(insert(inbox), row)


def withdraw_submissions(session: Session, source: str) -> int:
    """Drops what was submitted and is yet to be fetched, and counts it. The scheduler sees to the tasks."""
    with session.transaction(read_only=True) as connection:
        own = select(func.count()).where(tasks.c.source == source, IS_UNFETCHED_SUBMISSION)
        count = 0 if is_being_replaced(connection, source) else connection.scalar(own) or 0
        rows = _waiting_rows(connection, source)
        sizes = {row.id: row.size for row in rows if isinstance(unpack_batch(row.batch), Submit)}
    for ids in chunks(sizes, 100):
        with session.transaction() as connection:
            # SQLite uses an id again once the scheduler has taken the last row.
            same = inbox.c.id.in_(ids), inbox.c.action == BATCH, inbox.c.source == source
            connection.execute(delete(inbox).where(*same))
    with session.transaction() as connection:
        connection.execute(insert(inbox).values(action=REPLACE, source=source))
    return count + sum(map(int, sizes.values()))


def is_being_replaced(connection: Connection, source: str) -> bool:
    query = select(inbox.c.id).where(inbox.c.action == REPLACE, inbox.c.source == source).limit(1)
    return connection.scalar(query) is not None


def waiting_batches(connection: Connection, source: str) -> Iterator[Batch]:
    return (unpack_batch(row.batch) for row in _waiting_rows(connection, source))


def _waiting_rows(connection: Connection, source: str) -> Iterator[Row[Any]]:
    query = select(inbox).where(inbox.c.action == BATCH, inbox.c.source == source)
    after = 0
    while row := connection.execute(query.where(inbox.c.id > after).order_by(inbox.c.id).limit(1)).first():
        after = row.id
        yield row


def waiting_tasks(connection: Connection) -> dict[str, int]:
    """By source."""
    query = select(inbox.c.source, func.sum(inbox.c.size)).where(inbox.c.action == BATCH)
    return {source: int(size) for source, size in connection.execute(query.group_by(inbox.c.source))}
