"""`mole submit --replace`: dropping the pages that a source was given and has yet to fetch."""

from mole.database.commands import REPLACE
from mole_scheduler.maintenance.job import BackgroundJob, Cursor


class Replace(BackgroundJob):
    def step(self, name: str, after: int, now: float) -> Cursor | None:
        tasks, cursor = self._next_tasks(name, after)
        for task in tasks:
            if task.is_unfetched_submission:
                self._tasks.delete(task)
        if not cursor:
            self._stores.inbox.complete(REPLACE, name)
            self._sources.replacing.remove(name)
        return cursor
