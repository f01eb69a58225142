import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.database.engine import Database
from mole.database.seen_filter import SeenFilter
from mole.database.tables import aliases, entries, seen_filters, tasks
from mole.settings import Settings
from tests.support.pages import article, entry, rss
from tests.support.why import why_text
from tests.support.world import Moved

FEED = "http://a.test/feed"

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def feed_of(world, numbers, feed=FEED):
    urls = [f"http://a.test/{n}" for n in numbers]
    world.web |= {url: article("text", url) for url in urls if url not in world.web}
    world.web[feed] = rss(*(entry(url, url) for url in urls))
    return urls


def test_a_filter_grows_and_holds_all_that_was_added_and_nothing_else(world):
    chance = random.Random(1)
    added, others = ([chance.randbytes(16) for _ in range(10_000)] for _ in range(2))
    with world.database.transaction() as connection:
        seen = SeenFilter(connection, "s")
        for part in added[:1], added[:3000], added:
            seen.add(part)
        assert seen.among(added + others) == set(added)
        assert not SeenFilter(connection, "other").among(added)
    assert world.count_rows(seen_filters) * 960 / len(added) < 10


@settings(max_examples=15)
@given(
    st.lists(
        st.sets(st.integers(0, 3000), max_size=30).map(
            lambda starts: {n + k for n in starts for k in range(40)}
        ),
        max_size=5,
    )
)
def test_a_filter_is_a_set(tmp_path_factory, batches):
    with Database(Settings(home=tmp_path_factory.mktemp("filter"))).transaction() as connection:
        seen, model = SeenFilter(connection, "s"), set()
        for batch in batches:
            seen.add(keys := [n.to_bytes(16) for n in batch])
            model.update(keys)
        assert seen.among([n.to_bytes(16) for n in range(3040)]) == model


def test_a_compacted_page_is_never_fetched_again_and_keeps_its_document(world):
    world.web |= {"http://a.test/0": Moved("http://a.test/final"), "http://a.test/final": article("text")}
    urls = feed_of(world, range(4))
    world.subscribe("s", FEED, compact_after="1h", robots=False)
    world.run()
    world.poll_again()
    assert world.count_rows(tasks) == 5
    world.poll_again()
    assert [world.count_rows(table) for table in (tasks, aliases, entries)] == [1, 0, 0]
    world.restart()
    assert +world.submit("s", [*urls, "http://a.test/final"], force=True) == {"seen": 5}
    new = feed_of(world, [*range(5), "final"])[4]
    assert world.poll_again() == [FEED, new] and world.refetch("s") == 2
    world.web["http://a.test/short"] = Moved(urls[1])
    world.submit("s", ["http://a.test/short"])
    assert urls[1] not in world.run()
    assert world.source("s").documents == len(world.documents()) == 5 and len(world.changes()) == 1
    assert "compact_after" in why_text(world, urls[1])
    assert world.delete() == 5
    feed_of(world, range(4))
    assert world.poll_again() == [FEED] and world.source("s").documents == len(world.documents()) == 0


@only_embedded
def test_it_is_off_by_default_and_can_be_turned_on_and_off_later(world):
    feed_of(world, range(3))
    world.subscribe("s", FEED)
    world.run()
    for _ in range(2):
        world.now += 200 * 86_400
        world.run()
    assert world.count_rows(seen_filters) == 0
    for number, keys in (3, {"compact_after": "1d"}), (4, {}):
        new = feed_of(world, range(number + 1))[-1]
        world.subscribe("s", FEED, **keys)
        assert world.run() == [FEED, new] and world.count_rows(tasks) == number
    assert len(world.documents()) == 5


@only_embedded
def test_another_source_gets_a_document_of_its_own_for_a_page_compacted_out_of_the_shared_scope(world):
    [url] = feed_of(world, [0])
    world.subscribe("s", FEED)
    world.run()
    world.subscribe("s", FEED, compact_after="1s")
    world.run()
    feed_of(world, [0], "http://b.test/feed")
    world.subscribe("other", "http://b.test/feed")
    assert url in world.run()
    feed_of(world, [0, 1], "http://b.test/feed")
    assert url not in world.poll_again()
    assert sorted(each.sources for each in world.documents() if each.url == url) == [["other"], ["s"]]


@only_embedded
def test_what_is_still_needed_stays_a_task(world):
    pages = {
        "index": {"follow": {"select": "a::attr(href)", "as": "price", "age": "10m"}},
        "price": {"format": "article"},
    }
    world.web |= {"http://b.test/": "<a href=/price>x</a>", "http://b.test/price": article("cheap")}
    world.web |= {FEED: rss(entry("No link", guid="1"), entry("Dead", "/dead")), "http://a.test/dead": 410}
    world.subscribe("timed", "http://b.test/", compact_after="1s", pages=pages)
    world.subscribe("s", FEED, compact_after="1s")
    world.run()
    world.web[FEED] = rss(entry("No link", guid="1", summary="Edited"))
    assert "http://b.test/price" in world.poll_again() and world.retry("s") == {"s": 1}
    assert [each.summary for each in world.documents() if each.title == "No link"] == ["Edited"]


@only_embedded
def test_keep_still_deletes_and_then_the_task_is_compacted(world):
    feed_of(world, range(3))
    world.subscribe("s", FEED, compact_after="1s", keep="20m", robots=False)
    world.run()
    assert len(world.documents()) == 3
    world.poll_again()
    assert (world.documents(), world.count_rows(tasks)) == ([], 1)
    world.restart()
    feed_of(world, range(4))
    assert len(world.poll_again()) == 2 and len(world.documents()) == 1
    assert world.poll_again() == [FEED] and world.documents() == []


@only_embedded
def test_a_purge_forgets_the_filter(world):
    urls = feed_of(world, range(3))
    world.subscribe("s", FEED, compact_after="1s")
    world.run()
    world.remove("s", purge=True)
    world.subscribe("s", FEED, compact_after="1d")
    assert world.run() == [FEED, *urls] and world.source("s").documents == 3


@only_embedded
def test_entries_that_use_one_link_in_turn_are_neither_lost_nor_doubled(world):
    world.web["http://a.test/status"] = article("text")
    world.subscribe("s", FEED, compact_after="1s")
    for shown in [1], [2], [2], [4, 3, 2, 1], [1]:
        world.web[FEED] = rss(
            *(entry(f"T{n}", "/status", guid=str(n), summary=str(world.now)) for n in shown)
        )
        world.poll_again()
    assert world.titles() == ["T1", "T2", "T3", "T4"]


@only_embedded
def test_an_entry_is_still_known_when_one_of_guid_link_and_title_changes(world):
    world.web |= {"http://a.test/a": article("text"), "http://a.test/b": article("text")}
    world.subscribe("s", FEED, compact_after="1s", robots=False)
    for parts in ("One", "/a", "1"), ("Edited", "/a", "1"), ("One", "/b", "1"), ("One", "/a", "2"):
        world.web[FEED] = rss(entry(*parts))
        world.poll_again()
    assert world.titles() == ["One"] and world.count_rows(tasks) == 1


@only_embedded
def test_where_a_redirect_ended_in_the_shared_scope_stays_seen(world):
    world.web |= {"http://a.test/0": Moved("http://a.test/final"), "http://a.test/final": article("text")}
    feed_of(world, [0])
    world.subscribe("s", FEED)
    world.run()
    world.subscribe("s", FEED, compact_after="1d")
    assert +world.submit("s", ["http://a.test/0"]) == {"seen": 1} and "done" in why_text(
        world, "http://a.test/final"
    )
    world.subscribe("s", FEED, compact_after="1s")
    world.run()
    feed_of(world, ["final"])
    assert world.poll_again() == [FEED] and +world.submit("s", ["http://a.test/final"]) == {"seen": 1}


@only_embedded
def test_a_change_stays_under_the_cursor_for_the_whole_time(world):
    [url] = feed_of(world, [0])
    world.subscribe("s", FEED, compact_after="50m")
    world.run()
    world.changes()
    world.web[FEED] = rss(entry(url, url, summary="Edited"))
    world.poll_again()
    world.poll_again()
    assert [each.summary for each in world.changes()] == ["Edited"]
