"""The outbox: each alert's events in order, of which each destination has had the first so many."""

from msgspec import msgpack
from sqlalchemy import Connection, select

from mole.alerts.events import StoredEvent
from mole.database.tables import alert_events

_decode = msgpack.Decoder(StoredEvent).decode


def recent_events(connection: Connection, alert: str, most: int) -> list[StoredEvent]:
    """The latest first, delivered or not."""
    query = select(alert_events.c.event).where(alert_events.c.alert == alert)
    return list(map(_decode, connection.scalars(query.order_by(alert_events.c.number.desc()).limit(most))))
