"""What passes between the processor and its child processes. The parent imports no parser."""

import struct

import msgspec
from msgspec import Struct

from mole.documents import Document
from mole.messages import Offer
from mole.settings import Settings

FRAME_LENGTH = struct.Struct("<I")


class Limits(Struct, frozen=True):
    max_offers: int
    max_text: int
    seconds: float
    max_body: int

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(settings.max_offers, settings.max_text, settings.extract_timeout, settings.max_body)


class Extracted(Struct, frozen=True, tag=True):
    document: Document | None = None
    offers: tuple[Offer, ...] = ()
    keep_validators: bool = True
    page_fields: str | None = None
    warnings: tuple[str, ...] = ()
    relative: tuple[str, ...] = ()  # the document's fields that were read against the fetch


class Unreadable(Struct, frozen=True, tag=True):
    reason: str
    retry: bool = False


Result = Extracted | Unreadable


def frame(message: object) -> bytes:
    data = msgspec.msgpack.encode(message)
    return FRAME_LENGTH.pack(len(data)) + data
