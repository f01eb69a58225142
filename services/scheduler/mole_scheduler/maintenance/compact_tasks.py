"""Replacing finished tasks, with their aliases and entries, by keys in their sources' filters."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from mole.database.bulk import chunks
from mole.database.seen_filter import SHARED_SCOPE, deletion_mark
from mole.database.tables import aliases
from mole.keys import task_key, url_hash
from mole.spec.model import AUTO_ARTICLE, Source
from mole_scheduler.offers.feed_entries import EntryStore
from mole_scheduler.offers.seen_filters import SeenFilters, marks_of
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


class Folding:
    def __init__(
        self,
        connection: Connection,
        store: TaskStore,
        entries: EntryStore,
        registry: SourceRegistry,
        filters: SeenFilters,
    ) -> None:
        self._connection = connection
        self._store = store
        self._entries = entries
        self._registry = registry
        self._filters = filters

    def fold(self, tasks: Collection[Task]) -> None:
        """All their sources must be in the catalogue, and the store flushed."""
        groups = defaultdict(list)
        for task in tasks:
            groups[task.sources].append(task)
            self._store.delete(task)
        for names, group in groups.items():
            keys = [task.key for task in group]
            keys += self._take_aliases(keys)
            for subscription in filter(None, map(self._registry.get, names)):
                self._remember(subscription.source, group, keys)

    def _remember(self, source: Source, tasks: list[Task], keys: list[bytes]) -> None:
        name, marks = source.name, set(keys)
        shown = self._entries.of_tasks(name, keys)
        self._entries.forget_these(name, keys)
        by_key = {task.key: task for task in tasks}
        for key, entry in shown.items():
            marks.update(marks_of(entry, by_key[key].row_hash if key in by_key else None))
        deleted = [task for task in tasks if task.deleted]
        marks.update(deletion_mark(url_hash(task.url)) for task in deleted if task.url)
        marks.update(deletion_mark(task.link_hash) for task in deleted if task.link_hash)
        self._filters.add(name, marks)
        articles = ((task.key, task.url) for task in tasks if task.url and task.kind == AUTO_ARTICLE)
        self._filters.add(
            SHARED_SCOPE, [key for key, url in articles if key == task_key(SHARED_SCOPE, AUTO_ARTICLE, url)]
        )
        self._filters.count_documents(name, sum(task.has_document for task in tasks))

    def _take_aliases(self, keys: Collection[bytes]) -> list[bytes]:
        found: list[bytes] = []
        for chunk in chunks(keys):
            found += self._connection.scalars(select(aliases.c.key).where(aliases.c.task_key.in_(chunk)))
            self._connection.execute(delete(aliases).where(aliases.c.task_key.in_(chunk)))
        return found + self._take_aliases(found) if found else found
