"""Tasks' keys in bulk, for the commands that queue pages: those that are known, failed or fetched."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, text

from mole.database.bulk import chunks
from mole.database.commands import is_being_replaced
from mole.database.engine import Session
from mole.database.tables import IS_TROUBLED, IS_UNFETCHED_SUBMISSION, State, aliases, tasks
from mole.spec.model import ROBOTS


class PageTask(NamedTuple):
    id: int
    key: bytes
    kind: str
    url: str | None
    parent: int | None
    row_hash: int | None
    deleted: bool


def known_keys(connection: Connection, source: str, keys: Collection[bytes]) -> dict[bytes, bool]:
    """Those that a task has and will keep, and whether its document was deleted."""
    aliased = connection.scalars(select(aliases.c.key).where(aliases.c.key.in_(keys)))
    own = select(tasks.c.key, tasks.c.deleted).where(
        tasks.c.key.in_(keys), tasks.c.sources != "", tasks.c.state != State.HELD
    )
    if is_being_replaced(connection, source):
        own = own.where(~(IS_UNFETCHED_SUBMISSION & (tasks.c.source == source)))
    return dict.fromkeys(aliased, False) | {row.key: row.deleted for row in connection.execute(own)}


def keys_offered_by(connection: Connection, source: str, keys: Collection[bytes]) -> dict[bytes, bool]:
    """As `known_keys`, but only those of tasks that this source has offered."""
    query = select(tasks.c.key, tasks.c.deleted, tasks.c.sources).where(tasks.c.key.in_(keys))
    if is_being_replaced(connection, source):
        query = query.where(~IS_UNFETCHED_SUBMISSION)
    return {row.key: row.deleted for row in connection.execute(query) if source in row.sources.split("\n")}


def failed_keys(session: Session, source: str) -> Iterator[bytes]:
    """With those that wait for their next attempt."""
    failed = tasks.c.state.in_((State.FAILED, State.WAITING)) & text(IS_TROUBLED)
    return (task.key for task in _read(session, source, failed))


def attempted_since(session: Session, source: str, since: float) -> Iterator[PageTask]:
    """By when they were first seen. One that has never been leased has yet to be fetched anyway."""
    has_begun = (tasks.c.lease > 0) | (tasks.c.state == State.FAILED)
    return _read(session, source, tasks.c.first_seen >= since, has_begun)


def seen_before(session: Session, source: str, before: float, ids: Iterable[int]) -> Iterator[PageTask]:
    for chunk in chunks(ids):
        yield from _read(session, source, tasks.c.id.in_(chunk), tasks.c.first_seen < before)


def _read(session: Session, source: str, *conditions: ColumnElement[bool]) -> Iterator[PageTask]:
    query = select(*tasks.c[PageTask._fields]).where(
        tasks.c.source == source, tasks.c.sources != "", tasks.c.kind != ROBOTS, *conditions
    )
    return map(PageTask._make, session.in_pages(query, tasks.c.id))
