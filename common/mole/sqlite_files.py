"""Opening a SQLite file that several processes share."""

import errno
import sqlite3
import time
from pathlib import Path

_BUSY_TIMEOUT = 20


def connect(path: Path) -> sqlite3.Connection:
    """A connection in WAL mode, on which transactions are begun explicitly."""
    if path.parent.is_file():
        raise NotADirectoryError(errno.ENOTDIR, f"{path.parent} is a file, not a folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False)
    deadline = time.monotonic() + _BUSY_TIMEOUT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return connection
        except sqlite3.DatabaseError as error:
            # Switching a new file to WAL ignores the busy timeout when two processes try at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)
