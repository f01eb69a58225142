"""The inbox: what commands, and the triggers on `sources`, ask of the scheduler."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from mole.database.commands import BATCH, DELETION, REPLACE, Batch, is_being_replaced, unpack_batch
from mole.database.identities import PURGE, has_pending_rename
from mole.database.restores import is_restored
from mole.database.sources import DISMISS, POLL, RELOAD
from mole.database.tables import inbox

_REQUESTS = select(*inbox.c["id", "action", "source"]).order_by(inbox.c.id)
_NEXT_DELETION = select(inbox).where(inbox.c.action == DELETION).order_by(inbox.c.id).limit(1)
_NEXT_BATCH = (
    select(inbox)
    .where(inbox.c.action == BATCH, inbox.c.source > bindparam("after"))
    .order_by(inbox.c.source, inbox.c.id)
    .limit(1)
)


class Request(NamedTuple):
    id: int
    action: str
    source: str


class InboxStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._last_served = ""

    def requests(self, most: int) -> list[Request]:
        query = _REQUESTS.where(inbox.c.action.in_((RELOAD, PURGE, REPLACE, POLL, DISMISS))).limit(most)
        return [Request(*row) for row in self._connection.execute(query)]

    def has_a_restore(self) -> bool:
        return is_restored(self._connection)

    def long_requests(self) -> list[Request]:
        """Those that stay until their job is done."""
        query = _REQUESTS.where(inbox.c.action.in_((PURGE, REPLACE))).order_by(None)
        return [Request(*row) for row in self._connection.execute(query)]

    def remove(self, ids: list[int]) -> None:
        # By id, since a row with a lower id may still be on its way in another transaction.
        self._connection.execute(delete(inbox).where(inbox.c.id.in_(ids)))

    def complete(self, action: str, source: str) -> None:
        self._connection.execute(delete(inbox).where(inbox.c.action == action, inbox.c.source == source))

    def has_deletions(self) -> bool:
        return self._connection.execute(_NEXT_DELETION).first() is not None

    def pop_deletion(self) -> tuple[str, Batch] | None:
        if not (row := self._connection.execute(_NEXT_DELETION).first()):
            return None
        self.remove([row.id])
        return row.source or "", unpack_batch(row.batch)

    def pop_batch(self) -> tuple[str, Batch] | None:
        """The sources take turns, so that a list of millions does not hold up another's few."""
        for after in self._last_served, "":
            while row := self._connection.execute(_NEXT_BATCH, {"after": after}).first():
                after = self._last_served = row.source
                # Asked only now, since they may have come in, ahead of this batch, after the inbox was read.
                if has_pending_rename(self._connection):
                    return None
                if not (is_being_replaced(self._connection, row.source) or self._is_edited(row.source)):
                    self.remove([row.id])
                    return row.source, unpack_batch(row.batch)
        return None

    def _is_edited(self, source: str) -> bool:
        """A repair saves its rules and asks for a reread at once, which the old rules must not make."""
        query = select(inbox.c.id).where(inbox.c.action == RELOAD, inbox.c.source == source).limit(1)
        return self._connection.scalar(query) is not None
