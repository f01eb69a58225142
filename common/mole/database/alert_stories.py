"""The stories that each alert has lately told, and the keys by which their copies find them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, exists, select

from mole.database.bulk import chunks, insert_many, select_by_keys, upsert
from mole.database.tables import alert_stories, story_keys


def stories_by_lookup_key(connection: Connection, lookups: Iterable[int]) -> defaultdict[int, list[bytes]]:
    """The oldest first."""
    found = defaultdict(list)
    for chunk in chunks(lookups):
        query = (
            f"SELECT lookup, key FROM story_keys WHERE lookup IN ({','.join(map(str, chunk))}) ORDER BY place"
        )
        for lookup, key in connection.exec_driver_sql(query):
            found[lookup].append(bytes(key))
    return found


def alerts_that_told(connection: Connection, keys: Iterable[bytes]) -> defaultdict[bytes, set[str]]:
    found = defaultdict(set)
    for key, alert in select_by_keys(connection, "SELECT key, alert FROM alert_stories WHERE key", keys):
        found[bytes(key)].add(alert)
    return found


def add_stories(
    connection: Connection,
    told: Collection[tuple[bytes, str]],
    lookups: Collection[tuple[int, bytes, int]],
    now: float,
) -> None:
    upsert(connection, alert_stories, [{"key": key, "alert": alert, "told_at": now} for key, alert in told])
    if lookups:
        lookup, key, place = zip(*lookups, strict=True)
        insert_many(connection, story_keys, {"lookup": lookup, "key": key, "place": place})


def forget_stories(connection: Connection, keys: Iterable[bytes]) -> None:
    for chunk in chunks(keys):
        for table in alert_stories, story_keys:
            connection.execute(delete(table).where(table.c.key.in_(chunk)))


def expire_stories(connection: Connection, before: float, most: int) -> bool:
    """Says whether there may be more."""
    is_old = alert_stories.c.told_at < before
    keys = connection.scalars(select(alert_stories.c.key).where(is_old).limit(most)).all()
    connection.execute(delete(alert_stories).where(alert_stories.c.key.in_(keys), is_old))
    is_told = exists().where(alert_stories.c.key == story_keys.c.key)
    connection.execute(delete(story_keys).where(story_keys.c.key.in_(keys), ~is_told))
    return len(keys) == most
