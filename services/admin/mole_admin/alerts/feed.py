"""An alert's Atom feed."""

from mole.alerts.event_contents import with_contents
from mole.database.alert_events import recent_events
from mole.database.alerts import StoredAlert
from mole.storage.storage import Storage
from mole_notifier.messages.atom import atom_feed

_MOST_ENTRIES = 200


def read_feed(storage: Storage, stored: StoredAlert) -> bytes:
    with storage.database.transaction(read_only=True) as connection:
        events = recent_events(connection, stored.alert.name, _MOST_ENTRIES)
    return atom_feed(stored.alert, stored.created_at, list(with_contents(storage.archive, events)))
