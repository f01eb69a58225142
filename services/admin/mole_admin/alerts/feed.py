"""An alert's latest events, and its Atom feed of them."""

from mole.alerts.event_contents import with_contents
from mole.alerts.events import Event
from mole.database.alert_events import recent_events
from mole.database.alerts import StoredAlert
from mole.storage.storage import Storage
from mole_notifier.messages.atom import atom_feed

_MOST_ENTRIES = 200


def latest_events(storage: Storage, name: str, most: int) -> list[Event]:
    with storage.database.transaction(read_only=True) as connection:
        events = recent_events(connection, name, most)
    return list(with_contents(storage.archive, events))


def read_feed(storage: Storage, stored: StoredAlert) -> bytes:
    return atom_feed(
        stored.alert, stored.created_at, latest_events(storage, stored.alert.name, _MOST_ENTRIES)
    )
