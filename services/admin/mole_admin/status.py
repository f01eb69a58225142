"""The health of each stage and source, from counts that the scheduler keeps."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, select

from mole.database.batches import waiting_tasks
from mole.database.sources import StoredSource, read_sources
from mole.database.tables import source_stats, stages
from mole.reporter import SILENT_AFTER
from mole.units import count_of, format_time


class StageStatus(Struct):
    name: str
    workers: int
    waiting: int
    problem: str | None = None


class SourceStatus(Struct):
    name: str
    url: str | None
    enabled: bool
    documents: int = 0
    pending: int = 0
    retrying: int = 0
    failed: int = 0
    polled_at: str | None = None
    last_failure: str | None = None
    problem: str | None = None


class Status(Struct):
    ok: bool
    stages: list[StageStatus]
    sources: list[SourceStatus]


def read_status(connection: Connection, now: float, *, disk_is_full: bool = False) -> Status:
    stats = {row.name: row for row in connection.execute(select(source_stats))}
    stored = read_sources(connection)
    sources = [_source_status(source, stats.get(source.name)) for source in stored]
    in_inbox = waiting_tasks(connection)
    for source in sources:
        source.pending += in_inbox.get(source.name, 0)
    pending = sum(source.pending for source in sources if source.enabled)
    due = sum(_poll_is_due(source, stats.get(source.name), now) for source in stored)
    rows = {row.name: row for row in connection.execute(select(stages)) if now - row.seen_at < SILENT_AFTER}
    stage_list = _stage_statuses(rows, pending, due)
    if disk_is_full and stage_list[0].waiting:  # the scheduler cannot even write that down
        stage_list[0].problem = "the database's disk is full. Free some space; nothing is lost."
    flagged = any(stage.problem for stage in stage_list) or any(source.problem for source in sources)
    return Status(not flagged, stage_list, sources)


def _source_status(stored: StoredSource, stats: Any) -> SourceStatus:
    status = SourceStatus(stored.name, stored.url, stored.enabled)
    if stats:
        status.documents, status.pending = stats.documents, stats.pending
        status.retrying, status.failed = stats.retrying, stats.failed
        status.polled_at = stats.polled_at and format_time(stats.polled_at)
        status.last_failure = stats.last_failure if stats.failed or stats.retrying else None
    if stored.enabled:
        status.problem = stored.problem or (stats and stats.poll_error)
    return status


def _poll_is_due(stored: StoredSource, stats: Any, now: float) -> bool:
    if not (stored.enabled and stored.source and stored.url):
        return False
    return not (stats and stats.polled_at) or stats.polled_at + stored.source.interval <= now


def _stage_statuses(rows: dict[str, Any], pending: int, due: int) -> list[StageStatus]:
    """A stage is flagged only when work waits on it."""
    scheduler = StageStatus("scheduler", rows["scheduler"].workers if rows else 0, pending + due)
    if not scheduler.workers:
        if scheduler.waiting:
            work = " and ".join(count_of(n, noun) for n, noun in ((due, "poll"), (pending, "task")) if n)
            scheduler.problem = f"not running, with {work} waiting. Start `mole run` or `mole scheduler`."
        # Only the scheduler hears from the workers.
        return [scheduler, StageStatus("fetcher", 0, 0), StageStatus("processor", 0, 0)]
    cut_off = rows["scheduler"].problem
    scheduler.problem = cut_off if scheduler.waiting else None
    statuses = [scheduler]
    for name in "fetcher", "processor":
        stage = StageStatus(name, rows[name].workers, rows[name].leased)
        if stage.waiting and not cut_off:
            absent = f"none is running, with {count_of(stage.waiting, 'task')} waiting. Start `mole {name}`."
            stage.problem = rows[name].problem if stage.workers else absent
        statuses.append(stage)
    return statuses
