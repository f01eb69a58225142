"""Everything that passes between the services. A message carries all that its reader needs.

    scheduler --Order--> fetcher --Page--> processor
    scheduler --------Page with no body--> processor
    fetcher, processor --Reports, Heartbeat--> scheduler

Times are seconds since the epoch. Secrets appear only as `${MOLE_SECRET_X}`.
"""

from typing import Literal, final

from msgspec import Struct, structs

from mole.compression import compress, decompress
from mole.spec.model import BACKENDS, Backend

FETCH_QUEUES: dict[Backend, str] = {backend: f"fetch.{backend}" for backend in BACKENDS}
PROCESS_QUEUE = "process"
REPORT_QUEUE = "reports"
HEARTBEAT_QUEUE = "heartbeats"

Stage = Literal["fetcher", "processor"]
# A refused or doubted page was not written. A copy or an error page was, and that is undone.
Verdict = Literal["stored", "refused", "doubted", "copy", "error"]
Cookies = tuple[tuple[str, str], ...]  # each Set-Cookie header, after the URL that sent it

# Paths in Matches, besides those of a kind's other rules.
FIELD = "fields."
ENTRIES = "entries"  # of a feed, a sitemap or a list with no rules
NEXT = "next"
PAGE = "page"  # whether it could be read at all
GUESSED_FIELDS = ("text", "published_at")  # of an article, which are watched though they have no rule

MOST_PAGES_OF_AN_ARTICLE = 30  # where no rule says how it goes on
SAME_FOR_OTHER_URLS = "the site sends the same page for other URLs, so it is not the item"


class Validators(Struct, frozen=True):
    """What tells that a page is the same as last time."""

    url_hash: int  # of the URL that gave the two headers; no other in a chain is sent them
    etag: str | None
    last_modified: str | None
    body_hash: int


class RedirectChain(Struct, frozen=True):
    """How far a chain of redirects has come."""

    url: str
    count: int
    cookies: Cookies = ()
    lenient: bool = False  # this URL has answered in a way that only the lenient reader takes
    as_get: bool = False  # a redirect has dropped the method and the body
    moved_to: str | None = None  # where the permanent redirects at the start of the chain have led


class PageCursor(Struct, frozen=True):
    """How far `next` has led from a first page."""

    page: int = 1
    url: str | None = None  # of this page, unless it is the first
    variables: bytes | None = None  # for the body of `next`
    visited: tuple[int, ...] = ()  # hashes of what earlier pages held, and of the requests up to this one
    depth: int | None = None  # of a backfill, in place of the rule's
    past_seen: bool = False  # a page with nothing new does not end it
    gathered: bytes | None = None  # the fields so far, if the pages make one document
    first: bytes | None = None  # the key of a list's first page

    @property
    def joins(self) -> bool:
        return self.gathered is not None


class CrawlState(Struct, frozen=True, array_like=True):
    """How a crawl has come to a page."""

    depth: int = 0
    calendar_steps: int = 0  # how many dates in a row the way to it has passed
    is_start: bool = True  # polled or submitted, and not found by a link
    is_counted: bool = False  # towards `max_pages`
    defers: bool = False  # it has named another page as canonical, whose URL gives its `link_hash`
    must_store: bool = False  # whatever it names as canonical
    gave_no_document: bool = False  # for another reason
    is_forbidden: bool = False  # by robots.txt
    withheld: str | None = None  # for `mole why`


class Digest(Struct, array_like=True):
    """A page's text in a few hashes, by which the scheduler sees that two URLs have given the same."""

    text: int
    title: int | None  # None goes with any, for a page that would replace other text
    limit: int | None = None  # at so many URLs it is an error page. None if it has shown that it is its item
    canonical: int | None = None  # a hash of the URL that it names as canonical, or else of its own
    is_canonical: bool = True
    verdict: Verdict = "stored"
    is_unproven: bool = False  # it is brief, and nothing in it says that it is an item
    outline: int | None = None  # if it was refused as unlike its row: a hash of its text without any id

    @property
    def whole(self) -> int:
        return self.text ^ (self.title or 0)


class Doubt(Struct, frozen=True, array_like=True):
    """Why a page has not replaced the stored document. Other pages will show whether it is the site."""

    digest: Digest | None  # if nothing of the stored text is left
    lost_fields: tuple[str, ...]


class RereadCursor(Struct, frozen=True, array_like=True):
    """Which of a task's kept responses are to be read again. A list's go one at a time, the newest first."""

    asked: int  # when, as a number that tells one request from the next
    since: float = 0
    before: int | None = None  # the number of the one that was read last


class RereadResult(Struct, frozen=True, array_like=True):
    """What a reread has come to."""

    asked: int
    lease: int | None = None  # that had fetched the response; None if none was left to read
    list_number: int | None = None  # of that response, if it is a list's
    was_unread: bool = False  # the rules of its time could not read it


class Job(Struct, frozen=True):
    """One leased task."""

    task: int
    lease: int
    key: bytes
    rules: bytes  # the packed source
    kind: str
    url: str | None  # None for an item with no page of its own
    row: bytes | None  # packed fields, which only processors read
    sources: tuple[str, ...]  # none left means that the document is to be deleted
    tags: tuple[str, ...]
    first_seen: float
    page_fields: str | None = None  # see Done
    variables: bytes | None = None  # the crawled values that its body and headers need
    page_cursor: PageCursor | None = None
    is_trial: bool = False  # then reading it also notes what had to be assumed
    crawl_state: CrawlState | None = None
    has_document: bool = False
    is_a_second_look: bool = False  # after a Doubt
    kept_fields: tuple[str, ...] = ()  # whose rules have stopped matching, and whose stored values stay
    error_pages: tuple[int, ...] = ()  # each is a Digest's `text` or `whole`
    site_title: int | None = None  # a Digest's `title` that the site puts above different items
    discards_page: bool = False  # the stored document was made from an error page
    notations: dict[str, str] | None = None  # by column, the date order or decimal mark on earlier pages
    installation: int = 0  # the id of the Mole whose task it is
    keep_pages: float = 0  # for how many seconds its response is kept
    listed_in: int | None = None  # the lease of the fetch that gave its row
    is_dropped: bool = False  # nothing of it is to stay
    reread: RereadCursor | None = None
    exceeded_limit: str | None = None  # why its last fetch has failed, if that was for size, time or memory

    @property
    def page_url(self) -> str | None:
        return (self.page_cursor and self.page_cursor.url) or self.url


class Order(Struct, frozen=True, tag=True):
    """Permission for one request."""

    job: Job
    url: str
    start_by: float
    finish_by: float
    redirects: RedirectChain | None = None
    validators: Validators | None = None
    backend: Backend = "http"
    last_read: int | None = None  # see History
    last_failed: int | None = None


class Part(Struct, frozen=True, array_like=True):
    """One of the captured responses that stand end to end in a body."""

    url: str  # which its links are relative to
    content_type: str
    size: int


class Body(Struct, frozen=True):
    url: str  # after redirects
    content: bytes
    content_type: str = ""
    fetched_at: float | None = None
    validators: Validators | None = None
    secrets: tuple[str, ...] = ()  # that the content echoed, and that now stand there as placeholders
    parts: tuple[Part, ...] = ()
    max_age: float | None = None  # for how long its Cache-Control header calls it fresh
    robots_tags: tuple[str, ...] = ()  # its X-Robots-Tag headers
    redirects: RedirectChain | None = (
        None  # the redirects that led to it, if any, and the cookies that they and it have set
    )
    refresh: str | None = None  # its Refresh header
    plain_size: int | None = None  # of its content, if that is compressed
    gzipped: bytes | None = None  # its content as the server sent it, which then needs no compressing

    @property
    def size(self) -> int:
        return len(self.content) if self.plain_size is None else self.plain_size

    def compressed(self) -> "Body":
        """A fetcher does this. The same bytes then travel, wait and are kept."""
        if self.plain_size is not None:
            return self
        packed = self.gzipped or compress(self.content)
        return structs.replace(self, content=packed, plain_size=len(self.content), gzipped=None)

    def decompressed(self) -> "Body":
        if self.plain_size is None:
            return self
        return structs.replace(self, content=decompress(self.content), plain_size=None)


class Page(Struct, frozen=True, tag=True):
    """Work for a processor. With no body, the document is written from the job or a kept response."""

    job: Job
    body: Body | None = None


class Entry(Struct, frozen=True, array_like=True):
    """Fingerprints by which a feed's entry is known again, after edits."""

    guid: int | None
    link: int | None
    title: int | None
    date: int | None
    guid_repeats: bool = False
    link_repeats: bool = False


class CrawlLink(Struct, frozen=True, array_like=True):
    """What a page says of a link that a crawl may take."""

    promise: float = 0  # from 0 to 1: how likely it is to lead to the topic
    is_calendar: bool = False
    is_another_date: bool = False  # than that of the page that offers it
    is_canonical: bool = False  # of the page that offers it


class EarlierKey(Struct, frozen=True, array_like=True):
    """Another reading of an offer, such as with its date unsettled, which its task may hold."""

    key: bytes
    row_hash: int | None


class Offer(Struct, frozen=True, array_like=True):
    """A link or an item that a page has shown."""

    key: bytes
    kind: str
    url: str | None  # the page to fetch, if any
    row: bytes | None = None
    row_hash: int | None = None
    watch_hash: int | None = None  # when this changes, the page is fetched again
    age: float | None = None
    force: bool = False
    entry: Entry | None = None
    listed_as: bytes | None = None  # its key without `detail`, by which it is known across edits to that
    modified: int | None = None  # by a sitemap. When this advances, the page is fetched again
    variables: bytes | None = None  # see Job
    link_hash: int | None = None  # of the item's own URL, if that is not the page to fetch
    crawl_link: CrawlLink | None = None
    former_keys: tuple[bytes, ...] = ()  # that it may have been stored under, by an earlier release
    earlier_keys: tuple[EarlierKey, ...] = ()


class Matches(Struct, frozen=True, array_like=True):
    """How much each rule has matched on one page."""

    rules: int  # a hash of the packed source that it was read with
    by_rule: dict[str, float]
    empty: tuple[str, ...] = ()  # the rules whose list was in its place, with nothing in it


class Listing(Struct, frozen=True, array_like=True):
    """What a page that lists items with no rules has turned out to be."""

    is_a_web_page: bool  # and no feed or sitemap
    successor: str | None = None  # the feed that it says has taken its place
    feed: Offer | None = None  # that a web page names. The scheduler chooses between it and the page's rows
    no_list: str | None = None  # what the page is and what to do, if it has no rows
    other_links: tuple[int, ...] = ()  # short hashes of the links outside its list


class Withheld(Struct, frozen=True, array_like=True):
    """Why a crawled page gives no document."""

    reason: str
    by_its_wish: bool = False  # then one that it had is deleted


class Report(Struct, frozen=True, tag=True):
    task: int
    lease: int


class Fetched(Report, frozen=True):
    """The request is over, and its page is on the way to a processor."""

    size: int


class Redirected(Report, frozen=True):
    redirects: RedirectChain


class Returned(Report, frozen=True):
    """The order came too late or the fetcher is stopping, which is no fault of the task."""


@final
class Failed(Report, frozen=True):
    reason: str
    retry: bool
    status: int | None = None
    retry_after: float = 0
    timed_out: bool = False
    may_last: bool = False  # then it is not tried again if it happens twice in a row
    refused: bool = False  # no request was made
    is_unreadable: bool = False  # it was fetched, and a processor has failed on it
    is_an_error_page: bool = False
    digest: Digest | None = None  # of that page


@final
class Unchanged(Report, frozen=True):
    validators: Validators
    max_age: float | None = None  # see Body
    cookies: Cookies = ()


class RobotsRead(Report, frozen=True):
    text: str


class Done(Report, frozen=True):
    """Sent only once the task's document, if it has one, is in the archive and the index."""

    document_hash: int | None = None  # of the document that was stored, if one was
    offers: tuple[Offer, ...] = ()
    validators: Validators | None = None
    page_fields: str | None = None  # one on each line: those that came from the page, not from the row
    next: PageCursor | None = None
    matches: Matches | None = None
    max_age: float | None = None  # see Body
    ttl: float | None = None  # for how long a feed calls itself fresh
    withheld: Withheld | None = None
    digest: Digest | None = None
    doubt: Doubt | None = None
    listing: Listing | None = None
    cookies: Cookies = ()  # of a page with offers
    notations: dict[str, str] | None = None  # those that are news. See Job
    reread: RereadResult | None = None
    version: int = 1  # of the document that was stored

    @property
    def stored(self) -> bool:
        return self.document_hash is not None


AnyReport = Fetched | Redirected | Returned | Failed | Unchanged | RobotsRead | Done


class Reports(Struct, frozen=True, tag=True):
    reports: list[AnyReport]


@final
class Heartbeat(Struct, frozen=True, tag=True):
    stage: Stage
    worker: str
    problem: str | None = None
    held: dict[int, int] = {}  # the lease of each task that it has in hand
    leaving: bool = False
    slots: dict[Backend, int] = {}  # how many orders a fetcher takes at once, from each queue that it serves
    lacks: dict[Backend, str] = {}  # why it cannot serve another, and what to do about that


Message = Order | Page | Reports | Heartbeat

QUEUES: dict[str, type[Message]] = {
    **dict.fromkeys(FETCH_QUEUES.values(), Order),
    PROCESS_QUEUE: Page,
    REPORT_QUEUE: Reports,
    HEARTBEAT_QUEUE: Heartbeat,
}
