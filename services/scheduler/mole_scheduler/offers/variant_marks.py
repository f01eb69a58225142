"""What a seen filter keeps of an expired item, to know it under a variant of its URL. No I/O."""

from mole.keys import item_key
from mole.rows import unpack_row
from mole.url_variants import bare_address, bare_host


def link_of(url: str | None, row: bytes | None) -> str | None:
    return url or unpack_row(row).fields.get("url")


def variant_marks(kind: str, link: str, packed_row: bytes | None) -> list[bytes]:
    """Only a feed's entry, with its title and date, says enough to be known on another host."""
    row, address = unpack_row(packed_row), (bare_address(link), link.partition("#")[2])
    fields = {name: value for name, value in row.fields.items() if name not in row.relative}
    title, date, text = (
        fields.get("title"),
        fields.get("published_at"),
        fields.get("summary", fields.get("text")),
    )
    marks: list[tuple[object, ...]] = [(kind, bare_host(link), address, title, fields.get("id"))]
    if row.from_feed and title:
        marks = [(address, title, date), *([(text, title, date)] if text and date else [])]
    return [item_key("", "", f"spelling {mark!a}") for mark in marks]
