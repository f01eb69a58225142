"""`mole status`: the sources' statuses, and the stages that work is stuck at."""

import time

from msgspec import Struct

from mole.database.engine import Connection, Database
from mole.database.news import has_alerts
from mole.database.sources import read_sources
from mole.missing_backends import MissingBackend, describe_missing_backends
from mole.runtime.sqlite_files import disk_is_full
from mole.units import count_of
from mole_admin.status.sources import SourceHealth, SourceStatus, read_health
from mole_admin.status.storage import storage_problems
from mole_admin.stores.service_health import (
    Stage,
    live_notifiers,
    live_stages,
    names_that_miss_a_backend,
    read_missing_backends,
)
from mole_admin.stores.source_list import suspect_names, waiting_work

MOST_SUSPECTS = 200


class StageStatus(Struct):
    name: str
    workers: int
    waiting: int
    problem: str | None = None
    worker_names: list[str] = []


class Status(Struct):
    ok: bool
    stages: list[StageStatus]
    sources: list[SourceStatus]
    archive_problem: str | None = None
    index_problem: str | None = None


def current_status(database: Database, now: float | None = None) -> tuple[Status, list[SourceHealth]]:
    with database.transaction(read_only=True) as connection:
        health = read_health(connection, now=now)
        now = now or time.time()
        live = live_stages(connection, now)
        readable = {each.stored.name: each.stored.source for each in health if each.stored.source}
        missing = read_missing_backends(connection, readable)
        of_alerts = [_notifier_status(connection, now)] if has_alerts(connection) else []
    sources = [each.status for each in health]
    pending = sum(source.pending for source in sources if source.enabled)
    due = sum(each.next_poll is not None and each.next_poll <= now for each in health)
    return _status(database, sources, live, missing, pending, due, of_alerts), health


def trouble(database: Database) -> Status:
    """Its sources are only the flagged ones, and of very many only the first. So it reads few sources."""
    now = time.time()
    with database.transaction(read_only=True) as connection:
        suspects = read_health(connection, suspect_names(connection, "", MOST_SUSPECTS), now)
        lacking = read_sources(connection, names_that_miss_a_backend(connection)[:MOST_SUSPECTS])
        missing = read_missing_backends(connection, {row.name: row.source for row in lacking if row.source})
        live, (pending, due) = live_stages(connection, now), waiting_work(connection, now)
        of_alerts = [_notifier_status(connection, now)] if has_alerts(connection) else []
    flagged = [each.status for each in suspects if each.status.problem]
    return _status(database, flagged, live, missing, pending, due, of_alerts)


def _status(
    database: Database,
    sources: list[SourceStatus],
    live: dict[str, Stage],
    missing: list[MissingBackend],
    pending: int,
    due: int,
    of_alerts: list[StageStatus],
) -> Status:
    scheduler, fetcher, _ = stages = _stage_statuses(live, pending, due)
    if not (live and live["scheduler"].problem):  # cut off from the broker, it cannot tell what is offered
        fetcher.waiting += sum(each.queued for each in missing)
        problems = [fetcher.problem, *describe_missing_backends(missing, is_current=bool(live))]
        fetcher.problem = " Also, ".join(filter(None, problems)) or None
    if scheduler.waiting and database.path and disk_is_full(database.path):  # it cannot even write that down
        scheduler.problem = "the database's disk is full. Free some space; nothing is lost."
    stages += of_alerts
    flagged = any(stage.problem for stage in stages) or any(source.problem for source in sources)
    problems_in_storage = storage_problems(database.settings)
    return Status(not (flagged or any(problems_in_storage)), stages, sources, *problems_in_storage)


def _notifier_status(connection: Connection, now: float) -> StageStatus:
    from mole_admin.status.notifier import notifier_backlog

    names = live_notifiers(connection, now)
    return StageStatus("notifier", len(names), *notifier_backlog(connection, is_running=bool(names)), names)


def _stage_statuses(live: dict[str, Stage], pending: int, due: int) -> list[StageStatus]:
    """A stage is flagged only when work waits on it."""
    scheduler = StageStatus("scheduler", int(bool(live)), pending + due)
    if not live:
        if scheduler.waiting:
            work = " and ".join(count_of(n, noun) for n, noun in ((due, "poll"), (pending, "task")) if n)
            scheduler.problem = f"not running, with {work} waiting. Start `mole run` or `mole scheduler`."
        return [scheduler, StageStatus("fetcher", 0, 0), StageStatus("processor", 0, 0)]
    cut_off = live["scheduler"].problem
    scheduler.problem = cut_off if scheduler.waiting else None
    statuses = [scheduler]
    for name in "fetcher", "processor":
        stage = StageStatus(name, live[name].workers, live[name].leased)
        if stage.waiting and not cut_off:
            absent = f"none is running, with {count_of(stage.waiting, 'task')} waiting. Start `mole {name}`."
            stage.problem = live[name].problem if stage.workers else absent
        statuses.append(stage)
    for stage in statuses:
        stage.worker_names = live[stage.name].worker_names
    return statuses
