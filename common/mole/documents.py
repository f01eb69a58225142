"""The document: what Mole stores, searches and exports for each item."""

from typing import Any

import msgspec

from mole.compression import compress, decompress
from mole.keys import content_hash
from mole.text import visible

# What was read about one item, by field name: a list's row, or a page's fields.
Fields = dict[str, Any]


class RelativeTime(str):
    """A time that was read against the fetch, such as "3 hours ago". Another fetch reads it otherwise."""


class TimeWithoutYear(str):
    """A time such as "5 March", whose year was taken from the fetch."""


class Document(msgspec.Struct, kw_only=True):
    id: str
    source: str | None = None
    sources: list[str] = []
    url: str | None = None
    site: str | None = None
    title: str | None = None
    text: str | None = None
    summary: str | None = None
    author: str | None = None
    published_at: str | None = None
    language: str | None = None
    tags: list[str] = []
    image: str | None = None
    enclosures: list[str] = []
    fields: Fields = {}
    first_seen: str | None = None
    fetched_at: str | None = None
    # The archive sets these two.
    version: int | None = None
    changed_at: str | None = None
    attached_to: str | None = None  # the id of the item whose attachment it is


# The fields that extraction can fill, by type. Any other name lands in `Document.fields`.
STANDARD_FIELDS = {
    "url": "url",
    "title": "text",
    "text": "text",
    "summary": "text",
    "author": "text",
    "published_at": "date",
    "language": "text",
    "tags": "text",
    "image": "url",
    "enclosures": "url",
}
LIST_FIELDS = frozenset({"tags", "enclosures"})

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Document).decode
_encode_sorted = msgspec.msgpack.Encoder(order="deterministic").encode


def pack_document(document: Document) -> bytes:
    return compress(_encode(document))


def unpack_document(packed: bytes) -> Document:
    return _decode(decompress(packed))


def hash_document(document: Document) -> int:
    """A fetch that finds the same again is no change. Tasks store this, so its form must stay."""
    bare = msgspec.structs.replace(
        document,
        fetched_at=None,
        version=msgspec.UNSET,
        changed_at=msgspec.UNSET,
        attached_to=document.attached_to or msgspec.UNSET,
    )
    return content_hash(_encode_sorted(bare))


def visible_fields(fields: Fields) -> Fields:
    """For a document. Rows keep their invisible characters, since keys are made from them."""
    shown = {name: _visible(value) for name, value in fields.items()}
    return {name: value for name, value in shown.items() if value != "" or fields[name] == ""}


def _visible(value: Any) -> Any:
    if isinstance(value, str):
        return visible(value)
    if isinstance(value, list):
        return [shown for each in value if (shown := _visible(each)) != "" or each == ""]
    if isinstance(value, dict):
        return {visible(key): _visible(each) for key, each in value.items()}
    return value
