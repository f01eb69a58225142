"""A set of keys that does not grow in memory."""

import sqlite3
from collections.abc import Iterable

_CACHE_KIB = 48 * 1024  # a command holds up to three


class KeysOnDisk:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._database.execute("PRAGMA journal_mode = OFF")
        self._database.execute("CREATE TABLE keys (key BLOB PRIMARY KEY) WITHOUT ROWID")
        self._is_empty = True

    def add(self, keys: Iterable[bytes]) -> list[bytes]:
        """Gives those that were not in it."""
        insert = "INSERT OR IGNORE INTO keys VALUES (?)"
        added = [key for key in keys if self._database.execute(insert, [key]).rowcount]
        self._is_empty &= not added
        return added

    def __contains__(self, key: bytes) -> bool:
        query = "SELECT 1 FROM keys WHERE key = ?"
        return not self._is_empty and self._database.execute(query, [key]).fetchone() is not None

    def close(self) -> None:
        self._database.close()
