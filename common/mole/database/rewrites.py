"""Requests to rewrite a source's documents, for those that no task would write again."""

from typing import NamedTuple

from msgspec import msgpack
from sqlalchemy import Connection, delete, insert, select

from mole.database.tables import inbox

REWRITE = "rewrite"  # an action in the inbox, which the scheduler leaves there


class PendingRewrite(NamedTuple):
    place: int  # in the inbox
    source: str
    stored_as: str  # the name that its documents have
    urls: list[str]  # whose credentials they are to lose


def ask_for_rewrite(
    connection: Connection, source: str, *, stored_as: str, urls: list[str] | None = None
) -> None:
    details = msgpack.encode({"stored_as": stored_as, "urls": urls or []})
    connection.execute(insert(inbox), {"action": REWRITE, "source": source, "batch": details})


def pending_rewrites(connection: Connection) -> list[PendingRewrite]:
    rows = connection.execute(select(inbox).where(inbox.c.action == REWRITE).order_by(inbox.c.id))
    return [PendingRewrite(row.id, row.source, **msgpack.decode(row.batch)) for row in rows]


def finish_rewrite(connection: Connection, rewrite: PendingRewrite) -> None:
    # Not by its id alone, which SQLite uses again once another process has deleted the last row.
    same = inbox.c.id == rewrite.place, inbox.c.action == REWRITE, inbox.c.source == rewrite.source
    connection.execute(delete(inbox).where(*same))
