"""`--where`, as the commands take it."""

from contextlib import closing

import pytest

from mole.errors import BadInput
from mole.index.conditions import parse_conditions
from mole.index.sqlite import SqliteIndex
from mole_admin.documents.changes import CursorFile
from tests.support.indexing import APRIL, store, write


def test_search_and_export_select_by_a_custom_field(embedded, tmp_path):
    with closing(SqliteIndex(tmp_path / "home/index.db")) as index:
        store(
            index,
            write("cheap", text="hat", fields={"price": 9}),
            write("dear", text="hat", fields={"price": 100}),
            write("newer", first_seen=APRIL, text="cap", fields={"price": 10}),
        )

    def ids(*command):
        return [document["id"] for document in embedded.lines(*command, "--where", "price>=10")]

    assert ids("search", "hat", "--json") == ["dear"]
    assert ids("search", "--json") == ["newer", "dear"]
    assert sorted(ids("export")) == ["dear", "newer"]


def test_a_cursor_keeps_to_the_conditions_that_it_was_made_with(tmp_path):
    path = tmp_path / "cursor"
    CursorFile(path, (), ["a=1", "b=2"]).save(7)
    assert CursorFile(path, (), ["b=2", "a=1"]).position == 7
    with pytest.raises(BadInput, match="was made with no --source and --where 'a=1' and --where 'b=2'"):
        CursorFile(path, (), ["a=1"])


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("price", "is not a condition"),
        ("price=", "is not a condition"),
        ("price!=5", "is not a condition"),
        ("price>cheap", "> needs a number"),
        ("site>a", "only = can compare"),
        ("published_at>yesterday", "needs a date or a time"),
        ("title=x", "cannot be on title"),
        ("source=news", "cannot be on source"),
        ("first_seen>2024-03-05", "cannot be on first_seen"),
        ("a=\udcff", "not valid UTF-8"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(condition, cause):
    with pytest.raises(BadInput, match=cause):
        parse_conditions([condition])
