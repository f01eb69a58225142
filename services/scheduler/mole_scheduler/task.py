"""A task, and the rule that says where it goes next."""

from msgspec import Struct, field, structs

from mole.clock import is_recent
from mole.database.tables import Priority, State
from mole.messages import CrawlState, Digest, PageCursor, RedirectChain, Validators, Verdict
from mole.spec.model import AUTO_FEED

WRITES = ""  # the "site" of tasks that go straight to a processor
SHARED = "/"  # where a task of several sources is parked; any other, under its source's name
_TRUST_VALIDATORS_FOR = 86_400  # some servers say 304 for ever
_LISTS_STAY_PUT_FOR = 60
# Reading an enum's member takes as long as a call, and these are asked for many times for each task.
QUEUED, FETCHING, PROCESSING, WAITING = State.QUEUED, State.FETCHING, State.PROCESSING, State.WAITING
POLL, _REQUESTED = Priority.POLL, Priority.REQUESTED
_LEASED = frozenset({FETCHING, PROCESSING})
_IN_LINE = frozenset({QUEUED, State.PARKED})


class SavedValidators(Struct, frozen=True, array_like=True):
    validators: Validators
    inputs: int  # a hash of the rules and the row that the page was read with
    read_at: float
    trusted_for: float = _TRUST_VALIDATORS_FOR

    def usable(self, inputs: int, now: float) -> Validators | None:
        return (
            self.validators
            if inputs == self.inputs and is_recent(self.read_at, self.trusted_for, now)
            else None
        )


class Task(Struct, eq=False, gc=False):
    """The fields are the columns of `tasks`."""

    id: int
    key: bytes
    kind: str
    first_seen: float
    parent: int | None  # the task that offered it first
    source: str  # whose row it carries
    sources: tuple[str, ...]  # all that offered it; none, once purged
    url: str | None
    row: bytes | None = None
    row_hash: int | None = None
    watch_hash: int | None = None
    modified: int | None = None  # the latest that any offer gave
    priority: int = Priority.FOUND
    poll: int = 0  # the last poll that led to work on it
    state: int = QUEUED
    queue: str = field(default=WRITES, name="site")
    # Dispatch clears the need that it serves, so one that is set during a lease means another run.
    needs_fetch: bool = False
    needs_write: bool = False
    has_document: bool = False
    lease: int = 0
    due: float = 0  # also its place in line, among a site's queued tasks of its priority
    attempts: int = 0
    error: str | None = None
    redirects: RedirectChain | None = field(default=None, name="hop")
    validators: SavedValidators | None = None
    page_fields: str | None = None  # see Done
    fetched_at: float | None = None  # when its last fetch ended, well or for good
    variables: bytes | None = None  # see Job
    page_cursor: PageCursor | None = field(default=None, name="walk")
    deleted: bool = False  # it stays seen, and never has a document again
    written: int | None = None  # the number of the last write that may have changed its document
    document_hash: int | None = None  # None if what the index holds is not known
    link_hash: int | None = None  # see Offer
    crawl_state: CrawlState | None = field(default=None, name="trail")
    times_set_aside: int = 0  # since it last worked
    digest: Digest | None = None  # of its last page

    @property
    def leased(self) -> bool:
        return self.state in _LEASED

    @property
    def has_page(self) -> bool:
        return self.has_content and self.fetched_at is not None and not self.error

    @property
    def is_joining(self) -> bool:
        """Between the pages of its document."""
        return self.page_cursor is not None and self.page_cursor.joins

    @property
    def has_content(self) -> bool:
        return self.has_document or self.is_joining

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
        return self.is_past_first_page and not self.is_joining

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
        return (
            self.priority >= Priority.CRAWLED
            and self.crawl_state is not None
            and not self.crawl_state.is_counted
        )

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
        return self.priority == _REQUESTED and self.state in _IN_LINE and self.is_unfetched_submission

    @property
    def request_url(self) -> str:
        assert self.url is not None
        return (
            self.redirects.url if self.redirects else (self.page_cursor and self.page_cursor.url) or self.url
        )

    def cursor_at(self, now: float) -> PageCursor | None:
        """A list's page that is read late may show what has moved down to it, and that ends no walk."""
        is_late = self.is_further_list and (self.attempts or now > self.first_seen + _LISTS_STAY_PUT_FOR)
        return (
            structs.replace(self.page_cursor, past_seen=True)
            if self.page_cursor and is_late
            else self.page_cursor
        )

    def refetch(self) -> None:
        self.needs_fetch, self.redirects, self.attempts, self.due, self.error = True, None, 0, 0, None
        if self.is_joining:
            self.page_cursor = None

    def undo_page(self, verdict: Verdict) -> None:
        """What it has stored is another task's page, or no item's."""
        assert self.digest is not None
        self.digest, self.needs_write = structs.replace(self.digest, verdict=verdict), True
        self.validators = self.validators if verdict == "copy" else None

    def distrust_validators(self, after: float) -> None:
        """From then on its page is read again, changed or not."""
        if (saved := self.validators) and after - saved.read_at < saved.trusted_for:
            self.validators = structs.replace(saved, trusted_for=after - saved.read_at)

    def take_place_in_line(self, now: float) -> None:
        """Polls come again and again. By id, as other tasks go, the first few could use up a site's rate.

        A second look comes last, when the site's other pages have shown what it sends for them.
        """
        goes_last = self.priority == POLL or self.verdict == "doubted"
        self.due = (self.due or now) if goes_last else 0

    def delete_document(self, *, still_needed: bool) -> None:
        self.deleted = True
        self.needs_write = self.lease > 0  # whatever has ever been leased may have written a document
        if not still_needed:
            self.row = self.row and b""
            self.needs_fetch, self.redirects, self.page_cursor, self.error = False, None, None, None

    def rewrite(self) -> None:
        """Brings the document up to date with the row and the sources, unless the first fetch will."""
        if self.has_document or self.leased or not self.needs_fetch:
            self.needs_write = True

    def next_state(self, now: float) -> tuple[State, bool]:
        """The state of a task that is not leased, and whether it is queued for a fetch."""
        if self.needs_write:
            return QUEUED, False
        if self.needs_fetch:
            return (QUEUED, True) if self.due <= now else (WAITING, False)
        return State.FAILED if self.error else State.DONE, False
