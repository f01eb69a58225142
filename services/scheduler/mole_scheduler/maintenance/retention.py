"""`keep`: deleting a source's documents once they are old. Its tasks' ids rise with their age."""

import math
from collections.abc import Collection

from mole.units import parse_duration
from mole_scheduler.maintenance.job import BackgroundJob, Cursor
from mole_scheduler.offers.seen_filters import note_url_variants
from mole_scheduler.task import Task

_STEP = 100  # short, since most steps find only a few that are due


class Retention(BackgroundJob):
    def plan(self, names: Collection[str]) -> None:
        for name in filter(self._keep, names):
            self.start(name, self._stats.get(name).expired_up_to or 0)

    def step(self, name: str, after: int, now: float) -> Cursor | None:
        if not (keep := self._keep(name)):
            return None
        tasks = self._tasks.rows.of_source(name, after, _STEP)
        next_at, expired = now if len(tasks) == _STEP else now + keep, []
        for task in self._tasks.track(tasks):
            if (due := self._expires_at(task, keep)) > now:
                next_at = due
                break
            after = self._stats.edit(name).expired_up_to = task.id
            if task.deleted:
                self._tasks.keys_to_free.add(task.key)
            elif self._may_have_a_document(task) and not self._hand_to_a_longer_keep(task, now):
                expired.append(task)
        note_url_variants(
            self._stores.seen, (task for task in expired if not self._sources.offers_more(task))
        )
        for task in expired:
            self._tasks.note_expired(task, now)
            task.delete_document(keeps_page=self._sources.offers_more(task))
            self._tasks.save(task, now)
            self._tasks.keys_to_free.add(task.key)
        return Cursor(after, next_at)

    def _expires_at(self, task: Task, keep: float) -> float:
        clock = self._stores.clock
        return clock.when_trusted(clock.first_seen(task.id, task.first_seen) + keep)

    def _may_have_a_document(self, task: Task) -> bool:
        """The source's own page aside, whose document every poll renews."""
        kind = self._sources.kind_of(task)
        may_get_one = not task.url or (kind and kind.gives_a_document(has_row=task.row is not None))
        return bool(task.has_document or may_get_one) and not (task.is_dropped or task.is_poll)

    def _hand_to_a_longer_keep(self, task: Task, now: float) -> bool:
        """Says whether another of its sources keeps it for longer, and so takes it over."""
        keep, name = max((self._keep(name) or math.inf, name) for name in task.sources)
        if is_kept := self._expires_at(task, keep) > now:
            task.hand_over(name)
            self.plan([name])
            self._tasks.save(task, now)
        return is_kept

    def _keep(self, name: str) -> float | None:
        source = self._sources.source(name)
        return parse_duration(source.keep) if source and source.keep else None
