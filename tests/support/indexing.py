"""Putting documents straight into an index."""

import time
from contextlib import closing

from mole.archive.versions import Change
from mole.archive.writing import Delivered
from mole.documents import Document
from mole.index import Address, Write
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write

MARCH, APRIL = "2024-03-05T06:30:00Z", "2024-04-01T00:00:00Z"


def write(name, version=1, first_seen=MARCH, sources=("s",), **fields):
    document = Document(id=name, source=sources[0], sources=list(sources), first_seen=first_seen, **fields)
    return Write(Address(name, first_seen), version, document)


def store(index, *writes):
    assert index.write(writes) == [None] * len(writes)
    index.refresh()


def keep(settings, *writes):
    """In the archive too, as a processor does. Their ids must be hexadecimal."""
    with closing(Storage.of(settings)) as storage:
        prepare_to_write(storage)
        store(
            storage.index,
            *storage.archive.write([Delivered(Change(*each[:3])) for each in writes], time.time()),
        )
