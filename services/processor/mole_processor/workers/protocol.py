"""What passes between the processor and its child processes. The parent imports no parser."""

import struct
from typing import TYPE_CHECKING, Generic, TypeVar

import msgspec
from msgspec import Struct, field, structs

from mole.documents import Document
from mole.errors import PageError
from mole.messages import (
    Body,
    Cookies,
    Digest,
    Done,
    Doubt,
    Failed,
    Job,
    Listing,
    Matches,
    Offer,
    PageCursor,
    RedirectChain,
    Redirected,
    RereadResult,
    Validators,
    Withheld,
)

if TYPE_CHECKING:  # slow to import, and a child has no use for it
    from mole.settings import Settings

T = TypeVar("T")

FRAME_LENGTH = struct.Struct("<I")
_encode_into = msgspec.msgpack.Encoder().encode_into


class Limits(Struct, frozen=True):
    max_offers: int
    max_text: int
    seconds: float = field(name="extract_timeout")
    max_body: int
    max_redirects: int

    @classmethod
    def of(cls, settings: "Settings") -> "Limits":
        return msgspec.convert(settings, cls, from_attributes=True)


class TrialNotes(Struct, frozen=True):
    """For a person who is trying rules out."""

    matches: dict[str, int] = {}  # by each rule's path in its kind
    near_misses: dict[str, str] = {}  # what a field's selector matched, where that gave no value
    zoneless: dict[str, str] = {}  # the times that were taken for UTC, and how each was written
    guessed_encoding: str | None = None
    is_xml: bool = False
    has_scripts: bool = False
    is_a_file: bool = False
    url: str | None = None  # after redirects
    captured: tuple[str, ...] = ()  # the URL of each response, or in a browser, of its page
    choice: str | None = None  # between a page and its feed, and why


class PageSignature(Struct, frozen=True, array_like=True):
    """What a page itself holds, for comparing it with the document that it would replace."""

    title: str
    text: str  # empty unless the job has a document
    digest: Digest | None
    is_brief_and_unnamed: bool = False  # it has a few lines, and nothing shows that it is its item
    suspicion: str | None = None  # what its wording suggests
    outline: int | None = None  # a hash of a brief text without its numbers


class Extracted(Struct, frozen=True, tag=True):
    document: Document | None = None
    offers: tuple[Offer, ...] = ()
    keep_validators: bool = True
    page_fields: str | None = None
    warnings: tuple[str, ...] = ()
    relative: tuple[str, ...] = ()  # the document's fields that were read against the fetch
    next: PageCursor | None = None
    notes: TrialNotes | None = None
    matches: Matches | None = None
    max_age: float | None = None
    ttl: float | None = None
    withheld: Withheld | None = None
    signature: PageSignature | None = None
    missing: tuple[str, ...] = ()  # the document's fields whose rules gave nothing
    no_text: str | None = None  # why the document, which is a file's, has none
    doubt: Doubt | None = None
    listing: Listing | None = None
    cookies: Cookies = ()
    refresh: RedirectChain | None = None  # then nothing else was read
    notations: dict[str, str] | None = None
    reread: RereadResult | None = None
    dropped_rows: int | None = None  # a hash of those that the rules have left out

    def report(self, job: Job, document_hash: int | None, validators: Validators | None) -> Done | Redirected:
        if self.refresh:
            return Redirected(job.task, job.lease, self.refresh)
        return Done(
            job.task,
            job.lease,
            document_hash,
            validators=validators if self.keep_validators else None,
            digest=self.signature.digest if self.signature else None,
            **{name: getattr(self, name) for name in _PASSED_ON},
        )


_PASSED_ON = set(Extracted.__struct_fields__) & set(Done.__struct_fields__)


class ErrorPage(PageError):
    def __init__(self, reason: str, digest: Digest | None = None) -> None:
        super().__init__(reason, retry=True)
        self.digest = digest


class Unreadable(Struct, frozen=True, tag=True):
    reason: str
    retry: bool = False
    is_an_error_page: bool = False
    digest: Digest | None = None

    @classmethod
    def because(cls, error: PageError) -> "Unreadable":
        reason = str(error).encode(errors="replace").decode()
        if isinstance(error, ErrorPage):
            return cls(reason, retry=True, is_an_error_page=True, digest=error.digest)
        return cls(reason, error.retry)

    def report(self, job: Job) -> Failed:
        return Failed(job.task, job.lease, is_unreadable=not self.is_an_error_page, **structs.asdict(self))


Result = Extracted | Unreadable


class Analysis(Struct, Generic[T], frozen=True):
    """Work on pages other than their ordinary reading, for `analyze` to run in a child.

    A subclass's fields are the arguments, with the pages among them. The parent imports its module too,
    so `run` itself imports whatever parses. The result is decoded by the annotation of `run`.
    """

    @property
    def readings(self) -> int:
        """It may take as long as this many pages may."""
        return 1

    def run(self, limits: Limits) -> T:
        raise NotImplementedError


class Call(Struct, frozen=True):
    """An Analysis, by the name of its class, so that a child imports only those that it is asked for."""

    module: str
    name: str
    packed: bytes


class Answer(Struct, frozen=True, tag=True):
    packed: bytes


Request = tuple[Job, Body] | Call


def frame(message: object) -> bytearray:
    data = bytearray(FRAME_LENGTH.size)
    _encode_into(message, data, FRAME_LENGTH.size)
    FRAME_LENGTH.pack_into(data, 0, len(data) - FRAME_LENGTH.size)
    return data
