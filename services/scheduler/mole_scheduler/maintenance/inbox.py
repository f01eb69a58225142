"""Taking up what others ask through the inbox: edits of sources, purges, and commands on tasks."""

from collections.abc import Callable, Collection, Sequence

from mole.database.commands import REPLACE, Batch
from mole.database.identities import PURGE
from mole.database.sources import DISMISS, POLL, RELOAD
from mole_scheduler.maintenance.commands import TaskCommands
from mole_scheduler.maintenance.job import STEP, BackgroundJob
from mole_scheduler.maintenance.purge import Purge
from mole_scheduler.maintenance.replace_submissions import ReplaceSubmissions
from mole_scheduler.polling.polls import Polls
from mole_scheduler.stores.stores import Stores


class Inbox:
    def __init__(
        self,
        stores: Stores,
        polls: Polls,
        purge: Purge,
        replace: ReplaceSubmissions,
        jobs: Sequence[BackgroundJob],
    ) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._inbox, self._commands = stores.inbox, TaskCommands(stores)
        self._polls, self._purge, self._replace, self._jobs = polls, purge, replace, jobs
        self._being_purged: str | None = None
        # An earlier scheduler may have left any of this half done.
        self._note_long_requests()
        self._sources_changed(self._sources.names())
        self.has_more = bool(self._sources.purging or self._sources.replacing)

    def read(self, now: float) -> bool:
        """Takes up a step's worth, and says whether any source has changed."""
        if self._inbox.has_a_restore():
            self._sources.is_outdated = True
            return False
        self._tasks.flush()  # the jobs plan by the counts
        self._complete_long_requests()
        sources, requests = self._sources, self._inbox.requests(STEP)
        names = {each.source for each in requests if each.action == RELOAD}
        existing = sources.reload(None if None in names else names) if names else set()
        if sources.is_outdated:
            return False
        if requests:
            self._note_long_requests()
            self._inbox.remove([each.id for each in requests if each.action not in (PURGE, REPLACE)])
        if names:
            self._sources_changed(existing)
        for _, action, name in requests:
            if action == POLL:
                self._polls.poll_now(name)
            elif action == DISMISS:
                self._stats.edit(name).history.forget_alarms()
        # A batch may be for a source that is yet to be read, or that must wait for its purge.
        self.has_more = (
            self._apply(self._inbox.pop_deletion, now)
            or bool(len(requests) == STEP or sources.purging)
            or self._apply(self._inbox.pop_batch, now)
            or bool(sources.replacing)
        )
        return bool(names)

    def _apply(self, pop: Callable[[], tuple[str, Batch] | None], now: float) -> bool:
        """Says whether there may be more."""
        done = 0
        while done < STEP and (found := pop()):
            source, batch = found
            self._commands.apply(source, batch, now)
            done += len(batch.keys)
        return done > 0

    def _note_long_requests(self) -> None:
        # A source that is added again must wait for its purge, wherever that stands in the inbox.
        purging, replacing = self._sources.purging, self._sources.replacing
        for _, action, name in self._inbox.long_requests():
            if action == PURGE:
                purging.add(name)
            elif name not in replacing:  # its batches wait meanwhile, so one run serves a second request too
                replacing.add(name)
                self._replace.start(name)
        # One at a time, since a purge hands shared tasks on to their other sources.
        if purging and not self._being_purged:
            self._being_purged = min(purging)
            self._purge.start(self._being_purged)

    def _complete_long_requests(self) -> None:
        for name in [name for name in self._sources.replacing if name not in self._replace]:
            self._inbox.complete(REPLACE, name)
            self._sources.replacing.remove(name)
        # Deletions must not meet the tasks that a source makes anew after its purge.
        if (purged := self._being_purged) and purged not in self._purge and not self._inbox.has_deletions():
            self._inbox.complete(PURGE, purged)
            self._sources.purging.remove(purged)
            self._being_purged = None
            self._sources_changed([purged])

    def _sources_changed(self, names: Collection[str]) -> None:
        self._polls.plan(names)
        for job in self._jobs:
            job.plan(names)
