"""Alerts and their destinations as rows."""

import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec
from msgspec import msgpack, structs
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    cast,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from mole.alerts.destination_state import Attempt, DestinationState
from mole.alerts.model import Alert
from mole.database.bulk import upsert
from mole.database.news import has_alerts
from mole.database.tables import (
    alert_destinations,
    alert_events,
    alert_stories,
    alert_summaries,
    alerts,
    news,
    story_keys,
)

_decode_alert = msgspec.json.Decoder(Alert).decode
_decode_log = msgpack.Decoder(list[Attempt]).decode
_DESTINATIONS = select(*alert_destinations.c[DestinationState.__struct_fields__])
# In whole numbers, whose sum does not depend on the order of the rows.
_REVISION = select(func.count(), func.sum(cast(alerts.c.saved_at * 1000, BigInteger)))


class StoredAlert(NamedTuple):
    alert: Alert
    feed_key: str
    created_at: float
    cursor: int
    last_event: int  # and so how many it has had
    released: int
    digested_at: float
    destinations: list[DestinationState]  # in the order of `to`

    @property
    def waiting_for_digest(self) -> int:
        return self.last_event - self.released

    def waiting_for(self, destination: DestinationState) -> int:
        return self.released - destination.delivered

    @property
    def recent_attempts(self) -> list[Attempt]:
        """The latest first."""
        attempts = [attempt for each in self.destinations for attempt in each.log]
        return sorted(attempts, key=lambda attempt: attempt.time, reverse=True)


def read_alerts(connection: Connection, names: Collection[str] | None = None) -> list[StoredAlert]:
    """By name."""
    query = select(alerts.c.spec, *alerts.c[StoredAlert._fields[1:-1]])
    rows = connection.execute(query if names is None else query.where(alerts.c.name.in_(names))).all()
    if not rows:
        return []
    states: defaultdict[str, dict[str, DestinationState]] = defaultdict(dict)
    wanted = [] if names is None else [alert_destinations.c.alert.in_(names)]
    for state in read_destinations(connection, *wanted):
        states[state.alert][state.destination] = state
    found = []
    for spec, *columns in rows:
        own = states[(alert := _decode_alert(spec)).name]
        found.append(StoredAlert._make([alert, *columns, [own[each] for each in alert.to if each in own]]))
    return sorted(found, key=lambda stored: stored.alert.name)


def read_alert(connection: Connection, name: str) -> StoredAlert | None:
    return next(iter(read_alerts(connection, [name])), None)


def save_alert(connection: Connection, alert: Alert, now: float | None = None) -> None:
    """A new one starts from this moment. An edited one keeps its place, its events and its feed's key."""
    now, spec = now or time.time(), msgspec.json.encode(alert).decode()
    edit = update(alerts).where(alerts.c.name == alert.name).values(spec=spec, saved_at=now)
    released = connection.scalar(edit.returning(alerts.c.released))
    if released is None:
        cursor = connection.scalar(select(func.max(news.c.number))) or 0
        times = dict.fromkeys(("created_at", "saved_at", "digested_at"), now)
        row = {"name": alert.name, "spec": spec, "feed_key": secrets.token_hex(16), "cursor": cursor}
        connection.execute(insert(alerts), row | times | {"last_event": 0, "released": 0})
    _set_destinations(connection, alert, released or 0)


def _set_destinations(connection: Connection, alert: Alert, released: int) -> None:
    """One that takes another's place gets what that had yet to get, and a failing one is tried at once."""
    is_its_own = alert_destinations.c.alert == alert.name
    before = {each.destination: each for each in read_destinations(connection, is_its_own)}
    start = min((each.delivered for name, each in before.items() if name not in alert.to), default=released)
    connection.execute(delete(alert_destinations).where(is_its_own))
    for name in alert.to:
        state = before.get(name) or DestinationState(alert.name, name, start)
        save_destinations(connection, structs.replace(state, retry_at=0))


def rename_source_in_alerts(connection: Connection, old: str, new: str) -> None:
    for alert in (each.alert for each in read_alerts(connection) if old in each.alert.sources):
        names = dict.fromkeys(new if name == old else name for name in alert.sources)
        save_alert(connection, structs.replace(alert, sources=tuple(names)))
    connection.execute(update(news).where(news.c.source == old).values(source=new))
    connection.execute(delete(alert_summaries).where(alert_summaries.c.source == new))
    connection.execute(update(alert_summaries).where(alert_summaries.c.source == old).values(source=new))


def remove_alert(connection: Connection, name: str) -> bool:
    """With all that it has yet to deliver. Says whether there was one."""
    was_there = connection.execute(delete(alerts).where(alerts.c.name == name)).rowcount > 0
    for table in alert_destinations, alert_events, alert_stories, alert_summaries:
        connection.execute(delete(table).where(table.c.alert == name))
    connection.execute(delete(story_keys).where(~exists().where(alert_stories.c.key == story_keys.c.key)))
    if not has_alerts(connection):
        connection.execute(delete(news))
    return was_there


def alerts_revision(connection: Connection) -> object:
    """It differs whenever one has been saved or removed."""
    return tuple(connection.execute(_REVISION).one())


def lock_alerts(connection: Connection) -> None:
    """No other transaction edits one until this ends. In SQLite, any that writes is alone."""
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("LOCK TABLE alerts IN EXCLUSIVE MODE")


def destinations_of(connection: Connection, names: Collection[str]) -> list[DestinationState]:
    return list(read_destinations(connection, alert_destinations.c.alert.in_(names)))


def read_destinations(connection: Connection, *where: ColumnElement[bool]) -> Iterator[DestinationState]:
    for *columns, log in connection.execute(_DESTINATIONS.where(*where)):
        yield DestinationState(*columns, log=_decode_log(log))  # type: ignore[misc]


def save_destinations(connection: Connection, *states: DestinationState) -> None:
    rows = [structs.asdict(state) | {"log": msgpack.encode(state.log)} for state in states]
    upsert(connection, alert_destinations, rows)
