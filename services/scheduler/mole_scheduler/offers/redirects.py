"""Redirects that end on a page which another task has: one page, one document.

Tasks are joined only on a page that was really fetched, never on a stop along the way,
and two items of one source stay two: they may both have ended on a login page.
"""

from collections import defaultdict, deque

from mole.database.tables import Priority, State
from mole.requests.page_request import PageRequest
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.offers.dedup import add_source
from mole_scheduler.offers.feed_entries import EntryStore
from mole_scheduler.offers.seen_filters import SeenFilters
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import WRITES, Task

_LONGEST_WAIT = 5


class RedirectDedup:
    def __init__(
        self,
        store: TaskStore,
        leases: Leases,
        entries: EntryStore,
        filters: SeenFilters,
        registry: SourceRegistry,
    ) -> None:
        self._store = store
        self._leases = leases
        self._entries = entries
        self._filters = filters
        self._registry = registry
        self._waiting: defaultdict[bytes, deque[bytes]] = defaultdict(deque)

    def request_key(self, task: Task) -> bytes:
        is_elsewhere = (task.redirects and task.redirects.count) or self._is_a_crawls_start(
            task
        )  # which may have moved
        if is_elsewhere and (subscription := self._registry.get(task.source)):
            # Where a POST or a further page ends says nothing about what it is.
            request = PageRequest(subscription.source, task.kind)
            if request.method == "GET" and not task.is_past_first_page:
                return request.key(task.request_url)
        return task.key

    def admit(self, task: Task, request: bytes, now: float) -> bool:
        """False if the task has been joined to another, or must wait to see where another ends."""
        if (holder := self._leases.holder_of(request)) and self._may_join(task, holder, request):
            task.due = now + _LONGEST_WAIT
            self._store.save(task, now)
            self._waiting[request].append(task.key)
            return False
        twin = self._store.find_one(request) if task.redirects else None
        if (
            twin
            and (twin.has_page or twin.deleted)
            and not _may_be_an_error_page(twin, request)
            and self._may_join(task, twin, request)
        ):
            self._join(task, twin, now)
            self._wake_next(request, now)
            return False
        if not twin and self._ends_on_a_compacted_page(task, request):
            self._stand_down(task)
            task.fetched_at = now
            self._store.save(task, now)
            return False
        return True

    def forget_earlier_ends(self, task: Task, request: bytes) -> None:
        """A crawl's start may lead to another page each time. The last is then free to be found as a link."""
        if self._is_a_crawls_start(task):
            self._store.drop_aliases(task, but=request)

    def lease_ended(self, lease: Lease, *, landed: bool, now: float) -> None:
        if not lease.request:
            return
        if landed and lease.request != lease.task.key and self._is_a_page(lease.task):
            twin = self._store.find_one(lease.request)
            if twin is None:
                self._store.alias(lease.request, lease.task)
            elif (
                lease.task.has_content
                and (not twin.leased or twin.queue == WRITES)
                and self._may_join(twin, lease.task, lease.request)
            ):
                self._join(twin, lease.task, now)
        if self._waiting:
            self._wake_next(lease.request, now)

    def _is_a_page(self, task: Task) -> bool:
        return task.priority > Priority.POLL or self._is_a_crawls_start(task)

    def _is_a_crawls_start(self, task: Task) -> bool:
        """Unlike other polls it is a page like the rest, which link to where it has ended."""
        return task.priority == Priority.POLL and self._registry.crawls(task)

    def _may_join(self, task: Task, twin: Task, request: bytes) -> bool:
        has_own_page = task.deleted or (task.has_content and task.fetched_at)
        if task is twin or has_own_page or task.priority <= Priority.POLL or not twin.sources:
            return False
        if task.row is None:
            return True
        if set(task.sources) & set(twin.sources):
            return False
        if request in (task.key, twin.key):
            return True
        # Neither links to the page itself, so only their titles can tell that it is their page.
        title = self._entries.title_of(task.source, task.key)
        return title is not None and title == self._entries.title_of(twin.source, twin.key)

    def _ends_on_a_compacted_page(self, task: Task, request: bytes) -> bool:
        if request == task.key:
            return False
        is_a_bare_link = task.row is None and not task.has_content and task.priority > Priority.POLL
        return is_a_bare_link and bool(self._filters.among(task.source, [request]))

    def _stand_down(self, task: Task) -> None:
        task.needs_fetch, task.redirects, task.attempts, task.error = False, None, 0, None
        # Deletes its document: a row that stood in, or the page itself if that fetch's report was lost.
        task.needs_write = task.lease > 0

    def _join(self, task: Task, twin: Task, now: float) -> None:
        self._stand_down(task)
        if task.row is None:
            # It stays a task, since the redirect may be a passing one, and `age` or `force` may try it again.
            task.fetched_at = now
        else:
            for source in task.sources:
                add_source(twin, source)
            self._store.save(twin, now)
            self._store.alias(task.key, twin)
            task.sources = ()  # with no source, it is deleted
        self._store.save(task, now)

    def _wake_next(self, request: bytes, now: float) -> None:
        while self._waiting.get(request):
            task = self._store.find_one(self._waiting[request].popleft())
            if task and task.state == State.WAITING and not task.error:
                task.due = now
                self._store.save(task, now)
                break
        if not self._waiting.get(request):
            self._waiting.pop(request, None)


def _may_be_an_error_page(twin: Task, request: bytes) -> bool:
    """Then a further redirect to it is the evidence, which a join would hide."""
    return twin.key != request and twin.digest is not None and twin.digest.limit == 2
