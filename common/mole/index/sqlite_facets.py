"""Counting in the embedded index, which reads no document for it.

`facets` has a short row for each document. `facet_counts` has their sums, for when nothing narrows a search.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from mole.documents import Document
from mole.index import POSITIONS, Filter
from mole.index.facets import LABELS, QUARTER, Counting, Counts, Labels, by_day, labels_of, most_common
from mole.index.sqlite_selection import latest_matching, matching

_ADD = """INSERT INTO facet_counts VALUES (?,?,?)
          ON CONFLICT DO UPDATE SET count = count + excluded.count"""
_A_QUARTER = QUARTER * POSITIONS

FacetRow = tuple[int, int, str | None, bytes]

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Labels).decode


def facet_row(number: int, recency: int, document: Document) -> FacetRow:
    return number, recency, document.published_at, _encode(labels_of(document))


def update_counts(db: sqlite3.Connection, added: Iterable[FacetRow], dropped: Iterable[FacetRow]) -> None:
    quarters, labels = Counter[int](), Counter[bytes]()
    for rows, change in (added, 1), (dropped, -1):
        for _, recency, _, packed in rows:
            quarters[recency // _A_QUARTER] += change
            labels[packed] += change
    sums = {"day": quarters, **_by_label(labels)}
    changes = [(facet, *pair) for facet in sums for pair in sums[facet].items() if pair[1]]
    db.executemany(_ADD, changes)
    lowered = [(facet, value) for facet, value, change in changes if change < 0]
    db.executemany("DELETE FROM facet_counts WHERE facet = ? AND value = ? AND count = 0", lowered)


def count_hits(db: sqlite3.Connection, where: Filter, counting: Counting) -> Counts:
    if where == Filter():
        return _count_all(db, counting)
    enough = counting.enough
    hits = latest_matching(db, where, enough + 1) if enough else matching(db, where)
    if not (counting.facets or enough):
        return Counts(db.execute(f"SELECT count(*) {hits.text}", hits.values).fetchone()[0], {})
    rows = db.execute(f"SELECT facets.recency / {_A_QUARTER}, labels {hits.text}", hits.values).fetchall()
    found, rows = len(rows), rows[:enough]
    labels = _by_label(Counter([packed for _, packed in rows]))
    by = {facet: most_common(labels[facet], counting.most) for facet in labels}
    by["day"] = by_day(Counter([quarter for quarter, _ in rows]), counting.utc_offset)
    return Counts(len(rows), {facet: by[facet] for facet in counting.facets}, found > len(rows))


def _count_all(db: sqlite3.Connection, counting: Counting) -> Counts:
    def by(facet: str) -> dict[str, int]:
        query = "SELECT value, count FROM facet_counts WHERE facet = ?"
        if facet == "day":
            return by_day(dict(db.execute(query, [facet])), counting.utc_offset)
        return dict(db.execute(f"{query} ORDER BY count DESC, value LIMIT ?", [facet, counting.most]))

    total = db.execute("SELECT live FROM counts").fetchone()[0]
    return Counts(total, {facet: by(facet) for facet in counting.facets})


def _by_label(packed_labels: Mapping[bytes, int]) -> dict[str, dict[Any, int]]:
    sums: list[dict[str, int]] = [{} for _ in LABELS]
    for packed, count in packed_labels.items():
        for own, values in zip(sums, _decode(packed), strict=True):
            for value in values:
                own[value] = own.get(value, 0) + count
    return dict(zip(LABELS, sums, strict=True))
