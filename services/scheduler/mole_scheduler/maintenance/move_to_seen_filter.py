"""Replacing finished tasks, with their aliases and entries, by keys in their sources' seen filters."""

from collections import defaultdict
from collections.abc import Collection

from mole.database.seen_filter import SHARED_SCOPE, deletion_mark
from mole.keys import task_key, url_hash
from mole.spec.model import AUTO_ARTICLE
from mole_scheduler.offers.seen_filters import marks_of
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task


def move_to_seen_filter(stores: Stores, tasks: Collection[Task]) -> None:
    groups = defaultdict(list)
    for task in tasks:
        groups[task.sources].append(task)
        stores.tasks.delete(task)
    for names, group in groups.items():
        keys = [task.key for task in group]
        keys += stores.tasks.pop_aliases(keys)
        for name in names:
            _remember(stores, name, group, keys)


def _remember(stores: Stores, name: str, tasks: list[Task], keys: list[bytes]) -> None:
    marks, by_key = set(keys), {task.key: task for task in tasks}
    for key, entry in stores.entries.of_tasks(name, keys).items():
        marks.update(marks_of(entry, by_key[key].row_hash if key in by_key else None))
    stores.entries.forget_these(name, keys)
    deleted = [task for task in tasks if task.deleted]
    marks.update(deletion_mark(url_hash(task.url)) for task in deleted if task.url)
    marks.update(deletion_mark(task.link_hash) for task in deleted if task.link_hash)
    stores.seen.add(name, marks)
    articles = ((task.key, task.url) for task in tasks if task.url and task.kind == AUTO_ARTICLE)
    stores.seen.add(
        SHARED_SCOPE, [key for key, url in articles if key == task_key(SHARED_SCOPE, AUTO_ARTICLE, url)]
    )
    stores.stats.count_compacted(name, sum(task.has_document for task in tasks))
