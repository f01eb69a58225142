"""The tasks that one turn touches: each is read once, changed in memory, and written in a batch."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from msgspec import Struct
from sqlalchemy import Connection, delete

from mole.clock import Clock
from mole.crawl_bounds import bound_passed
from mole.database.bulk import select_by_keys, upsert
from mole.database.tables import State, aliases
from mole.keys import url_hash
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats, Tally, tally
from mole_scheduler.stores.task_rows import Snapshot, TaskRows, snapshot
from mole_scheduler.task import PROCESSING, QUEUED, SHARED, WAITING, WRITES, Task

_ALIASES = "SELECT key, task_key FROM aliases WHERE key"
_LONGEST_ALIAS_CHAIN = 4


class _Saved(Struct):
    """A task as the database has it."""

    row: Snapshot
    tally: Tally


class TaskStore:
    def __init__(self, connection: Connection, registry: SourceRegistry, stats: Stats, clock: Clock) -> None:
        self.rows = TaskRows(connection)
        self.clock = clock
        self._connection = connection
        self._registry = registry
        self._stats = stats
        # An id that `keep` has passed, or that dates from before a step of the clock, stays used.
        self._last_id = max(self.rows.last_id(), stats.last_expired, clock.last_task)
        self._last_written = self.rows.last_written()
        self._tasks: dict[bytes, Task] = {}
        self._saved: dict[Task, _Saved] = {}
        self._changed: dict[Task, None] = {}
        self._deleted: dict[Task, None] = {}
        self._new_aliases: dict[bytes, bytes] = {}
        self._unknown: set[bytes] = set()  # keys that the database has no task or alias for
        self._by_text: dict[int, dict[Task, None]] = {}  # those that the database is yet to have so
        self._new_texts: set[int] = set()  # that no task in the database has
        self._touched: list[Task] = []
        self._fetched: list[Task] = []
        self.next_due = self.rows.next_due() or math.inf

    def track(self, read: Iterable[Task]) -> list[Task]:
        """Tasks fresh from the database, each replaced by its copy in memory if there is one."""
        tracked = []
        for task in read:
            if task.key not in self._tasks:
                self._tasks[task.key] = task
                self._saved[task] = _Saved(snapshot(task), tally(task))
                self._touched.append(task)
            tracked.append(self._tasks[task.key])
        return [task for task in tracked if task not in self._deleted]

    def find(self, keys: Collection[bytes], depth: int = _LONGEST_ALIAS_CHAIN) -> dict[bytes, Task]:
        """The task that each key names, itself or as an alias."""
        unread = {key for key in keys if key not in self._tasks} - self._unknown
        self.track(self.rows.with_keys(unread))
        found = {key: task for key in keys if (task := self._tasks.get(key)) and task not in self._deleted}
        # A task that was joined to another stays, with no source, until its document is deleted.
        unsettled = {key for key in keys if key not in found or not found[key].sources}
        stored = select_by_keys(self._connection, _ALIASES, unsettled - self._unknown if depth else ())
        targets = {bytes(key): bytes(task_key) for key, task_key in stored}
        targets |= {key: self._new_aliases[key] for key in unsettled if key in self._new_aliases}
        if targets and depth:
            behind = self.find(set(targets.values()), depth - 1)
            found |= {key: behind[target] for key, target in targets.items() if target in behind}
        return found

    def look_ahead(self, keys: Collection[bytes]) -> None:
        """One lookup for what several calls of `find` are about to ask, which holds until the next flush."""
        unread = {key for key in keys if key not in self._tasks}
        self.track(self.rows.with_keys(unread))
        missing = {key for key in unread if key not in self._tasks}
        self._unknown |= missing - {
            bytes(key) for key, _ in select_by_keys(self._connection, _ALIASES, missing)
        }

    def find_one(self, key: bytes) -> Task | None:
        return self.find([key]).get(key)

    def with_link(self, link_hash: int) -> list[Task]:
        self.track(self.rows.with_link(link_hash))
        return [
            task for task in self._tasks.values() if task.link_hash == link_hash and task not in self._deleted
        ]

    def look_ahead_for_texts(self, hashes: set[int]) -> None:
        self._new_texts = hashes - self.rows.texts_among(hashes)

    def with_text(self, task: Task, text_hash: int, most: int) -> list[Task]:
        """The others whose page has this text. The task is one of them from now on."""
        known = self._by_text.setdefault(text_hash, {})
        stored = () if text_hash in self._new_texts else self.rows.with_text(text_hash, most)
        found = [*islice(known, most), *self.track(stored)]
        known[task] = None
        return [
            other
            for other in dict.fromkeys(found)
            if other is not task
            and other.digest
            and other.digest.text == text_hash
            and other not in self._deleted
        ]

    def with_urls(self, hashes: Collection[int]) -> Iterator[tuple[int, Task]]:
        for task in self.track(self.rows.with_urls(hashes)):
            found = task.link_hash or url_hash(task.url or "")
            if found in hashes:
                yield found, task

    def create(
        self, key: bytes, kind: str, url: str | None, source: str, parent: int | None, now: float
    ) -> Task:
        """A new task, which the caller must settle."""
        self._last_id += 1
        task = self._tasks[key] = Task(self._last_id, key, kind, now, parent, source, (source,), url)
        task.needs_fetch, task.needs_write = url is not None, url is None
        self._touched.append(task)
        return task

    def number_write(self, task: Task, document_hash: int | None, now: float) -> None:
        """Puts a write that may have changed the task's document in the order that cursors follow."""
        if document_hash is None or document_hash != task.document_hash:
            # By the clock too, so that numbers still rise after a purge or a restored backup.
            task.written = self._last_written = max(self.clock.number(now), self._last_written + 1)
            task.document_hash = document_hash

    def alias(self, key: bytes, task: Task) -> None:
        self._new_aliases[key] = task.key

    def drop_aliases(self, task: Task, but: bytes) -> None:
        self._connection.execute(delete(aliases).where(aliases.c.task_key == task.key, aliases.c.key != but))

    def delete(self, task: Task) -> None:
        self._deleted[task] = None

    def move(self, task: Task, state: State) -> None:
        task.state = state
        self._changed[task] = None
        if state == WAITING:
            self.next_due = min(self.next_due, task.due)

    def note_fetched(self, task: Task) -> None:
        """A plain page is soon done too, so this is written only by `catch_up`, if it still holds then.

        After a crash, it is as if the fetcher's report had been lost, and the processor's ends the task.
        """
        if "/" in task.queue:
            self.move(task, PROCESSING)  # its backend's backlog is counted by its state
        else:
            task.state = PROCESSING
            self._fetched.append(task)

    def catch_up(self) -> None:
        self._changed |= dict.fromkeys(task for task in self._fetched if task.state == PROCESSING)
        self._fetched.clear()

    def park(self, task: Task) -> None:
        task.queue = SHARED if len(task.sources) > 1 else task.source
        self.move(task, State.PARKED)

    def save(self, task: Task, now: float) -> None:
        """Saves a changed task, in the state that its needs call for. A leased one stays leased."""
        if task.leased:
            self._changed[task] = None
        elif not task.sources and not task.needs_write:
            self.delete(task)
        else:
            state, fetch = task.next_state(now)
            if fetch and self.is_out_of_bounds(task):
                state, fetch = State.HELD, False
            elif fetch:
                task.take_place_in_line(now)
            task.queue = self._registry.queue_of(task) if fetch else WRITES
            self.move(task, state)

    def is_out_of_bounds(self, task: Task) -> bool:
        if not (
            task.crawl_state and task.is_untaken_link and (subscription := self._registry.get(task.source))
        ):
            return False
        source = subscription.source
        pages_left = self._stats.get(source.name).history.pages_left(source)
        return bound_passed(source, task.kind, task.url or "", task.crawl_state, pages_left) is not None

    def flush(self) -> list[Task]:
        """Writes the changes, and gives the changed tasks that are now queued."""
        self._unknown.clear()
        self._by_text.clear()
        self._new_texts.clear()
        if not (self._changed or self._deleted or self._new_aliases):
            return []
        new: list[Snapshot] = []
        # Tasks that have come to the same state tend to have changed in the same columns.
        updates: defaultdict[int, list[tuple[Snapshot, Snapshot]]] = defaultdict(list)
        changed = [task for task in self._changed if task not in self._deleted]
        for task in changed:
            before, after = self._saved.get(task), _Saved(snapshot(task), tally(task))
            self._saved[task] = after
            if before:
                updates[task.state].append((before.row, after.row))
            else:
                new.append(after.row)
            if not before or before.tally != after.tally:
                self._stats.replace(before.tally if before else None, after.tally)
        for task in self._deleted:
            if before := self._saved.pop(task, None):
                self._stats.add(before.tally, -1)
            if self._tasks.get(task.key) is task:
                del self._tasks[task.key]
        self.rows.delete([task.id for task in self._deleted])
        self.rows.insert(new)
        for changes in updates.values():
            self.rows.update(changes)
        upsert(
            self._connection, aliases, [{"key": key, "task_key": to} for key, to in self._new_aliases.items()]
        )
        self._new_aliases.clear()
        self._touched += changed
        self._changed.clear()
        self._deleted.clear()
        return [task for task in changed if task.state == QUEUED]

    def end_turn(self) -> None:
        """Only leased tasks stay in memory, so the window bounds it."""
        for task in self._touched:
            if not task.leased and task in self._saved:
                del self._saved[task], self._tasks[task.key]
        self._touched.clear()
