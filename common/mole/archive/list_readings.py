"""Which kept list a row was read from.

It is usually that of the fetch which offered the row. But when a list has been kept and its report lost, the
next fetch offers the rows, and is not kept, since it shows nothing new.
"""

from collections.abc import Collection

from sqlalchemy import Connection, select

from mole.archive.responses import ITEM_BYTES
from mole.archive.tables import responses
from mole.archive.versions import Reading

_MOST_EARLIER = 64


def kept_readings(connection: Connection, keys: Collection[bytes], offered: Reading) -> dict[bytes, Reading]:
    """For each key, the last kept list that had a row for it by then. Failing that, `offered`."""
    rows = responses.c
    lists = select(rows.lease, rows["items"]).where(rows.scope == offered.list_scope, rows.is_list)
    earlier = lists.where(rows.lease < offered.lease).order_by(rows.lease.desc()).limit(_MOST_EARLIER)
    readings, left = dict.fromkeys(keys, offered), set(keys)
    for query in lists.where(rows.lease == offered.lease), earlier:
        for lease, items in connection.execute(query) if left else ():
            found = {key for key in left if key[:ITEM_BYTES] in items}
            readings |= dict.fromkeys(found, offered._replace(lease=lease))
            left -= found
    return readings
