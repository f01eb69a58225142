"""A source's tasks whose last attempt has failed."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, select, text, tuple_

from mole.database.tables import IS_TROUBLED, State, tasks
from mole.spec.model import ROBOTS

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

    def read(before: int) -> Iterator[Failure]:
        query = _NEWEST_FIRST.where(tasks.c.source >= source).limit(limit)
        while rows := connection.execute(
            query.where(tuple_(*tasks.c["source", "id"]) < (source, before))
        ).all():
            for row in rows:
                if row.sources and row.kind != ROBOTS:
                    yield Failure(
                        row.id, row.key, row.url, row.error, row.attempts, State(row.state), row.due
                    )
            before = rows[-1].id

    return list(islice(read(before), limit))
