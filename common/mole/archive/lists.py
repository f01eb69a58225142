"""What each page of a list has shown, so that only a response with news is kept, whatever its markup."""

from collections.abc import Collection
from itertools import islice

from msgspec import msgpack
from sqlalchemy import Connection, delete, select

from mole.archive.responses import Response
from mole.archive.tables import lists
from mole.database.bulk import copy_rows

Shown = dict[bytes, int]  # a hash of each item's row, by the start of its key
UNREAD = b""  # in place of a key, for a hash of what could not be read

_LEAST_REMEMBERED = 1000
_decode = msgpack.Decoder(Shown).decode


def note_shown(connection: Connection, response: Response, shown: Shown) -> bool:
    """Says whether it has news. A page that is read by other rules has."""
    known: Shown = {}
    same = lists.c.key == response.key, lists.c.page == response.page
    if last := connection.execute(select(*lists.c["lease", "rules", "shown"]).where(*same)).first():
        known = _decode(last.shown) if last.rules == response.rules else {}
        if last.lease >= response.lease or shown.items() <= known.items():
            return False
        connection.execute(delete(lists).where(*same))
    # Nobody knows what an unread page has shown, so whatever comes after it is news.
    earlier = [] if shown.keys() == {UNREAD} else [each for each in known.items() if each[0] not in shown]
    shown = shown | dict(islice(earlier, max(_LEAST_REMEMBERED, len(shown))))
    row = response.key, response.page, response.scope, response.lease, response.rules, msgpack.encode(shown)
    copy_rows(connection, lists, [row])
    return True


def forget_lists(connection: Connection, keys: Collection[bytes]) -> None:
    connection.execute(delete(lists).where(lists.c.key.in_(keys)))


def forget_scope(connection: Connection, scope: str) -> None:
    connection.execute(delete(lists).where(lists.c.scope == scope))


def forget_quiet_lists(connection: Connection, last_lease: int) -> None:
    connection.execute(delete(lists).where(lists.c.lease < last_lease))
