"""What is no news in the world is one message at most."""

from mole.storage.index_repair import repair_index
from tests.support.pages import article, entry, rss
from tests.support.shops import LIST, ROW, SHOP, listing, product, rows_only, with_pages

BOTH = "new", "changed"
FEED = "http://town.test/feed"


def summaries(alerting, seconds):
    """Of each message, while the notifier keeps up with the crawl."""
    messages = []
    for _ in range(seconds // 20):
        alerting.world.run(20)
        messages += alerting.messages()
    return [
        [(each.summary.cause, each.summary.count) if each.summary else each.type for each in message.events]
        for message in messages
    ]


def test_a_slow_first_poll_is_one_message_and_news_in_its_midst_is_told(world, alerting):
    alerting.save(when=BOTH)
    old = [entry(f"Story {n}", f"/{n}") for n in range(20)]
    world.web |= {f"http://town.test/{n}": article(f"word{n}", f"Story {n}") for n in range(21)}
    world.web[FEED] = rss(*old)
    world.subscribe("town", FEED, rate=0.1, burst=1, every="1m")
    assert summaries(alerting, 40) == []
    world.web[FEED] = rss(entry("Story 20", "/20"), *old)
    told = [event for message in summaries(alerting, 400) for event in message]
    assert sorted(told, key=str) == [("first poll", 20), "new"]


def test_a_page_of_a_first_poll_that_comes_much_later_brings_no_second_message(world, alerting):
    alerting.save(when=BOTH)
    world.web |= {FEED: rss(entry("One", "/1"), entry("Two", "/2")), "http://town.test/2": 503}
    world.web["http://town.test/1"] = article("one")
    world.subscribe("town", FEED, rate=100)
    assert summaries(alerting, 100) == [[("first poll", 2)]]
    world.web["http://town.test/2"] = article("two")
    alerting.let_hours_pass()
    assert "word two" in world.documents()[1].text + world.documents()[0].text
    assert alerting.messages() == []


def test_a_backfill_is_one_message(world, alerting):
    for page in range(1, 5):
        more = f'<a class="next" href="/list?page={page + 1}">Older</a>' * (page < 4)
        world.web[f"{LIST}?page={page}" if page > 1 else LIST] = listing(
            {f"a{page}": 1, f"b{page}": 2}, more=more
        )
    pages = {"list": {"each": "li", "fields": ROW, "next": {"select": "a.next::attr(href)", "depth": 1}}}
    world.subscribe("shop", LIST, pages=pages, rate=0.04, burst=1)
    world.run(100)
    alerting.save(when=BOTH)
    world.refetch("shop", depth=4)
    assert summaries(alerting, 200) == [[("backfill", 6)]]


def test_each_reread_is_one_message_and_a_real_change_after_it_is_told(world, alerting):
    world.web[LIST] = listing(dict.fromkeys(names := ["hat", "cap", "fez"], 1))
    world.web |= {f"{SHOP}/p/{name}": product(name) for name in names}
    with_pages(world, fields := {"stock": ".stock"})
    world.run()
    alerting.save(when=BOTH)
    for more in {"about": ".about"}, {"name": "h1"}:
        with_pages(world, fields := fields | more)
        world.reread("shop")
        assert summaries(alerting, 40) == [[("reread", 3)]]
    world.web[f"{SHOP}/p/hat"] = product("hat", stock=0)
    world.refetch("shop", "item")
    assert summaries(alerting, 40) == [["changed"]]


def test_a_change_that_a_refetch_finds_is_told_though_its_row_has_changed_too(world, alerting):
    world.web |= {LIST: listing({"hat": 1}), f"{SHOP}/p/hat": product("hat")}
    with_pages(world, {"stock": ".stock"})
    world.run()
    world.web |= {LIST: listing({"hat": 2})}
    world.poll_again()
    alerting.save(when=BOTH)
    world.web[f"{SHOP}/p/hat"] = product("hat", stock=0)
    world.refetch("shop", "item")
    assert summaries(alerting, 20) == [["changed"]]
    with_pages(world, {"stock": ".stock", "about": ".about"})
    world.refetch("shop", "item")
    assert summaries(alerting, 20) == [[("reread", 1)]]


def test_edited_rules_are_one_message(world, alerting):
    world.web[LIST] = listing({"hat": 1, "cap": 2})
    rows_only(world)
    world.run()
    alerting.save(when=BOTH)
    rows_only(world, fields=ROW | {"old": "i"})
    world.poll_again()
    assert summaries(alerting, 40) == [[("reread", 2)]]


def test_a_rebuilt_index_and_edited_tags_tell_nothing(world, alerting):
    alerting.watch("town", items=["One", "Two"])
    alerting.save(when=BOTH)
    repair_index(world.storage, print)
    world.subscribe("town", FEED, tags=["local"])
    world.poll_again()
    assert alerting.messages() == []


def test_a_price_that_drops_just_after_an_edit_is_told(world, alerting):
    prices = {"hat": 5, "cap": 5, "fez": 5}
    world.web[LIST] = listing(prices)
    rows_only(world)
    world.run()
    alerting.save(when=BOTH)
    rows_only(world, each="ul li")
    world.web[LIST] = listing(prices | {"hat": 4})
    world.poll_again()
    assert [each.diff for each in alerting.events()] == ['price: "5" → "4"']


def test_a_page_that_changes_after_an_edit_of_its_list_rules_is_told(world, alerting):
    world.web |= {LIST: listing({"hat": 1}), f"{SHOP}/p/hat": product("hat")}
    with_pages(world, {"stock": ".stock"})
    world.run()
    alerting.save(when=BOTH)
    with_pages(world, {"stock": ".stock"}, ROW | {"price": "b.price"})
    world.poll_again()
    world.web[f"{SHOP}/p/hat"] = product("hat", stock=0)
    world.refetch("shop", "item")
    assert summaries(alerting, 20) == [["changed"]]


def test_a_change_that_its_list_shows_is_told_though_other_rules_last_read_its_page(world, alerting):
    def subscribe(**fields):
        rules = {"each": "li", "fields": ROW, "detail": {"as": "item", "watch": ["price"]}}
        world.subscribe("shop", LIST, pages={"list": rules, "item": {"fields": fields}}, rate=100)

    world.web |= {LIST: listing({"hat": 5}), f"{SHOP}/p/hat": product("hat")}
    subscribe(stock=".stock")
    world.run()
    alerting.save(when=BOTH)
    subscribe(stock=".stock", about=".about")
    world.poll_again()
    world.web[LIST] = listing({"hat": 4})
    world.poll_again()
    [event] = alerting.events()
    assert event.type == "changed" and 'price: "5" → "4"' in event.diff


def test_each_long_list_of_submitted_pages_is_one_message_and_a_short_one_is_news(world, alerting):
    urls = [f"http://town.test/{n}" for n in range(104)]
    world.web |= {url: article(f"word{n}", f"Story {n}") for n, url in enumerate(urls)} | {urls[0]: 503}
    world.subscribe("town", None, rate=2)
    alerting.save()
    world.submit("town", urls[:51])
    assert summaries(alerting, 100) == [[("backfill", 50)]]
    world.submit("town", urls[51:102])
    assert summaries(alerting, 100) == [[("backfill", 51)]]
    world.submit("town", urls[1:])
    assert summaries(alerting, 20) == [["new", "new"]]
