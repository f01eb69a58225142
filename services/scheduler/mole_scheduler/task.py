"""A task and its state machine, which docs/architecture.md draws. Only this file assigns its state.

Events change what a task *needs*: a fetch, a write or a reread. Saving it then moves it to the state that its
needs call for. A lease clears the need that it serves, so a need that arises meanwhile means another run.
"""

import re
from collections.abc import Callable

from msgspec import Struct, field, structs

from mole.clock import is_recent
from mole.database.queue_names import SHARED_PARKING, WRITE_QUEUE
from mole.database.tables import Cause, Priority, State
from mole.messages import (
    CrawlState,
    Digest,
    PageCursor,
    RedirectChain,
    RereadCursor,
    RereadResult,
    Validators,
    Verdict,
)
from mole.spec.model import AUTO_FEED

_TRUST_VALIDATORS_FOR = 86_400  # some servers say 304 for ever
_LISTS_STAY_PUT_FOR = 60
_MOST_TIMES_COUNTED = 100
_EXCEEDED_LIMIT = re.compile(r"(?:^|: )([^:]*\(MOLE_(?:MAX_BODY|EXTRACT_\w+)\))$")
# Reading an enum's member takes as long as a call, and these are asked for many times for each task.
QUEUED, FETCHING, PROCESSING, WAITING = State.QUEUED, State.FETCHING, State.PROCESSING, State.WAITING
POLL, _REQUESTED = Priority.POLL, Priority.REQUESTED
_LEASED = frozenset({FETCHING, PROCESSING})
_IN_A_QUEUE = frozenset({QUEUED, State.PARKED})


class SavedValidators(Struct, frozen=True, array_like=True):
    validators: Validators
    inputs: int  # a hash of the rules and the row that the page was read with
    read_at: float
    trusted_for: float = _TRUST_VALIDATORS_FOR
    rules: int = 0  # see SourceRegistry.rules_mark

    def usable(self, inputs: int, now: float) -> Validators | None:
        is_usable = inputs == self.inputs and is_recent(self.read_at, self.trusted_for, now)
        return self.validators if is_usable else None


class Task(Struct, eq=False, gc=False):
    """The fields are the columns of `tasks`."""

    # What it is, and what is known of its page.
    id: int  # 0 until it is first saved
    key: bytes
    kind: str
    first_seen: float
    parent: int | None  # the task that offered it first
    source: str  # whose row it carries
    sources: tuple[str, ...]  # all that offered it
    url: str | None
    row: bytes | None = None
    row_hash: int | None = None
    watch_hash: int | None = None
    link_hash: int | None = None  # see Offer
    modified: int | None = None  # the latest that any offer gave
    variables: bytes | None = None  # see Job
    priority: int = Priority.FOUND
    poll: int = 0  # the last poll that led to work on it
    crawl_state: CrawlState | None = field(default=None, name="trail")
    validators: SavedValidators | None = None
    digest: Digest | None = None  # of its last page
    page_fields: str | None = None  # see Done
    written: int | None = None  # the number of the last write that may have changed its document
    document_hash: int | None = None  # None if what is stored is not known
    listed_in: int | None = None  # see Job
    version: int | None = None  # of its document, once that is past the first
    cause: int | None = None  # of the work that it has yet to finish, if that brings no news. See Cause

    # Its state, together with `source` and `sources`.
    state: int = QUEUED
    queue: str = field(default=WRITE_QUEUE, name="site")  # that it stands in, or was leased from
    needs_fetch: bool = False
    needs_write: bool = False
    reread: RereadCursor | None = None  # unlike the other needs, it stays until it has been served
    lease: int = 0
    due: float = 0  # also its place among a queue's tasks of its priority
    attempts: int = 0
    error: str | None = None
    times_set_aside: int = 0  # since it last worked
    redirects: RedirectChain | None = field(default=None, name="hop")
    page_cursor: PageCursor | None = field(default=None, name="walk")
    fetched_at: float | None = None  # when its last fetch ended, well or for good
    has_document: bool = False
    deleted: bool = False  # it stays seen, and never has a document again

    @classmethod
    def new(
        cls, key: bytes, kind: str, url: str | None, source: str, parent: int | None, now: float
    ) -> "Task":
        has_page = url is not None
        return cls(
            0, key, kind, now, parent, source, (source,), url, needs_fetch=has_page, needs_write=not has_page
        )

    # Moves between the states.

    def advance(self, site_queue_of: Callable[["Task"], str | None], now: float) -> None:
        """To the state that its needs call for. A link beyond its crawl's bounds has no site queue."""
        self.queue = WRITE_QUEUE
        if self.needs_write or self.reread:
            self.state = QUEUED
        elif not self.needs_fetch:
            self.state = State.FAILED if self.error else State.DONE
        elif self.due > now:
            self.state = WAITING
        elif (queue := site_queue_of(self)) is None:
            self.state = State.HELD
        else:
            # Tasks go by id. Polls go by time, or the first few, which keep coming, would use up the rate.
            # So does a second look, which is best taken when the site's other pages have shown what it sends.
            goes_by_time = self.priority == POLL or self.verdict == "doubted"
            self.state, self.queue, self.due = QUEUED, queue, (self.due or now) if goes_by_time else 0

    def park(self) -> None:
        self.state, self.queue = State.PARKED, SHARED_PARKING if len(self.sources) > 1 else self.source

    def lease_fetch(self, number: int) -> None:
        # A lease also orders the document's writes, so it must rise even when the clock does not.
        self.state, self.needs_fetch, self.lease = FETCHING, False, max(number, self.lease + 1)

    def lease_write(self, number: int) -> None:
        self.state, self.needs_write, self.lease = PROCESSING, False, max(number, self.lease + 1)

    def start_processing(self) -> None:
        self.state = PROCESSING

    def end_lease(self) -> None:
        self.state = QUEUED

    # Events that change its need of a fetch.

    def refetch(self, *, due: float = 0, unconditional: bool = False) -> None:
        """From its own URL and its first page, with all its attempts."""
        self.needs_fetch, self.redirects, self.attempts, self.due, self.error = True, None, 0, due, None
        if self.is_multi_page:
            self.page_cursor = None
        if unconditional:
            self.validators = None

    def repeat_fetch(self) -> None:
        """From where it stands, at no cost of an attempt."""
        self.needs_fetch = True

    def retry_at(self, due: float, reason: str | None = None) -> None:
        self.needs_fetch, self.due, self.error = True, due, reason or self.error

    def cancel_fetch(self) -> None:
        self.needs_fetch, self.attempts, self.error = False, 0, None
        self.redirects = self.page_cursor = None

    def attempt_without_request(self) -> None:
        """Unlike a cancelled fetch, this one fails, and counts."""
        self.needs_fetch = False

    def follow_redirect(self, redirects: RedirectChain) -> None:
        # A task that has changed meanwhile starts again from its own URL.
        self.redirects, self.needs_fetch = None if self.needs_fetch else redirects, True

    def end_redirects(self) -> RedirectChain | None:
        redirects, self.redirects = self.redirects, None
        return redirects

    def go_to_page(self, cursor: PageCursor) -> None:
        self.page_cursor, self.needs_fetch = cursor, True

    def look_past_known_items(self) -> None:
        """A reread has taken the news that would have led its next fetch on to further pages."""
        self.page_cursor = structs.replace(self.page_cursor or PageCursor(), past_seen=True)
        self.needs_fetch |= not self.is_poll

    def end_pagination(self) -> None:
        if self.is_further_list:
            self.drop()  # or each cursor that a list has ever had would stay a task
        self.page_cursor = None

    def fetch_succeeded(self, now: float) -> None:
        self.redirects, self.attempts, self.error, self.times_set_aside = None, 0, None, 0
        self.fetched_at = now

    def count_failed_attempt(self) -> None:
        self.attempts += 1
        if self.attempts == 1 and (self.is_item or self.is_multi_page):
            self.needs_write = True  # the row, or the pages so far, stand in meanwhile

    def give_up(self, reason: str, now: float) -> None:
        self.error, self.fetched_at = reason, now
        self.times_set_aside = min(self.times_set_aside + 1, _MOST_TIMES_COUNTED)

    def become_duplicate(self, now: float) -> None:
        """It ends on another task's page. It stays a task, since the redirect may be a passing one."""
        self.cancel_fetch()
        self._undo_writes()
        self.fetched_at = now

    # Events that change its document.

    def request_write(self) -> None:
        self.needs_write = True

    def rewrite(self) -> None:
        """Brings the document up to date with the row and the sources, unless the first fetch will."""
        if self.has_document or self.leased or not self.needs_fetch:
            self.needs_write = True

    def retry_write(self) -> None:
        self.needs_write, self.error = True, None

    def write_succeeded(self, document_hash: int | None) -> None:
        self.has_document, self.document_hash = document_hash is not None, document_hash
        self.version = self.version if self.has_document else None
        if not self.url:
            self.error, self.page_fields = None, ""

    def write_failed(self, reason: str) -> None:
        self.error, self.reread = reason, None

    def request_reread(self, reread: RereadCursor) -> None:
        if not (self.is_dropped or self.deleted or self.verdict == "copy"):
            self.reread = reread

    def reread_ended(self, read: RereadResult) -> None:
        """A list goes on to the response before. A page that can now be read needs no more attempts."""
        if self.reread and self.reread.asked == read.asked:
            self.reread = structs.replace(self.reread, before=read.list_number) if read.list_number else None
        if read.was_unread and self.error:
            self.cancel_fetch()
            self.times_set_aside = 0

    def as_reread(self, lease: int) -> "Task":
        """A copy, to stand as the parent of what that lease's response offers."""
        return structs.replace(self, state=PROCESSING, lease=lease)

    def end_cause(self) -> None:
        """Once its work has ended well, whatever it finds later is news."""
        if not (self.needs_fetch or self.needs_write or self.reread or self.error):
            self.cause = None

    def page_stored(self) -> None:
        self.has_document = True

    def withdraw_document(self) -> None:
        """Its page asks not to be stored, and may yet change its mind."""
        self.has_document, self.needs_write = False, True

    def undo_page(self, verdict: Verdict) -> None:
        """What it has stored is another task's page, or no item's."""
        assert self.digest is not None
        self.digest, self.needs_write = structs.replace(self.digest, verdict=verdict), True
        self.validators = self.validators if verdict == "copy" else None

    def delete_document(self, *, keeps_page: bool) -> None:
        self.deleted = True
        self._undo_writes()
        if not keeps_page:
            self.row = self.row and b""
            self.cancel_fetch()

    def _undo_writes(self) -> None:
        self.reread = None
        self.needs_write = self.lease > 0  # whatever has ever been leased may have written a document

    # Events that change its sources.

    def add_source(self, source: str) -> bool:
        if is_new := source not in self.sources:
            self.sources += (source,)
            self.rewrite()
        return is_new

    def hand_over(self, source: str) -> None:
        self.add_source(source)
        self.source = source

    def remove_source(self, source: str) -> None:
        self.sources = tuple(name for name in self.sources if name != source)
        if self.sources:
            self.source = self.sources[0] if self.source == source else self.source
            self.rewrite()
        else:
            self.cancel_fetch()
            self._undo_writes()

    def drop(self) -> None:
        """It leaves the table, after any write that it still needs. Such a write deletes its document."""
        self.sources, self.reread = (), None

    def restart(self, source: str) -> None:
        """For this source alone."""
        self.source, self.sources = source, (source,)
        if self.url:
            self.refetch()
        else:
            self.needs_write = True

    def revive(self, source: str, url: str | None) -> None:
        """It was dropped, and is offered again before it has left the table."""
        self.url, self.validators, self.deleted = url, None, False
        self.restart(source)

    def distrust_validators(self, after: float) -> None:
        """From then on its page is read again, changed or not."""
        if (saved := self.validators) and after - saved.read_at < saved.trusted_for:
            self.validators = structs.replace(saved, trusted_for=after - saved.read_at)

    # Questions.

    @property
    def leased(self) -> bool:
        return self.state in _LEASED

    @property
    def is_rereading(self) -> bool:
        return self.state == PROCESSING and self.queue == WRITE_QUEUE and self.reread is not None

    @property
    def cause_of_results(self) -> int | None:
        """Of what its lease stores and offers."""
        return self.cause or (Cause.REREAD if self.reread and self.is_rereading else None)

    @property
    def has_a_stand_in(self) -> bool:
        """Its document is only its row, or an error page. Its page will replace that with no new version."""
        is_a_row = self.row is not None and self.page_fields is None and self.verdict != "stored"
        return is_a_row or self.verdict == "error"

    @property
    def exceeded_limit(self) -> str | None:
        """Its error, less any redirect, if that names a limit on one response."""
        found = _EXCEEDED_LIMIT.search(self.error or "")
        return found[1] if found else None

    @property
    def is_dropped(self) -> bool:
        return not self.sources

    @property
    def is_in_a_site_queue(self) -> bool:
        return self.state == QUEUED and self.queue != WRITE_QUEUE

    @property
    def has_page(self) -> bool:
        return self.has_content and self.fetched_at is not None and not self.error

    @property
    def is_multi_page(self) -> bool:
        """Between the pages of its document."""
        return self.page_cursor is not None and self.page_cursor.joins

    @property
    def has_content(self) -> bool:
        return self.has_document or self.is_multi_page

    @property
    def must_have_no_document(self) -> bool:
        """Deleted, a copy, or a link that has no page, such as one that ended on another task's."""
        if self.deleted or self.verdict == "copy":
            return True
        return self.row is None and (
            self.verdict == "error" or not (self.has_document or self.needs_fetch or self.error)
        )

    @property
    def known_error_page(self) -> tuple[int, ...]:
        """Its source remembers only the latest few."""
        return (self.digest.whole,) if self.digest and self.digest.verdict == "error" else ()

    @property
    def verdict(self) -> Verdict | None:
        return self.digest.verdict if self.digest else None

    @property
    def is_past_first_page(self) -> bool:
        return self.page_cursor is not None and self.page_cursor.page > 1

    @property
    def is_further_list(self) -> bool:
        """A page that `next` led to. It is a task only until it has been read."""
        return self.is_past_first_page and not self.is_multi_page

    @property
    def is_item(self) -> bool:
        return self.row is not None and not self.is_further_list

    @property
    def as_parent(self) -> int | None:
        """All the pages of a list count as its first."""
        return self.parent if self.is_further_list else self.id

    @property
    def priority_of_offers(self) -> int:
        return Priority.FOUND if self.priority < _REQUESTED else _REQUESTED

    @property
    def is_poll(self) -> bool:
        return self.priority == POLL or self.kind == AUTO_FEED

    @property
    def is_untaken_link(self) -> bool:
        """A crawl has found it, and has yet to spend a page on it."""
        crawl = self.crawl_state
        return self.priority >= Priority.CRAWLED and crawl is not None and not crawl.is_counted

    @property
    def is_unfetched_submission(self) -> bool:
        """Not one whose lease was lost, since that may have stored its document."""
        return (
            self.needs_fetch
            and self.priority == _REQUESTED
            and {self.parent, self.row, self.page_cursor, self.fetched_at, self.written} == {None}
            and not self.leased
            and self.sources == (self.source,)
        )

    @property
    def is_found_by_key_alone(self) -> bool:
        """A submitted URL joins the index of URLs only when its turn comes.

        In a queue of millions, that index would cost each new row a write to a random page.
        """
        return self.priority == _REQUESTED and self.state in _IN_A_QUEUE and self.is_unfetched_submission

    @property
    def request_url(self) -> str:
        assert self.url is not None
        return (
            self.redirects.url if self.redirects else (self.page_cursor and self.page_cursor.url) or self.url
        )

    def cursor_at(self, now: float) -> PageCursor | None:
        """A list's page that is read late may show what has moved down to it, and that ends no pagination."""
        cursor = self.page_cursor
        is_late = self.is_further_list and (self.attempts or now > self.first_seen + _LISTS_STAY_PUT_FOR)
        return structs.replace(cursor, past_seen=True) if cursor and is_late else cursor
