"""What a write does to a document's versions. No I/O."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct, structs

from mole.documents import Document, pack_document, unpack_document
from mole.index import Address, Write
from mole.keys import url_hash
from mole.rows import NO_TEXT
from mole.urls import canonical


class Reading(NamedTuple):
    """The fetch that a version was read from."""

    lease: int | None = None
    list_scope: str | None = None  # if that was of a list, and not of its own page


class Change(NamedTuple):
    address: Address
    lease: int
    document: Document | None  # None deletes it, with all its versions
    reading: Reading | None = None  # None leaves it as it was
    source_tags: tuple[str, ...] = ()  # those of its tags that were not read
    replaces: bool = False  # the current version was never the item's, so it is not kept
    position: int = 0  # its task's id. These rise with the rows of a poll


class Record(Struct, gc=False):
    """A row of `archive_documents`."""

    number: int  # its place in an export; 0 until it is first saved
    key: bytes
    first_seen: str
    lease: int  # of its last write. An older one changes nothing
    revision: int  # its version in the index, which rises with every write
    changed_at: str
    version: int = 0  # 0 if it has been deleted
    sources: str = ""  # each name between line feeds
    source_tags: str = ""
    url_hash: int | None = None
    reading: int | None = None
    list_scope: str | None = None
    body: bytes | None = None
    position: int = 0

    @property
    def document(self) -> Document | None:
        return unpack_document(self.body) if self.body else None

    @property
    def address(self) -> Address:
        return Address(self.key.hex(), self.first_seen)

    def to_index(self) -> Write:
        return Write(self.address, self.revision, self.document, self.body, self.position)

    def holding(self, document: Document) -> "Record":
        return structs.replace(
            self,
            version=document.version,
            changed_at=document.changed_at,
            sources=joined_names(document.sources),
            url_hash=url_hash(document.url) if document.url else None,
            body=pack_document(document),
        )


class Applied(NamedTuple):
    record: Record
    document: Document | None
    has_changed: bool = False  # in its content


def joined_names(names: Collection[str]) -> str:
    return "\n" + "\n".join(names) + "\n"


def apply_change(before: Record | None, change: Change, now: str) -> Applied:
    """A write that comes again, or late, gives the record that there was."""
    address, lease, document, reading, source_tags, replaces, position = change
    if before and (lease < before.lease or (lease == before.lease and bool(document) == bool(before.body))):
        return Applied(before, before.document)
    stored = before.document if before else None
    number, revision = (before.number, max(lease, before.revision + 1)) if before else (0, lease)
    # A document stays at its address, or a search server would hold it in two months.
    first_seen = before.first_seen if before and stored else address.first_seen
    position = before.position if before and stored else position
    record = Record(number, bytes.fromhex(address.id), first_seen, lease, revision, now, position=position)
    if not document:
        return Applied(record, None)
    version, changed_at, has_changed = 1, now, True
    if before and stored:
        not_read = {*source_tags, *before.source_tags.split("\n")}
        known = _with_what_is_no_change(stored, before, document, reading)
        has_changed = _content(document, not_read) != _content(known, not_read)
        # A row only stands in until its page has been read.
        is_kept = has_changed and not (replaces or (document.fetched_at and not stored.fetched_at))
        version, changed_at = before.version + is_kept, now if has_changed else before.changed_at
        reading = reading or Reading(before.reading, before.list_scope)
    document = structs.replace(document, first_seen=first_seen, version=version, changed_at=changed_at)
    record.source_tags, (record.reading, record.list_scope) = "\n".join(source_tags), reading or Reading()
    return Applied(record.holding(document), document, has_changed)


def _with_what_is_no_change(
    stored: Document, record: Record, document: Document, reading: Reading | None
) -> Document:
    """The stored one, with what only Mole has learnt since, while the item has stayed the same."""
    known = structs.replace(stored, language=stored.language or document.language)
    if set(document.sources) > set(stored.sources):  # a further source may have a more direct link
        known.url = document.url
    # The first release kept no readings, and did not look for a page's links to files.
    is_first_reading = record.reading is None and reading and not reading.list_scope
    if is_first_reading and set(stored.enclosures) <= set(document.enclosures):
        known.enclosures = document.enclosures
    if not (stored.fetched_at or document.fetched_at):  # a row, and why its file could not be read
        known.fields = {name: value for name, value in stored.fields.items() if name != NO_TEXT}
        known.fields |= {NO_TEXT: document.fields[NO_TEXT]} if NO_TEXT in document.fields else {}
    return known


def _content(document: Document, not_read: Collection[str]) -> tuple[object, ...]:
    """What was read, without how and when it was found."""
    return (
        document.url and canonical(document.url),
        [tag for tag in document.tags if tag not in not_read],
        *(getattr(document, name) for name in _COMPARED),
    )


_COMPARED = "title", "text", "summary", "author", "published_at", "language", "image", "enclosures", "fields"
