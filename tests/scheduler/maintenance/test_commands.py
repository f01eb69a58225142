"""submit, retry, refetch, delete, keep and cursors, on the real frontier."""

from tests.support.pages import article, entry, rss
from tests.support.world import Moved

SITE = "http://a.test"


def feed(world, *names, source="s", **keys):
    world.web |= {f"{SITE}/{name}": article(name) for name in names}
    world.web[f"{SITE}/{source}.xml"] = rss(*(entry(name, f"/{name}", name) for name in names))
    world.subscribe(source, f"{SITE}/{source}.xml", **keys)


def test_submitted_pages_are_counted_fetched_once_and_come_after_what_polls_find(world):
    feed(world, "a", burst=1)
    world.run()
    urls = [f"{SITE}/{n}" for n in range(9)]
    world.web |= {url: article("known", url) for url in urls}
    assert +world.submit("s", [*urls, f"{SITE}/a", f"{SITE}/0#top"]) == {
        "queued": 9,
        "seen": 1,
        "repeated": 1,
    }
    assert +world.submit("s", urls) == {"seen": 9} and world.source("s").pending == 9
    feed(world, "a", "b", burst=1, timezone="UTC")
    assert world.run() == [f"{SITE}/s.xml", f"{SITE}/b", *urls]
    assert +world.submit("s", urls[:1], force=True) == {"queued": 1}
    assert world.run() == urls[:1] and len(world.documents()) == 11


def test_forcing_an_entry_that_has_no_page_fetches_it(world):
    feed(world, "a", full_text=False)
    world.run()
    world.submit("s", [f"{SITE}/a"], force=True)
    assert world.run() == [f"{SITE}/a"] and ["whole story" in each.text for each in world.documents()] == [
        True
    ]


def test_a_deletion_before_a_purge_does_not_strike_what_is_stored_after_it(world):
    feed(world, "a", full_text=False)
    world.run()
    world.delete()
    world.remove("s", purge=True)
    feed(world, "a", full_text=False)
    world.run()
    assert world.titles() == ["a"]


def test_a_purge_drops_what_was_submitted(world):
    feed(world)
    world.submit("s", [f"{SITE}/a"])
    world.remove("s", purge=True)
    feed(world)
    assert world.run() == [f"{SITE}/s.xml"]


def test_retry_ends_a_wait_too(world):
    feed(world, "a")
    world.web[f"{SITE}/a"] = 500
    world.run(100)
    world.web[f"{SITE}/a"] = article("back")
    assert world.retry("s") == {"s": 1}
    assert world.run(2) == [f"{SITE}/a"] and "back" in world.documents()[0].text


def test_a_mended_template_repairs_its_items_in_place(world):
    def subscribe(template):
        listing = {"each": "@", "fields": {"code": "@"}, "detail": {"as": "item", "template": template}}
        world.subscribe("s", SITE, pages={"list": listing, "item": {"fields": {"title": "h1"}}})

    world.web |= {f"{SITE}/": "[1]", f"{SITE}/wrong/1": "<p>", f"{SITE}/right/1": "<h1>One</h1>"}
    subscribe("/wrong/${code}")
    world.run()
    subscribe("/right/${code}")
    world.refetch("s")
    world.run()
    assert world.titles() == ["One"]


def test_a_deletion_outlasts_a_fetch_that_was_under_way_and_any_way_back(world):
    feed(world, "a")
    world.run()
    world.refetch("s", kind="auto:article")
    [order] = world.turn().orders
    assert world.delete() == 1
    world.turn()
    world.run(reports=world.fetch(order))
    assert world.documents() == [] and world.refetch("s", kind="auto:article") == 0
    assert +world.submit("s", [f"{SITE}/a"], force=True) == {"deleted": 1}
    world.web |= {f"{SITE}/t.xml": rss(entry("a", "/via")), f"{SITE}/via": Moved(f"{SITE}/a")}
    world.subscribe("t", f"{SITE}/t.xml")
    assert f"{SITE}/a" not in world.run() and world.documents() == []
    for name in "st":
        world.remove(name, purge=True)
    world.run()
    feed(world, "a")
    world.run()
    assert world.titles() == ["a"]


def test_a_page_whose_document_is_deleted_still_leads_to_others(world):
    world.web |= {f"{SITE}/": "<h1>Home</h1>", f"{SITE}/a": "<h1>A</h1>"}
    world.subscribe("s", SITE, pages={"page": {"fields": {"title": "h1"}, "follow": "a::attr(href)"}})
    world.run()
    world.delete()
    world.web[f"{SITE}/"] += '<a href="/a">'
    world.poll_again()
    assert world.titles() == ["A"]


def test_keep_deletes_each_document_in_its_time_and_spares_another_sources(world):
    feed(world, "a", keep="2m", every="20s")
    feed(world, "a", source="t")
    world.run(50)
    feed(world, "a", "b", keep="2m", every="20s")
    world.run(60)
    assert [(each.title, each.source) for each in world.documents() if each.source == "s"] == [
        ("a", "s"),
        ("b", "s"),
    ]
    world.restart()
    world.run(20)
    assert sorted((each.title, each.source) for each in world.documents()) == [("a", "t"), ("b", "s")]
    world.run(60)
    assert [each.source for each in world.documents()] == ["t"] and world.source("s").documents == 0


def test_a_shared_document_goes_when_its_last_keeper_lets_it_and_a_sources_own_page_stays(world):
    for keeps in ({}, {}), ({"keep": "1m"}, {"keep": "2m"}):
        for source, keep in zip("st", keeps, strict=True):
            feed(world, "a", source=source, **keep)
        world.subscribe("own", f"{SITE}/a", keep="1s", pages={"page": {"fields": {"title": "h1"}}})
        world.run(45)
    assert world.titles() == ["A story", "a"]
    world.run(45)
    assert world.titles() == ["A story"]


def test_adding_keep_to_a_sitemap_stores_no_page_again(world):
    world.web |= {f"{SITE}/map": f"{SITE}/a", f"{SITE}/a": article("a")}
    for keys in {}, {"keep": "30d"}, {}:
        world.subscribe("s", f"{SITE}/map", **keys)
        world.run()
        assert len(world.documents()) == 1
    world.delete()
    world.subscribe("s", f"{SITE}/map", keep="30d")
    world.run()
    assert world.documents() == []


def test_a_cursor_gives_changes_and_not_a_refetch_that_found_none(world):
    feed(world, "a", "b")
    world.run()
    assert len(world.changes()) == 2
    world.web[f"{SITE}/b"] = article("edited")
    world.refetch("s")
    world.restart()
    assert len(world.run()) == 3
    assert [each.title for each in world.changes()] == ["b"] and world.changes() == []


def test_a_cursor_gives_a_change_whose_report_was_lost_and_whose_page_then_went(world):
    feed(world, "a")
    world.run()
    world.changes()
    world.web[f"{SITE}/a"] = article("edited")
    world.refetch("s", kind="auto:article")
    world.fetch(world.turn().orders[0])
    world.web[f"{SITE}/a"] = 410
    world.run(200)
    assert ["edited" in each.text for each in world.changes()] == [True]


def test_a_cursor_gives_what_a_stalled_processor_stores_after_its_task_has_failed(world):
    feed(world)
    world.run()
    world.web[f"{SITE}/a"] = article("late")
    world.submit("s", [f"{SITE}/a"])
    reports, page = world.download(world.turn().orders[0])
    world.web[f"{SITE}/a"] = 410
    world.run(200, reports)
    assert world.changes() == []
    world.turn(world.process(page))
    assert ["late" in each.text for each in world.changes()] == [True]
