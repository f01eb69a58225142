"""What others ask of the scheduler through the database, done in bounded steps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, bindparam, delete, select

from mole.database.commands import BATCH, DELETION, REPLACE, is_being_replaced, unpack_batch
from mole.database.identities import PURGE, has_pending_rename
from mole.database.sources import DISMISS, POLL, RELOAD
from mole.database.tables import inbox
from mole_scheduler.maintenance.commands import TaskCommands
from mole_scheduler.maintenance.purge import Purges
from mole_scheduler.maintenance.replace import Replacing
from mole_scheduler.polling.polls import Polls
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import SHARED

_STEP = 1000
_READ = (
    select(inbox)
    .where(inbox.c.action.in_((RELOAD, PURGE, REPLACE, POLL, DISMISS)))
    .order_by(inbox.c.id)
    .limit(_STEP)
)
_LONG_JOBS = select(inbox.c.action, inbox.c.source).where(inbox.c.action.in_((PURGE, REPLACE)))
_NEXT_DELETION = select(inbox).where(inbox.c.action == DELETION).order_by(inbox.c.id).limit(1)
_NEXT_BATCH = (
    select(inbox)
    .where(inbox.c.action == BATCH, inbox.c.source > bindparam("after"))
    .order_by(inbox.c.source, inbox.c.id)
    .limit(1)
)


class Planner(Protocol):
    def plan(self, names: Iterable[str]) -> None:
        """These sources are new or have changed."""


class Inbox:
    def __init__(
        self,
        connection: Connection,
        store: TaskStore,
        purges: Purges,
        registry: SourceRegistry,
        polls: Polls,
        planners: Sequence[Planner],
        batches: TaskCommands,
        stats: Stats,
    ) -> None:
        self._connection = connection
        self._store = store
        self._purges = purges
        self._registry = registry
        self._polls = polls
        self._planners = planners
        self._stats = stats
        self._to_unpark: dict[str, int] = {}  # each place, and the id that it is done up to
        self._batches = batches
        self._replacing = Replacing(store, registry)
        self._last_served = ""
        self._more = self._more_batches = False

    @property
    def busy(self) -> bool:
        return (
            self._more
            or self._more_batches
            or self._registry.is_outdated
            or bool(self._to_unpark or self._registry.purging or self._registry.replacing)
        )

    def read(self) -> bool:
        """Takes in new requests, and says whether any source has changed."""
        rows = self._connection.execute(_READ).all()
        self._more = len(rows) == _STEP
        if not rows:
            return False
        names = {row.source for row in rows if row.action == RELOAD}
        existing = self._registry.reload(None if None in names else names) if names else set()
        if self._registry.is_outdated:
            return False
        self._note_long_jobs()
        # By id, since a row with a lower id may still be on its way in another transaction.
        taken = [row.id for row in rows if row.action not in (PURGE, REPLACE)]
        self._connection.execute(delete(inbox).where(inbox.c.id.in_(taken)))
        self._sources_changed(existing)
        for row in rows:
            if row.action == POLL:
                self._polls.hasten(row.source)
            elif row.action == DISMISS:
                self._stats.edit(row.source).history.forget_alarms()
        return bool(names)

    def start(self, names: set[str]) -> None:
        """Takes up the work that an earlier scheduler may have left half done."""
        self._note_long_jobs()
        self._sources_changed(names)

    def work(self, now: float) -> None:
        """One step of the long jobs. The store must be flushed."""
        if self._registry.is_outdated:
            return
        if self._registry.replacing and (name := self._replacing.step()):
            self._connection.execute(delete(inbox).where(inbox.c.action == REPLACE, inbox.c.source == name))
        # Deletions first: they must not meet the tasks that a source has made anew after a purge.
        self._more_batches = self._apply_batches(self._next_deletion, now)
        if self._registry.purging and not self._more_batches:
            self._purge_some(min(self._registry.purging), now)
            self._more_batches = True
        elif not (self._more or self._more_batches):  # a batch may be for a source that is yet to be read
            self._more_batches = self._apply_batches(self._next_batch, now)
        if self._to_unpark:
            self._unpark_some(now)

    def _apply_batches(self, next_row: Callable[[], Row[Any] | None], now: float) -> bool:
        """Says whether there may be more."""
        done = 0
        while done < _STEP and (row := next_row()):
            self._connection.execute(delete(inbox).where(inbox.c.id == row.id))
            batch = unpack_batch(row.batch)
            self._batches.apply(row.source or "", batch, now)
            done += len(batch.keys)
        return done > 0

    def _next_deletion(self) -> Row[Any] | None:
        return self._connection.execute(_NEXT_DELETION).first()

    def _next_batch(self) -> Row[Any] | None:
        """The sources take turns, so that a list of millions does not hold up another's few."""
        for after in self._last_served, "":
            while row := self._connection.execute(_NEXT_BATCH, {"after": after}).first():
                after = self._last_served = row.source
                # Asked only now, since they may have come in, ahead of this batch, after the inbox was read.
                if has_pending_rename(self._connection):
                    return None
                if not is_being_replaced(self._connection, row.source):
                    return row
        return None

    def _note_long_jobs(self) -> None:
        # A source that is added again must wait for its purge, wherever that stands in the inbox.
        for action, name in self._connection.execute(_LONG_JOBS):
            if action == PURGE:
                self._registry.purging.add(name)
            else:
                self._replacing.start(name)

    def _sources_changed(self, names: set[str]) -> None:
        for planner in self._polls, *self._planners:
            planner.plan(names)
        if active := [name for name in names if self._registry.active(name)]:
            places = [SHARED, *(name for name in active if self._stats.get(name).pending)]
            self._to_unpark |= dict.fromkeys(places, 0)

    def _unpark_some(self, now: float) -> None:
        place, after = self._to_unpark.popitem()
        tasks = self._store.track(self._store.rows.parked(place, after, _STEP))
        for task in tasks:
            self._store.save(task, now)
        if len(tasks) == _STEP:
            self._to_unpark[place] = tasks[-1].id

    def _purge_some(self, name: str, now: float) -> None:
        if self._purges.step(name, now):
            self._connection.execute(delete(inbox).where(inbox.c.action == PURGE, inbox.c.source == name))
            self._registry.purging.remove(name)
            self._sources_changed({name})
