"""What a console page asks of the embedded index costs little, however many documents there are."""

from contextlib import closing

import pytest

from mole.index import POSITIONS, Address, Filter
from mole.index.conditions import parse_conditions
from mole.index.query import Term, all_of
from mole.index.sqlite import SqliteIndex
from tests.support.indexing import APRIL, MARCH, store, write

pytestmark = pytest.mark.xdist_group("large index")

DOCUMENTS, SOURCES, PAGE = 100_000, 2000, 20
OLDEST = "2020-01-01T00:00:00Z"
# Any scan of the documents, or of an index of them, takes several steps for each.
MOST_STEPS = DOCUMENTS // 5
# Copies of each source's one document, a day apart. It is much quicker than writing each.
COPY = f"""
BEGIN;
CREATE TEMP VIEW copies AS
    WITH RECURSIVE days(day) AS (SELECT 1 UNION ALL SELECT day + 1 FROM days LIMIT {DOCUMENTS // SOURCES - 1})
    SELECT day * {SOURCES} AS shift, date('{MARCH}', -day || ' days') || 'T00:00:00Z' AS seen,
        day * 86400 * {POSITIONS} AS age FROM days;
INSERT INTO documents
    SELECT number + shift, shift || id, version, seen, body FROM copies CROSS JOIN documents;
INSERT INTO terms SELECT number + shift, term, recency - age FROM copies CROSS JOIN terms;
INSERT INTO facets SELECT number + shift, recency - age, published_at, labels FROM copies CROSS JOIN facets;
INSERT INTO words (rowid, text)
    SELECT number, 'common word' || ((number - 1) % {SOURCES} % 500) FROM documents WHERE number > {SOURCES};
COMMIT;
"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with closing(SqliteIndex(tmp_path_factory.mktemp("large") / "index.db")) as index:
        sources = [(f"s{n}", "large") if n % 2 else (f"s{n}",) for n in range(SOURCES)]
        store(
            index,
            *(
                write(f"d{n}", sources=names, text=f"common word{n % 500}", fields={"price": n})
                for n, names in enumerate(sources)
            ),
        )
        index._connection.executescript(COPY)
        store(
            index,
            write("old", first_seen=OLDEST, sources=("gone", "large"), text="北京", fields={"price": -1}),
            write("new", first_seen=APRIL, text="word7", tags=["rare"]),
        )
        assert index._connection.execute("SELECT count(*) FROM documents").fetchone()[0] > DOCUMENTS
        yield index


def watched(index, call):
    """The call's result, and the steps that SQLite took for it. No plan may scan a table."""
    db, statements, hundreds = index._connection, [], []
    db.set_trace_callback(statements.append)
    db.set_progress_handler(lambda: hundreds.append(1), 100)
    result = call()
    db.set_trace_callback(None)
    db.set_progress_handler(None, 0)
    plans = [
        step
        for statement in statements
        if statement.startswith("SELECT")
        for *_, step in db.execute(f"EXPLAIN QUERY PLAN {statement}")
    ]
    assert any(step.startswith("SEARCH") for step in plans)
    assert not [step for step in plans if step.startswith(("SCAN documents", "SCAN terms", "SCAN facets"))]
    return result, len(hundreds) * 100


def where(*conditions, **others):
    return Filter(conditions=parse_conditions(conditions), **others)


@pytest.mark.parametrize(
    ("phrases", "selection", "offset", "hits"),
    [
        ([], where(), 0, PAGE),
        ([], where(), 10 * PAGE, PAGE),
        ([], where(sources=("s7",)), 2 * PAGE, 10),
        ([], where(sources=("large",)), PAGE, PAGE),
        ([], where(sources=("gone",)), 0, 1),
        ([], where(sources=("unknown",)), 0, 0),
        ([], where(sources=("s7", "s8", "gone")), 0, PAGE),
        ([], where(sources=("s7", "large")), 0, PAGE),
        ([], where(sources=("gone", "unknown")), 0, 1),
        ([], where(since=APRIL), 0, 1),
        ([], where(sources=("large",), since=APRIL), 0, 0),
        ([], where(before="2021-01-01T00:00:00Z"), 0, 1),
        ([], where("price=7"), 0, PAGE),
        ([], where("price>10"), 0, PAGE),
        ([], where("price<0"), 0, 1),
        ([], where("price<0", sources=("large",)), 0, 1),
        ([], where("price>1", sources=("s7",)), 0, PAGE),
        ([], where("tag=rare"), 0, 1),
        ([], where("unknown>1"), 0, 0),
        (["word7"], where(), 0, PAGE),
        (["word7"], where(), 10 * PAGE, 1),
        (["common word7"], where(sources=("s7",)), 0, PAGE),
        (["common", "word7"], where(since=APRIL), 0, 0),
        (["word7"], where("price>1000", sources=("large",), since=MARCH), 0, 2),
        (["京"], where(), 0, 1),
    ],
)
def test_a_page_of_hits_takes_few_steps(index, phrases, selection, offset, hits):
    found, steps = watched(
        index, lambda: index.search(selection._replace(query=all_of(map(Term, phrases))), PAGE, offset)
    )
    assert len(found) == hits
    assert steps < MOST_STEPS


def test_a_document_is_found_by_its_id_in_few_steps(index):
    [found], steps = watched(index, lambda: index.read([Address("new", APRIL)]))
    assert found.id == "new" and steps < MOST_STEPS


def test_a_word_that_all_hold_is_ranked_without_a_scan_of_the_documents(index):
    found, steps = watched(index, lambda: index.search(where(sources=("s7",), query=Term("common")), PAGE))
    assert len(found) == PAGE
    assert steps > MOST_STEPS, "each match is looked at, and the count of steps must show that"
