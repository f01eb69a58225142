"""One document from several pages."""

from typing import NamedTuple

import msgspec

from mole.documents import Fields
from mole.rows import Row, hash_fields, pack_row, unpack_row


class PageFields(NamedTuple):
    by_rules: Fields
    guessed: Fields

    @classmethod
    def unpack(cls, packed: bytes) -> "PageFields":
        return cls(*(unpack_row(row).fields for row in msgspec.msgpack.decode(packed)))

    def pack(self) -> bytes:
        return msgspec.msgpack.encode([pack_row(Row(fields)) for fields in self])

    def added_content_hash(self, first: "PageFields", links: int | None) -> int | None:
        """A hash of what this page adds to the first one, or None if it adds nothing. `links` is one too."""
        if "text" in first.by_rules or "text" in first.guessed:
            guessed = None if "text" in first.by_rules else self.guessed.get("text")
            text = self.by_rules.get("text") or guessed
            return hash_fields({"text": text}) if text else None
        return hash_fields(self.by_rules, links) if self.by_rules or links else None

    def joined_to(self, earlier: "PageFields") -> "PageFields":
        return PageFields(*map(_join, earlier, self))


def _join(earlier: Fields, later: Fields) -> Fields:
    """Text and lists grow. Any other field stays as the first page that had it gave it."""
    joined = later | earlier
    for name in earlier.keys() & later.keys():
        if name == "text":
            joined[name] = f"{earlier[name]}\n\n{later[name]}"
        elif isinstance(earlier[name], list) and isinstance(later[name], list):
            joined[name] = earlier[name] + [value for value in later[name] if value not in earlier[name]]
    return joined
