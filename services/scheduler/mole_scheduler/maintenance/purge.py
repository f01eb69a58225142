"""`mole remove --purge`: forgetting all that a source has seen."""

from mole.spec.model import ROBOTS
from mole_scheduler.maintenance.job import STEP, BackgroundJob, Cursor


class Purge(BackgroundJob):
    def step(self, name: str, after: int, now: float) -> Cursor | None:
        own, _ = self._next_tasks(name, after)
        shared = list(self._tasks.find(keys := self._stores.entries.forget(name, STEP)).values())
        stats = self._stats.get(name)
        if not (own or keys) and stats.documents > stats.history.compacted_documents:
            # Another source's task has no entry for this one, unless a feed offered it.
            shared = [
                each
                for each in self._tasks.track(self._tasks.rows.offered_by(name, STEP))
                if each.kind != ROBOTS
            ]
        for task in dict.fromkeys([*own, *shared]):
            if name in task.sources and task.kind != ROBOTS:
                task.remove_source(name)
                self._tasks.save(task, now)
        if own or keys or shared:
            return Cursor(own[-1].id if own else after)
        self._stores.seen.forget(name)
        self._stats.reset(name)
        return None
