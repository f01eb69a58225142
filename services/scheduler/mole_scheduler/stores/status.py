"""What the scheduler writes down for `mole status`: each stage's workers, and the missing backends."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from mole.database.bulk import upsert
from mole.database.tables import shortages, stages
from mole.missing_backends import MissingBackend

_FORGET = delete(shortages).where(
    shortages.c.backend == bindparam("backend"), shortages.c.source == bindparam("source")
)


class StageRow(NamedTuple):
    name: str
    workers: list[str]
    leased: int
    problem: str | None


class StatusStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._missing = {MissingBackend(*row) for row in connection.execute(select(shortages))}

    def save_stages(self, found: Iterable[StageRow], now: float) -> None:
        rows = [
            row._asdict()
            | {"workers": len(row.workers), "worker_names": "\n".join(sorted(row.workers)), "seen_at": now}
            for row in found
        ]
        upsert(self._connection, stages, rows)

    def save_missing_backends(self, found: set[MissingBackend]) -> None:
        if gone := self._missing - found:
            self._connection.execute(
                _FORGET, [{"backend": each.backend, "source": each.source} for each in gone]
            )
        upsert(self._connection, shortages, [each._asdict() for each in found - self._missing])
        self._missing = found
