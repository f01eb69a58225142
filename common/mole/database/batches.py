"""What commands ask the scheduler to do to tasks. The command chooses them, so the scheduler never scans."""

from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, insert, select

from mole.database.tables import inbox

BATCH, DELETION = "batch", "deletion"  # actions in the inbox
BATCH_SIZE = 1000


class _Batch(Struct, frozen=True, tag=True):
    keys: list[bytes]


class Submit(_Batch, frozen=True):
    urls: list[str]
    kind: str
    force: bool


class Retry(_Batch, frozen=True):
    pass


class Refetch(_Batch, frozen=True):
    depth: int | None = None


class Delete(_Batch, frozen=True):
    pass


Batch = Submit | Retry | Refetch | Delete

unpack_batch: Callable[[bytes], Batch] = msgspec.msgpack.Decoder(Batch).decode


def send_batch(connection: Connection, source: str | None, batch: Batch, size: int | None = None) -> None:
    """`size` is the number of tasks that it will queue, if that is not all of them."""
    size = len(batch.keys) if size is None else size
    action = DELETION if isinstance(batch, Delete) else BATCH
    row = {"action": action, "source": source, "batch": msgspec.msgpack.encode(batch), "size": size}
    connection.execute(insert(inbox), row)


def waiting_batches(connection: Connection, source: str) -> Iterator[Batch]:
    query = select(inbox.c.id, inbox.c.batch).where(inbox.c.action == BATCH, inbox.c.source == source)
    after = 0
    while row := connection.execute(query.where(inbox.c.id > after).order_by(inbox.c.id).limit(1)).first():
        after = row.id
        yield unpack_batch(row.batch)


def waiting_tasks(connection: Connection) -> dict[str, int]:
    """By source."""
    query = select(inbox.c.source, func.sum(inbox.c.size)).where(inbox.c.action == BATCH)
    return {source: int(size) for source, size in connection.execute(query.group_by(inbox.c.source))}
