"""The documents that a kept list has rows for."""

from collections.abc import Iterator

from sqlalchemy import or_, select

from mole.archive.archive import Archive
from mole.archive.responses import ITEM_BYTES
from mole.archive.tables import documents
from mole.database.bulk import chunks
from mole.documents import Document

_AT_ONCE = 50


def listed_documents(archive: Archive, items: bytes) -> Iterator[Document]:
    """Takes a response's `items`, which has only the start of each key."""
    starts = (items[place : place + ITEM_BYTES] for place in range(0, len(items), ITEM_BYTES))
    for chunk in chunks(starts, _AT_ONCE):
        ranges = (documents.c.key.between(start, start + b"\xff" * ITEM_BYTES) for start in chunk)
        with archive.database.reading() as connection:
            keys = connection.scalars(select(documents.c.key).where(or_(*ranges))).all()
        yield from archive.read(list(map(bytes, keys)))
