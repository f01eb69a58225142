"""Opening, filling and shrinking a SQLite file that processes share, and explaining why it cannot be used."""

import errno
import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

log = logging.getLogger(__name__)

_BUSY_TIMEOUT = 20
_LEAST_ROOM = 2**20
_ROWS_AT_ONCE = 100
_FEW_PAGES, _MANY_PAGES = 8, 1000
_WORTH_A_REWRITE = 0.1  # of a file's pages
_WAITS_FOR_READERS = 0.1
_ROOM_FOR_OTHERS = 0.01

_rewritten: set[Path] = set()  # or tried to be, which costs too much to do again and again


def make_folder(path: Path) -> None:
    """The one that is to hold this file."""
    if path.parent.is_file():
        raise NotADirectoryError(errno.ENOTDIR, f"{path.parent} is a file, not a folder")
    path.parent.mkdir(parents=True, exist_ok=True)


def connect(path: Path, page_size: int = 4096) -> sqlite3.Connection:
    """A connection in WAL mode, on which transactions are begun explicitly."""
    make_folder(path)
    connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False)
    deadline = time.monotonic() + _BUSY_TIMEOUT
    while True:
        try:
            if not _pragma(connection, "page_count"):  # later, it would take the write lock
                connection.execute(f"PRAGMA page_size = {page_size}")
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            return connection
        except sqlite3.DatabaseError as error:
            # Switching a new file to WAL ignores the busy timeout when two processes try at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)


def file_id(path: Path) -> int | None:
    """By which a connection tells that its file has been deleted or replaced. SQLite would write on."""
    try:
        return path.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None


def insert_rows(db: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    """Unlike `executemany`, it does not hand Python's lock to other threads, and wait for it, at each row."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        marks = ",".join([f"({','.join('?' * len(part[0]))})"] * len(part))
        db.execute(f"INSERT INTO {table} VALUES {marks}", list(chain.from_iterable(part)))


def shrink(db: sqlite3.Connection) -> None:
    """Gives the free pages back to the file system, unless they are few, and will soon be used again."""
    path = Path(db.execute("PRAGMA database_list").fetchone()[2])
    try:
        free, pages = _pragma(db, "freelist_count"), _pragma(db, "page_count")
        is_much = free >= max(_FEW_PAGES, pages * _WORTH_A_REWRITE)
        if _pragma(db, "auto_vacuum"):
            if not (is_much or free >= _MANY_PAGES):
                return
            for _ in range(0, free, _MANY_PAGES):
                # `execute` would stop after the first page.
                db.executescript(f"PRAGMA incremental_vacuum({_MANY_PAGES})")
                let_others_write()
        elif is_much and path not in _rewritten and _has_room_for_two_copies(db, path, pages - free):
            _rewritten.add(path)
            db.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")  # once, for a file made without it
        else:
            return
        _empty_the_log(db)
    except (sqlite3.DatabaseError, OSError) as error:
        log.warning("%s keeps its free space for now: %s", path, explain(path, str(error)))


def let_others_write() -> None:
    """Between the steps of long work, since SQLite has no queue for its write lock."""
    threading.Event().wait(_ROOM_FOR_OTHERS)  # `time.sleep` fails under libfaketime


def _empty_the_log(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA busy_timeout = {_WAITS_FOR_READERS * 1000:.0f}")
    try:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT * 1000}")


def _has_room_for_two_copies(db: sqlite3.Connection, path: Path, pages: int) -> bool:
    """VACUUM writes one to a temporary file, and one to the log."""
    return shutil.disk_usage(path.parent).free > 2 * pages * _pragma(db, "page_size") + _LEAST_ROOM


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def disk_is_full(path: Path) -> bool:
    try:
        return shutil.disk_usage(path.parent).free < _LEAST_ROOM
    except OSError:
        return False


def explain(path: Path, cause: str) -> str:
    """SQLite tells a full disk in several ways, such as "disk I/O error" and "unable to open"."""
    if "disk is full" in cause or (cause.startswith(("disk I/O", "unable to open")) and disk_is_full(path)):
        return "the disk is full. Free some space; nothing is lost"
    return cause
