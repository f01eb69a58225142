"""Matching documents against queries with no index, in a scratch table like that of the embedded index.

Most queries match nothing in a batch. So each has anchors, tokens of which any match has at least one,
and it is run only if the batch has one of them.
"""

import sqlite3
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from mole.documents import Document
from mole.index.fts import CREATE_WORDS, INSERT_WORDS, columns_of, fts_phrases, to_fts_query
from mole.index.query import Not, Or, Query, Term, signed_terms
from mole.index.tokens import RESERVED

K = TypeVar("K", bound=Hashable)

_FEW = 8  # so few queries are run sooner than a batch's tokens are listed


class _Anchor(NamedTuple):
    token: str
    is_prefix: bool


_ANY_TOKEN = _Anchor("", True)


class Matcher(Generic[K]):
    """Make one for as long as the queries stay the same. Any thread may use it, one at a time."""

    def __init__(self, queries: Mapping[K, Query]) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._db.execute(CREATE_WORDS)
        self._db.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab(words, row)")
        self._queries = [(name, to_fts_query(query)) for name, query in queries.items()]
        self._by_token: dict[str, list[int]] = {}
        self._by_prefix: dict[str, list[int]] = {}
        if len(queries) > _FEW:
            of_phrases = self._anchors_of_phrases(list(queries.values()))
            for number, query in enumerate(queries.values()):
                for token, is_prefix in _anchors(query, of_phrases):
                    (self._by_prefix if is_prefix else self._by_token).setdefault(token, []).append(number)

    def match(self, documents: Sequence[Document]) -> dict[K, list[int]]:
        """For each query that matches any, the places of those documents, in order."""
        with self._scratch():
            self._db.executemany(INSERT_WORDS, [(at, *columns_of(each)) for at, each in enumerate(documents)])
            return {name: places for name, query in self._candidates() if (places := self._places(query))}

    def close(self) -> None:
        self._db.close()

    def _candidates(self) -> list[tuple[K, str]]:
        if len(self._queries) <= _FEW:
            return self._queries
        tokens = sorted(token for (token,) in self._db.execute("SELECT term FROM tokens"))
        numbers = {number for token in tokens for number in self._by_token.get(token, ())}
        for prefix, own in self._by_prefix.items():
            if (at := bisect_left(tokens, prefix)) < len(tokens) and tokens[at].startswith(prefix):
                numbers.update(own)
        return [self._queries[number] for number in sorted(numbers)]

    def _places(self, query: str) -> list[int]:
        return [place for (place,) in self._db.execute("SELECT rowid FROM words(?)", [query])]

    def _anchors_of_phrases(self, queries: Sequence[Query]) -> dict[str, _Anchor]:
        """Only FTS5 can say what its tokens are, so the phrases are stored as if they were documents."""
        terms = {term for query in queries for term, _ in signed_terms(query)}
        phrases = list({phrase for term in terms for phrase in fts_phrases(term)})
        tokens: dict[str, list[str]] = {}
        with self._scratch():
            self._db.execute("CREATE VIRTUAL TABLE instances USING fts5vocab(words, instance)")
            self._db.executemany("INSERT INTO words (rowid, text) VALUES (?,?)", enumerate(phrases))
            for at, token in self._db.execute("SELECT doc, term FROM instances ORDER BY offset").fetchall():
                tokens.setdefault(phrases[at], []).append(token)
        anchors = {}
        for phrase, (*firsts, last) in tokens.items():
            own = [_Anchor(token, False) for token in firsts] + [_Anchor(last, phrase.endswith("*"))]
            anchors[phrase] = max(own, key=_rarity)
        return anchors

    @contextmanager
    def _scratch(self) -> Iterator[None]:
        self._db.execute("BEGIN")
        try:
            yield
        finally:
            self._db.rollback()


def _anchors(query: Query, of_phrases: Mapping[str, _Anchor]) -> set[_Anchor]:
    if isinstance(query, Term):
        return {of_phrases.get(phrase, _ANY_TOKEN) for phrase in fts_phrases(query)}
    if isinstance(query, Not):
        return {_ANY_TOKEN}
    parts = [_anchors(part, of_phrases) for part in query.parts]
    if isinstance(query, Or):
        return set[_Anchor]().union(*parts)
    return max(parts, key=lambda own: min(map(_rarity, own), default=0), default={_ANY_TOKEN})


def _rarity(anchor: _Anchor) -> int:
    """A guess: a long word is rare, and a site, a source or a language is not."""
    return 1 if anchor.token.startswith(RESERVED) else len(anchor.token)
