"""Choosing documents in the embedded index by their terms, without reading any of them.

Every document has a row in `terms` for each of its values and sources, and one for the term that all have.
"""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from mole.documents import Document
from mole.index import POSITIONS, Filter, Sort
from mole.index.fts import to_fts_query
from mole.index.query import EVERYTHING, wanted_words
from mole.index.terms import Span, all_terms, text_term

_EVERY_DOCUMENT = ""
_ANY = [Span.only(_EVERY_DOCUMENT)]
_FIRST_BUDGET = 64
_FEW, _COMMON = 2000, 50_000  # documents
_LAST_SECOND = 2**63 // POSITIONS - 1
_NEWEST_FIRST = "ORDER BY recency DESC, number DESC"

# A document meets a need if it has a term in any of the spans.
_Need = Sequence[Span]


class Sql(NamedTuple):
    text: str
    values: Sequence[str | int] = ()


def terms_of(document: Document) -> set[str]:
    return all_terms(document) | {_EVERY_DOCUMENT, *map(_source_term, document.sources)}


def recency(first_seen: str, position: int = POSITIONS - 1) -> int:
    """The newest has the highest. With no position, it is the lowest of its second."""
    second = min(max(int(datetime.fromisoformat(first_seen).timestamp()), 0), _LAST_SECOND)
    return second * POSITIONS + POSITIONS - 1 - position % POSITIONS


def matching(db: sqlite3.Connection, where: Filter) -> Sql:
    """The FROM and WHERE of a query for the rows in `facets` of all that the filter admits."""
    needs, tables = _needs(where), Sql("facets")
    if where.query != EVERYTHING:
        joined = "words(?) CROSS JOIN facets ON facets.number = words.rowid"
        tables = Sql(joined, [to_fts_query(where.query)])
        if few := next((need for need in needs if _size(db, where, _FEW, need) < _FEW), None):
            # Cheaper than a look-up for each match. Without the plus, FTS5 would search anew for each row.
            rows = _rows(few, where)
            among = f"{joined} AND +words.rowid IN (SELECT number FROM ({rows.text}))"
            tables = Sql(among, [*tables.values, *rows.values])
    elif needs or where.since or where.before:
        rarest = _rarest(db, where, needs or [_ANY])
        rows, needs = _rows(rarest, where), [need for need in needs if need != rarest]
        tables = Sql(
            f"(SELECT DISTINCT number FROM ({rows.text})) CROSS JOIN facets USING (number)", rows.values
        )
    test = _in_period(_meets(needs, where, "facets.number"), where, "facets")
    return Sql(f"FROM {tables.text} WHERE {test.text}", [*tables.values, *test.values])


def latest_matching(db: sqlite3.Connection, where: Filter, count: int) -> Sql:
    """As `matching`, but it stops after the latest `count`, and gives them in that order."""
    if where.query == EVERYTHING:
        numbers = json.dumps(_newest(db, where, count))
        return Sql("FROM json_each(?) CROSS JOIN facets ON facets.number = value", [numbers])
    hits = matching(db, where)
    return Sql(f"{hits.text} ORDER BY words.rowid DESC LIMIT {count}", hits.values)


def sorted_hits(
    db: sqlite3.Connection, where: Filter, sort: Sort, count: int, enough: int | None
) -> list[int]:
    columns, order = "facets.number AS number, facets.recency AS recency", "recency DESC, number DESC"
    if sort == "published":
        columns, order = f"{columns}, published_at", f"published_at DESC, {order}"
    elif sort == "relevance" and wanted_words(where.query):
        columns, order = f"{columns}, rank AS score", f"score, {order}"
    elif where.query == EVERYTHING:
        return _newest(db, where, count)
    hits = latest_matching(db, where, enough) if enough and where != Filter() else matching(db, where)
    query = f"SELECT number FROM (SELECT {columns} {hits.text}) ORDER BY {order} LIMIT ?"
    return [number for (number,) in db.execute(query, [*hits.values, count])]


def _newest(db: sqlite3.Connection, where: Filter, count: int) -> list[int]:
    """A need that few documents meet is best read whole and sorted. If many meet each, it is better to scan
    back from the newest. SQLite cannot tell which holds, so both are tried, on a budget that grows.
    """
    needs = [[span for span in need if _size(db, where, 1, [span])] for need in _needs(where)]
    if not all(needs):
        return []
    # The rows of one term are in order of time.
    in_order = next((need for need in needs if len(need) == 1 and need[0].is_one_term), None)
    if not in_order:
        needs.append(in_order := _ANY)
    in_time_order, test = _rows(in_order, where), _meets(needs, where, "candidate.number")

    def among(rows: Sql) -> list[int]:
        query = f"""SELECT DISTINCT number, recency FROM ({rows.text}) AS candidate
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
    return needs + [condition.spans() for condition in where.all_conditions if not condition.excluded]


def _rarest(db: sqlite3.Connection, where: Filter, needs: Sequence[_Need]) -> _Need:
    return min(needs, key=partial(_size, db, where, _COMMON)) if len(needs) > 1 else needs[0]


def _rows(need: _Need, where: Filter) -> Sql:
    """The index can narrow single terms' rows to the period, but not those of a range of terms."""
    select = "SELECT number, recency FROM terms INDEXED BY terms_in_order WHERE"
    tests = [_in_period(test, where) for test in _single_terms(need)] + _ranges(need)
    return _joined(" UNION ALL ", [Sql(f"{select} {test.text}", test.values) for test in tests])


def _size(db: sqlite3.Connection, where: Filter, at_most: int, need: _Need) -> int:
    rows = _rows(need, where)
    return int(db.execute(f"SELECT count(*) FROM ({rows.text} LIMIT {at_most})", rows.values).fetchone()[0])


def _meets(needs: Sequence[_Need], where: Filter, number: str) -> Sql:
    """A test of the document whose number is in this column: it meets the needs, and nothing excludes it."""
    select = f"SELECT 1 FROM terms WHERE terms.number = {number} AND"

    def meets(need: _Need, sign: str = "") -> Sql:
        tests = _single_terms(need) + _ranges(need)
        either = _joined(" OR ", [Sql(f"EXISTS ({select} {test.text})", test.values) for test in tests])
        return Sql(f"{sign}({either.text})", either.values)

    exclusions = [meets(each.excluded.spans(), "NOT ") for each in where.conditions if each.excluded]
    return _joined(" AND ", [*map(meets, needs), *exclusions] or [Sql("TRUE")])


def _single_terms(need: _Need) -> list[Sql]:
    """One test for them all, since SQLite joins at most 500 SELECTs and there may be more sources."""
    terms = [span.low for span in need if span.is_one_term]
    return [Sql(f"term IN ({','.join('?' * len(terms))})", terms)] if terms else []


def _ranges(need: _Need) -> list[Sql]:
    return [Sql("term >= ? AND term < ?", span) for span in need if not span.is_one_term]


def _in_period(test: Sql, where: Filter, table: str = "terms") -> Sql:
    limits = {">=": where.since, "<": where.before}
    period = [Sql(f"{table}.recency {sign} ?", [recency(time)]) for sign, time in limits.items() if time]
    return _joined(" AND ", [test, *period])


def _joined(word: str, parts: Sequence[Sql]) -> Sql:
    return Sql(word.join(part.text for part in parts), [value for part in parts for value in part.values])
