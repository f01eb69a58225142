"""What a task says about its document: where it is, whose it is, and when it was last written."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select, text

from mole.database.commands import DELETION
from mole.database.engine import Session
from mole.database.identities import PURGE
from mole.database.tables import (
    IS_LEASED,
    IS_WRITTEN,
    LAST_WRITTEN,
    State,
    aliases,
    inbox,
    source_stats,
    tasks,
)
from mole.index import Address


class DocumentTask(NamedTuple):
    key: bytes
    first_seen: float
    sources: list[str]
    lease: int
    written: int  # the number of its last write, or 0
    deleted: bool
    state: int
    has_document: bool
    document_hash: int | None

    @property
    def is_leased(self) -> bool:
        return self.state in (State.FETCHING, State.PROCESSING)

    @property
    def address(self) -> Address:
        return Address.of_task(self.key, self.first_seen)


_SELECT = select(*tasks.c[DocumentTask._fields])


def document_tasks(connection: Connection, keys: Collection[bytes]) -> dict[bytes, DocumentTask]:
    return {row.key: _from_row(row) for row in connection.execute(_SELECT.where(tasks.c.key.in_(keys)))}


def aliases_of(connection: Connection, keys: Collection[bytes]) -> dict[bytes, bytes]:
    """Each other key by which these tasks have been offered, with the task's own."""
    return {
        row.key: row.task_key
        for row in connection.execute(select(aliases).where(aliases.c.task_key.in_(keys)))
    }


def written_after(session: Session, number: int) -> Iterator[DocumentTask]:
    """In the order of their writes. With an upper bound, PostgreSQL would expect few rows and sort them."""
    return map(_from_row, session.in_pages(_SELECT.where(text(IS_WRITTEN)), tasks.c.written, number))


def last_written(connection: Connection) -> int:
    return connection.scalar(LAST_WRITTEN) or 0


def latest_stored(connection: Connection, most: int) -> list[DocumentTask]:
    """Of the last few that were written, those that have ended well, with a document."""
    latest = select(tasks.c.id).where(text(IS_WRITTEN)).order_by(tasks.c.written.desc()).limit(most)
    has_ended = tasks.c.state == State.DONE
    query = _SELECT.where(tasks.c.id.in_(latest), has_ended, tasks.c.has_document, ~tasks.c.deleted)
    return list(map(_from_row, connection.execute(query)))


def count_leased(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(tasks).where(text(IS_LEASED))) or 0


def count_written_after(connection: Connection, number: int) -> int:
    return connection.scalar(select(func.count()).where(text(IS_WRITTEN), tasks.c.written > number)) or 0


def has_deletions_waiting(connection: Connection) -> bool:
    """Then tasks may still say that they have the documents."""
    query = select(inbox.c.id).where(inbox.c.action.in_((DELETION, PURGE))).limit(1)
    return connection.scalar(query) is not None


def has_documents(connection: Connection) -> bool:
    query = select(source_stats.c.name).where(source_stats.c.documents > 0).limit(1)
    return connection.scalar(query) is not None


def _from_row(row: Sequence[Any]) -> DocumentTask:
    key, first_seen, sources, lease, written, *others = row
    names = sources.split("\n") if sources else []
    return DocumentTask(key, first_seen, names, lease, written or 0, *others)
