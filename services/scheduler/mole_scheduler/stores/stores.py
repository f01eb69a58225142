"""All the stores, on the one connection that holds the scheduler's lock."""

from sqlalchemy import Connection

from mole.clock import Clock
from mole.database.clock import read_clock, save_clock
from mole.database.engine import shrink_file
from mole.database.installation import read_installation
from mole.database.restores import accept_restore
from mole_scheduler.stores.clock_steps import follow_step_back
from mole_scheduler.stores.entries import EntryStore
from mole_scheduler.stores.inbox import InboxStore
from mole_scheduler.stores.seen import SeenStore
from mole_scheduler.stores.sites import SiteStore
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats, Totals
from mole_scheduler.stores.status import StatusStore
from mole_scheduler.stores.tasks import TaskStore


class Stores:
    def __init__(self, connection: Connection, clock: Clock | None, totals: Totals, now: float) -> None:
        self._connection = connection
        restored_clock = accept_restore(connection)
        self.is_restored = restored_clock is not None
        self.clock = restored_clock or clock or read_clock(connection, now)
        # These two come first, since they may change times and names in all tables.
        if self.clock.has_gone_back(now):
            follow_step_back(connection, self.clock, now)
        self.sources = SourceRegistry(connection)
        self.stats = Stats(connection, totals, self.sources)
        self.installation = read_installation(connection).id
        self.tasks = TaskStore(connection, self.sources, self.stats, self.clock)
        self.entries = EntryStore(connection)
        self.seen = SeenStore(connection)
        self.sites = SiteStore(connection)
        self.inbox = InboxStore(connection)
        self.status = StatusStore(connection)

    def save_clock(self) -> None:
        save_clock(self._connection, self.clock)

    def release_space(self) -> None:
        shrink_file(self._connection)
