"""A feed's entry, whatever the format."""

from typing import NamedTuple

from mole.documents import Fields


class FeedEntry(NamedTuple):
    guid: str | None
    updated: str | None
    fields: Fields  # the standard ones, without those that are unknown
    literal: "FeedEntry | None" = None  # its literal reading, if that differs
    further_links: tuple[str, ...] = ()  # see Row

    @classmethod
    def of(cls, guid: str | None, updated: str | None, **fields: object) -> "FeedEntry":
        return cls(guid or None, updated, {name: value for name, value in fields.items() if value})
