"""What an alert tells, and the form in which it waits to be told."""

from typing import Literal

from msgspec import Struct

from mole.documents import Document

EventType = Literal["new", "changed", "problem", "summary"]


class Problem(Struct, frozen=True):
    kind: Literal["source", "stage"]  # the archive and the index count as stages
    name: str
    message: str  # of a recovery too: what was wrong
    recovered: bool = False


class Summary(Struct, frozen=True):
    cause: str  # "first poll", "backfill" or "reread"
    source: str
    count: int
    documents: list[Document]  # the first few


class Event(Struct, frozen=True):
    id: str
    type: EventType
    time: str
    document: Document | None = None  # of a summary, its first
    diff: str | None = None
    problem: Problem | None = None
    summary: Summary | None = None


class StoredSummary(Struct, frozen=True, array_like=True):
    cause: int
    source: str
    count: int
    keys: list[bytes]


class StoredEvent(Struct, frozen=True, omit_defaults=True):
    """It only names its documents, so that one which is deleted leaves nothing behind."""

    id: str
    type: EventType
    time: float
    key: bytes | None = None
    version: int = 0
    problem: Problem | None = None
    summary: StoredSummary | None = None
    previous: int = 0  # the version that a change is from, if that is known
