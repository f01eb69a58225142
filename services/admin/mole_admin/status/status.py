"""`mole status`: the sources' statuses, and the stages that work is stuck at."""

import time
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from mole.database.engine import Connection, Database
from mole.database.news import has_alerts
from mole.database.sources import read_sources
from mole.missing_backends import MissingBackend, describe_missing_backends
from mole.runtime.sqlite_files import disk_is_full
from mole.units import count_of
from mole_admin.status.sources import SourceHealth, SourceStatus, health_in_turn, read_health
from mole_admin.status.storage import storage_problems
from mole_admin.stores.service_health import (
    Stage,
    live_notifiers,
    live_stages,
    names_that_miss_a_backend,
    read_missing_backends,
)
from mole_admin.stores.source_list import count_pending, has_a_due_poll, suspect_names

_FEW, _MOST_LACKING = 4, 200


class StageStatus(Struct):
    name: str
    workers: int
    waiting: int
    problem: str | None = None
    worker_names: list[str] = []

    @property
    def problem_for_readers(self) -> str | None:
        """The notifier's names destinations, and a webhook's address may be all that guards it."""
        is_withheld = self.problem and self.name == "notifier"
        return "some alerts are not being delivered." if is_withheld else self.problem


class Status(Struct):
    ok: bool
    stages: list[StageStatus]
    sources: list[SourceStatus]
    archive_problem: str | None = None
    index_problem: str | None = None


class _Work(NamedTuple):
    """What waits for the scheduler."""

    total: int
    polls: str
    tasks: int

    def __str__(self) -> str:
        return " and ".join(filter(None, (self.polls, count_of(self.tasks, "task") if self.tasks else "")))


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
    work = _Work(pending + due, count_of(due, "poll") if due else "", pending)
    return _status(database, sources, live, missing, work, of_alerts), health


def trouble(database: Database) -> Status:
    """For a page, whatever the number of sources. It has only a few flagged ones, and counts no polls."""
    now = time.time()
    with database.transaction(read_only=True) as connection:
        suspects = (each.status for each in health_in_turn(connection, suspect_names(connection), _FEW))
        flagged = list(islice((each for each in suspects if each.problem), _FEW))
        lacking = read_sources(connection, names_that_miss_a_backend(connection)[:_MOST_LACKING])
        missing = read_missing_backends(connection, {row.name: row.source for row in lacking if row.source})
        live, pending = live_stages(connection, now), count_pending(connection)
        has_polls = (not live or live["scheduler"].problem) and has_a_due_poll(connection, now)
        of_alerts = [_notifier_status(connection, now)] if has_alerts(connection) else []
    work = _Work(pending, "polls" if has_polls else "", pending)
    return _status(database, flagged, live, missing, work, of_alerts)


def _status(
    database: Database,
    sources: list[SourceStatus],
    live: dict[str, Stage],
    missing: list[MissingBackend],
    work: _Work,
    of_alerts: list[StageStatus],
) -> Status:
    scheduler, fetcher, _ = stages = _stage_statuses(live, work)
    if not (live and live["scheduler"].problem):  # cut off from the broker, it cannot tell what is offered
        fetcher.waiting += sum(each.queued for each in missing)
        problems = [fetcher.problem, *describe_missing_backends(missing, is_current=bool(live))]
        fetcher.problem = " Also, ".join(filter(None, problems)) or None
    if str(work) and database.path and disk_is_full(database.path):  # it cannot even write that down
        scheduler.problem = "the database's disk is full. Free some space; nothing is lost."
    stages += of_alerts
    flagged = any(stage.problem for stage in stages) or any(source.problem for source in sources)
    problems_in_storage = storage_problems(database.settings)
    return Status(not (flagged or any(problems_in_storage)), stages, sources, *problems_in_storage)


def _notifier_status(connection: Connection, now: float) -> StageStatus:
    from mole_admin.status.notifier import notifier_backlog

    names = live_notifiers(connection, now)
    return StageStatus("notifier", len(names), *notifier_backlog(connection, is_running=bool(names)), names)


def _stage_statuses(live: dict[str, Stage], work: _Work) -> list[StageStatus]:
    """A stage is flagged only when work waits on it."""
    scheduler = StageStatus("scheduler", int(bool(live)), work.total)
    if not live:
        if str(work):
            scheduler.problem = f"not running, with {work} waiting. Start `mole run` or `mole scheduler`."
        return [scheduler, StageStatus("fetcher", 0, 0), StageStatus("processor", 0, 0)]
    cut_off = live["scheduler"].problem
    scheduler.problem = cut_off if str(work) else None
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
