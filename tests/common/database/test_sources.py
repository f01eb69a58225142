from mole.database.sources import read_sources, save_sources
from mole.spec.model import Kind, Source


def test_saving_keeps_a_pause_and_notices_the_order_of_kinds(database):
    kinds = {"b": Kind(format="article"), "a": Kind(format="feed")}
    with database.transaction() as connection:
        assert save_sources(connection, [Source("s", enabled=False, every="90s", pages=kinds)]) == {
            "s": "created"
        }
        assert save_sources(connection, [Source("s", every="90s", pages=kinds)]) == {"s": "unchanged"}
        reordered = Source("s", every="90s", pages=dict(reversed(kinds.items())))
        assert save_sources(connection, [reordered]) == {"s": "updated"}
        [stored] = read_sources(connection)
    assert (stored.enabled, stored.source.first_kind) == (False, "a")
