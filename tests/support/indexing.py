"""Putting documents straight into an index."""

from mole.documents import Document
from mole.index import Address, Write

MARCH, APRIL = "2024-03-05T06:30:00Z", "2024-04-01T00:00:00Z"


def write(name, version=1, first_seen=MARCH, sources=("s",), **fields):
    document = Document(id=name, source=sources[0], sources=list(sources), first_seen=first_seen, **fields)
    return Write(Address(name, first_seen), version, document)


def store(index, *writes):
    assert index.write(writes) == [None] * len(writes)
    index.refresh()
