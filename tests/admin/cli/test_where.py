"""`--where`, as the commands take it."""

from contextlib import closing

from mole.index.sqlite import SqliteIndex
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
