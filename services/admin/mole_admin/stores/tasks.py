"""Tasks to show, by their URL, keys or failure. Those that have been purged are left out."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, select, text, tuple_

from mole.database.bulk import chunks
from mole.database.queue_names import split_queue_name
from mole.database.tables import IS_TROUBLED, State, aliases, tasks
from mole.keys import url_hash
from mole.spec.model import ROBOTS, Backend
from mole_scheduler.stores.task_rows import SELECT_TASKS, TaskRows
from mole_scheduler.task import Task

_MOST_TASKS = 50
# Written so that only `tasks_troubled` suits it. With `source = …` PostgreSQL may scan the primary key,
# and with more conditions it expects so few rows that it reads them all and sorts them.
_NEWEST_FIRST = (
    select(*tasks.c["id", "key", "url", "error", "attempts", "state", "due", "sources", "kind"])
    .where(text(IS_TROUBLED))
    .order_by(tasks.c.source.desc(), tasks.c.id.desc())
    .with_hint(tasks, "INDEXED BY tasks_troubled", "sqlite")  # after an ANALYZE it may prefer another
)


class Failure(NamedTuple):
    id: int
    key: bytes
    url: str | None
    error: str
    attempts: int
    state: State
    due: float


def failures_of(connection: Connection, source: str, limit: int, before: int = 2**63 - 1) -> list[Failure]:
    """The newest first."""
    query = _NEWEST_FIRST.where(tasks.c.source >= source).limit(limit)
    place = tuple_(*tasks.c["source", "id"])
    found: list[Failure] = []
    while len(found) < limit and (rows := connection.execute(query.where(place < (source, before))).all()):
        found += [
            Failure(row.id, row.key, row.url, row.error, row.attempts, State(row.state), row.due)
            for row in rows
            if row.sources and row.kind != ROBOTS
        ]
        before = rows[-1].id
    return found[:limit]


def tasks_of_url(connection: Connection, url: str, keys: Iterable[bytes]) -> list[Task]:
    """The oldest first: those that fetch it, those whose item links to it, and those with these keys."""
    conditions = [column == url_hash(url) for column in (tasks.c.url_hash, tasks.c.link_hash)]
    conditions += [tasks.c.key.in_(chunk) for chunk in chunks(keys)]
    queries = (SELECT_TASKS.where(condition).limit(_MOST_TASKS) for condition in conditions)
    found = {task.id: task for query in queries for task in _read(connection, query)}
    return [found[number] for number in sorted(found)][:_MOST_TASKS]


def tasks_with_keys(connection: Connection, keys: Iterable[bytes]) -> Iterator[Task]:
    for chunk in chunks(keys):
        yield from _read(connection, SELECT_TASKS.where(tasks.c.key.in_(chunk)))


def tasks_with_aliases(connection: Connection, keys: Iterable[bytes]) -> Iterator[Task]:
    for chunk in chunks(keys):
        targets = connection.scalars(select(aliases.c.task_key).where(aliases.c.key.in_(chunk))).all()
        yield from tasks_with_keys(connection, targets[:_MOST_TASKS])


def url_of_parent(connection: Connection, task: Task) -> str | None:
    url: str | None = connection.scalar(select(tasks.c.url).where(tasks.c.id == (task.parent or 0)))
    return url


def backend_of(task: Task) -> Backend:
    """Of one that is queued for a fetch, or being fetched."""
    return split_queue_name(task.queue)[0]


def _read(connection: Connection, query: Any) -> list[Task]:
    return [task for task in TaskRows(connection).read(query) if task.sources]
