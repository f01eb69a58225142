"""The health of each stage and source, from counts that the scheduler keeps."""

import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, select

from mole.database.commands import waiting_tasks
from mole.database.engine import Database
from mole.database.sources import DISMISS, StoredSource, read_sources
from mole.database.tables import inbox, shortages, source_stats, stages
from mole.missing_backends import MissingBackend, describe_missing_backends
from mole.runtime.reporter import SILENT_AFTER
from mole.runtime.sqlite_files import disk_is_full
from mole.source_history.drift import Collapse, RuleStats, describe_alarm, describe_collapse, name_of
from mole.source_history.history import History
from mole.spec.model import Source
from mole.units import count_of, format_time
from mole_admin.status.notes import notes_on, read_restraints, seconds_left


class StageStatus(Struct):
    name: str
    workers: int
    waiting: int
    problem: str | None = None
    worker_names: list[str] = []


class Alarm(Struct):
    rule: str
    sample_url: str
    message: str
    page: str | None = None  # the kind to try the sample with, unless it is the page that is polled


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
    alarms: list[Alarm] = []
    next_poll_at: str | None = None
    eta_seconds: int | None = None
    notes: list[str] = []

    @property
    def state(self) -> str:
        return "flagged" if self.problem else "ok" if self.enabled else "paused"


class Status(Struct):
    ok: bool
    stages: list[StageStatus]
    sources: list[SourceStatus]


class SourceHealth(NamedTuple):
    stored: StoredSource
    status: SourceStatus
    history: History
    next_poll: float | None
    has_failures: bool
    fault: str | None  # why it cannot be read or polled


def current_status(database: Database, now: float | None = None) -> tuple[Status, list[SourceHealth]]:
    with database.transaction(read_only=True) as connection:
        health, full = read_health(connection, now=now), bool(database.path and disk_is_full(database.path))
        return _status_from(connection, health, now or time.time(), disk_is_full=full), health


def read_health(
    connection: Connection, names: Collection[str] | None = None, now: float | None = None
) -> list[SourceHealth]:
    query = (
        select(source_stats) if names is None else select(source_stats).where(source_stats.c.name.in_(names))
    )
    stats = {row.name: row for row in connection.execute(query)}
    in_inbox = waiting_tasks(connection)
    dismissed = set(connection.scalars(select(inbox.c.source).where(inbox.c.action == DISMISS)))
    restraints = read_restraints(connection, now := now or time.time())
    found = []
    for stored in read_sources(connection, names):
        row = stats.get(stored.name)
        history = History.unpack(row.history if row else None)
        if stored.name in dismissed:  # no scheduler has taken that in yet
            history.forget_alarms()
        status = _source_status(stored, row, history)
        status.pending += in_inbox.get(stored.name, 0)
        due = next_poll(stored.source, row.polled_at if row else None, history)
        if due and row and row.polled_at > now + SILENT_AFTER:
            due = now  # the clock has gone back, and no scheduler has run since
        status.next_poll_at = None if due is None else format_time(max(due, now))
        if source := stored.source:
            held_by = (
                restraints.get(source.name, []) if status.pending or status.retrying or status.problem else []
            )
            status.notes = list(notes_on(source, history, held_by, now))
            if status.pending and source.enabled:
                status.eta_seconds = seconds_left(source, history, status.pending, held_by, now)
        fault = stored.problem or (row.poll_error if row else None)
        has_failures = bool(row and (row.failed or row.retrying or row.poll_error))
        found.append(SourceHealth(stored, status, history, due, has_failures, fault))
    return found


def _status_from(
    connection: Connection, health: list[SourceHealth], now: float, *, disk_is_full: bool
) -> Status:
    sources = [each.status for each in health]
    pending = sum(source.pending for source in sources if source.enabled)
    due = sum(each.next_poll is not None and each.next_poll <= now for each in health)
    live = live_stages(connection, now)
    stage_list = _stage_statuses(live, pending, due)
    if not (live and live["scheduler"].problem):  # cut off from the broker, it cannot tell what is offered
        readable = {each.stored.name: each.stored.source for each in health if each.stored.source}
        _flag_missing_backends(
            stage_list[1], read_missing_backends(connection, readable), is_current=bool(live)
        )
    if disk_is_full and stage_list[0].waiting:  # the scheduler cannot even write that down
        stage_list[0].problem = "the database's disk is full. Free some space; nothing is lost."
    flagged = any(stage.problem for stage in stage_list) or any(source.problem for source in sources)
    return Status(not flagged, stage_list, sources)


def live_stages(connection: Connection, now: float) -> dict[str, Any]:
    """Empty unless a scheduler is running, since only that hears from the workers."""
    stored = connection.execute(select(stages))
    rows = {row.name: row for row in stored if abs(now - row.seen_at) < SILENT_AFTER}
    return rows if rows and rows["scheduler"].workers else {}


def read_missing_backends(connection: Connection, sources: Mapping[str, Source]) -> list[MissingBackend]:
    """Without those of sources that have been paused, removed or edited since a scheduler last looked."""
    return [
        each
        for each in map(MissingBackend._make, connection.execute(select(shortages)))
        if (source := sources.get(each.source))
        and source.enabled
        and (each.backend in source.backends or (each.backend == "http" and source.robots))
    ]


def _flag_missing_backends(fetcher: StageStatus, found: list[MissingBackend], *, is_current: bool) -> None:
    fetcher.waiting += sum(each.queued for each in found)
    problems = [fetcher.problem, *describe_missing_backends(found, is_current=is_current)]
    fetcher.problem = " Also, ".join(filter(None, problems)) or None


def _source_status(stored: StoredSource, stats: Any, history: History) -> SourceStatus:
    status = SourceStatus(stored.name, stored.url, stored.enabled)
    if stats:
        status.documents, status.pending = stats.documents, stats.pending
        status.retrying, status.failed = stats.retrying, stats.failed
        status.polled_at = stats.polled_at and format_time(stats.polled_at)
        status.last_failure = stats.last_failure if stats.failed or stats.retrying else None
    if stored.enabled:
        status.alarms = (
            _alarms(stored.source, history, is_settled=not status.pending) if stored.source else []
        )
        problems = [stats and stats.poll_error, *(alarm.message for alarm in status.alarms)]
        status.problem = stored.problem or "; ".join(filter(None, problems)) or None
    return status


def _alarms(source: Source, history: History, *, is_settled: bool) -> list[Alarm]:
    return [_alarm(each, source) for each in history.alarms(source, is_settled=is_settled)]


def _alarm(raised: RuleStats | Collapse, source: Source) -> Alarm:
    message = (
        describe_alarm(raised, source) if isinstance(raised, RuleStats) else describe_collapse(raised, source)
    )
    to_try = None if raised.own or source.needs(raised.kind) else raised.kind
    return Alarm(name_of(raised), raised.sample, message, to_try)


def next_poll(source: Source | None, polled_at: float | None, history: History) -> float | None:
    if not (source and source.enabled and source.url):
        return None
    return history.polls.next_tick(source, polled_at) if polled_at else 0


def _stage_statuses(rows: dict[str, Any], pending: int, due: int) -> list[StageStatus]:
    """A stage is flagged only when work waits on it."""
    scheduler = StageStatus("scheduler", int(bool(rows)), pending + due)
    if not rows:
        if scheduler.waiting:
            work = " and ".join(count_of(n, noun) for n, noun in ((due, "poll"), (pending, "task")) if n)
            scheduler.problem = f"not running, with {work} waiting. Start `mole run` or `mole scheduler`."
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
    for stage in statuses:
        stage.worker_names = (rows[stage.name].worker_names or "").splitlines()
    return statuses
