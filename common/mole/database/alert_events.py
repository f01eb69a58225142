"""The outbox: each alert's events in order, of which each destination has had the first so many."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import msgpack
from sqlalchemy import Connection, bindparam, delete, func, select, update

from mole.alerts.destination_state import DestinationState
from mole.alerts.events import StoredEvent
from mole.database.alerts import read_destinations
from mole.database.bulk import chunks, insert_many, update_many
from mole.database.tables import alert_destinations, alert_events, alerts

_decode = msgpack.Decoder(StoredEvent).decode
_RELEASED = select(alerts.c.released).where(alerts.c.name == alert_destinations.c.alert).scalar_subquery()
_BETWEEN = (
    select(alert_events.c.number, alert_events.c.event)
    .where(alert_events.c.alert == bindparam("alert"))
    .where(alert_events.c.number > bindparam("after"), alert_events.c.number <= bindparam("up_to"))
    .order_by(alert_events.c.number)
)


def recent_events(connection: Connection, alert: str, most: int) -> list[StoredEvent]:
    """The latest first, delivered or not."""
    query = select(alert_events.c.event).where(alert_events.c.alert == alert)
    return list(map(_decode, connection.scalars(query.order_by(alert_events.c.number.desc()).limit(most))))


def events_between(connection: Connection, alert: str, after: int, up_to: int) -> dict[int, StoredEvent]:
    """By number, in order."""
    rows = connection.execute(_BETWEEN, {"alert": alert, "after": after, "up_to": up_to})
    return {number: _decode(event) for number, event in rows}


def add_events(
    connection: Connection, events: Mapping[str, Sequence[StoredEvent]], held: Collection[str]
) -> None:
    """Those of the alerts that are `held` wait for `release_events`."""
    rows, counters = [], []
    for names in chunks(name for name in events if events[name]):
        query = select(*alerts.c["name", "last_event", "released"]).where(alerts.c.name.in_(names))
        for name, last, released in connection.execute(query):
            rows += [(name, at, msgpack.encode(event)) for at, event in enumerate(events[name], last + 1)]
            last += len(events[name])
            counters.append((last, released if name in held else last, name))
    if rows:
        insert_many(connection, alert_events, _columns(("alert", "number", "event"), rows))
        update_many(connection, alerts, _columns(("last_event", "released", "name"), counters))


def _columns(names: Sequence[str], rows: Sequence[tuple[object, ...]]) -> dict[str, Sequence[object]]:
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def release_events(connection: Connection, names: Collection[str], now: float) -> None:
    for chunk in chunks(names):
        release = update(alerts).values(released=alerts.c.last_event, digested_at=now)
        connection.execute(release.where(alerts.c.name.in_(chunk)))


def destinations_behind(connection: Connection) -> list[DestinationState]:
    """Those that have yet to get an event which has been released."""
    return list(read_destinations(connection, alert_destinations.c.delivered < _RELEASED))


def released_up_to(connection: Connection, names: Collection[str]) -> dict[str, int]:
    query = select(alerts.c.name, alerts.c.released).where(alerts.c.name.in_(names))
    return {row.name: row.released for row in connection.execute(query)}


def count_undelivered(connection: Connection) -> int:
    """An event counts once for each destination."""
    return int(connection.scalar(select(func.sum(_RELEASED - alert_destinations.c.delivered))) or 0)


def trim_events(connection: Connection, kept: int) -> None:
    """Leaves each alert its latest events, and all that a destination has yet to get."""
    is_its_own = alert_destinations.c.alert == alerts.c.name
    delivered = select(func.min(alert_destinations.c.delivered)).where(is_its_own).scalar_subquery()
    query = select(alerts.c.name, alerts.c.last_event, delivered).where(alerts.c.last_event > kept)
    for name, last, up_to in connection.execute(query).all():
        is_spent = alert_events.c.number <= min(last - kept, last if up_to is None else up_to)
        connection.execute(delete(alert_events).where(alert_events.c.alert == name, is_spent))
