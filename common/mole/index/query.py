"""A parsed query, which means the same to both indices and to alerts."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from mole.index.inflections import inflections

WORD_FIELDS = ("title", "text", "author", "tag")  # searched for words
KEY_FIELDS = ("site", "source", "language")  # compared whole


class Term(Struct, frozen=True):
    """A word, or several that stand in this order."""

    text: str
    match: Literal["inflected", "exact", "prefix"] = "exact"
    field: str | None = None

    @property
    def forms(self) -> tuple[str, ...]:
        """A document needs one of them."""
        return inflections(self.text) if self.match == "inflected" else (self.text,)


class And(Struct, frozen=True):
    parts: tuple["Query", ...]


class Or(Struct, frozen=True):
    parts: tuple["Query", ...]


class Not(Struct, frozen=True):
    part: "Query"


Query = Term | And | Or | Not

EVERYTHING, NOTHING = And(()), Or(())


def all_of(parts: Iterable[Query]) -> Query:
    return _joined(And, parts)


def any_of(parts: Iterable[Query]) -> Query:
    return _joined(Or, parts)


def negated(query: Query) -> Query:
    return query.part if isinstance(query, Not) else Not(query)


def depth(query: Query) -> int:
    if isinstance(query, Term):
        return 0
    return 1 + (depth(query.part) if isinstance(query, Not) else max(map(depth, query.parts), default=0))


def signed_terms(query: Query, is_wanted: bool = True) -> Iterator[tuple[Term, bool]]:
    """Each term, with False if the query excludes it."""
    if isinstance(query, Term):
        yield query, is_wanted
    elif isinstance(query, Not):
        yield from signed_terms(query.part, not is_wanted)
    else:
        for part in query.parts:
            yield from signed_terms(part, is_wanted)


def wanted_words(query: Query) -> list[Term]:
    """The terms that hits are ranked by, and that are marked in them."""
    wanted = (term for term, is_wanted in signed_terms(query) if is_wanted and term.field not in KEY_FIELDS)
    return list(dict.fromkeys(wanted))


def _joined(kind: type[And] | type[Or], parts: Iterable[Query]) -> Query:
    flat = dict.fromkeys(
        each for part in parts for each in (part.parts if isinstance(part, kind) else [part])
    )
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))
