"""The keys of compacted tasks, in a Bloom filter that grows in the database and never sits in memory.

It is a binary tree of small filters, one to a row. A key's hash picks a path from the root, and the key goes
into the first filter on it that has room. So none is ever overfull, and a lookup reads one path: at most
4.5e-9 false positives for each level, and a million keys make 13 levels.
"""

import struct
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select

from mole.database.bulk import chunks, upsert
from mole.database.tables import seen_filters
from mole.keys import item_key, task_key
from mole.spec.model import AUTO_ARTICLE, Source

SHARED_SCOPE = ""

# These fix the stored format.
_BYTES, _KEYS_IN_A_NODE = 960, 192  # four rows fit a page of SQLite, and eight one of PostgreSQL
HASHES = 28
_PLACES_AND_PATH = struct.Struct(f"<{HASHES}HQ")

_AT_ONCE = 500
_OF_SCOPE = seen_filters.c.scope == bindparam("scope")
_LAST_NODE = select(func.max(seen_filters.c.node)).where(_OF_SCOPE)
_NODES = select(seen_filters).where(_OF_SCOPE, seen_filters.c.node.in_(bindparam("nodes", expanding=True)))


class _Probe(NamedTuple):
    mask: int
    path: int

    @classmethod
    def of(cls, key: bytes) -> "_Probe":
        *places, path = _PLACES_AND_PATH.unpack(blake2b(key).digest())
        mask = bytearray(_BYTES)
        for place in places:
            mask[(place >> 3) % _BYTES] |= 1 << (place & 7)
        return cls(int.from_bytes(mask, "little"), path | 1 << 64)

    def nodes(self, levels: int) -> list[int]:
        """The root is 1, and the children of n are 2n and 2n + 1."""
        return [self.path >> (64 - level) for level in range(levels)]


@dataclass(slots=True)
class _Node:
    keys: int = 0
    bits: int = 0


class SeenFilter:
    def __init__(self, connection: Connection, scope: str) -> None:
        self._connection = connection
        self._scope = scope

    def __bool__(self) -> bool:
        return self._levels() > 0

    def among(self, keys: Collection[bytes]) -> set[bytes]:
        levels = self._levels() if keys else 0
        found = set()
        for chunk in chunks(keys if levels else (), _AT_ONCE):
            probes = {key: _Probe.of(key) for key in chunk}
            nodes = self._read(probes.values(), levels)
            found |= {key for key, probe in probes.items() if _holds(nodes, probe, levels)}
        return found

    def add(self, keys: Iterable[bytes]) -> None:
        for chunk in chunks(keys, _AT_ONCE):
            probes, levels = list(map(_Probe.of, chunk)), self._levels()
            nodes, changed = self._read(probes, levels), set()
            for probe in (probe for probe in probes if not _holds(nodes, probe, levels)):
                for number in probe.nodes(levels + 3):  # a chunk fills at most two more
                    if (node := nodes.setdefault(number, _Node())).keys < _KEYS_IN_A_NODE:
                        node.keys, node.bits = node.keys + 1, node.bits | probe.mask
                        changed.add(number)
                        break
            upsert(self._connection, seen_filters, [self._row(number, nodes[number]) for number in changed])

    def forget(self) -> None:
        self._connection.execute(delete(seen_filters).where(_OF_SCOPE), {"scope": self._scope})

    def _levels(self) -> int:
        return int(self._connection.scalar(_LAST_NODE, {"scope": self._scope}) or 0).bit_length()

    def _read(self, probes: Iterable[_Probe], levels: int) -> dict[int, _Node]:
        return {
            number: _Node(keys, int.from_bytes(bits, "little"))
            for chunk in chunks({number for probe in probes for number in probe.nodes(levels)})
            for _, number, keys, bits in self._connection.execute(
                _NODES, {"scope": self._scope, "nodes": chunk}
            )
        }

    def _row(self, number: int, node: _Node) -> dict[str, object]:
        bits = node.bits.to_bytes(_BYTES, "little")
        return {"scope": self._scope, "node": number, "keys": node.keys, "bits": bits}


def _holds(nodes: dict[int, _Node], probe: _Probe, levels: int) -> bool:
    mask = probe.mask
    return any(node and node.bits & mask == mask for node in map(nodes.get, probe.nodes(levels)))


def scopes_with_a_filter(connection: Connection) -> Iterator[str]:
    """In one step for each, where DISTINCT would read every row."""
    first = select(func.min(seen_filters.c.scope))
    scope = connection.scalar(first)
    while scope is not None:
        yield scope
        scope = connection.scalar(first.where(seen_filters.c.scope > scope))


def deletion_mark(url_hash: int) -> bytes:
    """By which `mole why` knows that a URL's document has been deleted."""
    return item_key("", "", f"deleted {url_hash}")


def keys_to_look_for(source: Source, kind: str, url: str | None, key: bytes) -> set[bytes]:
    """An article may have been found while its source was in the shared scope, or while it was not."""
    if kind != AUTO_ARTICLE or not url:
        return {key}
    return {key, source.unshared_key(kind, url), task_key(SHARED_SCOPE, kind, url)}
