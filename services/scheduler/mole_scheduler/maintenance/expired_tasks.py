"""Freeing the space of tasks whose documents have been deleted. With `keep`, only their keys stay."""

from collections.abc import Collection

from mole.database.tables import State
from mole_scheduler.maintenance.job import STEP, BackgroundJob, Cursor
from mole_scheduler.maintenance.move_to_seen_filter import move_to_seen_filter
from mole_scheduler.task import Task

_ENDED = State.DONE, State.FAILED


class ExpiredTasks(BackgroundJob):
    def plan(self, names: Collection[str]) -> None:
        """Some may be left that other rules had a use for."""
        for name in names:
            if self._stats.get(name).expired_up_to:
                self.start(name)

    def step(self, name: str, after: int, now: float) -> Cursor | None:
        up_to = self._stats.get(name).expired_up_to or 0
        deleted, last = self._tasks.rows.deleted_between(name, after, STEP, up_to)
        self._free(self._tasks.track(deleted))
        return Cursor(last) if last else None

    @property
    def next_at(self) -> float:
        return 0 if self._tasks.keys_to_free else super().next_at

    def run(self, now: float) -> None:
        if keys := self._tasks.keys_to_free:
            self._tasks.flush()
            self._free(self._tasks.track(self._tasks.rows.with_keys(keys)))
            keys.clear()
        super().run(now)

    def _free(self, tasks: list[Task]) -> None:
        move_to_seen_filter(self._stores, going := dict.fromkeys(filter(self._may_go, tasks)))
        self._tasks.rows.repack([task.id for task in tasks if task.row == b"" and task not in going])

    def _may_go(self, task: Task) -> bool:
        sources = [each for each in map(self._sources.source, task.sources) if each and each.keep]
        is_gone = task.deleted and task.state in _ENDED and not task.has_document
        if not (is_gone and 0 < len(sources) == len(task.sources)):
            return False
        # A page that leads to others stays, if a rule, a sitemap or a user may have it read again.
        is_timed = any(task.kind in source.timed_kinds for source in sources)
        may_be_read_again = is_timed or task.is_poll or task.modified or not task.parent
        return not (may_be_read_again and self._sources.offers_more(task))
