"""One item, one document, whatever a feed does to its guids, links and titles."""

from itertools import permutations

import pytest

from tests.support.pages import article, entry, rss
from tests.support.world import Moved

FEED, OTHER = "http://a.test/feed", "http://b.test/feed"
MONDAY, TUESDAY = "Mon, 04 Mar 2024 09:00:00 GMT", "Tue, 05 Mar 2024 09:00:00 GMT"


@pytest.fixture(autouse=True)
def stories(world):
    world.web |= {f"http://a.test/{name}": article(f"page{name}") for name in "abcx"}
    world.subscribe("feed", FEED, rate=100)


def poll(world, *entries):
    world.web[FEED] = rss(*entries)
    return [url for url in world.poll_again(3) if url not in (FEED, OTHER)]


def test_changing_guids_fetch_nothing_again(world):
    poll(world, entry("A", "/a", "1"), entry("B", "/b", "2"))
    assert poll(world, entry("C", "/c", "3"), entry("A", "/a", "4"), entry("B", "/b", "5")) == [
        "http://a.test/c"
    ]
    assert world.titles() == ["A", "B", "C"]


def test_one_guid_for_all_even_when_they_come_one_at_a_time(world):
    poll(world, entry("A", "/a", "same"))
    poll(world, entry("B", "/b", "same"))
    poll(world, entry("C", "/c", "same"), entry("B, edited", "/b", "same"))
    assert world.titles() == ["A", "B, edited", "C"]


def test_one_link_for_all_keeps_each_entrys_own_text(world):
    assert poll(world, entry("A", "/x", "1", MONDAY, "first"), entry("B", "/x", "2", MONDAY, "second")) == []
    poll(world, entry("B", "/x", "2", MONDAY, "second, edited"))
    poll(world, entry("C", "/x", "3", MONDAY, "third"))
    assert [(each.title, each.summary) for each in world.documents()] == [
        ("A", "first"),
        ("B", "second, edited"),
        ("C", "third"),
    ]


@pytest.mark.parametrize("guids", [("", "", "", "", ""), ("1", "2", "3", "4", "5"), ("g",) * 5])
def test_one_link_for_all_with_no_usable_guid(world, guids):
    poll(world, entry("A", "/x", guids[0]), entry("B", "/x", guids[1]))
    poll(world, entry("C", "/x", guids[2]), entry("A", "/x", guids[3]), entry("B", "/x", guids[4]))
    assert world.titles() == ["A", "B", "C"]


def test_a_link_that_is_reused_for_a_new_item_leaves_the_old_one(world):
    poll(world, entry("A", "/x", "1", MONDAY))
    poll(world, entry("B", "/x", "2", TUESDAY))
    poll(world, entry("B", "/x", "2", TUESDAY, "now with a summary"))
    assert world.titles() == ["A", "B"]


def test_entries_that_differ_by_fragment_alone_are_items_of_their_own(world):
    poll(world, entry("1.0", "/x#v1"), entry("2.0", "/x#v2"))
    poll(world, entry("1.0, withdrawn", "/x#v1"), entry("2.0", "/x#v2"))
    assert world.titles() == ["1.0, withdrawn", "2.0"]


def test_an_entry_listed_twice_is_one_item_with_its_page(world):
    assert poll(world, entry("A", "/a", "1"), entry("A", "/a", "1")) == ["http://a.test/a"]
    assert world.titles() == ["A"]


@pytest.mark.parametrize("guid", ["1", None])
def test_an_edited_title_fetches_the_page_again_into_the_same_document(world, guid):
    poll(world, entry("Typo", "/a", guid))
    [before] = world.documents()
    world.web["http://a.test/a"] = article("corrected")
    poll(world, entry("Title", "/a", guid))
    [after] = world.documents()
    assert (after.id, after.first_seen, after.title) == (before.id, before.first_seen, "Title")
    assert "corrected" in after.text


def test_an_edited_link_moves_the_document_and_counts_as_seen(world):
    poll(world, entry("A", "/a", "1"))
    poll(world, entry("A", "/b", "1"))
    world.web[OTHER] = rss(entry("Same", "http://a.test/b"))
    world.subscribe("other", OTHER)
    assert world.run() == [OTHER]
    [document] = world.documents()
    assert (document.url, document.sources) == ("http://a.test/b", ["feed", "other"])


def test_an_edited_summary_is_stored_without_a_fetch_and_keeps_the_page(world):
    poll(world, entry("A", "/a", summary="old"))
    assert poll(world, entry("A", "/a", summary="new")) == []
    [document] = world.documents()
    assert document.summary == "new" and "pagea" in document.text


def test_changing_tracking_parameters_are_no_change(world):
    assert poll(world, entry("A", "/a?utm_source=1")) != []
    world.web["http://a.test/a?utm_source=1"] = article("pagea")
    world.run(60)
    assert poll(world, entry("A", "/a?utm_source=2")) == []
    assert world.titles() == ["A"]


def test_two_feeds_share_a_page_and_only_the_first_can_change_it(world):
    poll(world, entry("First", "/a"))
    world.web[OTHER] = rss(entry("Second", "http://a.test/a?utm_medium=rss"))
    world.subscribe("other", OTHER, tags=["extra"])
    assert world.run() == [OTHER]
    world.web[OTHER] = rss(entry("Second, edited", "http://a.test/a"))
    world.poll_again()
    [document] = world.documents()
    assert (document.title, document.source, document.sources) == ("First", "feed", ["feed", "other"])
    assert document.tags == ["extra"] and "pagea" in document.text
    assert world.source("other").documents == 1


@pytest.mark.parametrize("first_link", ["http://a.test/a", "http://r.test/2"])
@pytest.mark.parametrize("together", [True, False])
def test_two_feeds_share_a_page_behind_redirects(world, first_link, together):
    world.web |= {"http://r.test/1": Moved("http://a.test/a"), "http://r.test/2": Moved("http://a.test/a")}
    world.web |= {FEED: rss(entry("A", first_link)), OTHER: rss(entry("A", "http://r.test/1"))}
    requested = [] if together else world.run()
    world.subscribe("other", OTHER)
    requested += world.run()
    world.web[OTHER] += " "
    requested += world.poll_again()
    [document] = world.documents()
    assert sorted(document.sources) == ["feed", "other"]
    assert requested.count("http://a.test/a") == 1


LINKS = {"direct": "http://a.test/a", "counted": "http://r.test/1", "again": "http://www.a.test/a"}


def share_a_page(world, order):
    world.web |= {LINKS[name]: Moved("http://a.test/a?utm_source=feed") for name in ("counted", "again")}
    world.web["http://a.test/a?utm_source=feed"] = world.web["http://a.test/a"]
    world.web[FEED] = rss()
    for name in order:
        world.web[f"http://b.test/{name}"] = rss(entry("A", LINKS[name]))
        world.subscribe(name, f"http://b.test/{name}")
        world.run()


@pytest.mark.parametrize("order", [*permutations(["direct", "counted"]), *permutations(LINKS)])
def test_a_shared_page_has_its_direct_link_whichever_feed_comes_first(world, order):
    share_a_page(world, order)
    [document] = world.documents()
    assert (document.url, document.site, document.version) == ("http://a.test/a", "a.test", 1)
    assert document.sources == list(order)

    world.web[f"http://b.test/{order[0]}"] = rss(entry("A, edited", LINKS[order[0]]))
    world.poll_again()
    [document] = world.documents()
    assert (document.url, document.title, document.version) == ("http://a.test/a", "A, edited", 2)


@pytest.mark.parametrize("order", [*permutations(["direct", "counted"]), *permutations(LINKS)])
def test_a_shared_page_keeps_its_link_and_its_version_when_the_first_feed_is_removed(world, order):
    share_a_page(world, order)
    world.remove(order[0])
    for name in order[1:]:
        world.web[f"http://b.test/{name}"] += " "
    requested = world.poll_again()
    [document] = world.documents()
    assert (document.url, document.version) == ("http://a.test/a", 1)
    assert not set(requested) & set(LINKS.values())


def test_a_shared_page_is_fetched_again_by_its_direct_link(world):
    share_a_page(world, ["counted", "direct"])
    world.web |= {LINKS["counted"]: Moved("http://a.test/b"), LINKS["direct"]: article("corrected")}
    world.web["http://b.test/counted"] = rss(entry("A, corrected", LINKS["counted"]))
    world.poll_again()
    [document] = world.documents()
    assert document.url == "http://a.test/a" and "corrected" in document.text


def test_a_direct_link_to_a_part_of_the_page_is_not_taken(world):
    world.web["http://r.test/1"] = Moved("http://a.test/a")
    poll(world, entry("A", "http://r.test/1"))
    world.web[OTHER] = rss(entry("A", "http://a.test/a#comments"))
    world.subscribe("other", OTHER)
    world.run()
    assert [(each.url, each.sources) for each in world.documents()] == [
        ("http://r.test/1", ["feed", "other"])
    ]


def test_a_direct_link_counts_though_its_own_fetch_is_waiting_to_be_retried(world):
    world.web |= {"http://r.test/1": Moved("http://a.test/a?utm_source=feed"), "http://a.test/a": 503}
    world.web["http://a.test/a?utm_source=feed"] = article("pagea")
    world.web |= {FEED: rss(entry("A", "http://a.test/a")), OTHER: rss(entry("A", "http://r.test/1"))}
    world.run(1)
    world.subscribe("other", OTHER)
    world.run()
    [document] = world.documents()
    assert (document.url, document.sources) == ("http://a.test/a", ["other", "feed"])


def test_a_link_that_redirects_stays_while_no_source_has_the_direct_one(world):
    world.web |= {"http://r.test/1": Moved("http://a.test/a"), "http://r.test/2": Moved("http://a.test/a")}
    poll(world, entry("A", "http://r.test/1"))
    world.web[OTHER] = rss(entry("A", "http://r.test/2"))
    world.subscribe("other", OTHER)
    world.run()
    assert [document.url for document in world.documents()] == ["http://r.test/1"]


def test_items_that_all_end_on_a_login_page_stay_apart(world):
    world.web |= {f"http://a.test/{name}": Moved("http://a.test/x") for name in "abc"}
    world.web[OTHER] = rss(entry("C", "http://a.test/c"))
    world.subscribe("other", OTHER)
    poll(world, entry("A", "/a"), entry("B", "/b"))
    assert world.titles() == ["A", "B", "C"]


def test_a_row_that_stood_in_is_deleted_when_its_link_turns_out_to_be_a_known_page(world):
    poll(world, entry("A", "/a"))
    world.web |= {OTHER: rss(entry("A", "/short")), "http://b.test/short": 503}
    world.subscribe("other", OTHER)
    world.run(1)
    assert world.titles() == ["A", "A"]
    world.web["http://b.test/short"] = Moved("http://a.test/a")
    world.run()
    assert [document.sources for document in world.documents()] == [["feed", "other"]]
    assert (world.source("other").documents, world.source("other").pending) == (1, 0)


def test_what_a_feed_takes_back_does_not_stay_in_the_document(world):
    world.web["http://a.test/a"] = "<title>Nearly empty</title><meta name=author content=Ann>"
    poll(world, entry("A", "/a", date=MONDAY, summary="A long and bold claim"))
    poll(world, entry("A", "/a", summary="Retracted"))
    [document] = world.documents()
    assert (document.text, document.published_at, document.author) == ("Retracted", None, "Ann")
