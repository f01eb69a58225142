"""What stays of an item that `keep` has deleted."""

import re

import pytest

from mole.database.tables import aliases, entries, tasks
from tests.support.pages import article, entry, rss, sitemap
from tests.support.why import why_text
from tests.support.world import Moved

SITE, LIST = "http://a.test", "http://a.test/list"
DATE = "Tue, 05 Mar 2024 06:30:00 GMT"
ROWS = {"each": "li", "fields": {"url": "a::attr(href)", "title": "a"}}

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def feed(link="/{}", guid="id-{}"):
    return lambda names: rss(*(entry(name, link.format(name), guid.format(name)) for name in names))


def rows(names):
    return "".join(f"<li id={name}><a href=/{name}>{name}</a>" for name in names)


def threads(**detail):
    item = {"format": "article", "follow": "p a::attr(href)"}
    return {"list": ROWS | {"detail": {"as": "item", **detail}}, "item": item}


LISTS = {
    "feed": (feed(), {}),
    "feed alone": (feed(), {"full_text": False}),
    "feed with no links": (feed(link=""), {}),
    "feed with only titles": (feed(link="", guid=""), {}),
    "feed with one link": (feed(link="/a"), {}),
    "feed with one guid": (feed(guid="same"), {}),
    "sitemap": (lambda names: sitemap(dict.fromkeys(f"{SITE}/{name}" for name in names)), {}),
    "rows": (rows, {"pages": {"list": ROWS}}),
    "rows with ids": (rows, {"pages": {"list": ROWS | {"fields": ROWS["fields"] | {"id": "::attr(id)"}}}}),
    "rows with no links": (rows, {"pages": {"list": {"each": "li", "fields": {"title": "a"}}}}),
    "rows with pages": (rows, {"pages": {"list": ROWS | {"detail": "item"}, "item": {"format": "article"}}}),
}


def expire(world, page, **keys):
    world.web = {f"{SITE}/{name}": article(name, name) for name in "abcd"} | world.web | {LIST: page}
    world.subscribe("s", LIST, keep="10m", robots=False, **keys)
    world.run()
    stored = len(world.documents())
    world.poll_again()
    assert stored > len(world.documents()) == ("crawl" in keys)  # a crawl's start stays


@pytest.mark.parametrize("kind", LISTS)
def test_only_seen_keys_stay_and_no_listed_item_comes_back(world, kind):
    page, keys = LISTS[kind]
    expire(world, page("abc"), **keys)
    assert [world.count_rows(table) for table in (tasks, aliases, entries)] == [1, 0, 0]
    world.restart()
    world.web[LIST] = page("dcba")
    world.now += 1800
    assert set(world.run()) <= {LIST, f"{SITE}/d"} and world.titles() == ["d"]
    assert world.source("s").documents == len(world.changes()) == 1


@only_embedded
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"link": "/a", "guid": "1"}, {"title": "Edited"}),
        ({"link": "/a", "guid": "1", "date": DATE}, {"title": "Edited", "link": "/b"}),
        ({"link": "/a", "guid": "1", "date": DATE}, {"title": "Edited", "guid": "2"}),
        ({"guid": "1"}, {"summary": "Edited"}),
        ({"guid": "1", "date": DATE}, {"title": "Edited"}),
        ({"guid": "1", "date": DATE}, {"guid": "2"}),
    ],
)
def test_an_edited_entry_does_not_come_back(world, before, after):
    expire(world, rss(entry("One", **before)))
    world.web[LIST] = rss(entry(**{"title": "One"} | before | after))
    assert world.poll_again() == [LIST] and world.documents() == []


@pytest.mark.parametrize("kind", ["feed", "feed alone", "sitemap", "rows", "rows with pages"])
def test_an_item_does_not_come_back_when_its_link_is_respelled(world, kind):
    page, keys = LISTS[kind]
    expire(world, page("ab"), **keys)
    world.web[LIST] = re.sub(r"(/|id-)([abc])(?=[<>])(?<!</a)", r"\1\2.html", page("cba"))
    world.web |= {f"{SITE}/{name}.html": article(name, name) for name in "abc"}
    world.poll_again()
    assert [each.url for each in world.documents()] == [f"{SITE}/c.html"]


@only_embedded
def test_a_new_entry_may_use_an_expired_ones_link(world):
    expire(world, rss(entry("One", "/a", "1")))
    world.web[LIST] = rss(entry("Two", "/a", "2"))
    world.poll_again()
    assert world.titles() == ["Two"]
    world.poll_again()
    world.web[LIST] = rss(entry("Two", "/a", "2"), entry("One", "/a", "1"))
    world.poll_again()
    assert world.titles() == []


@only_embedded
def test_failed_and_redirected_pages_are_folded_too(world):
    world.web |= {f"{SITE}/a": 404, f"{SITE}/b": Moved(f"{SITE}/c")}
    expire(world, feed()("ab"))
    assert [world.count_rows(table) for table in (tasks, aliases)] == [1, 0]
    assert +world.submit("s", [f"{SITE}/{name}" for name in "abc"], force=True) == {"seen": 3}


@only_embedded
def test_a_page_that_is_revisited_for_its_links_stays_a_task(world):
    expire(world, rows("a"), pages=threads(age="20m"))
    world.web[f"{SITE}/a"] += "<p><a href=/b>more</a>"
    world.poll_again()
    assert world.titles() == ["b"]


@only_embedded
def test_a_crawls_pages_are_folded_and_not_crawled_again(world):
    expire(world, rows("abc"), crawl={"max_pages": 100})
    assert world.count_rows(tasks) == 1
    world.web[LIST] = rows("abcd")
    assert world.poll_again() == [LIST, f"{SITE}/d"]


@only_embedded
def test_a_shared_item_stays_seen_by_each_of_its_sources(world):
    world.web |= {f"{SITE}/a": article("a"), LIST: feed()("a"), f"{LIST}2": feed()("a")}
    for keys in {}, {"keep": "10m"}:
        world.subscribe("s", LIST, **keys)
        world.subscribe("t", f"{LIST}2", **keys)
        world.run()
    assert [each.sources for each in world.documents()] == [["s", "t"]]
    world.poll_again()
    world.web[LIST] = world.web[f"{LIST}2"] = feed(guid="new-{}")("a")
    assert f"{SITE}/a" not in world.poll_again() and world.documents() == []
    assert world.count_rows(entries) == 0


def test_tasks_that_expired_earlier_and_were_left_are_folded(world):
    expire(world, rows("ab"), pages=threads(age="20m"))
    assert world.count_rows(tasks) == 3
    world.subscribe("s", LIST, keep="10m", robots=False, pages=threads())
    world.run()
    assert world.count_rows(tasks) == 1 and world.documents() == []


@only_embedded
@pytest.mark.parametrize("kind", ["feed", "feed alone", "sitemap", "rows with ids"])
def test_why_says_that_it_was_deleted(world, kind):
    page, keys = LISTS[kind]
    expire(world, page("a"), **keys)
    story = why_text(world, f"{SITE}/a")
    assert "was deleted" in story and "compact_after" not in story
    assert "has not seen" in why_text(world, f"{SITE}/b")
