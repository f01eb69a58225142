"""Matching documents against queries with no index, in a scratch table like that of the embedded index."""

import sqlite3
from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from mole.documents import Document
from mole.index.fts import CREATE_WORDS, INSERT_WORDS, columns_of, to_fts_query
from mole.index.query import Query

K = TypeVar("K", bound=Hashable)


class Matcher(Generic[K]):
    """Make one for as long as the queries stay the same. Any thread may use it, one at a time."""

    def __init__(self, queries: Mapping[K, Query]) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._db.execute(CREATE_WORDS)
        self._queries = {name: to_fts_query(query) for name, query in queries.items()}

    def match(self, documents: Sequence[Document]) -> dict[K, list[int]]:
        """For each query that matches any, the places of those documents, in order."""
        self._db.execute("BEGIN")
        try:
            self._db.executemany(INSERT_WORDS, [(at, *columns_of(each)) for at, each in enumerate(documents)])
            return {name: places for name in self._queries if (places := self._places(name))}
        finally:
            self._db.rollback()

    def close(self) -> None:
        self._db.close()

    def _places(self, name: K) -> list[int]:
        rows = self._db.execute("SELECT rowid FROM words WHERE words MATCH ?", [self._queries[name]])
        return [place for (place,) in rows]
