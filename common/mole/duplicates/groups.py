"""Putting documents in groups of copies. They wait in a temporary file, so memory does not grow with them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from heapq import nlargest

from msgspec import Struct, structs

from mole.documents import Document, pack_document, unpack_document
from mole.duplicates.comparison import distance
from mole.duplicates.keys import lookup_keys
from mole.duplicates.words import Words

_CROWDED = 8  # a key that so many groups have comes from a template, or from a much copied story
_MOST_COMPARED = 4
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE bodies (number INTEGER PRIMARY KEY, body BLOB);
    CREATE TABLE members (number INTEGER PRIMARY KEY, id TEXT UNIQUE, url TEXT, age TEXT, first INTEGER);
    CREATE INDEX by_first ON members (first, age);
    CREATE TABLE keys (key INTEGER, first INTEGER, PRIMARY KEY (key, first)) WITHOUT ROWID;
"""


class Copy(Struct):
    id: str
    url: str | None


class Story(Document, kw_only=True):
    """The earliest of a group."""

    copies: list[Copy]


def age(document: Document) -> str:
    """The earliest sorts first."""
    return f"{document.published_at or document.first_seen} {document.first_seen}"


class Groups:
    """Each member is a copy of its group's first, so a chain of copies cannot drift to another story."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.executescript(_TABLES)
        self._copies: Counter[int] = Counter()  # of each group that has any
        self._words = lru_cache(64)(lambda number: Words(self._document(number)))

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return int(self._file.execute("SELECT count(DISTINCT first) FROM members").fetchone()[0])

    def add(self, documents: Iterable[Document], order: Mapping[str, int] | None = None) -> None:
        """Earlier groups keep their members and places. `order` ranks, by id, those of the same age."""
        for number in self._store(documents, order or {}):
            words = self._words(number)
            keys = lookup_keys(words)
            first, free_keys = self._find(words, keys)
            if first is None:
                self._file.executemany("INSERT INTO keys VALUES (?, ?)", [(key, number) for key in free_keys])
            else:
                self._copies[first] += 1
            self._file.execute("UPDATE members SET first = ? WHERE number = ?", (first or number, number))

    def add_if_copies(self, documents: Iterable[Document], order: Mapping[str, int]) -> None:
        """Those that belong to no group are left out."""
        for number in self._store(documents, order):
            words = self._words(number)
            first, _ = self._find(words, lookup_keys(words))
            self._file.execute("UPDATE members SET first = ? WHERE number = ?", (first or 0, number))
        self._file.execute("DELETE FROM members WHERE first = 0")

    def read(self, offset: int = 0, limit: int = -1) -> Iterator[Story]:
        """In the order in which the first of each was given."""
        firsts = "SELECT first FROM members GROUP BY first ORDER BY min(number) LIMIT ? OFFSET ?"
        members = "SELECT number, id, url FROM members WHERE first = ? ORDER BY age, number != first, number"
        for first in self._file.execute(firsts, (limit, offset)):
            earliest, *others = self._file.execute(members, first)
            fields = structs.asdict(self._document(earliest[0]))
            yield Story(**fields, copies=[Copy(*each[1:]) for each in others])

    def _store(self, documents: Iterable[Document], order: Mapping[str, int]) -> Iterator[int]:
        """The numbers of the new ones, earliest first."""
        execute = self._file.execute
        last = execute("SELECT coalesce(max(number), 0) FROM bodies").fetchone()[0]
        for number, document in enumerate(documents, last + 1):
            row = number, document.id, document.url, f"{age(document)} {order.get(document.id, 0):012}"
            if execute("INSERT OR IGNORE INTO members VALUES (?, ?, ?, ?, NULL)", row).rowcount:
                execute("INSERT INTO bodies VALUES (?, ?)", (number, pack_document(document)))
        # Sorted in full before the first row comes, so the caller may change the table.
        new = "SELECT number FROM members WHERE number > ? ORDER BY age || '', number"
        return (row[0] for row in execute(new, (last,)))

    def _find(self, words: Words, keys: tuple[int, ...]) -> tuple[int | None, list[int]]:
        """The group that it belongs to, and those of its keys that are not crowded."""
        query = f"SELECT key, first FROM keys WHERE key IN ({','.join('?' * len(keys))})"
        rows = self._file.execute(query, keys).fetchall()
        sizes = Counter(key for key, _ in rows)
        shared = Counter(first for key, first in rows if sizes[key] < _CROWDED)
        largest = nlargest(1, (first for _, first in rows if first in self._copies), self._copies.__getitem__)
        found = [
            (apart, self._age(first), first)
            for first in {*largest, *dict(shared.most_common(_MOST_COMPARED))}
            if (apart := distance(self._words(first), words)) is not None
        ]
        return min(found)[-1] if found else None, [key for key in keys if sizes[key] < _CROWDED]

    def _age(self, number: int) -> str:
        return str(self._file.execute("SELECT age FROM members WHERE number = ?", (number,)).fetchone()[0])

    def _document(self, number: int) -> Document:
        (body,) = self._file.execute("SELECT body FROM bodies WHERE number = ?", (number,)).fetchone()
        return unpack_document(body)
