"""What makes a version, and what does not."""

from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from mole.archive.versions import Change
from mole.archive.writing import Delivered
from mole.documents import Document
from mole.index import Address, Filter
from mole.settings import Settings
from mole.storage.storage import Storage
from mole.units import format_time
from tests.support.pages import article, entry, rss
from tests.support.shops import LIST, SHOP, history, listing, product, rows_only, with_pages

FEED, STORY = "http://a.test/feed", "http://a.test/1"


def test_a_price_that_comes_back_is_a_version_too_and_a_poll_with_no_change_is_none(world):
    rows_only(world)
    changed_at = []
    for price in 1299, 1299, 1499, 1299:
        world.web[LIST] = listing({"hat": price, "cap": 5}, more=f"<!-- {world.now} -->")
        world.poll_again()
        changed_at.append(world.documents()[1].changed_at)
    assert history(world, "hat", "price") == ["1299", "1499", "1299"]
    assert history(world, "cap", "price") == ["5"]
    assert changed_at[0] == changed_at[1] < changed_at[2] < changed_at[3]
    since = Filter(changed_since=changed_at[3])
    for found in world.archive.scan(since), world.index.scan(since), world.index.search(since, 10):
        assert [each.title for each in found] == ["hat"]


def test_a_refetch_a_further_source_and_its_tags_make_no_version(world):
    world.web |= {FEED: rss(entry("One", STORY)), f"{FEED}2": rss(entry("One", STORY)), STORY: article("x")}
    world.subscribe("a", FEED, tags=["first"])
    world.run()
    [before] = world.documents()
    world.subscribe("a", FEED, tags=["edited"])
    world.subscribe("b", f"{FEED}2", tags=["second"])
    world.refetch("a")
    world.run()
    [after] = world.documents()
    assert (after.sources, after.tags) == (["a", "b"], ["edited", "second"])
    assert after.fetched_at > before.fetched_at
    assert (after.version, after.changed_at) == (1, before.changed_at)


def test_a_row_that_stood_in_for_its_page_is_not_a_version(world):
    world.web |= {LIST: listing({"hat": 1}), f"{SHOP}/p/hat": 503}
    with_pages(world, {"stock": ".stock"})
    world.run(5)
    assert history(world, "hat", "stock") == [None]
    world.web[f"{SHOP}/p/hat"] = product("hat", 7)
    world.run(600)
    assert history(world, "hat", "stock") == ["7"]
    assert world.documents()[0].changed_at > world.documents()[0].first_seen


def test_any_order_of_deliveries_in_any_bulks_doubles_nothing_and_lets_no_older_one_win(tmp_path):
    keys = iter(range(10**6))

    @settings(max_examples=60)
    @given(
        st.lists(st.sampled_from(["a", "b", None]), min_size=8, max_size=8),
        st.lists(st.lists(st.integers(1, 8), min_size=1, max_size=4), max_size=6),
    )
    def check(titles, bulks):
        key, before = next(keys).to_bytes(16), storage.archive.state().documents
        address, expected, last = Address(key.hex(), format_time(0)), [], 0
        for leases in bulks:
            changes = []
            for lease in leases:
                title = titles[lease - 1]
                changes.append(Change(address, lease, title and Document(id=address.id, title=title)))
                if lease > last:
                    last, is_news = lease, expected[-1:] != [title]
                    expected = [*expected, *[title] * is_news] if title else []
            assert not any(storage.index.write(storage.archive.write(list(map(Delivered, changes)), 0)))
        versions = [each.document for each in storage.archive.history(key)]
        assert [(each.version, each.title) for each in versions] == list(enumerate(expected, 1))
        assert storage.index.read([address]) == (versions[-1:] or [None])
        assert storage.archive.state().documents - before == bool(expected)

    with closing(Storage.of(Settings(home=tmp_path))) as storage:
        check()
