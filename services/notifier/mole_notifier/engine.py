"""A turn of the notifier. It is handed the time, and sends nothing itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from mole.alerts.events import StoredEvent
from mole.archive.archive import Archive
from mole.clock import is_recent
from mole.database.alert_events import add_events, release_events, trim_events
from mole.database.alert_stories import expire_stories
from mole.database.alerts import alerts_revision, lock_alerts, read_alerts
from mole.database.clock import read_clock
from mole.database.engine import Connection, Session
from mole.database.news import oldest_news
from mole.database.notifier import save_heartbeat, save_told_problems, told_problems
from mole.runtime.metrics import Counter
from mole.runtime.reporter import worker_name
from mole_notifier.digests import next_digest
from mole_notifier.event_ids import event_id
from mole_notifier.matching.alert_set import AlertSet
from mole_notifier.matching.batch import Batch
from mole_notifier.matching.summaries import forget_summaries, sum_up, work_to_sum_up
from mole_notifier.outbox import Delivery, Outbox, Outcome
from mole_notifier.problems import Findings, ProblemWatch, compare

EVENTS_KEPT = 200  # for each alert's feed
STORIES_KEPT_FOR = 30 * 86_400
_BATCH, _STORIES_AT_ONCE = 200, 1000
_HEARTBEAT_EVERY, _SUM_UP_EVERY, _TIDY_EVERY = 3, 1, 60

_EVENTS = Counter("mole_notifier_events", "Events that alerts have had, by type.", ["type"])


class _AlertsEdited(Exception):
    """Since they were read, so what was worked out from them does not hold."""


class Engine:
    def __init__(self, session: Session, archive: Archive, outbox: Outbox) -> None:
        self._session, self._archive, self._outbox = session, archive, outbox
        self._worker, self._watch = worker_name(), ProblemWatch()
        self.alerts, self._revision = AlertSet([]), object()
        self._digests: dict[str, tuple[float, float]] = {}  # the last, and the next
        self._done_at: dict[str, float] = {}
        self.has_more = False  # that it could do at once

    def record(self, outcomes: Sequence[Outcome], now: float) -> None:
        if outcomes:
            with self._session.transaction() as connection:
                lock_alerts(connection)
                self._outbox.record(connection, outcomes, now)
            for outcome in outcomes:
                self._outbox.end(outcome)

    def turn(
        self, now: float, findings: Findings | None = None, *, digests: bool = True, is_last: bool = False
    ) -> list[Delivery]:
        with self._session.transaction(read_only=True) as connection:
            writes = oldest_news(connection, _BATCH)
            self._load_alerts(connection)  # after the news, or a new alert would miss some
        self.has_more = len(writes) == _BATCH
        try:
            if writes:
                batch = Batch(self._session, self._archive, self.alerts, writes, now)
                self.has_more |= len(batch.writes) < len(writes)
                with self._writing() as connection:
                    batch.save(connection)
                    self._add(connection, batch.events)
            if findings:
                self._tell_problems(self._watch.confirmed(findings, now), now)
            is_time_to_tidy = self._is_time("tidy", _TIDY_EVERY, now)
            if self._is_time("sum up", _SUM_UP_EVERY, now) or is_last or is_time_to_tidy:
                self._sum_up(now, reads_tasks=is_time_to_tidy or is_last)
            if digests and not self.has_more:
                self._release_digests(now)
            if is_time_to_tidy:
                self._tidy(now)
        except _AlertsEdited:
            self.has_more = True
        if self._is_time("heartbeat", _HEARTBEAT_EVERY, now):
            with self._session.transaction() as connection:
                save_heartbeat(connection, self._worker, now)
        return self._outbox.take(self._session, self._archive, self.alerts.alerts, now)

    def leave(self, now: float) -> None:
        with self._session.transaction() as connection:
            save_heartbeat(connection, None, now)

    def close(self) -> None:
        self.alerts.close()

    def _is_time(self, job: str, every: float, now: float) -> bool:
        if is_time := not is_recent(self._done_at.get(job, -math.inf), every, now):
            self._done_at[job] = now
        return is_time

    def _load_alerts(self, connection: Connection) -> None:
        if (revision := alerts_revision(connection)) == self._revision:
            return
        stored = read_alerts(connection)
        self.alerts.close()
        self.alerts, self._revision = AlertSet(stored), revision
        # One that is a digest no more may still hold events back.
        self._digests = {each.alert.name: (0, 0) for each in stored if each.waiting_for_digest}
        for name in self.alerts.with_a_digest:
            self._plan_digest(name, self.alerts.stored[name].digested_at)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._session.transaction() as connection:
            lock_alerts(connection)
            if alerts_revision(connection) != self._revision:
                raise _AlertsEdited
            yield connection

    def _add(self, connection: Connection, events: Mapping[str, Sequence[StoredEvent]]) -> None:
        add_events(connection, events, held=self.alerts.with_a_digest)
        for event in (event for own in events.values() for event in own):
            _EVENTS.labels(event.type).inc()

    def _tell_problems(self, findings: Findings, now: float) -> None:
        with self._session.transaction(read_only=True) as connection:
            before = told_problems(connection)
        events, after = {}, {}
        for alert in self.alerts.of_problems:
            news, told = compare(alert, before.get(alert.name, []), findings)
            if told != before.get(alert.name, []):
                after[alert.name] = told
                events[alert.name] = [
                    StoredEvent(event_id(alert.name, each, now), "problem", now, problem=each)
                    for each in news
                ]
        if after:
            with self._writing() as connection:
                save_told_problems(connection, after)
                self._add(connection, events)

    def _sum_up(self, now: float, *, reads_tasks: bool) -> None:
        with self._session.transaction(read_only=True) as connection:
            works = work_to_sum_up(connection, reads_tasks=reads_tasks)
        if works:
            with self._writing() as connection:
                self._add(connection, sum_up(connection, works, now))

    def _release_digests(self, now: float) -> None:
        # If the last lies ahead, the clock has been put back.
        due = [name for name, (last, at) in self._digests.items() if not is_recent(last, at - last, now)]
        if due:
            with self._writing() as connection:
                release_events(connection, due, now)
        for name in due:
            del self._digests[name]
            self._plan_digest(name, now)

    def _plan_digest(self, name: str, last: float) -> None:
        stored = self.alerts.stored[name]
        if digest := stored.alert.digest:
            self._digests[name] = last, next_digest(digest, stored.created_at, last)

    def _tidy(self, now: float) -> None:
        with self._writing() as connection:
            trusted = read_clock(connection, now).trusted(now)
            trim_events(connection, EVENTS_KEPT)
            forget_summaries(connection, now)
            if expire_stories(connection, trusted - STORIES_KEPT_FOR, _STORIES_AT_ONCE):
                self._done_at["tidy"] = now - _TIDY_EVERY + 1
