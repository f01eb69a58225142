"""A field or an identity that vanishes from most items at once changes nothing, and flags the source."""

import pytest

from mole.database.sources import dismiss_alarms
from tests.support.pages import article, entry, rss

SITE, LIST = "http://a.test", "http://a.test/list"
FIELDS = {"url": "a::attr(href)", "title": "a", "price": {"select": ".price", "type": "number"}, "left": "i"}


def shop(numbers=range(6), price="price", link="href", left=3):
    rows = (f'<li><a {link}="/{n}">Kettle {n}</a><b class={price}>{20 + n}</b><i>{left}</i>' for n in numbers)
    return f"<ul>{''.join(rows)}</ul>"


def subscribe(world, page, fields=FIELDS, **more):
    world.web[LIST] = page
    world.subscribe(
        "s", LIST, rate=100, pages={"list": {"each": "li", "fields": fields} | more, "item": ITEM}
    )
    world.run()


ITEM = {"fields": {"title": "h1", "weight": ".weight", "colour": ".colour"}}


def poll(world, page):
    world.web[LIST] = page
    return world.poll_again()


def values(world, name):
    return [each.fields.get(name) for each in world.documents()]


def alarms(world):
    return [alarm.rule for alarm in world.source("s").alarms]


def test_values_stay_while_others_still_change_and_until_the_rule_is_mended(world):
    subscribe(world, shop())
    world.changes()
    poll(world, shop(price="cost"))
    assert world.changes() == [] and alarms(world) == ["list.fields.price"] and not world.status().ok
    world.restart()
    poll(world, shop(range(5, 12), price="cost", left=2))
    by_title = {each.title: each.fields for each in world.documents()}
    assert by_title["Kettle 5"] == {"price": 25, "left": "2"} and by_title["Kettle 11"] == {"left": "2"}
    subscribe(world, world.web[LIST], FIELDS | {"price": {"select": ".cost", "type": "number"}})
    assert sorted(values(world, "price")) == list(range(20, 32)) and alarms(world) == []


def test_dismissing_lets_the_values_go_for_good(world):
    subscribe(world, shop())
    poll(world, shop(price="cost"))
    world._change(dismiss_alarms, "s")
    for _ in range(4):
        world.poll_again()
        assert values(world, "price") == [None] * 6 and alarms(world) == []


@pytest.mark.parametrize("losers", [[2], [0, 1, 2]])
def test_rows_that_are_not_most_lose_their_values(world, losers):
    subscribe(world, shop())
    poll(world, shop(losers, price="sold") + shop(set(range(6)) - set(losers)))
    assert [n for n, price in enumerate(values(world, "price")) if price is None] == losers
    assert alarms(world) == []


def test_a_field_whose_rule_is_removed_goes(world):
    subscribe(world, shop())
    subscribe(world, shop(), {name: FIELDS[name] for name in ("url", "title")})
    assert values(world, "price") == [None] * 6 and alarms(world) == []


@pytest.mark.parametrize(
    ("fields", "broken", "rule"),
    [
        (FIELDS, {"link": "data-href"}, "url"),
        (FIELDS | {"url": {"select": "a::attr(href)", "required": True}}, {"link": "data-href"}, "url"),
        ({"id": "a::attr(href)", "title": "a"}, {"link": "data-href"}, "id"),
        ({"title": "a", "price": ".price"}, {"price": "cost"}, "price"),
    ],
    ids=["url", "required", "id", "content"],
)
def test_rows_that_lose_what_they_are_known_by_are_not_stored_again(world, fields, broken, rule):
    subscribe(world, shop(), fields)
    before = world.documents()
    for numbers in range(6), range(1, 7):
        poll(world, shop(numbers, **broken))
        assert world.documents() == before and alarms(world) == [f"list.fields.{rule}"]
    poll(world, shop(range(1, 7)))
    assert len(world.documents()) == 7 and alarms(world) == []


def test_new_rows_that_merely_lack_a_field_are_stored(world):
    subscribe(world, shop(), {"title": "a", "price": ".price"})
    poll(world, shop(range(6, 9), price="none"))
    assert len(world.documents()) == 9


def test_a_watched_title_that_vanishes_fetches_nothing(world):
    world.web |= {
        f"{SITE}/{n}": f"<b class=weight>{n}</b><h1>Kettle {n}</h1><i class=colour>red" for n in range(6)
    }
    subscribe(world, shop(), FIELDS | {"title": "a[href]:not(.x)"}, detail="item")
    assert poll(world, shop().replace("<a ", "<a class=x ")) == [LIST]


@pytest.mark.parametrize(("losers", "kept"), [(range(6), range(6)), ([4], [0, 1, 2, 3, 5])])
def test_the_items_own_pages_keep_a_field_that_all_lose(world, losers, kept):
    def serve(losers, colour):
        for n in range(6):
            weight = f"<b class={'mass' if n in losers else 'weight'}>{n}</b>"
            world.web[f"{SITE}/{n}"] = f"<h1>Kettle {n}</h1>{weight}<i class=colour>{colour}</i>"

    serve([], "red")
    subscribe(world, shop(), detail="item")
    serve(losers, "blue")
    world.refetch("s")
    world.run()
    assert [int(each) for each in values(world, "weight") if each] == list(kept)
    assert values(world, "colour") == ["blue"] * 6
    assert alarms(world) == ["item.fields.weight"] * (len(losers) > 1)
    poll(world, shop(left=1))  # a write with no fetch
    assert [int(each) for each in values(world, "weight") if each] == list(kept)


def test_a_watched_page_on_which_no_rule_matches_keeps_its_values(world):
    world.web[LIST] = "<b class=weight>4</b><i class=colour>red</i>"
    world.subscribe("s", LIST, pages={"page": {"fields": {"weight": ".weight", "colour": ".colour"}}})
    world.run()
    poll(world, "<b>4</b><i>red</i>")
    assert values(world, "weight") == ["4"] and len(alarms(world)) == 2


@pytest.mark.parametrize("detail", [{}, {"detail": "item"}], ids=["rows", "with pages"])
def test_links_that_all_become_one_have_vanished(world, detail):
    subscribe(world, shop(), **detail)
    before = world.documents()
    for _ in range(2):
        poll(world, shop(link='href="#" data-to'))
        assert world.documents() == before and "list.fields.url" in alarms(world)


@pytest.mark.parametrize("lost", [{"summary"}, {"link"}, {"link", "guid"}, {"link", "guid", "date"}])
def test_a_feed_that_drops_a_part_of_every_entry(world, lost):
    def feed(without=()):
        parts = (
            {"link": f"/{n}", "guid": f"g{n}", "summary": f"About {n}.", "date": "2024-03-05"}
            for n in range(4)
        )
        kept = ({name: each[name] for name in each.keys() - without} for each in parts)
        return rss(*(entry(f"Story {n}", **each) for n, each in enumerate(kept)))

    world.web |= {f"{SITE}/{n}": article(f"word{n}", f"Story {n}") for n in range(4)} | {LIST: feed()}
    world.subscribe("s", LIST, rate=100)
    world.run()
    before = world.documents()
    assert poll(world, feed(lost)) == [LIST]
    assert world.documents() == before and len(alarms(world)) == len(lost - {"guid"})
    poll(world, feed())
    assert world.documents() == before and alarms(world) == []


def test_a_healthy_list_of_the_same_kind_does_not_end_anothers_collapse(world):
    world.web |= {LIST: "<a href=/a></a><a href=/b></a>", f"{SITE}/a": shop(), f"{SITE}/b": shop(range(6, 9))}
    pages = {
        "front": {"follow": {"select": "a", "as": "list", "force": True}},
        "list": {"each": "li", "fields": FIELDS},
    }
    world.subscribe("s", LIST, rate=100, pages=pages)
    world.run()
    world.web[f"{SITE}/a"] = shop(price="cost")
    world.poll_again()
    assert alarms(world) == ["list.fields.price"] and all(values(world, "price"))
