"""Each source's status: its counts, alarms, next poll, time left and notes."""

import shlex
import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from mole.clock import is_recent
from mole.database.bulk import chunks
from mole.database.commands import waiting_tasks
from mole.database.engine import Connection
from mole.database.repairs import RepairRecord, read_repairs
from mole.database.sources import StoredSource, read_sources
from mole.runtime.reporter import SILENT_AFTER
from mole.source_history.drift import Collapse, RuleStats, describe_alarm, describe_collapse, name_of
from mole.source_history.history import History
from mole.source_history.proposals import hash_rules
from mole.spec.model import DEFAULT_RATE, Source
from mole.units import count_of, format_minute, format_time, rough_duration
from mole_admin.status.repairs import ProposalStatus, describe_applied, proposal_status
from mole_admin.stores.sites import Site, slowed_sites
from mole_admin.stores.source_stats import read_stats
from mole_scheduler.stores.stats import SourceStats

_MOST_SITES_NAMED = 3
_TURNOVER_NOTED_FOR = 7 * 86_400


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
    repair: ProposalStatus | None = None

    @property
    def state(self) -> str:
        return "flagged" if self.problem else "ok" if self.enabled else "paused"


class SourceHealth(NamedTuple):
    stored: StoredSource
    status: SourceStatus
    history: History
    next_poll: float | None
    has_failures: bool
    fault: str | None  # why it cannot be read or polled


def read_health(
    connection: Connection, names: Collection[str] | None = None, now: float | None = None
) -> list[SourceHealth]:
    now = now or time.time()
    stats = read_stats(connection, names)
    in_inbox, slowed = waiting_tasks(connection), slowed_sites(connection, now)
    health = [
        _health(each, stats[each.name], in_inbox.get(each.name, 0), slowed.get(each.name, []), now)
        for each in read_sources(connection, names)
    ]
    with_rules = {
        source.own_scope: (source, each.status)
        for each in health
        if (source := each.stored.source) and source.pages
    }
    for scope, record in read_repairs(connection, None if names is None else with_rules).items():
        if scope in with_rules:
            _add_repairs(*with_rules[scope], record, now)
    return health


def health_in_turn(connection: Connection, names: Iterable[str], at_once: int) -> Iterator[SourceHealth]:
    """In the order of `names`, read as they are asked for."""
    for some in chunks(names, at_once):
        yield from sorted(read_health(connection, some), key=lambda each: some.index(each.status.name))


def _add_repairs(source: Source, status: SourceStatus, record: RepairRecord, now: float) -> None:
    """Only what still holds for its rules of today."""
    rules, proposal = hash_rules(source), record.proposal
    if proposal and proposal.rules == rules and status.problem:
        status.repair = proposal_status(proposal)
        if proposal.problem and not status.repair:
            status.notes.append(f"no repair was found: {proposal.problem}")
    for applied in record.applied[-1:]:
        if applied.is_automatic and applied.new_rules == rules and applied.is_recent(now):
            status.notes.append(describe_applied(source.name, applied))


def next_poll(source: Source | None, stats: SourceStats) -> float | None:
    if not (source and source.enabled and source.url):
        return None
    return stats.history.polls.next_tick(source, stats.polled_at) if stats.polled_at else 0


def _health(
    stored: StoredSource, stats: SourceStats, in_inbox: int, slowed: list[Site], now: float
) -> SourceHealth:
    status = _source_status(stored, stats)
    status.pending += in_inbox
    due = next_poll(stored.source, stats)
    if due and (stats.polled_at or 0) > now + SILENT_AFTER:
        due = now  # the clock has gone back, and no scheduler has run since
    status.next_poll_at = None if due is None else format_time(max(due, now))
    if source := stored.source:
        slowed = slowed if status.pending or status.retrying or status.problem else []
        status.notes = list(_notes(source, stats.history, slowed, now))
        if status.pending and source.enabled:
            status.eta_seconds = _seconds_left(source, stats.history, status.pending, slowed, now)
    has_failures = bool(stats.failed or stats.retrying or stats.poll_error)
    return SourceHealth(stored, status, stats.history, due, has_failures, stored.problem or stats.poll_error)


def _source_status(stored: StoredSource, stats: SourceStats) -> SourceStatus:
    status = SourceStatus(
        stored.name, stored.url, stored.enabled, stats.documents, stats.pending, stats.retrying, stats.failed
    )
    status.polled_at = format_time(stats.polled_at) if stats.polled_at else None
    status.last_failure = stats.last_failure if stats.failed or stats.retrying else None
    if stored.enabled:
        if source := stored.source:
            raised = stats.history.alarms(source, is_settled=not stats.pending)
            status.alarms = [_alarm(each, source) for each in raised]
        problems = [stats.poll_error, *(alarm.message for alarm in status.alarms)]
        status.problem = stored.problem or "; ".join(filter(None, problems)) or None
    return status


def _alarm(raised: RuleStats | Collapse, source: Source) -> Alarm:
    message = (
        describe_alarm(raised, source) if isinstance(raised, RuleStats) else describe_collapse(raised, source)
    )
    to_try = None if raised.own or source.needs(raised.kind) else raised.kind
    return Alarm(name_of(raised), raised.sample, message, to_try)


def _seconds_left(source: Source, history: History, pending: int, slowed: list[Site], now: float) -> int:
    """At its recent throughput, or else at its rate. What its pages lead to is not foreseen."""
    pending -= max(0, history.links_queued - (history.pages_left(source) or 0))
    pause = max([0, *(site.paused_until - now for site in slowed)])
    rate = (source.rate or DEFAULT_RATE) / min((site.slowdown for site in slowed), default=1)
    return round(pause + pending / (history.throughput.tasks_a_second or rate))


def describe_slowdown(site: Site, now: float) -> str:
    if site.paused_until > now:
        until, left = format_time(site.paused_until), rough_duration(site.paused_until - now)
        return f"{site.name} has asked for a pause, until {until} ({left} from now)"
    return f"{site.name} has been giving errors, so it is asked {site.slowdown:.2g} times less often for now"


def _notes(source: Source, history: History, slowed: list[Site], now: float) -> Iterator[str]:
    """What its work waits for, short of a fault."""
    polls = history.polls
    if moved_to := polls.moved_to(source):
        yield f"its URL has moved for good, and is polled at {moved_to}"
    if (record := polls.list_of(source)) and record.feed:
        yield record.feed.describe()
    if polls.successor:
        yield f'its feed says that it has moved to {polls.successor}. To follow it, make that the "url"'
    if polls.turned_over_at and is_recent(polls.turned_over_at, _TURNOVER_NOTED_FOR, now):
        yield (
            f"all its items were new at {format_minute(polls.turned_over_at)}, so others may have come"
            ' and gone since the poll before. Shorten "every"'
        )
    if not source.enabled:
        if polls.gone:
            resume = f"mole resume {shlex.quote(source.name)}"
            yield f"paused, since {polls.gone}. It is tried again later. To go on now: {resume}"
        return
    if polls.is_backing_off:
        yield f"its last {polls.failures:,} polls have failed, so it is polled less often until one succeeds"
    if source.crawling and history.pages_left(source) == 0:
        yield f'its crawl has reached "max_pages" ({source.crawling.max_pages:,}). Raise that, and it goes on'
    yield from (describe_slowdown(site, now) for site in slowed[:_MOST_SITES_NAMED])
    if (more := len(slowed) - _MOST_SITES_NAMED) > 0:
        yield f"errors have slowed {count_of(more, 'more site')}"
