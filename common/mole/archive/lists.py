"""What each page of a list has shown, so that only a response with news is kept, whatever its markup.

While a rule matches under half of what it did, what it misses may be news. So then any change of text is.
"""

from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from msgspec import msgpack
from sqlalchemy import Connection, delete, select

from mole.archive.responses import Response
from mole.archive.tables import lists, responses
from mole.database.bulk import copy_rows

Shown = dict[bytes, int]  # a hash of each item's row, by the start of its key
UNREAD = b""  # in place of a key, for a hash of what could not be read

_USUAL = b"usual of "  # likewise, with a rule's path, for what it matched while it worked
_LITTLE = 2  # a rule that matched no more may well match nothing
_LEAST_REMEMBERED = 1000
_decode = msgpack.Decoder(Shown).decode


class Matched(NamedTuple):
    """How much a list's rules have found in one response."""

    amounts: dict[str, int]  # by the rule's path: its rows or links, or the quarters of the rows it fills
    hash_text: Callable[[], int]


def note_shown(connection: Connection, response: Response, shown: Shown, matched: Matched | None) -> bool:
    """Says whether it has news. A page that is read by other rules has."""
    same = lists.c.key == response.key, lists.c.page == response.page
    last = connection.execute(select(*lists.c["lease", "rules", "shown"]).where(*same)).first()
    if last and last.lease >= response.lease:
        return False
    known = _decode(last.shown) if last and last.rules == response.rules else {}
    usual = before = {key: known.pop(key) for key in list(known) if key.startswith(_USUAL)}
    if matched:
        amounts = {_USUAL + path.encode(): amount for path, amount in matched.amounts.items()}
        fallen = {key for key in amounts if before.get(key, 0) > max(2 * amounts[key], _LITTLE)}
        usual = before | {key: amounts[key] for key in amounts.keys() - fallen}
        shown = shown | {UNREAD: matched.hash_text()} if fallen else shown
    if not shown:
        return False
    # A repair needs the page as it is now, whether the rules still fail on it or no longer do.
    was_unread = known.pop(UNREAD, None)
    is_gone = bool(last and was_unread and not _is_kept(connection, response.key, last.lease))
    rows = {key: value for key, value in shown.items() if key != UNREAD}
    has_news = is_gone or shown.get(UNREAD) != was_unread or not rows.items() <= known.items()
    if has_news or usual != before:
        # Nobody knows what an unread page has shown, so whatever comes after it is news.
        earlier = [each for each in known.items() if each[0] not in shown] if rows else []
        remembered = shown | dict(islice(earlier, max(_LEAST_REMEMBERED, len(shown)))) | usual
        lease = last.lease if last and not has_news else response.lease
        connection.execute(delete(lists).where(*same))
        row = response.key, response.page, response.scope, lease, response.rules, msgpack.encode(remembered)
        copy_rows(connection, lists, [row])
    return has_news


def _is_kept(connection: Connection, key: bytes, lease: int) -> bool:
    query = select(responses.c.number).where(responses.c.key == key, responses.c.reading == lease)
    return connection.scalar(query.limit(1)) is not None


def forget_lists(connection: Connection, keys: Collection[bytes]) -> None:
    connection.execute(delete(lists).where(lists.c.key.in_(keys)))


def forget_scope(connection: Connection, scope: str) -> None:
    connection.execute(delete(lists).where(lists.c.scope == scope))


def forget_quiet_lists(connection: Connection, last_lease: int) -> None:
    connection.execute(delete(lists).where(lists.c.lease < last_lease))
