"""A source's tasks that have failed, or wait for another attempt."""

from typing import NamedTuple

from sqlalchemy import Connection, select, text

from mole.database.tables import IS_TROUBLED, State, tasks
from mole.spec.model import ROBOTS

IS_FAILURE = tasks.c.state.in_((State.FAILED, State.WAITING)) & text(IS_TROUBLED)


class Failure(NamedTuple):
    id: int
    key: bytes
    url: str | None
    error: str
    attempts: int
    next_attempt: float | None  # None once it is set aside


def failures_of(connection: Connection, source: str, limit: int, before: int = 2**63 - 1) -> list[Failure]:
    """The newest first."""
    query = select(*tasks.c["id", "key", "url", "error", "attempts", "state", "due"]).where(
        IS_FAILURE,
        tasks.c.source == source,
        tasks.c.id < before,
        tasks.c.sources != "",
        tasks.c.kind != ROBOTS,
    )
    return [
        Failure(
            row.id, row.key, row.url, row.error, row.attempts, row.due if row.state == State.WAITING else None
        )
        for row in connection.execute(query.order_by(tasks.c.id.desc()).limit(limit))
    ]
