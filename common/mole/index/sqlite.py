"""The embedded index: packed documents, and FTS5 over their text."""

import fcntl
import logging
import os
import socket
import sqlite3
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from zstandard import ZstdError

from mole.documents import Document, pack_document, unpack_document
from mole.errors import MoleError, Outage
from mole.index import (
    DELETIONS_KEPT_FOR,
    MOST_HITS,
    Address,
    Contents,
    DamagedIndex,
    Filter,
    Owner,
    Refusal,
    Sort,
    Write,
    latest_writes,
)
from mole.index.facets import Counting, Counts
from mole.index.fts import COLUMNS, CREATE_WORDS, INSERT_WORDS, RANK, columns_of
from mole.index.query import EVERYTHING
from mole.index.sqlite_facets import FacetRow, count_hits, facet_row, update_counts
from mole.index.sqlite_selection import matching, recency, sorted_hits, terms_of
from mole.runtime.sqlite_files import (
    connect,
    explain,
    file_id,
    insert_rows,
    let_others_write,
    make_folder,
    shrink,
)

log = logging.getLogger(__name__)

_FORMAT = 7
_FIRST_FORMAT = 4  # that of Mole 0.1.0. A new file has 0
_MOST_STALE = 0.1  # of the documents. A merge rewrites all the words, so it must wait until it pays
_PAGES_IN_A_MERGE = 1000
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE owner (installation INTEGER NOT NULL, index_id INTEGER NOT NULL);
CREATE TABLE documents (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    version INTEGER NOT NULL,
    first_seen TEXT NOT NULL,
    body BLOB NOT NULL
);
-- So that a late write cannot bring a deleted document back.
CREATE TABLE deleted (id TEXT PRIMARY KEY, version INTEGER NOT NULL, at REAL NOT NULL);
CREATE INDEX deleted_by_time ON deleted (at);
{CREATE_WORDS};
-- With the defaults, a bulk would be written as several segments, and each word merged twice as often.
INSERT INTO words (words, rank) VALUES
    ('rank', '{RANK}'), ('hashsize', 8000000), ('automerge', 32), ('crisismerge', 64);
CREATE TABLE terms (
    number INTEGER NOT NULL, term TEXT NOT NULL, recency INTEGER NOT NULL, PRIMARY KEY (number, term)
) WITHOUT ROWID;
CREATE INDEX terms_in_order ON terms (term, recency, number);
CREATE TABLE facets (
    number INTEGER PRIMARY KEY, recency INTEGER NOT NULL, published_at TEXT, labels BLOB NOT NULL
);
CREATE INDEX facets_by_publication ON facets (published_at, recency);
CREATE TABLE facet_counts (facet TEXT, value, count INTEGER, PRIMARY KEY (facet, value)) WITHOUT ROWID;
-- FTS5 keeps the words of deleted and replaced documents until a merge.
CREATE TABLE counts AS SELECT 0 AS live, 0 AS stale;
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
# A document that was written after its deletion has both rows, and the later one counts.
_STORED = """WITH wanted AS (SELECT value FROM json_each(:ids))
             SELECT id, NULL, version, NULL FROM deleted WHERE id IN wanted
             UNION ALL SELECT id, number, version, body FROM documents WHERE id IN wanted"""
_PAGE = 500

_encode = msgspec.json.Encoder().encode


class SqliteIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.name, self.place = f"the index {path}", f"the file {path} on {socket.gethostname()}"
        self._connection: sqlite3.Connection | None = None
        self._file: int | None = None
        self._is_damaged = False  # some damage shows only in a write

    def contents(self) -> Contents:
        if file_id(self._path) is None:
            return Contents()
        with self._open(any_format=True) as db:
            is_outdated = _format(db) != _FORMAT
            owners = frozenset(() if is_outdated else map(Owner._make, db.execute("SELECT * FROM owner")))
            has_others = not owners and bool(db.execute("SELECT 1 FROM documents LIMIT 1").fetchone())
            return Contents(owners, has_others, is_outdated)

    def prepare(self, owner: Owner | None = None) -> None:
        with self._open() as db:
            is_marked = db.execute("SELECT * FROM owner").fetchone() == owner
        if owner and not is_marked:
            with self._open("BEGIN IMMEDIATE") as db:
                db.execute("DELETE FROM owner")
                db.execute("INSERT INTO owner VALUES (?,?)", owner)

    def discard_outdated(self) -> None:
        with suppress(DamagedIndex):
            if not self._is_damaged and file_id(self._path):
                self.check()
        if self._is_damaged:
            self.close()
            with self._explaining_errors(), _folder_lock(self._path):
                self._path.unlink(missing_ok=True)
            self._is_damaged = False

    def finish_rebuilding(self) -> None:
        """Nothing was kept."""

    def check(self) -> None:
        with self._open("BEGIN IMMEDIATE") as db:
            if (finding := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise DamagedIndex(f"{self.name} is damaged: {finding.splitlines()[-1]}")
            db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            counts = "SELECT (SELECT count(*) FROM documents), (SELECT count(*) FROM words_docsize), live"
            if len(set(db.execute(f"{counts} FROM counts").fetchone())) > 1:
                raise DamagedIndex(f"{self.name} is damaged: its tables differ in their numbers of documents")

    def count(self) -> int:
        with self._open() as db:
            return int(db.execute("SELECT count(*) FROM documents").fetchone()[0])

    def entries(self, after: str) -> tuple[list[Write], str]:
        query = "SELECT number, id, first_seen, version, body FROM documents WHERE number > ? ORDER BY 1"
        with self._open(any_format=True) as db:
            rows = db.execute(f"{query} LIMIT {_PAGE}", [int(after or 0)]).fetchall()
            writes = [Write(Address(*row[1:3]), row[3], _decode(row[4])) for row in rows]
        return writes, str(rows[-1][0]) if rows else after

    def write(self, writes: Sequence[Write]) -> list[Refusal | None]:
        latest = latest_writes(writes)
        with self._open("BEGIN IMMEDIATE") as db:
            _forget_old_deletions(db, time.time())
            found = db.execute(_STORED, {"ids": _encode(list(latest)).decode()})
            stored = {row[0]: row[1:] for row in found}
            last = db.execute("SELECT max(number) FROM documents").fetchone()[0] or 0
            rows, terms, facets, words, dropped, deletions = [], [], [], [], [], []
            for place, (address, version, document, packed, position) in enumerate(latest.values(), 1):
                number, stored_version, body = stored.get(address.id, (None, 0, None))
                if stored_version > version:
                    continue
                if number and body:
                    dropped += _delete(db, number, body)
                if document:
                    number = number or last + place
                    rows.append(
                        (number, address.id, version, address.first_seen, packed or pack_document(document))
                    )
                    order = recency(address.first_seen, position)
                    terms += [(number, term, order) for term in terms_of(document)]
                    facets.append(facet_row(number, order, document))
                    words.append((number, document))
                else:
                    deletions.append((address.id, version, time.time()))
            db.executemany("REPLACE INTO deleted VALUES (?,?,?)", deletions)
            insert_rows(db, "documents", rows)
            _count(db, len(rows), len(dropped))
            insert_rows(db, "facets", facets)
            update_counts(db, facets, dropped)
            insert_rows(db, "terms", terms)
            # Last, and row by row: before any statement of many rows, FTS5 writes out what it has gathered.
            db.executemany(INSERT_WORDS, [(number, *columns_of(document)) for number, document in words])
        if deletions:
            self._free_space()
        return [None] * len(writes)

    def read(self, addresses: Sequence[Address]) -> list[Document | None]:
        with self._open(any_format=True) as db:
            query = "SELECT body FROM documents WHERE id = ?"
            rows = [db.execute(query, [address.id]).fetchone() for address in addresses]
            return [_decode(row[0]) if row else None for row in rows]

    def refresh(self) -> None:
        """A commit is searchable at once."""

    def search(
        self, where: Filter, limit: int, offset: int = 0, sort: Sort = "relevance", enough: int | None = None
    ) -> list[Document]:
        with self._open() as db:
            numbers = sorted_hits(db, where, sort, min(offset + limit, MOST_HITS), enough)
            return _documents(db, numbers[offset:])

    def count_hits(self, where: Filter, counting: Counting) -> Counts:
        with self._open() as db:
            return count_hits(db, where, counting)

    def scan(self, where: Filter) -> Iterator[Document]:
        with self._open() as db:
            hits = matching(db, where)
            found = db.execute(f"SELECT facets.number {hits.text} ORDER BY 1", hits.values)
            numbers = array("q", (number for (number,) in found))
        # A page at a time, since a slow reader's open transaction would let the write-ahead log grow.
        for start in range(0, len(numbers), _PAGE):
            with self._open() as db:
                documents = _documents(db, numbers[start : start + _PAGE])
            # One may have been rewritten meanwhile.
            yield from where._replace(query=EVERYTHING).admitted(documents)

    def maintain(self, ended_before: float) -> None:
        """One file has no tiers."""
        with self._open("BEGIN IMMEDIATE") as db:
            _forget_old_deletions(db, time.time())
        self._free_space()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _free_space(self) -> None:
        try:
            with self._open() as db:
                live, stale = db.execute("SELECT live, stale FROM counts").fetchone()
            if stale > live * _MOST_STALE:
                self._merge_words(stale)
        except Outage as outage:  # a merge needs room, and on a full disk deletions must go on
            log.warning("the words of deleted documents take up space for now: %s", outage)
        else:
            shrink(db)

    def _merge_words(self, stale: int) -> None:
        """FTS5's `optimize`, in short transactions. A negative size starts it, and a positive one goes on."""
        pages = -_PAGES_IN_A_MERGE
        while True:
            with self._open("BEGIN IMMEDIATE") as db:
                before = db.total_changes
                db.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", [pages])
                if db.total_changes - before < 2:
                    db.execute("UPDATE counts SET stale = max(0, stale - ?)", [stale])
                    return
            pages = _PAGES_IN_A_MERGE
            let_others_write()

    @contextmanager
    def _open(self, begin: str = "BEGIN", *, any_format: bool = False) -> Iterator[sqlite3.Connection]:
        with self._explaining_errors():
            if file_id(self._path) != self._file:
                self.close()
            db = self._connection or self._connect()
            with db:
                db.execute(begin)
                if not any_format and _format(db) != _FORMAT:
                    raise DamagedIndex(f"{self.name} has an older format")
                yield db

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except DamagedIndex:
            self._is_damaged = True
            raise
        except (sqlite3.DatabaseError, OSError, msgspec.DecodeError, ZstdError) as error:
            self.close()
            if not _is_damage(error):
                raise Outage(f"cannot use {self.name}: {explain(self._path, str(error))}") from None
            self._is_damaged = True
            raise DamagedIndex(f"{self.name} is damaged: {error}") from None

    def _connect(self) -> sqlite3.Connection:
        with _folder_lock(self._path):
            if file_id(self._path) is None:
                # Those of a deleted file, which another process may still have open.
                for suffix in "-wal", "-shm":
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            db = self._connection = connect(self._path)
            self._file = file_id(self._path)
            if not _format(db):
                db.executescript(_SCHEMA)
        # What a power cut undoes is noticed, and taken from the archive again.
        db.execute("PRAGMA synchronous = NORMAL")
        # With the defaults a bulk outgrows the cache, and every other one is followed by a checkpoint.
        db.execute("PRAGMA cache_size = -8000")
        db.execute("PRAGMA wal_autocheckpoint = 8000")
        if not _FIRST_FORMAT <= (found := _format(db)) <= _FORMAT:
            self.close()
            writer = (
                "a newer Mole. Upgrade to open it"
                if found > _FORMAT
                else "a Mole before 0.1.0. Open it with Mole 0.1.0 first"
            )
            raise MoleError(f"{self.name} was written by {writer}.")
        return db


@contextmanager
def _folder_lock(path: Path) -> Iterator[None]:
    """For making or deleting the file."""
    make_folder(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _decode(body: bytes) -> Document:
    is_plain = body.startswith(b"{")  # as in format 4
    return msgspec.json.decode(body, type=Document) if is_plain else unpack_document(body)


def _is_damage(error: Exception) -> bool:
    if not isinstance(error, sqlite3.DatabaseError):
        return not isinstance(error, OSError)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith("no such table")


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _documents(db: sqlite3.Connection, numbers: Sequence[int]) -> list[Document]:
    rows = (db.execute("SELECT body FROM documents WHERE number = ?", [each]).fetchone() for each in numbers)
    return [_decode(row[0]) for row in rows if row]


def _delete(db: sqlite3.Connection, number: int, body: bytes) -> list[FacetRow]:
    facets = db.execute("SELECT * FROM facets WHERE number = ?", [number]).fetchall()
    for table in "documents", "terms", "facets":
        db.execute(f"DELETE FROM {table} WHERE number = ?", [number])
    query = f"INSERT INTO words (words, rowid, {COLUMNS}) VALUES ('delete',?,?,?,?,?,?,?,?)"
    db.execute(query, (number, *columns_of(_decode(body))))
    return facets


def _count(db: sqlite3.Connection, added: int, dropped: int) -> None:
    db.execute("UPDATE counts SET live = live + ?, stale = stale + ?", [added - dropped, dropped])


def _forget_old_deletions(db: sqlite3.Connection, now: float) -> None:
    """And those from a clock that was ahead, which would otherwise last until it had caught up."""
    query = "DELETE FROM deleted WHERE at < ? OR at > ?"
    db.execute(query, [now - DELETIONS_KEPT_FOR, now + DELETIONS_KEPT_FOR])
