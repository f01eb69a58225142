"""Renames and edits keep a source's items, or are refused."""

import json

import pytest
from sqlalchemy import text

from mole.errors import Conflict
from mole.storage.rewrite import rewrite_documents
from tests.support.pages import article, entry, rss, sitemap

SITE = "http://a.test"
LIST, FEED = f"{SITE}/list", f"{SITE}/feed"
PAGES = [f"{SITE}/{n}" for n in range(8)]
LINK = "a::attr(href)"
ARTICLE = {"format": "article"}


def rows(numbers=range(8), link="a", tag="li"):
    items = (
        f'<{tag} data-id="i{n}" data-sku="s{n}"><{link} href="/{n}">Item {n}</{link}><b>{n}0</b></{tag}>'
        for n in numbers
    )
    return f"<!doctype html><ul>{''.join(items)}</ul>"


def listing(**fields):
    return {"each": "li", "fields": fields}


def followed(first="index", second="story"):
    return {first: {"follow": {"select": LINK, "as": second}}, second: ARTICLE}


@pytest.fixture(autouse=True)
def web(world):
    world.web |= {f"{SITE}/{n}": article(f"word{n}", f"Item {n}") for n in range(9)}
    world.web[LIST] = rows()
    world.web[FEED] = rss(*(entry(f"Item {n}", f"/{n}") for n in range(8)), entry("No link", guid="x"))


def sql(world, statement, **values):
    with world.database.transaction() as connection:
        connection.execute(text(statement), values)
    world.now += 1


def rename(world, old, new):
    sql(world, "UPDATE sources SET name = :new WHERE name = :old", old=old, new=new)


def set_pages(world, pages):
    sql(world, "UPDATE sources SET spec = :spec", spec=json.dumps({"pages": pages}))


def ids(world, source=None):
    return sorted(each.id for each in world.documents() if source in (None, each.source))


def pages_in(requested):
    return sorted(url for url in requested if url not in (LIST, FEED))


def sweep(world):
    rewrite_documents(world.storage)


KINDS = {
    "followed pages": (followed(), followed("overview", "post")),
    "swapped names": (followed(), followed("story", "index")),
    "rows by url": ({"a": listing(url=LINK, title="a")}, {"b": listing(url=LINK, title="a")}),
    "rows by content": ({"a": listing(title="a")}, {"b": listing(title="a")}),
    "edited too": ({"a": listing(url=LINK, title="a")}, {"b": listing(url=LINK, title="a", price="b")}),
    "a single page": ({"a": {"fields": {"title": "a"}}}, {"b": {"fields": {"title": "a"}}}),
    "list and detail": (
        {"a": listing(url=LINK) | {"detail": "b"}, "b": ARTICLE},
        {"c": listing(url=LINK) | {"detail": "a"}, "a": ARTICLE},
    ),
}


@pytest.mark.parametrize("way", ["saved", "by SQL", "while stopped"])
@pytest.mark.parametrize(("before", "after"), KINDS.values(), ids=KINDS)
def test_a_renamed_kind_keeps_its_items(world, before, after, way):
    world.subscribe("s", LIST, pages=before)
    world.run()
    stored = ids(world)
    world.subscribe("s", LIST, pages=after) if way == "saved" else set_pages(world, after)
    if way == "while stopped":
        world.restart()
    assert pages_in(world.run() + world.poll_again()) == []
    assert ids(world) == stored != [] and world.status().ok


def test_queued_and_leased_work_goes_on_under_a_kinds_new_name(world):
    world.web[PAGES[0]] = article("word0", "Item 0") + '<a href="/8">More</a>'
    pages = followed()
    pages["story"] = ARTICLE | {"follow": "a[href='/8']::attr(href)"}
    world.subscribe("s", LIST, pages=pages, burst=1, rate=0.5)
    world.run(3)
    orders = []
    while not orders:
        world.now += 0.5
        orders = world.turn(*world.workers).orders
    assert [order.url for order in orders] == PAGES[:1]
    world.subscribe("s", LIST, pages=followed(second="post") | {"post": pages["story"]}, burst=1, rate=0.5)
    world.turn(), world.turn()
    requested = world.run(60, reports=world.fetch(orders[0]))
    assert pages_in(requested) == [*PAGES[1:], f"{SITE}/8"]
    assert len(ids(world)) == 9 and not world.source("s").failed


def test_what_was_submitted_before_a_rename_is_fetched_once(world):
    world.subscribe("s", None, pages={"page": ARTICLE})
    world.submit("s", PAGES)
    world.subscribe("s", None, pages={"post": ARTICLE})
    rename(world, "s", "t")
    world.submit("t", PAGES)
    assert sorted(world.run()) == PAGES
    assert world.submit("t", PAGES)["seen"] == 8 == len(ids(world, "t"))


def test_a_new_kind_that_takes_an_old_name_has_its_own_items(world):
    old = listing(url=LINK, title="a")
    world.subscribe("s", LIST, pages={"a": old})
    world.run()
    world.web[f"{SITE}/more"] = world.web[LIST] = rows() + '<p><a href="/more">More</a>'
    world.subscribe("s", LIST, pages={"b": old})
    world.run()
    follow = {"follow": {"select": f"p {LINK}", "as": "a"}}
    world.subscribe("s", LIST, pages={"b": old | follow, "a": listing(url=LINK, price="b")})
    world.run()
    world.subscribe("s", LIST, pages={"b": old | follow, "a": listing(url=LINK, price="b")}, tags=["x"])
    world.run()
    assert len(ids(world)) == 16


SOURCES = {
    "plain": (FEED, {}),
    "kept": (FEED, {"keep": "90d"}),
    "rules": (LIST, {"pages": followed()}),
    "rows": (LIST, {"pages": {"a": listing(title="a")}}),
    "crawl": (LIST, {"crawl": {"include": r"/\d"}}),
}


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(("url", "keys"), SOURCES.values(), ids=SOURCES)
def test_a_source_renamed_by_sql_keeps_its_items(world, url, keys, restart):
    world.subscribe("old", url, **keys)
    world.run()
    stored = {each.id: each.text for each in world.documents()}
    world.changes()
    rename(world, "old", "between")
    rename(world, "between", "new")
    if restart:
        world.restart()
    assert pages_in(world.run() + world.poll_again()) == []
    assert {each.id: each.text for each in world.documents()} == stored
    assert {(each.source, *each.sources) for each in world.documents()} == {("new", "new")}
    assert world.source("new").documents == len(stored) == len(world.changes())
    assert world.status().ok and not world.source("new").pending


@pytest.mark.parametrize("paused", [False, True])
def test_a_renamed_sources_queue_goes_on(world, paused):
    world.subscribe("old", LIST, pages=followed())
    requested = world.run(1)
    world.set_enabled("old", not paused)
    requested += world.run(2)
    rename(world, "old", "new")
    world.set_enabled("new", True)
    assert pages_in(requested + world.run()) == PAGES
    assert len(ids(world, "new")) == 8 == world.source("new").documents


@pytest.mark.parametrize("at_once", [False, True])
def test_a_new_source_with_the_old_name_has_its_own_items(world, at_once):
    world.subscribe("s", LIST, pages=followed())
    world.run()
    stored = ids(world)
    rename(world, "s", "t")
    if not at_once:
        world.run()
    world.subscribe("s", LIST, pages=followed())
    assert pages_in(world.run()) == PAGES
    assert ids(world, "t") == stored and len(ids(world, "s")) == 8
    world.remove("s", purge=True)
    world.run()
    assert ids(world) == stored


def test_two_sources_swap_their_names(world):
    world.subscribe("a", LIST, pages=followed())
    world.subscribe("A_", FEED, keep="90d")
    world.run(60)
    of_list, of_feed = ids(world, "a"), ids(world, "A_")
    for old, new in ("a", "x"), ("A_", "a"), ("x", "A_"):
        rename(world, old, new)
    assert pages_in(world.run()) == []
    assert (ids(world, "A_"), ids(world, "a")) == (of_list, of_feed)


def test_a_shared_document_gets_the_new_name_too(world):
    world.web[f"{SITE}/other"] = rss(entry("Item 1", "/1"))
    world.subscribe("first", f"{SITE}/other")
    world.run()
    world.subscribe("old", FEED)
    world.run()
    rename(world, "old", "new")
    world.run()
    assert [each.sources for each in world.documents() if each.title == "Item 1"] == [["first", "new"]]


def test_what_a_removed_source_left_under_the_name_stays_apart(world):
    world.subscribe("gone", LIST, pages=followed())
    world.subscribe("s", FEED, keep="90d")
    world.run(60)
    left, own = ids(world, "gone"), ids(world, "s")
    world.remove("gone")
    rename(world, "s", "gone")
    world.run()
    sweep(world)
    assert (ids(world, "gone (removed)"), ids(world, "gone")) == (left, own)
    assert world.source("gone").documents == len(own)


def test_compacted_items_stay_seen_and_get_the_new_name(world):
    world.subscribe("old", LIST, pages=followed(), compact_after="1m")
    world.run(300)
    stored = ids(world)
    rename(world, "old", "new")
    assert pages_in(world.run()) == []
    sweep(world)
    assert ids(world, "new") == stored and world.source("new").documents == 8


ID, SKU = "::attr(data-id)", "::attr(data-sku)"
IDENTITIES = {
    "an id is added": ({"url": LINK, "title": "a"}, {"url": LINK, "title": "a", "id": ID}),
    "the id is dropped": ({"id": ID, "title": "a"}, {"title": "a"}),
    "another id": ({"id": ID, "title": "a"}, {"id": SKU, "title": "a"}),
    "a url is added": ({"title": "a"}, {"title": "a", "url": LINK}),
    "a field is added": ({"title": "a"}, {"title": "a", "price": "b"}),
    "a field is dropped": ({"title": "a", "price": "b"}, {"title": "a"}),
    "another field": ({"title": "a"}, {"price": "b"}),
}


@pytest.mark.parametrize(("before", "after"), IDENTITIES.values(), ids=IDENTITIES)
def test_items_are_kept_when_what_identifies_them_changes(world, before, after):
    world.subscribe("s", LIST, pages={"a": listing(**before)})
    world.run()
    stored = set(ids(world))
    world.web[LIST] = rows([8, *range(7)])
    world.subscribe("s", LIST, pages={"a": listing(**after)})
    world.run()
    world.web[LIST] = rows(range(9))  # the last of the old ones is listed again only now
    world.poll_again()
    assert len(ids(world)) == 9 and stored < set(ids(world))
    assert all(("price" in each.fields) == ("price" in after) for each in world.documents())


@pytest.mark.parametrize("more", [{}, {"id": ID}])
def test_rules_are_mended_after_a_redesign(world, more):
    world.subscribe("s", LIST, pages={"a": listing(url=LINK, title="a") | {"detail": "b"}, "b": ARTICLE})
    world.run()
    stored = ids(world)
    world.web[LIST] = rows(link="u", tag="div")
    mended = {"each": "div", "fields": {"url": "u::attr(href)", "title": "u"} | more, "detail": "b"}
    world.subscribe("s", LIST, pages={"a": mended, "b": ARTICLE})
    assert pages_in(world.run()) == [] and ids(world) == stored


def test_a_new_id_at_an_old_items_url_is_a_new_item(world):
    world.subscribe("s", LIST, pages={"a": listing(url=LINK, title="a")})
    world.run()
    world.subscribe("s", LIST, pages={"a": listing(url=LINK, title="a", id=ID)})
    world.run()
    world.web[LIST] = rows().replace("i3", "another").replace("Item 3", "Its successor")
    world.poll_again()
    assert {"Item 3", "Its successor"} < set(world.titles())


@pytest.mark.parametrize("to_rules", [True, False])
def test_pages_are_kept_between_automatic_mode_and_rules(world, to_rules):
    world.web[FEED] = sitemap(dict.fromkeys(PAGES))
    rules = {"pages": {"map": {"format": "feed", "detail": "page"}, "page": ARTICLE}}
    world.subscribe("s", FEED, **({} if to_rules else rules))
    world.run()
    stored = ids(world)
    world.subscribe("s", FEED, **(rules if to_rules else {}))
    assert pages_in(world.run()) == [] and ids(world) == stored != []


REFUSED = {
    "another body": (
        {"pages": {"a": {"body": {"q": 1}, "fields": {"title": "a"}}}},
        {"pages": {"a": {"body": {"q": 2}, "fields": {"title": "a"}}}},
    ),
    "rows to automatic": ({"pages": {"a": listing(title="a")}}, {}),
    "pages to a crawl": (
        {"pages": followed()},
        {"crawl": {"depth": 1}, "pages": {"index": {"fields": {"title": "h1"}}}},
    ),
    "automatic to a crawl": ({"match": r"/\d"}, {"crawl": {"depth": 1}}),
    "a crawl to automatic": ({"crawl": {"depth": 1}}, {}),
}


@pytest.mark.parametrize(("before", "after"), REFUSED.values(), ids=REFUSED)
def test_an_edit_that_cannot_keep_the_items_is_refused_once_there_are_some(world, before, after):
    for keys in before, after, before:
        world.subscribe("s", LIST, **keys)
    world.run()
    with pytest.raises(Conflict, match="mole remove s --purge"):
        world.subscribe("s", LIST, **after)
    world.remove("s")
    with pytest.raises(Conflict):
        world.subscribe("s", LIST, **after)
    world.remove("s", purge=True)
    world.subscribe("s", LIST, **after)
    assert LIST in world.run()


def test_such_an_edit_by_sql_flags_the_source_until_it_is_undone(world):
    before, after = REFUSED["another body"]
    world.subscribe("s", LIST, **before)
    world.run()
    stored = ids(world)
    set_pages(world, after["pages"])
    assert world.poll_again() == [] and "a second time" in world.source("s").problem
    world.subscribe("s", LIST, **before)
    assert world.run() == [LIST] and ids(world) == stored and world.status().ok


def as_jsonb(value):
    if not isinstance(value, dict):
        return value
    return {key: as_jsonb(value[key]) for key in sorted(value, key=lambda key: (len(key), key))}


@pytest.mark.parametrize(
    "pages",
    [
        followed("overview", "post"),
        {"listing": listing(url=LINK) | {"detail": "item"}, "item": ARTICLE},
        {"overview": followed()["index"], "story": ARTICLE | {"follow": {"select": "i", "as": "overview"}}},
    ],
)
def test_kinds_that_jsonb_has_sorted_start_at_the_right_one(world, pages):
    spec = json.dumps(as_jsonb({"pages": pages}))
    sql(world, "INSERT INTO sources (name, url, spec) VALUES ('s', :url, :spec)", url=LIST, spec=spec)
    assert pages_in(world.run()) == PAGES and len(ids(world)) == 8


def test_a_saved_source_keeps_its_start_though_nothing_else_tells_it(world):
    pages = {"polled": {"fields": {"title": "a"}}, "overview": followed()["index"], "story": ARTICLE}
    world.subscribe("s", LIST, pages=pages)
    with world.database.transaction() as connection:
        spec = json.loads(connection.scalar(text("SELECT CAST(spec AS text) FROM sources")))
    sql(world, "UPDATE sources SET spec = :spec", spec=json.dumps(as_jsonb(spec)))
    assert world.run() == [LIST] and world.titles() == ["Item 0"]


def test_a_watched_page_stays_one_document_when_it_gets_rules_and_loses_them(world):
    world.subscribe("s", PAGES[0], read_as="page")
    world.run(60)
    before = ids(world)
    world.subscribe("s", PAGES[0], pages={"page": ARTICLE | {"fields": {"heading": "h1"}}})
    world.run(60)
    assert [(each.id, each.fields) for each in world.documents()] == [(*before, {"heading": "Item 0"})]
    world.web[PAGES[0]] = article("changed", "Item 0")
    world.subscribe("s", PAGES[0], read_as="page")
    world.run(60)
    assert [(each.id, "changed" in each.text) for each in world.documents()] == [(*before, True)]
