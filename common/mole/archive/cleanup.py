"""Deleting the objects that no response has: those of deleted rows, and uploads that never got one."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from mole.archive.bucket import Bucket
from mole.archive.database import ArchiveDatabase
from mole.archive.state import read_state, update_state
from mole.archive.tables import discarded, responses
from mole.database.bulk import chunks, copy_rows

_PAGE = 1000
_SWEEP_EVERY = 86_400
_LISTINGS_AT_A_TIME = 10


def discard_unused(connection: Connection, names: Collection[str]) -> list[str]:
    """Gives those that no row has."""
    unused = _unused(connection, names)
    connection.execute(delete(discarded).where(discarded.c.object.in_(unused)))
    copy_rows(connection, discarded, [(name,) for name in unused])
    return list(unused)


def delete_discarded(database: ArchiveDatabase, bucket: Bucket) -> None:
    while True:
        with database.reading() as connection:
            state = read_state(connection)
            names = connection.scalars(select(discarded.c.object).limit(_PAGE)).all()
        if not names:
            return
        bucket.delete(state, names)
        with database.writing() as connection:
            connection.execute(delete(discarded).where(discarded.c.object.in_(names)))


def sweep(database: ArchiveDatabase, bucket: Bucket, now: float) -> None:
    """Goes on through the bucket, for what a crash or a rollback has left there."""
    for _ in range(_LISTINGS_AT_A_TIME):
        with database.reading() as connection:
            state = read_state(connection)
        if not state.swept_up_to and abs(now - state.swept_at) < _SWEEP_EVERY:
            return
        names, position = bucket.names_after(state, state.swept_up_to)
        with database.writing() as connection:
            sweeps = read_state(connection).sweeps + bool(discard_unused(connection, names))
            started = state.swept_at if state.swept_up_to else now
            update_state(connection, sweeps=sweeps, swept_up_to=position, swept_at=started)


def _unused(connection: Connection, names: Collection[str]) -> set[str]:
    unused, name = set(names), responses.c.object
    for chunk in chunks(names):
        unused -= set(connection.scalars(select(name).where(name.is_not(None), name.in_(chunk))))
    return unused
