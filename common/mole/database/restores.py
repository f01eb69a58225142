"""Telling the scheduler that a backup has been restored, perhaps while it ran."""

from msgspec import msgpack
from sqlalchemy import Connection, delete, insert, select

from mole.clock import Clock
from mole.database.clock import read_clock, save_clock
from mole.database.document_tasks import has_documents
from mole.database.tables import inbox, tasks

RESTORED = "restored"  # an action in the inbox

_FIRST = select(inbox.c.batch).where(inbox.c.action == RESTORED).order_by(inbox.c.id).limit(1)


def has_crawled(connection: Connection) -> bool:
    return has_documents(connection) or connection.scalar(select(tasks.c.id).limit(1)) is not None


def announce_restore(connection: Connection, now: float) -> None:
    """With the restored clock, over which a running scheduler will first save its own."""
    clock = msgpack.encode(read_clock(connection, now))
    connection.execute(insert(inbox).values(action=RESTORED, batch=clock))


def is_restored(connection: Connection) -> bool:
    return connection.scalar(_FIRST) is not None


def accept_restore(connection: Connection) -> Clock | None:
    """Gives the restored clock, if there has been a restore since a scheduler last loaded its frontier."""
    if not (saved := connection.scalar(_FIRST)):
        return None
    connection.execute(delete(inbox).where(inbox.c.action == RESTORED))
    save_clock(connection, clock := msgpack.decode(saved, type=Clock))
    return clock
