"""When each source is polled."""

from collections.abc import Iterable

from mole.database.tables import Cause, Priority, State
from mole_scheduler.politeness.retries import set_aside_until
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task
from mole_scheduler.timetable import Timetable

_MOST_IN_A_TURN = 500


class Polls:
    def __init__(self, stores: Stores, once: set[str] | None) -> None:
        """With `once`, each source is polled now unless it is in that set, and not again."""
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._clock = stores.clock
        self._once = once
        self._timetable, self._resumptions = Timetable(), Timetable()

    @property
    def next_at(self) -> float:
        return self._timetable.next_at

    def plan(self, names: Iterable[str]) -> None:
        for name in names:
            subscription = self._sources.active(name)
            if not subscription and (due := self._resumes_at(name)) is not None:
                self._resumptions.set(name, due)
            if not subscription or not subscription.poll_key or name in (self._once or ()):
                continue
            stats = self._stats.get(name)
            due = 0.0
            if self._once is None and stats.polled_at and stats.polled_rules == subscription.rules_hash:
                due = stats.history.polls.next_tick(subscription.source, stats.polled_at)
            self._timetable.set(name, due)

    def plan_again(self, name: str) -> None:
        """After a poll has taught something. One that is due at once stays so."""
        if self._once is None and self._stats.get(name).polled_rules is not None:
            self.plan([name])

    def poll_now(self, name: str) -> None:
        self._stats.edit(name).polled_rules = None  # as after an edit, so that it outlasts a restart
        self.plan([name])

    def number_of(self, name: str) -> int:
        """What the source's latest poll has led to has this number, or a higher one."""
        return self._clock.number(self._stats.get(name).polled_at or 0)

    def start_due(self, now: float) -> list[str]:
        """Queues the polls that are due, and gives their sources' names."""
        for name in self._resumptions.take_due(now, _MOST_IN_A_TURN):
            if self._resumes_at(name) is not None:
                self._sources.set_enabled(name, True)
                self.plan(self._sources.reload([name]))
        active = map(self._sources.active, self._timetable.take_due(now, _MOST_IN_A_TURN))
        due = {each.poll_key: each for each in active if each and each.poll_key}
        tasks = self._tasks.find(due)
        for key, subscription in due.items():
            source = subscription.source
            stats = self._stats.edit(source.name)
            task = tasks.get(key)
            if task is None or task.key != key:
                task = Task.new(key, source.first_kind, source.url, source.name, None, now)
                task.cause = Cause.FIRST_POLL
            elif task.is_dropped:
                task.revive(source.name, source.url)
                task.cause = Cause.FIRST_POLL
            elif stats.polled_rules != subscription.rules_hash or not _is_under_way(task):
                is_queued = task.state == State.QUEUED and task.needs_fetch
                task.refetch(due=min(task.due, now) if is_queued else 0)  # it keeps its place
            if not source.has_kind(task.kind):  # a watched page has got rules, or lost them
                task.kind = source.first_kind
            task.priority, task.poll = Priority.POLL, max(self._clock.number(now), task.poll + 1)
            if not (task.leased or task.redirects):
                stats.history.polls.polls_since_move += bool(stats.history.polls.move)
                task.url = stats.history.polls.url_to_poll(source)
            stats.history.polls.gone = None
            self._tasks.save(task, now)
            stats.polled_at, stats.polled_rules = now, subscription.rules_hash
        names = [subscription.source.name for subscription in due.values()]
        self.plan(names if self._once is None else ())
        return names

    def _resumes_at(self, name: str) -> float | None:
        """A 410 may be a mistake, so a source that one has paused is tried again, ever more rarely."""
        stats = self._stats.get(name)
        is_paused = self._sources.get(name) and not self._sources.active(name)
        record = stats.history.polls
        return set_aside_until(stats.polled_at, record.times_gone) if is_paused and record.gone else None


def _is_under_way(task: Task) -> bool:
    return bool(
        (task.leased and not task.is_rereading) or task.redirects or (task.is_multi_page and not task.error)
    )
