"""What the scheduler last saved about the running workers, and about the backends that none offers."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from mole.database import notifier
from mole.database.tables import shortages, stages
from mole.missing_backends import MissingBackend
from mole.runtime.reporter import SILENT_AFTER
from mole.spec.model import Source


class Stage(NamedTuple):
    workers: int
    leased: int
    problem: str | None
    worker_names: list[str]


def live_stages(connection: Connection, now: float) -> dict[str, Stage]:
    """Empty unless a scheduler is running, since only that gets the workers' heartbeats."""
    live = _lately_seen(connection, now)
    return live if "scheduler" in live and live["scheduler"].workers else {}


def live_notifiers(connection: Connection, now: float) -> list[str]:
    """The name of the one that leads, if any does. It saves its own heartbeat."""
    stage = _lately_seen(connection, now).get(notifier.STAGE)
    return stage.worker_names if stage else []


def _lately_seen(connection: Connection, now: float) -> dict[str, Stage]:
    return {
        row.name: Stage(row.workers, row.leased, row.problem, (row.worker_names or "").splitlines())
        for row in connection.execute(select(stages))
        if abs(now - row.seen_at) < SILENT_AFTER
    }


def names_that_miss_a_backend(connection: Connection) -> list[str]:
    return list({MissingBackend._make(row).source for row in connection.execute(select(shortages))})


def read_missing_backends(connection: Connection, sources: Mapping[str, Source]) -> list[MissingBackend]:
    """Without those of sources that have been paused, removed or edited since a scheduler last looked."""
    return [
        each
        for each in map(MissingBackend._make, connection.execute(select(shortages)))
        if (source := sources.get(each.source))
        and source.enabled
        and (each.backend in source.backends or (each.backend == "http" and source.robots))
    ]
