"""Redirects that end on a page which another task has: one page, one document.

Tasks are merged only on a page that was really fetched, never on a stop along the way,
and two items of one source stay two: they may both have ended on a login page.
"""

from collections import defaultdict, deque

from mole.database.queue_names import WRITE_QUEUE
from mole.database.tables import Priority, State
from mole.requests.page_request import PageRequest
from mole_scheduler.leasing.leases import Lease, Leases
from mole_scheduler.offers.direct_links import note_end_of_redirects, note_further_link
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_LONGEST_WAIT = 5


class RedirectDedup:
    def __init__(self, stores: Stores, leases: Leases) -> None:
        self._tasks, self._sources = stores.tasks, stores.sources
        self._entries, self._seen = stores.entries, stores.seen
        self._leases = leases
        self._waiting: defaultdict[bytes, deque[bytes]] = defaultdict(deque)

    def request_key(self, task: Task) -> bytes:
        is_redirected = task.redirects and task.redirects.count
        # A crawl's start may have moved, and is then polled at another URL than its key names.
        if (is_redirected or self._is_a_crawls_start(task)) and (source := self._sources.source(task.source)):
            # Where a POST or a further page ends says nothing about what it is.
            request = PageRequest(source, task.kind)
            if request.method == "GET" and not task.is_past_first_page:
                return request.key(task.request_url)
        return task.key

    def admit(self, task: Task, request: bytes, now: float) -> bool:
        """False if the task has been merged into another, or must wait to see where another ends."""
        if (holder := self._leases.holder_of(request)) and self._may_merge(task, holder, request):
            task.retry_at(now + _LONGEST_WAIT)
            self._tasks.save(task, now)
            self._waiting[request].append(task.key)
            return False
        twin = self._tasks.find_one(request) if task.redirects else None
        if (
            twin
            and (twin.has_page or twin.deleted)
            and not _may_be_an_error_page(twin, request)
            and self._may_merge(task, twin, request)
        ):
            self._merge(task, twin, now)
            self._wake_next(request, now)
            return False
        if not twin and self._ends_on_a_compacted_page(task, request):
            task.become_duplicate(now)
            self._tasks.save(task, now)
            return False
        return True

    def forget_earlier_ends(self, task: Task, request: bytes) -> None:
        """A crawl's start may lead to another page each time. The last is then free to be found as a link."""
        if self._is_a_crawls_start(task):
            self._tasks.drop_aliases(task, but=request)

    def lease_ended(self, lease: Lease, *, was_read: bool, now: float) -> None:
        if not lease.request:
            return
        if was_read and lease.request != lease.task.key and self._is_a_page(lease.task):
            note_end_of_redirects(lease.task, lease.request)
            twin = self._tasks.find_one(lease.request)
            if twin is None:
                self._tasks.alias(lease.request, lease.task)
            elif (
                lease.task.has_content
                and (not twin.leased or twin.queue == WRITE_QUEUE)
                and self._may_merge(twin, lease.task, lease.request)
            ):
                self._merge(twin, lease.task, now)
        if self._waiting:
            self._wake_next(lease.request, now)

    def _is_a_page(self, task: Task) -> bool:
        return task.priority > Priority.POLL or self._is_a_crawls_start(task)

    def _is_a_crawls_start(self, task: Task) -> bool:
        """Unlike other polls it is a page like the rest, which link to where it has ended."""
        return task.priority == Priority.POLL and self._sources.crawls(task)

    def _may_merge(self, task: Task, twin: Task, request: bytes) -> bool:
        has_own_page = task.deleted or (task.has_content and task.fetched_at)
        if task is twin or has_own_page or task.priority <= Priority.POLL or twin.is_dropped:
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
        return is_a_bare_link and bool(self._seen.among(task.source, [request]))

    def _merge(self, task: Task, twin: Task, now: float) -> None:
        task.become_duplicate(now)
        if task.row is not None:
            for source in task.sources:
                self._tasks.note_further_source(twin, source, task.cause, now)
                twin.add_source(source)
            note_further_link(twin, task.key, task.url, redirects=True)
            self._tasks.save(twin, now)
            self._tasks.alias(task.key, twin)
            task.drop()
        self._tasks.save(task, now)

    def _wake_next(self, request: bytes, now: float) -> None:
        while self._waiting.get(request):
            task = self._tasks.find_one(self._waiting[request].popleft())
            if task and task.state == State.WAITING and not task.error:
                task.retry_at(now)
                self._tasks.save(task, now)
                break
        if not self._waiting.get(request):
            self._waiting.pop(request, None)


def _may_be_an_error_page(twin: Task, request: bytes) -> bool:
    """Then a further redirect to it is the evidence, which a merge would hide."""
    return twin.key != request and twin.digest is not None and twin.digest.limit == 2
