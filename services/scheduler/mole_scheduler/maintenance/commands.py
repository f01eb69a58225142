"""Doing to tasks what a command has asked for."""

from collections.abc import Sequence

from mole.database.commands import Batch, Delete, Refetch, Retry, Rewrite, Submit
from mole.database.tables import Priority, State
from mole.messages import Offer, PageCursor
from mole.requests.page_request import pack_login
from mole.secrets.url_credentials import split_login
from mole_scheduler.offers.dedup import add_source, revive
from mole_scheduler.offers.former_keys import follow_edits
from mole_scheduler.offers.offers import Offers
from mole_scheduler.offers.seen_filters import SeenFilters
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


class TaskCommands:
    def __init__(
        self, store: TaskStore, registry: SourceRegistry, offers: Offers, filters: SeenFilters
    ) -> None:
        self._offers = offers
        self._filters = filters
        self._store = store
        self._registry = registry

    def apply(self, source: str, batch: Batch, now: float) -> None:
        if isinstance(batch, Submit):
            self._submit_all(source, batch, now)
            return
        tasks = self._store.find(batch.keys)
        if isinstance(batch, Delete):
            owners = dict(zip(batch.keys, batch.sources, strict=False))
            for name in set(batch.sources):
                self._filters.note_deleted(
                    name, [key for key in owners if owners[key] == name and key not in tasks]
                )
        for task in tasks.values():
            if not task.sources or self._registry.is_written_off(task):
                continue
            if isinstance(batch, Delete):
                task.delete_document(still_needed=self._registry.leads_on(task))
            elif isinstance(batch, Refetch) and task.url:
                self._refetch(task, batch.depth, now)
            elif isinstance(batch, Retry) and task.state in (State.FAILED, State.WAITING):
                _retry(task)
            elif isinstance(batch, Rewrite) and (task.has_document or task.leased):
                task.needs_write = True
            self._store.save(task, now)

    def _submit_all(self, source: str, batch: Submit, now: float) -> None:
        offers: Sequence[Offer] = [
            Offer(key, batch.kind, url, variables=pack_login(login))
            for key, (url, login) in zip(batch.keys, map(split_login, batch.urls), strict=True)
        ]
        if subscription := self._registry.get(source):
            offers = follow_edits(self._store, subscription.source, offers)
            offers = self._filters.sift(subscription.source, offers)
        tasks = self._store.find([offer.key for offer in offers])
        tasks |= self._offers.in_former_scope(source, (offer for offer in offers if offer.key not in tasks))
        for offer in offers:
            self._submit(tasks.get(offer.key), offer, source, batch, now)

    def _submit(self, task: Task | None, offer: Offer, source: str, batch: Submit, now: float) -> None:
        url = offer.url
        if task is None:
            task = self._store.create(offer.key, offer.kind, url, source, None, now)
            task.priority, task.poll = Priority.REQUESTED, self._store.clock.number(now)
        elif not task.sources:
            revive(task, source, url)
        elif task.is_untaken_link:
            task.priority, task.crawl_state = Priority.REQUESTED, None  # a crawl starts afresh from there
        elif batch.force and not self._registry.is_written_off(task):
            add_source(task, source)
            task.url = task.url or url  # an entry that was stored from its feed alone
            self._fetch_afresh(task, now)
        elif not (add_source(task, source) or offer.variables):
            return
        task.variables = offer.variables or task.variables
        self._store.save(task, now)

    def _refetch(self, task: Task, depth: int | None, now: float) -> None:
        self._fetch_afresh(task, now)
        kind = self._registry.kind_of(task)
        if kind and kind.next and not task.is_further_list:
            task.page_cursor = PageCursor(
                depth=depth or (task.page_cursor or PageCursor()).depth, past_seen=True
            )

    def _fetch_afresh(self, task: Task, now: float) -> None:
        if not (task.is_poll or task.needs_fetch):
            task.priority = Priority.REQUESTED
        if self._registry.leads_on(task):
            # What it offers counts as offered by a new poll.
            task.poll = max(task.poll + 1, self._store.clock.number(now))
        task.validators = None
        task.refetch()


def _retry(task: Task) -> None:
    if task.url:
        task.priority = task.priority if task.is_poll else Priority.REQUESTED
        task.refetch()
    else:
        task.needs_write, task.error = True, None
