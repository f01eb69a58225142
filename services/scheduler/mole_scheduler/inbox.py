"""What others ask of the scheduler through the database, done in bounded steps."""

from sqlalchemy import Connection, delete, select

from mole.database.batches import BATCH, unpack_batch
from mole.database.sources import PURGE, RELOAD
from mole.database.tables import inbox
from mole.spec.model import ROBOTS
from mole_scheduler.batches import Batches
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.entries import EntryStore
from mole_scheduler.expiry import Expiry
from mole_scheduler.polls import Polls
from mole_scheduler.stats import Stats
from mole_scheduler.task import SHARED, Task
from mole_scheduler.task_store import TaskStore

_STEP = 1000
_READ = select(inbox).where(inbox.c.action.in_((RELOAD, PURGE))).order_by(inbox.c.id)
_NEXT_BATCH = select(inbox).where(inbox.c.action == BATCH).order_by(inbox.c.id).limit(1)


class Inbox:
    def __init__(
        self,
        connection: Connection,
        store: TaskStore,
        entries: EntryStore,
        catalogue: Catalogue,
        polls: Polls,
        expiry: Expiry,
        batches: Batches,
        stats: Stats,
    ) -> None:
        self._connection = connection
        self._store = store
        self._entries = entries
        self._catalogue = catalogue
        self._polls = polls
        self._expiry = expiry
        self._stats = stats
        self._to_unpark: dict[str, int] = {}  # each place, and the id that it is done up to
        self._purged_up_to: dict[str, int] = {}
        self._batches = batches
        self._more = self._more_batches = False

    @property
    def busy(self) -> bool:
        return self._more or self._more_batches or bool(self._to_unpark or self._catalogue.purging)

    def read(self) -> bool:
        """Takes in new requests, and says whether any source has changed."""
        rows = self._connection.execute(_READ.limit(_STEP)).all()
        self._more = len(rows) == _STEP
        if not rows:
            return False
        self._note_purges()
        # By id, since a row with a lower id may still be on its way in another transaction.
        if reloads := {row.id: row.source for row in rows if row.action == RELOAD}:
            self._connection.execute(delete(inbox).where(inbox.c.id.in_(reloads)))
            names = set(reloads.values())
            self._welcome(self._catalogue.reload(None if None in names else names))
        return bool(reloads)

    def start(self, names: set[str]) -> None:
        """Takes up the work that an earlier scheduler may have left half done."""
        self._note_purges()
        self._welcome(names)

    def work(self, now: float) -> None:
        """One step of the long jobs. The store must be flushed."""
        if self._catalogue.purging:
            self._purge_some(min(self._catalogue.purging), now)
        elif not self._more:  # a batch may be for a source that is yet to be read
            self._apply_batches(now)
        if self._to_unpark:
            self._unpark_some(now)

    def _apply_batches(self, now: float) -> None:
        done = 0
        while done < _STEP and (row := self._connection.execute(_NEXT_BATCH).first()):
            self._connection.execute(delete(inbox).where(inbox.c.id == row.id))
            batch = unpack_batch(row.batch)
            self._batches.apply(row.source or "", batch, now)
            done += len(batch.keys)
        self._more_batches = done >= _STEP

    def _note_purges(self) -> None:
        # A source that is added again must wait for its purge, wherever that stands in the inbox.
        self._catalogue.purging.update(
            self._connection.scalars(select(inbox.c.source).where(inbox.c.action == PURGE))
        )

    def _welcome(self, names: set[str]) -> None:
        self._polls.plan(names)
        self._expiry.plan(names)
        if active := [name for name in names if self._catalogue.active(name)]:
            places = [SHARED, *(name for name in active if self._stats.get(name).pending)]
            self._to_unpark |= dict.fromkeys(places, 0)

    def _unpark_some(self, now: float) -> None:
        place, after = self._to_unpark.popitem()
        tasks = self._store.track(self._store.rows.parked(place, after, _STEP))
        for task in tasks:
            self._store.settle(task, now)
        if len(tasks) == _STEP:
            self._to_unpark[place] = tasks[-1].id

    def _purge_some(self, name: str, now: float) -> None:
        own = self._store.track(self._store.rows.of_source(name, self._purged_up_to.get(name, 0), _STEP))
        shared = self._store.find(keys := self._entries.forget(name, _STEP))
        for task in dict.fromkeys([*own, *shared.values()]):
            if name in task.sources and task.kind != ROBOTS:
                self._disown(task, name, now)
        if own:
            self._purged_up_to[name] = own[-1].id
        elif not keys:
            self._connection.execute(delete(inbox).where(inbox.c.action == PURGE, inbox.c.source == name))
            self._catalogue.purging.remove(name)
            self._purged_up_to.pop(name, None)
            stats = self._stats.edit(name)
            stats.polled_at = stats.poll_error = stats.last_failure = stats.expired_up_to = None
            self._polls.plan([name])
            self._expiry.plan([name])

    def _disown(self, task: Task, name: str, now: float) -> None:
        task.sources = tuple(source for source in task.sources if source != name)
        if task.sources:
            task.source = task.sources[0] if task.source == name else task.source
            task.rewrite()
        else:
            # Whatever has ever been leased may have written a document, which a write now deletes.
            task.needs_fetch, task.needs_write = False, task.lease > 0
        self._store.settle(task, now)
