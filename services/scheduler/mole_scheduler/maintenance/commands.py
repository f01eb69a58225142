"""What `submit`, `retry`, `refetch`, `reread` and `delete` do to tasks."""

from collections.abc import Sequence

from mole.database.commands import Batch, Delete, Refetch, Reread, Retry, Rewrite, Submit
from mole.database.tables import Cause, Priority, State
from mole.messages import Offer, PageCursor, RereadCursor
from mole.requests.page_request import pack_login
from mole.secrets.url_credentials import split_login
from mole.spec.model import AUTO_START
from mole_scheduler.offers.keys_after_edits import follow_edits, in_former_scope
from mole_scheduler.offers.seen_filters import without_compacted
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task


class TaskCommands:
    def __init__(self, stores: Stores) -> None:
        self._stores, self._tasks, self._sources = stores, stores.tasks, stores.sources

    def apply(self, source: str, batch: Batch, now: float) -> None:
        if isinstance(batch, Submit):
            self._submit_all(source, batch, now)
            return
        tasks = self._tasks.find(batch.keys)
        if isinstance(batch, Delete):
            owners = dict(zip(batch.keys, batch.sources, strict=False))
            for name in set(batch.sources):
                without_a_task = [key for key in owners if owners[key] == name and key not in tasks]
                if compacted := self._stores.seen.among(name, without_a_task):
                    self._stores.stats.count_compacted(name, -len(compacted))
        for task in tasks.values():
            if task.is_dropped or self._sources.is_deleted_for_good(task):
                continue
            if isinstance(batch, Delete):
                task.delete_document(keeps_page=self._sources.offers_more(task))
            elif isinstance(batch, Refetch) and task.url:
                self._refetch(task, batch.depth, now)
            elif isinstance(batch, Retry) and task.state in (State.FAILED, State.WAITING):
                _retry(task)
            elif isinstance(batch, Rewrite) and (task.has_document or task.leased):
                task.request_write()
            elif isinstance(batch, Reread):
                task.request_reread(RereadCursor(self._stores.clock.number(now), batch.since))
            self._tasks.save(task, now)

    def _submit_all(self, source: str, batch: Submit, now: float) -> None:
        offers: Sequence[Offer] = [
            Offer(key, batch.kind, url, variables=pack_login(login))
            for key, (url, login) in zip(batch.keys, map(split_login, batch.urls), strict=True)
        ]
        if known := self._sources.source(source):
            offers = without_compacted(self._stores, known, follow_edits(self._tasks, known, offers))
        tasks = self._tasks.find([offer.key for offer in offers])
        if known:
            tasks |= in_former_scope(self._tasks, known, (each for each in offers if each.key not in tasks))
        for offer in offers:
            self._submit(tasks.get(offer.key), offer, source, batch, now)

    def _submit(self, task: Task | None, offer: Offer, source: str, batch: Submit, now: float) -> None:
        url, cause = offer.url, Cause.BACKFILL if batch.is_backfill else None
        if task:
            self._tasks.note_further_source(task, source, cause, now)
        if task is None:
            task = Task.new(offer.key, offer.kind, url, source, None, now)
            task.priority, task.poll = Priority.REQUESTED, self._stores.clock.number(now)
        elif task.is_dropped:
            task.revive(source, url)
        elif task.is_untaken_link:
            task.priority, task.crawl_state = Priority.REQUESTED, None  # a crawl starts afresh from there
        elif batch.force and not self._sources.is_deleted_for_good(task):
            task.add_source(source)
            task.url = task.url or url  # an entry that was stored from its feed alone
            self._fetch_afresh(task, now)
        elif not (task.add_source(source) or offer.variables):
            return
        if not task.has_document:
            task.cause = task.cause or cause
        task.variables = offer.variables or task.variables
        self._tasks.save(task, now)

    def _refetch(self, task: Task, depth: int | None, now: float) -> None:
        if self._sources.was_read_by_other_rules(task):
            task.cause = Cause.REREAD
        self._fetch_afresh(task, now)
        kind = self._sources.kind_of(task)
        if kind and (kind.next or (depth and task.kind == AUTO_START)) and not task.is_further_list:
            depth = depth or (task.page_cursor or PageCursor()).depth
            task.go_to_page(PageCursor(depth=depth, past_seen=True))

    def _fetch_afresh(self, task: Task, now: float) -> None:
        if not (task.is_poll or task.needs_fetch):
            task.priority = Priority.REQUESTED
        if self._sources.offers_more(task):
            # What it offers counts as offered by a new poll.
            task.poll = max(task.poll + 1, self._stores.clock.number(now))
        task.refetch(unconditional=True)


def _retry(task: Task) -> None:
    if task.url:
        task.priority = task.priority if task.is_poll else Priority.REQUESTED
        task.refetch()
    else:
        task.retry_write()
