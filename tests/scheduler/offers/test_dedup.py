import pytest

from tests.support.pages import article, entry, rss
from tests.support.world import Moved

LIST = "http://a.test/"


def links(*paths):
    return "".join(f'<a href="{path}">link</a>' for path in paths)


def follow(world, **options):
    pages = {
        "list": {"follow": {"select": "a::attr(href)", "as": "page", **options}},
        "page": {"fields": {"title": "h1"}},
    }
    world.web |= {LIST: links("/a"), "http://a.test/a": "<h1>One</h1>"}
    world.subscribe("s", LIST, pages=pages, rate=100)
    assert world.run(2) == [LIST, "http://a.test/a"]


def test_a_link_is_fetched_once_even_after_a_restart(world):
    follow(world)
    world.web[LIST] = links("/a#top", "/a?utm_source=x", "/a")
    world.restart()
    assert world.poll_again(2) == [LIST]


def test_a_link_is_fetched_again_once_its_age_has_passed_though_its_list_is_unchanged(world):
    follow(world, age="45m")
    world.web["http://a.test/a"] = "<h1>Two</h1>"
    assert world.poll_again(2) == [LIST]
    assert world.poll_again(2) == [LIST, "http://a.test/a"]
    assert world.titles() == ["Two"]


def test_force_fetches_at_each_poll_without_validators(world):
    follow(world, force=True)
    assert world.poll_again(2) == [LIST, "http://a.test/a"]
    assert world.requests[-1][1].validators is None


def test_a_loop_of_forced_links_ends(world):
    world.web |= {url: links("/", "/a", "/b") for url in (LIST, LIST + "a", LIST + "b")}
    world.subscribe("s", LIST, pages={"list": {"follow": {"select": "a::attr(href)", "force": True}}})
    assert world.run() == world.poll_again() == [LIST, LIST + "a", LIST + "b"]


def test_editing_rules_polls_again_and_refetches_no_finished_page(world):
    follow(world)
    pages = {
        "list": {"follow": {"select": "a::attr(href)", "as": "page"}},
        "page": {"fields": {"title": "h1, h2"}},
    }
    world.subscribe("s", LIST, pages=pages)
    assert world.run(2) == [LIST]
    assert world.requests[-1][1].validators is None


def test_validators_are_trusted_for_a_day(world):
    follow(world)
    world.poll_again(2)
    assert world.requests[-1][1].validators is not None
    world.now += 86_400
    world.run(2)
    assert world.requests[-1][1].validators is None


def test_the_end_of_a_redirect_counts_as_seen(world):
    follow(world)
    world.web |= {LIST: links("/short"), LIST + "short": Moved(LIST + "long"), LIST + "long": "<h1>Long</h1>"}
    world.poll_again(2)
    world.web[LIST] = links("/long")
    assert world.poll_again(2) == [LIST]
    assert world.titles() == ["Long", "One"]


def test_a_stop_along_a_redirect_does_not_count_as_seen(world):
    follow(world)
    world.web |= {LIST: links("/b"), LIST + "b": Moved(LIST + "via"), LIST + "via": Moved(LIST + "c")}
    world.web[LIST + "c"] = "<h1>C</h1>"
    world.poll_again(2)
    world.web |= {LIST: links("/d"), LIST + "d": Moved(LIST + "via"), LIST + "via": Moved(LIST + "e")}
    world.web[LIST + "e"] = "<h1>E</h1>"
    world.poll_again(2)
    assert world.titles() == ["C", "E", "One"]


def test_only_a_watched_field_fetches_the_page_again(world):
    def listing(replies, views):
        world.web[LIST] = f'<li><a href="/t">Thread</a><b>{replies}</b><i>{views}</i></li>'
        return world.poll_again(2)

    fields = {"url": "a::attr(href)", "title": "a", "replies": "b", "views": "i"}
    pages = {
        "list": {"each": "li", "fields": fields, "detail": {"as": "thread", "watch": ["replies"]}},
        "thread": {"fields": {"title": "h1"}},
    }
    world.web[LIST + "t"] = "<h1>From the page</h1>"
    world.subscribe("s", LIST, pages=pages)
    listing(1, 10)
    assert listing(1, 11) == [LIST]
    [document] = world.documents()
    assert (document.title, document.fields) == ("From the page", {"replies": "1", "views": "11"})
    assert listing(2, 11) == [LIST, LIST + "t"]


def test_a_task_that_changes_while_leased_runs_again(world):
    world.web |= {LIST: rss(entry("Old", "/a")), LIST + "a": article("text")}
    world.subscribe("s", LIST, every="5s", robots=False)
    [poll] = world.turn().orders
    [page] = world.turn(*world.fetch(poll)).orders
    world.web[LIST] = rss(entry("New", "/a"))
    assert world.run(6) == [LIST]
    assert world.run(1, world.fetch(page)) == [LIST + "a"]
    assert world.titles() == ["New"]


def test_a_page_that_names_a_feed_is_read_through_it_conditionally(world):
    world.web[LIST] = '<html><link rel="alternate" type="application/rss+xml" href="/rss">'
    world.web |= {LIST + "rss": rss(entry("A", "/a")), LIST + "a": article("text")}
    world.subscribe("s", LIST)
    assert world.run() == [LIST, LIST + "rss", LIST + "a"]
    assert world.poll_again() == [LIST, LIST + "rss"]
    assert world.requests[-1][1].validators is not None


def test_another_feeds_offer_does_not_use_up_the_first_feeds_chance_to_edit(world):
    world.web |= {LIST + "one": rss(entry("Old", "/a")), LIST + "two": rss(), LIST + "a": article("text")}
    for name in "one", "two":
        world.subscribe(name, LIST + name)
    world.run()
    world.web |= {LIST + name: rss(entry("New", "/a")) for name in ("one", "two")}
    world.now += 1800
    one, two = world.turn().orders
    world.run(30, world.fetch(two) + world.fetch(one))
    assert world.titles() == ["New"]


def test_links_that_end_on_one_page_give_one_document_until_they_part(world):
    follow(world, age="20m")
    world.web |= {LIST: links("/1", "/2", "/3"), LIST + "down": "<h1>Down</h1>"}
    world.web |= {LIST + name: Moved(LIST + "down") for name in "123"}
    assert world.poll_again(5).count(LIST + "down") == 1
    assert world.titles() == ["Down", "One"]
    world.web |= {LIST + name: f"<h1>{name}</h1>" for name in "123"}
    world.poll_again(5)
    assert world.titles() == ["1", "2", "3", "One"]


@pytest.mark.parametrize("identity", [{}, {"id": "a"}])
def test_adding_renaming_and_dropping_detail_keeps_one_document(world, identity):
    def rules(kind):
        listing = {"each": "a", "fields": {"url": "::attr(href)", "title": "a"} | identity}
        pages = (
            {"list": listing | {"detail": kind}, kind: {"format": "article"}} if kind else {"list": listing}
        )
        world.subscribe("s", LIST, pages=pages)
        return world.run(5)

    world.web |= {LIST: links("/a"), LIST + "a": article("whole")}
    assert rules(None) == [LIST]
    assert rules("story") == [LIST, LIST + "a"]
    assert rules("renamed") == rules(None) == rules("again") == [LIST]
    world.web[LIST] = '<a href="/a">link</a>' if identity else '<a href="/a">edited</a>'
    world.poll_again()
    [document] = world.documents()
    assert "whole" in document.text and world.source("s").failed == 0


def test_turning_full_text_on_fetches_the_pages_of_the_listed_entries(world):
    world.web |= {LIST: rss(entry("A", "/a")), LIST + "a": article("whole")}
    for full_text in False, True:
        world.subscribe("s", LIST, full_text=full_text)
        world.run(5)
    assert ["whole" in document.text for document in world.documents()] == [True]


def test_pages_that_are_read_in_one_turn_share_a_new_link_and_know_an_old_one_by_its_alias(world):
    rule = {"follow": {"select": "a::attr(href)", "as": "page"}}
    world.web |= {LIST: links("/short"), LIST + "short": Moved(LIST + "long"), LIST + "long": "Long"}
    world.subscribe("s", LIST, pages={"list": rule, "page": rule}, rate=100)
    world.run(2)
    world.web |= {LIST: links("/1", "/2"), LIST + "new": "New"}
    world.web |= dict.fromkeys([LIST + "1", LIST + "2"], links("/long", "/new"))
    world.now += 1800
    [poll] = world.turn(*world.workers).orders
    first, second = world.turn(*world.fetch(poll)).orders
    assert world.run(2, world.fetch(first) + world.fetch(second)) == [LIST + "new"]
