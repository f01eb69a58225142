"""The row: what a list says about an item. It travels with the item's task until the document is written."""

import msgspec

from mole.documents import Fields, RelativeTime, TimeWithoutYear
from mole.keys import fingerprint, url_hash
from mole.messages import Entry, Offer
from mole.spec.model import Detail
from mole.units import parse_duration
from mole.urls import canonical

CUT_MARK = "truncated"
NO_TEXT = "no_text"  # the field that says why a file has none
ATTACHED_TO = "auto:attached_to"  # in an attachment's row, under a name that no rule can have

_encode = msgspec.msgpack.Encoder(enc_hook=str).encode
_encode_sorted = msgspec.msgpack.Encoder(
    order="sorted", enc_hook=lambda time: time[4:] if isinstance(time, TimeWithoutYear) else None
).encode


class Row(msgspec.Struct, frozen=True, omit_defaults=True):
    fields: Fields
    from_feed: bool = False  # or from a list that was found with no rules
    updated: str | None = None
    relative: tuple[str, ...] = ()  # the fields that hold a RelativeTime
    from_list: bool = False  # from such a list
    listed: tuple[str, ...] = ()  # the fields that an entry has from the row whose place it took
    further_links: tuple[str, ...] = ()  # of a list's row. Another day, one may be taken for its link
    end_key: bytes | None = None  # of the page that its link redirects to
    indirect_keys: tuple[bytes, ...] = ()  # of the other links that redirect to its page


def pack_row(row: Row) -> bytes:
    return _encode(msgspec.structs.replace(row, relative=relative_fields(row.fields)))


def unpack_row(packed: bytes | None) -> Row:
    row = msgspec.msgpack.decode(packed, type=Row) if packed else Row({})
    for name in row.relative:
        row.fields[name] = _as(RelativeTime, row.fields[name])
    return row


def relative_fields(fields: Fields) -> tuple[str, ...]:
    return _holding(fields, {RelativeTime})


def without_marks(fields: Fields) -> Fields:
    marked = _holding(fields, {RelativeTime, TimeWithoutYear})
    return fields | {name: _as(str, fields[name]) for name in marked} if marked else fields


def _holding(fields: Fields, marks: set[type]) -> tuple[str, ...]:
    if {*map(type, fields.values())} == {str}:
        return ()
    return tuple(
        name
        for name, value in fields.items()
        if type(value) in marks or (type(value) is list and not marks.isdisjoint(map(type, value)))
    )


def _as(kind: type[str], value: str | list[str]) -> str | list[str]:
    return list(map(kind, value)) if isinstance(value, list) else kind(value)


def hash_fields(fields: Fields, *more: object) -> int:
    """Tracking parameters in the URL are no change, and nor is what a time owes to the fetch."""
    if "url" in fields:
        fields = fields | {"url": canonical(fields["url"])}
    return fingerprint(_encode_sorted((fields, more)))


def cut_long_text(fields: Fields, max_text: int) -> Fields:
    cut = {
        name: value.encode()[:max_text].decode(errors="ignore")
        for name, value in fields.items()
        if isinstance(value, str) and len(value) * 4 > max_text and len(value.encode()) > max_text
        if name not in ("url", "image", "published_at")
    }
    return fields | cut | {CUT_MARK: True} if cut else fields


def item_offer(
    key: bytes,
    kind: str,
    url: str | None,
    row: Row,
    detail: Detail | None,
    max_text: int,
    entry: Entry | None = None,
) -> Offer:
    row = msgspec.structs.replace(row, fields=cut_long_text(row.fields, max_text))
    page, link = url if detail else None, row.fields.get("url")
    return Offer(
        key,
        kind,
        page,
        pack_row(row),
        hash_fields(row.fields, row.updated),
        _hash_watched(row, detail),
        parse_duration(detail.age) if detail and detail.age else None,
        bool(detail and detail.force),
        entry,
        link_hash=url_hash(link) if link and link != page else None,
    )


def with_fields(offer: Offer, fields: Fields, detail: Detail | None) -> Offer:
    """The offer as it would be if its row had these too."""
    row = unpack_row(offer.row)
    row = msgspec.structs.replace(row, fields=row.fields | fields)
    link = row.fields.get("url")
    return msgspec.structs.replace(
        offer,
        row=pack_row(row),
        row_hash=hash_fields(row.fields, row.updated),
        watch_hash=_hash_watched(row, detail),
        link_hash=url_hash(link) if link and link != offer.url else None,
    )


def _hash_watched(row: Row, detail: Detail | None) -> int:
    if detail and detail.watch is not None:
        return hash_fields({name: row.fields[name] for name in detail.watch if name in row.fields})
    return hash_fields({}, row.fields.get("title"), row.updated)


def stem_of(title: str) -> str | None:
    """What is left of a title that a list has cut off."""
    stem = title.removesuffix("]").removesuffix(")").rstrip(".…⋯ ")
    return stem.rstrip("[( ") if title[len(stem) :].strip("]) ") not in ("", ".") else None


def anchor_of(fields: Fields) -> str:
    """Its link's fragment, unless that is a route or a tracker's mark."""
    fragment: str = fields.get("url", "").partition("#")[2]
    return "" if fragment.startswith(("/", "!")) or "=" in fragment else fragment


def names_a_part(fields: Fields) -> bool:
    """Whether its text is to be had only from the part of a page that its link's fragment names."""
    return bool(anchor_of(fields)) and "title" in fields and "text" not in fields
