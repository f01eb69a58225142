"""What a task says about its document: where it is, whose it is, and when it was last written."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, select, text

from mole.database.engine import Session
from mole.database.tables import IS_WRITTEN, LAST_WRITTEN, tasks
from mole.index import Address


class DocumentTask(NamedTuple):
    key: bytes
    first_seen: float
    sources: list[str]
    lease: int  # the version of its last write
    written: int  # the number of that write, or 0
    deleted: bool

    @property
    def address(self) -> Address:
        return Address.of_task(self.key, self.first_seen)


_SELECT = select(*tasks.c[DocumentTask._fields])


def document_tasks(connection: Connection, keys: Collection[bytes]) -> dict[bytes, DocumentTask]:
    return {row.key: _from_row(row) for row in connection.execute(_SELECT.where(tasks.c.key.in_(keys)))}


def written_after(session: Session, number: int) -> Iterator[DocumentTask]:
    """In the order of their writes. With an upper bound, PostgreSQL would expect few rows and sort them."""
    return map(_from_row, session.in_pages(_SELECT.where(text(IS_WRITTEN)), tasks.c.written, number))


def last_written(connection: Connection) -> int:
    return connection.scalar(LAST_WRITTEN) or 0


def _from_row(row: Sequence[Any]) -> DocumentTask:
    key, first_seen, sources, lease, written, deleted = row
    return DocumentTask(key, first_seen, sources.split("\n") if sources else [], lease, written or 0, deleted)
