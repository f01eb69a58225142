"""`--where`, as the commands take it."""

from mole.settings import Settings
from tests.support.indexing import APRIL, keep, write


def test_search_and_export_select_by_a_custom_field(embedded, tmp_path):
    keep(
        Settings(home=tmp_path / "home"),
        write("a" * 32, title="cheap", text="hat", fields={"price": 9}),
        write("b" * 32, title="dear", text="hat", fields={"price": 100}),
        write("c" * 32, title="newer", first_seen=APRIL, text="cap", fields={"price": 10}),
    )

    def titles(*command):
        return [document["title"] for document in embedded.lines(*command, "--where", "price>=10")]

    assert titles("search", "hat", "--json") == ["dear"]
    assert titles("search", "--json") == ["newer", "dear"]
    assert sorted(titles("export")) == ["dear", "newer"]
