"""`mole remove --purge`: forgetting all that a source has seen."""

from mole.database.identities import PURGE
from mole.spec.model import ROBOTS
from mole_scheduler.maintenance.job import STEP, BackgroundJob, Cursor


class Purge(BackgroundJob):
    def step(self, name: str, after: int, now: float) -> Cursor | None:
        stores = self._stores
        if stores.inbox.has_deletions():
            return Cursor(after)  # they must not meet the tasks that the source makes anew after its purge
        own, _ = self._next_tasks(name, after)
        shared = self._tasks.find(keys := stores.entries.forget(name, STEP))
        for task in dict.fromkeys([*own, *shared.values()]):
            if name in task.sources and task.kind != ROBOTS:
                task.remove_source(name)
                self._tasks.save(task, now)
        if own or keys:
            return Cursor(own[-1].id if own else after)
        stores.seen.forget(name)
        self._stats.reset(name)
        stores.inbox.complete(PURGE, name)
        stores.inbox.request_reload(name)  # it may have been added again
        self._sources.purging.remove(name)
        return None
