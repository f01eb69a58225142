"""Choosing documents in the embedded index by their terms, without reading any of them.

Every document has a row in `terms` for each of its values and sources, and one for the term that all have.
"""

import sqlite3
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mole.documents import Document
from mole.index import Filter
from mole.index.cjk import to_fts_phrase
from mole.index.terms import Span, all_terms, text_term

_EVERY_DOCUMENT = ""
_FIRST_BUDGET = 64
_NEWEST_FIRST = "ORDER BY first_seen DESC, number DESC"

# A document meets a need if it has a term in any of the spans.
_Need = Sequence[Span]


class Sql(NamedTuple):
    text: str
    values: Sequence[str] = ()


def terms_of(document: Document) -> set[str]:
    return all_terms(document) | {_EVERY_DOCUMENT, *map(_source_term, document.sources)}


def admitted(where: Filter, number: str) -> Sql:
    """A test of the document whose number is in this column."""
    return _meets(_needs(where) if where != Filter() else [], where, number)


def best(db: sqlite3.Connection, phrases: Sequence[str], where: Filter, count: int) -> list[int]:
    test = admitted(where, "words.rowid")
    query = f"SELECT rowid FROM words WHERE words MATCH ? AND {test.text} ORDER BY rank, rowid DESC LIMIT ?"
    match = " AND ".join(map(to_fts_phrase, phrases))
    return [number for (number,) in db.execute(query, [match, *test.values, count])]


def newest(db: sqlite3.Connection, where: Filter, count: int) -> list[int]:
    """A need that few documents meet is best read whole and sorted. If many meet each, it is better to scan
    back from the newest. SQLite cannot tell which holds, so both are tried, on a budget that grows.
    """
    needs = [[span for span in need if _size(db, where, 1, [span])] for need in _needs(where)]
    if not all(needs):
        return []
    # The rows of one term are in order of time.
    in_order = next((need for need in needs if len(need) == 1 and need[0].is_one_term), None)
    if not in_order:
        needs.append(in_order := [Span.only(_EVERY_DOCUMENT)])
    in_time_order, test = _rows(in_order, where), _meets(needs, where, "candidate.number")

    def among(rows: Sql) -> list[int]:
        query = f"""SELECT DISTINCT number, first_seen FROM ({rows.text}) AS candidate
                    WHERE {test.text} {_NEWEST_FIRST} LIMIT ?"""
        return [number for number, _ in db.execute(query, [*rows.values, *test.values, count])]

    budget = max(count, _FIRST_BUDGET)
    while True:
        found = among(Sql(f"{in_time_order.text} {_NEWEST_FIRST} LIMIT {budget}", in_time_order.values))
        if len(found) == count:
            return found
        size, rarest = min(zip(map(partial(_size, db, where, budget * 4), needs), needs, strict=True))
        if size < budget * 4:
            return among(_rows(rarest, where))
        budget *= 4


def _source_term(source: str) -> str:
    return text_term("sources", source)


def _needs(where: Filter) -> list[_Need]:
    sources = [Span.only(_source_term(name)) for name in where.sources]
    needs: list[_Need] = [sources] if sources else []
    needs += [condition.spans() for condition in where.all_conditions]
    return needs or [[Span.only(_EVERY_DOCUMENT)]]


def _rows(need: _Need, where: Filter) -> Sql:
    """The index can narrow single terms' rows to the period, but not those of a range of terms."""
    select = "SELECT number, first_seen FROM terms INDEXED BY terms_in_order WHERE"
    tests = [_in_period(test, where) for test in _single_terms(need)] + _ranges(need)
    return _joined(" UNION ALL ", [Sql(f"{select} {test.text}", test.values) for test in tests])


def _size(db: sqlite3.Connection, where: Filter, at_most: int, need: _Need) -> int:
    rows = _rows(need, where)
    return int(db.execute(f"SELECT count(*) FROM ({rows.text} LIMIT {at_most})", rows.values).fetchone()[0])


def _meets(needs: Sequence[_Need], where: Filter, number: str) -> Sql:
    select = f"SELECT 1 FROM terms WHERE terms.number = {number} AND"

    def meets(need: _Need) -> Sql:
        tests = [_in_period(test, where) for test in _single_terms(need) + _ranges(need)]
        return _joined(" OR ", [Sql(f"EXISTS ({select} {test.text})", test.values) for test in tests])

    return _joined(
        " AND ", [Sql(f"({test.text})", test.values) for test in map(meets, needs)] or [Sql("TRUE")]
    )


def _single_terms(need: _Need) -> list[Sql]:
    """One test for them all, since SQLite joins at most 500 SELECTs and there may be more sources."""
    terms = [span.low for span in need if span.is_one_term]
    return [Sql(f"term IN ({','.join('?' * len(terms))})", terms)] if terms else []


def _ranges(need: _Need) -> list[Sql]:
    return [Sql("term >= ? AND term < ?", span) for span in need if not span.is_one_term]


def _in_period(test: Sql, where: Filter) -> Sql:
    period = where.since or "", where.before or "~"
    return Sql(f"{test.text} AND terms.first_seen >= ? AND terms.first_seen < ?", [*test.values, *period])


def _joined(word: str, parts: Sequence[Sql]) -> Sql:
    return Sql(word.join(part.text for part in parts), [value for part in parts for value in part.values])
