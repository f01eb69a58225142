"""Orders and counts are the same in both indices."""

from mole.index import Filter, Write
from mole.index.conditions import parse_conditions
from mole.index.facets import FACETS, Counting, Counts
from mole.index.query_parser import parse_query, with_any_word
from tests.common.index.test_contract import index, meeting  # noqa: F401
from tests.support.indexing import APRIL, MARCH, store, write


def ids(index, query="", sort="relevance"):  # noqa: F811
    return [hit.id for hit in index.search(Filter(query=parse_query(query)), 10, sort=sort)]


def test_the_newest_come_first_and_the_rows_of_one_poll_in_their_order(index):  # noqa: F811
    rows = [write(f"row{n}", text="hat")._replace(position=n) for n in (1, 2, 0)]
    store(index, *rows, write("later", first_seen=APRIL, text="a hat among other words"))
    assert ids(index) == ids(index, "hat", "newest") == ["later", "row0", "row1", "row2"]
    assert ids(index, "hat") == ["row0", "row1", "row2", "later"]


def test_by_publication_those_with_no_date_come_last(index):  # noqa: F811
    old = write("old", first_seen=APRIL, published_at="1950-01-01T00:00:00Z")
    store(index, write("none", first_seen=APRIL), old, write("new", published_at=MARCH))
    assert ids(index, sort="published") == ids(index, "-hat", "published") == ["new", "old", "none"]


def test_with_any_word_the_best_come_first_and_exclusions_hold(index):  # noqa: F811
    texts = {"two": "bridge repairs", "one": "bridge club", "not": "bridge toll", "stop": "when is the"}
    store(index, *(write(name, text=text) for name, text in texts.items()))
    query = with_any_word(parse_query("when is the bridge repaired? -toll"))
    assert [hit.id for hit in index.search(Filter(query=query), 10)] == ["two", "one"]


def test_a_document_that_lacks_a_value_differs_from_it(index):  # noqa: F811
    store(index, write("a", tags=["x", "y"], fields={"n": 1}), write("b", fields={"n": 2}), write("c"))
    assert meeting(index, "tag!=x") == meeting(index, "n!=1.0") == "b c"
    assert meeting(index, "n!=1", "n>0") == "b"


def test_counts_follow_filters_rewrites_and_deletions(index):  # noqa: F811
    store(
        index,
        write("a", tags=["old"]),
        gone := write("gone", tags=["x"], site="gone.example"),
        write("b", first_seen=APRIL, sources=("s", "t"), text="hat", tags=["x"], site="b.example"),
    )
    store(index, write("a", 2, tags=["x", "y", "x"], language="en"), Write(gone.address, 2, None))
    assert index.count_hits(Filter(), Counting(FACETS)) == Counts(
        2,
        {
            "source": {"s": 2, "t": 1},
            "site": {"b.example": 1},
            "tag": {"x": 2, "y": 1},
            "language": {"en": 1},
            "day": {"2024-03-05": 1, "2024-04-01": 1},
        },
    )
    for where in (
        Filter(query=parse_query("hats")),
        Filter(("t",)),
        Filter(conditions=parse_conditions(["tag!=y"])),
    ):
        counts = index.count_hits(where, Counting(("source", "day"), 1, -3600))
        assert counts == Counts(1, {"source": {"s": 1}, "day": {"2024-03-31": 1}})
