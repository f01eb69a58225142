"""`mole submit --replace`: dropping the pages that a source was given and has yet to fetch."""

from mole_scheduler.maintenance.job import BackgroundJob, Cursor


class ReplaceSubmissions(BackgroundJob):
    def step(self, name: str, after: int, now: float) -> Cursor | None:
        tasks, cursor = self._next_tasks(name, after)
        for task in tasks:
            if task.is_unfetched_submission:
                self._tasks.delete(task)
        return cursor
