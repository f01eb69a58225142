"""The tasks that one turn touches: each is read once, changed in memory, and written in a batch."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from msgspec import Struct
from sqlalchemy import Connection, delete, select

from mole.clock import Clock
from mole.crawl_bounds import bound_passed
from mole.database.bulk import chunks, select_by_keys, upsert
from mole.database.news import Write, add_news
from mole.database.tables import aliases
from mole.keys import url_hash
from mole.messages import Done
from mole_scheduler.stores.backend_counts import backlog_of
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats, Tally, tally
from mole_scheduler.stores.task_rows import Snapshot, TaskRows, snapshot
from mole_scheduler.task import PROCESSING, QUEUED, WAITING, Task

_ALIASES = "SELECT key, task_key FROM aliases WHERE key"
_LONGEST_ALIAS_CHAIN = 4
_MOST_DUE_AT_ONCE = 1000


class _Saved(Struct):
    """A task as the database has it."""

    row: Snapshot
    tally: Tally


class TaskStore:
    def __init__(self, connection: Connection, registry: SourceRegistry, stats: Stats, clock: Clock) -> None:
        self.rows = TaskRows(connection)
        self._clock = clock
        self._connection = connection
        self._sources = registry
        self._stats = stats
        # An id that `keep` has passed, or that dates from before a step of the clock, stays used.
        self._last_id = max(self.rows.last_id(), stats.last_expired, clock.last_task)
        self._last_written = self.rows.last_written()
        self._tasks: dict[bytes, Task] = {}
        self._saved: dict[Task, _Saved] = {}
        self._changed: dict[Task, None] = {}
        self._deleted: dict[Task, None] = {}
        self._new_aliases: dict[bytes, bytes] = {}
        self._news: list[Write] = []
        self._unknown: set[bytes] = set()  # keys that the database has no task or alias for
        self._by_text: dict[int, dict[Task, None]] = {}  # those that the database is yet to have so
        self._new_texts: set[int] = set()  # that no task in the database has
        self._touched: list[Task] = []
        self._processing: list[Task] = []  # which the database still has as fetching
        self._newly_queued: dict[Task, None] = {}
        self.keys_to_free: set[bytes] = set()  # of tasks whose documents have been deleted
        self.read_count = 0
        self.next_due = self.rows.next_due() or math.inf

    @property
    def last_id(self) -> int:
        return self._last_id

    def track(self, read: Iterable[Task]) -> list[Task]:
        """Tasks fresh from the database, each replaced by its copy in memory if there is one."""
        tracked = []
        for task in read:
            if task.key not in self._tasks:
                self._tasks[task.key] = task
                self._saved[task] = _Saved(snapshot(task), tally(task))
                self._touched.append(task)
            tracked.append(self._tasks[task.key])
        self.read_count += len(tracked)
        return [task for task in tracked if task not in self._deleted]

    def find(self, keys: Collection[bytes], depth: int = _LONGEST_ALIAS_CHAIN) -> dict[bytes, Task]:
        """The task that each key names, itself or as an alias."""
        unread = {key for key in keys if key not in self._tasks} - self._unknown
        self.track(self.rows.with_keys(unread))
        found = {key: task for key in keys if (task := self._tasks.get(key)) and task not in self._deleted}
        # A task that was merged into another stays, dropped, until its document is deleted.
        unresolved = {key for key in keys if key not in found or found[key].is_dropped}
        stored = select_by_keys(self._connection, _ALIASES, unresolved - self._unknown if depth else ())
        targets = {bytes(key): bytes(task_key) for key, task_key in stored}
        targets |= {key: self._new_aliases[key] for key in unresolved if key in self._new_aliases}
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

    def number_write(self, task: Task, document_hash: int | None, now: float) -> None:
        """Puts a write that may have changed the task's document in the order that export cursors follow.

        With one writer, the numbers become visible in order, so a cursor is the last one that was read.
        """
        if document_hash is None or document_hash != task.document_hash:
            task.written, task.document_hash = self._next_number(now), document_hash

    def _next_number(self, now: float) -> int:
        # By the clock too, so that numbers still rise after a purge or a restored backup.
        self._last_written = max(self._clock.number(now), self._last_written + 1)
        return self._last_written

    def note_stored(self, task: Task, report: Done, cause: int | None, now: float) -> None:
        """Numbers the write. A new version is also put before the alerts."""
        known = task.version or int(task.has_document)
        is_news = report.version > known or (
            bool(report.page_fields or report.digest) and task.has_a_stand_in
        )
        if is_news:
            task.document_hash = None  # even if it has come back to what it was
        self.number_write(task, report.document_hash, now)
        if is_news:
            self._news.append(Write(self._last_written, task.key, task.source, known, report.version, cause))
            task.version = report.version if report.version > 1 else task.version
        if not known and task.needs_write:  # sources may have joined since it was leased
            for source in task.sources[1:]:
                self._news.append(Write.of_further_source(self._next_number(now), task.key, source, cause))

    def note_further_source(self, task: Task, source: str, cause: int | None, now: float) -> None:
        """Before the task gets that source. To an alert on that one alone, its document is new."""
        if source not in task.sources and task.has_document and not (task.deleted or task.is_dropped):
            self._news.append(Write.of_further_source(self._next_number(now), task.key, source, cause))

    def note_expired(self, task: Task, now: float) -> None:
        if task.has_document:
            self._news.append(Write.of_expiry(self._next_number(now), task.key, task.source))

    def alias(self, key: bytes, task: Task) -> None:
        self._new_aliases[key] = task.key

    def drop_aliases(self, task: Task, but: bytes) -> None:
        self._connection.execute(delete(aliases).where(aliases.c.task_key == task.key, aliases.c.key != but))

    def pop_aliases(self, keys: Collection[bytes]) -> list[bytes]:
        """Deletes the aliases of these keys, and of those in turn."""
        found: list[bytes] = []
        for chunk in chunks(keys):
            found += self._connection.scalars(select(aliases.c.key).where(aliases.c.task_key.in_(chunk)))
            self._connection.execute(delete(aliases).where(aliases.c.task_key.in_(chunk)))
        return found + self.pop_aliases(found) if found else found

    def save(self, task: Task, now: float) -> None:
        """Saves a new or changed task, in the state that its needs call for. A leased one stays leased."""
        if not task.id:
            task.id = self._last_id = self._last_id + 1
            self._tasks[task.key] = task
        if not task.leased:
            task.advance(self._site_queue_of, now)
            if task.is_dropped and not task.needs_write:
                self.delete(task)
            elif task.state == WAITING:
                self.next_due = min(self.next_due, task.due)
        self._changed[task] = None

    def _site_queue_of(self, task: Task) -> str | None:
        return None if self.is_out_of_bounds(task) else self._sources.queue_of(task)

    def save_in_place(self, task: Task) -> None:
        """For a change that has no bearing on its state."""
        self._changed[task] = None

    def park(self, task: Task) -> None:
        task.park()
        self._changed[task] = None

    def delete(self, task: Task) -> None:
        self._deleted[task] = None

    def start_processing(self, task: Task) -> None:
        """A plain page is soon done too, so only `save_processing` writes this, if it still holds then.

        After a crash, it is as if the fetcher's report had been lost, and the processor's ends the task.
        """
        is_counted = backlog_of(task) is not None
        task.start_processing()
        if is_counted:
            self._changed[task] = None
        else:
            self._processing.append(task)

    def save_processing(self) -> None:
        self._changed |= dict.fromkeys(task for task in self._processing if task.state == PROCESSING)
        self._processing.clear()

    def queue_due(self, now: float) -> None:
        if self.next_due <= now:
            self.flush()
            for task in self.track(self.rows.due(now, _MOST_DUE_AT_ONCE)):
                self.save(task, now)
            self.flush()
            self.next_due = self.rows.next_due() or math.inf

    def pop_newly_queued(self) -> list[Task]:
        """As the database then has them."""
        self.flush()
        queued, self._newly_queued = self._newly_queued, {}
        return [task for task in queued if task.state == QUEUED]

    def is_out_of_bounds(self, task: Task) -> bool:
        if not (task.crawl_state and task.is_untaken_link and (source := self._sources.source(task.source))):
            return False
        pages_left = self._stats.get(source.name).history.pages_left(source)
        return bound_passed(source, task.kind, task.url or "", task.crawl_state, pages_left) is not None

    def flush(self) -> None:
        self._unknown.clear()
        self._by_text.clear()
        self._new_texts.clear()
        if not (self._changed or self._deleted or self._new_aliases):
            return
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
        if self._news:
            add_news(self._connection, self._news)
            self._news.clear()
        self._touched += changed
        self._changed.clear()
        self._deleted.clear()
        self._newly_queued |= {task: None for task in changed if task.state == QUEUED}

    def end_turn(self) -> None:
        """Only leased tasks stay in memory, so the window bounds it."""
        for task in self._touched:
            if not task.leased and task in self._saved:
                del self._saved[task], self._tasks[task.key]
        self._touched.clear()
