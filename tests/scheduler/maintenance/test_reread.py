"""`mole reread`: mending what is stored from what was kept."""

import pytest

from mole.units import format_time
from tests.support.pages import article, entry, rss
from tests.support.shops import LIST, ROW, SHOP, history, listing, product, rows_only, values, with_pages

HAT, CAP = f"{SHOP}/p/hat", f"{SHOP}/p/cap"
BROKEN = ROW | {"price": "i"}


def polls(world, *pages):
    for world.web[LIST] in pages:
        world.poll_again()


def reread(world, **options):
    """Gives the URLs that were requested, the source's own aside."""
    world.reread("shop", **options)
    return [url for url in world.run() if url != LIST]


def test_rows_that_have_left_their_list_are_mended_with_the_site_gone_and_the_source_paused(world):
    rows_only(world, fields=BROKEN)
    polls(world, listing({"hat": 1, "cap": 2}), listing({"cap": 3, "fez": 4}), listing({"fez": 5}))
    world.changes()
    world.web.clear()
    rows_only(world, enabled=False)
    assert world.reread("shop") == (3, 0, 0)
    assert world.run() == []
    assert values(world, "price") == {"hat": "1", "cap": "3", "fez": "5"}
    assert history(world, "cap", "price") == ["old 2", "old 3", "3"]
    assert len(world.changes()) == 3
    before = world.documents()
    assert reread(world) == [] and world.documents() == before and world.changes() == []
    assert (world.source("shop").pending, world.source("shop").problem) == (0, None)


def test_pages_that_have_gone_are_mended_and_a_changed_title_fetches_nothing(world):
    world.web |= {HAT: product("hat", 7), CAP: product("cap", 8)}
    with_pages(world, {"stock": ".about"}, ROW | {"title": "i"})
    polls(world, listing({"hat": 1, "cap": 2}))
    fetched_at = [each.fetched_at for each in world.documents()]
    world.web.clear()
    with_pages(world, {"stock": ".stock"})
    assert reread(world) == []
    assert values(world, "stock") == {"hat": "7", "cap": "8"}
    assert sorted(each.fetched_at for each in world.documents()) == sorted(fetched_at)


def test_a_text_that_has_nothing_in_common_with_the_stored_one_is_taken(world):
    wrong, right = "We use cookies and other things on this site. " * 3, "A hat of felt, made by hand. " * 3
    world.web[HAT] = f"<h1>hat</h1><aside>{wrong}</aside><p>{right}</p>"
    with_pages(world, {"text": "aside"})
    polls(world, listing({"hat": 1}))
    with_pages(world, {"text": "p"})
    assert reread(world) == [] and world.documents()[0].text == right.strip()


@pytest.mark.parametrize("redesigned", ["the list", "a required field", "the links"])
def test_items_that_a_redesign_hid_are_found_in_the_lists_that_were_kept(world, redesigned):
    def new_design(prices):
        old, new = {
            "the list": ("<li>", "<p>"),
            "a required field": ('"price"', '"cost"'),
            "the links": ("href", "data-to"),
        }[redesigned]
        return listing(prices).replace(old, new)

    rows_only(world, fields=ROW | {"price": {"select": ".price", "required": True}})
    first = {"hat": 1, "cap": 2}
    polls(world, listing(first), new_design(first | {"fez": 3}), new_design({"cap": 2, "hat": 1, "tam": 4}))
    assert sorted(values(world, "price")) == ["cap", "hat"]
    fields = ROW | {"price": "b"} | ({"url": "a::attr(data-to)"} if redesigned == "the links" else {})
    rows_only(world, "ul p" if redesigned == "the list" else "li", fields)
    reread(world)
    assert values(world, "price") == first | {"hat": "1", "cap": "2", "fez": "3", "tam": "4"}
    assert [each.version for each in world.documents()] == [1] * 4


def test_a_new_item_of_an_old_list_is_fetched_and_no_other(world):
    world.web |= {HAT: product("hat"), CAP: product("cap")}
    with_pages(world, {"stock": ".stock"}, ROW | {"price": {"select": ".price", "required": True}})
    polls(world, listing({"hat": 1}), listing({"cap": 1}, "cost"), listing({"hat": 1}))
    with_pages(world, {"stock": ".stock"}, ROW | {"price": "b"})
    assert reread(world) == [CAP]


@pytest.mark.parametrize("is_kept", [True, False])
def test_an_older_list_does_not_overwrite_what_a_later_poll_has_confirmed(world, is_kept):
    rows_only(world)
    polls(world, listing({"hat": 10, "cap": 1}), listing({"hat": 12, "cap": 1}, "cost"))
    world.web[LIST] = listing({"hat": 10, "cap": 1, "fez": 1}, "cost")
    rows_only(world, fields=ROW | {"price": "b"})
    world.run()
    if not is_kept:
        world.delete(world.documents()[1].id)
    reread(world)
    assert history(world, "hat", "price") == ["10"]


def test_an_unread_page_does_not_overwrite_the_one_that_came_back_after_it(world):
    def subscribe(stock, **keys):
        fields = {"title": "h1", "stock": {"select": stock, "required": True}}
        world.subscribe("shop", LIST, pages={"page": {"fields": fields}}, **keys)

    subscribe(".stock")
    polls(world, product("hat", 1), product("hat", 2, "left"), product("hat", 1), 404)
    subscribe(".stock, .left", enabled=False)
    reread(world)
    assert history(world, "hat", "stock") == ["1"]


def test_an_older_feed_does_not_undo_an_edit_or_double_its_entry(world):
    world.web[HAT] = article("hat")
    world.subscribe("shop", LIST)
    states = [("Draft", "1", "2024-03-01"), ("Edited", "1", "2024-03-01"), ("Edited", "2", "2024-03-02")]
    polls(world, *(rss(entry(title, HAT, guid, date)) for title, guid, date in states))
    before = world.documents()
    assert reread(world) == [] and world.documents() == before and len(before) == 1
    assert world.poll_again() == [LIST] and world.documents() == before


def test_rules_for_a_later_design_take_no_value_from_an_older_page_and_raise_no_alarm(world):
    world.web |= {HAT: product("hat", 7), CAP: product("cap", 8)}
    with_pages(world, {"about": ".about", "stock": ".stock"})
    polls(world, listing({"hat": 1, "cap": 2}))
    before = world.documents()
    with_pages(world, {"about": ".about", "stock": ".left"}, ROW | {"price": ".cost"}, enabled=False)
    reread(world)
    assert world.documents() == before and world.source("shop").alarms == []


def test_a_page_that_was_set_aside_is_read_with_no_fetch(world):
    world.web[HAT] = product("hat", 7)
    with_pages(world, {"stock": {"select": ".none", "required": True}})
    polls(world, listing({"hat": 1}))
    assert world.source("shop").failed == 1
    with_pages(world, {"stock": ".stock"}, enabled=False)
    assert reread(world) == []
    assert (history(world, "hat", "stock"), world.source("shop").failed) == (["7"], 0)
    with_pages(world, {"stock": "h1"}, enabled=False)
    assert reread(world) == [] and history(world, "hat", "stock") == ["7", "hat"]


def test_a_watched_value_is_taken_from_the_newest_page_which_its_rule_had_missed(world):
    def subscribe(stock, **keys):
        world.subscribe("shop", LIST, pages={"page": {"fields": {"title": "h1", "stock": stock}}}, **keys)

    subscribe(".stock")
    polls(world, *[product("hat", 1) + f"<!--{n}-->" for n in range(4)], product("hat", 2, "left"))
    subscribe(".stock, .left", enabled=False)
    reread(world)
    assert values(world, "stock") == {"hat": "2"}


def test_every_page_of_a_list_and_of_a_document_is_read_again(world):
    def subscribe(price, text):
        pages = {
            "list": {
                "each": "li",
                "fields": ROW | {"price": price},
                "detail": {"as": "item"},
                "next": "p a::attr(href)",
            },
            "item": {"fields": {"text": text}, "next": "a::attr(href)"},
        }
        world.subscribe("shop", LIST, pages=pages, rate=100)

    world.web |= {f"{LIST}2": listing({"cap": 2}), CAP: "<h2>Cap</h2><p>Only.</p>"}
    world.web |= {
        HAT: "<h2>One</h2><p>First.</p><a href=/more>next</a>",
        f"{SHOP}/more": "<h2>Two</h2><p>Second.</p>",
    }
    subscribe("i", "h2")
    polls(world, listing({"hat": 1}, more="<p><a href=/list2>next</a>"))
    world.web.clear()
    subscribe(".price", "p")
    assert reread(world) == []
    assert values(world, "price") == {"hat": "1", "cap": "2"}
    assert [each.text for each in world.documents()] == ["Only.", "First.\n\nSecond."]


def test_the_pages_after_a_list_that_had_given_nothing_are_still_reached(world):
    def subscribe(each):
        pages = {"list": {"each": each, "fields": ROW, "next": "p a::attr(href)"}}
        world.subscribe("shop", LIST, pages=pages, rate=100)

    world.web[f"{LIST}2"] = listing({"cap": 2})
    subscribe("li.none")
    polls(world, listing({"hat": 1}, more="<p><a href=/list2>next</a>"))
    subscribe("li")
    assert reread(world) == [f"{LIST}2"] and world.titles() == ["cap", "hat"]
    assert world.poll_again() == [LIST]


def test_since_leaves_out_older_responses_and_a_deleted_document_stays_deleted(world):
    rows_only(world, fields=BROKEN)
    polls(world, listing({"hat": 1}), listing({"fez": 1}))
    since = format_time(world.now)
    polls(world, listing({"cap": 2}))
    world.delete(world.documents()[1].id)
    polls(world, listing({"fez": 1, "tam": 3}))
    rows_only(world, enabled=False)
    reread(world, since=since)
    assert values(world, "price") == {"hat": "old 1", "cap": "2", "tam": "3"}


def test_a_reread_outlasts_a_lost_report_and_a_restart(world):
    rows_only(world, fields=BROKEN)
    polls(world, listing({"hat": 1}), listing({"cap": 2}))
    rows_only(world, enabled=False)
    world.reread("shop")
    [lost] = world.turn(*world.workers).writes
    world.process(lost)
    world.restart()
    world.run(300)
    assert (history(world, "hat", "price"), history(world, "cap", "price")) == (
        ["old 1", "1"],
        ["old 2", "2"],
    )
