"""Which responses are kept, and for how long."""

from collections import Counter

import pytest

from mole.archive import tables
from mole.index import Filter
from mole_admin.documents.delete import delete_matching
from mole_admin.sources.edit import unsubscribe
from tests.support.pages import article, entry, rss
from tests.support.shops import LIST, ROW, SHOP, history, listing, product, rows_only, with_pages

DAY = 86_400
HAT, CAP = f"{SHOP}/p/hat", f"{SHOP}/p/cap"


def urls(world):
    return Counter(url for url, _ in world.kept())


def all_rows(world):
    with world.archive.database.reading() as connection:
        found = {
            table.name: connection.execute(table.select()).all() for table in tables.metadata.sorted_tables
        }
    return {name.removeprefix("archive_"): rows for name, rows in found.items()}


def behind(world, title):
    [key] = [bytes.fromhex(each.id) for each in world.documents() if each.title == title]
    readings = [version.reading for version in world.archive.history(key)]
    with world.archive.responses() as responses:
        return [
            [each.body.decompressed().content.decode() for each in responses.behind(key, reading)]
            for reading in readings
        ]


def noise(n):
    return f'<input type=hidden name=csrf value="t{n}"><script>nonce = {n}</script><!-- {n} -->'


def stamp(n):
    return f"{noise(n)}<footer>Page generated at 10:{n // 60:02}:{n % 60:02}</footer>"


def rotated(items, n):
    return dict([*items.items()][n % 2 :] + [*items.items()][: n % 2])


REQUIRED = ROW | {"price": {"select": ".price", "required": True}}
NO_NEWS = {
    "rows": (rows_only, lambda n: listing(rotated({"hat": 1, "cap": 2}, n), more=stamp(n))),
    "rows that come and go": (rows_only, lambda n: listing({"hat": 1, "cap": 2} if n % 2 else {"hat": 1})),
    "a heading among the rows": (
        lambda world: rows_only(world, fields=REQUIRED),
        lambda n: listing({"hat": 1}, more=f"<li data-token={n}>Name and price</li>{stamp(n)}"),
    ),
    "an empty list": (lambda world: rows_only(world, "ul li"), lambda n: listing({}, more=stamp(n))),
    "a list that no rule finds": (
        lambda world: rows_only(world, "tr"),
        lambda n: listing({"a": 1}, more=noise(n)),
    ),
    "a feed": (
        lambda world: world.subscribe("shop", LIST),
        lambda n: rss(f"<lastBuildDate>{n}</lastBuildDate>", entry("Hat", HAT)),
    ),
    "a watched page": (
        lambda world: world.subscribe("shop", LIST, read_as="page"),
        lambda n: f"<h1>Hat</h1><p>1299</p><p>Updated {n + 2} minutes ago</p>{stamp(n)}",
    ),
    "a page with rules": (
        lambda world: world.subscribe("shop", LIST, pages={"page": {"fields": {"stock": ".stock"}}}),
        lambda n: product("hat") + stamp(n),
    ),
}


@pytest.mark.parametrize("case", NO_NEWS)
def test_markup_that_differs_at_each_of_100_polls_stores_nothing_more(world, case, size):
    subscribe, page = NO_NEWS[case]
    world.web[HAT] = article("hat", "Hat")
    subscribe(world)
    sizes = []
    for n in range(1, 102 if size == "embedded" else 6):
        world.web[LIST] = page(n)
        world.now += 1800
        assert LIST in world.run(3)
        if n in (1, 5, 101):
            sizes.append({name: len(rows) for name, rows in all_rows(world).items()})
    assert sizes[0] == sizes[-1] and urls(world)[LIST] == (case != "an empty list")


def test_each_version_has_the_page_or_the_list_that_it_was_read_from(world):
    rows_only(world)
    lists = [listing({"hat": price}) for price in (1, 2)]
    for world.web[LIST] in lists:
        world.poll_again()
    world.subscribe("watch", CAP, pages={"page": {"fields": {"title": "h1", "stock": ".stock"}}})
    pages = [product("cap", 1), product("cap", 1) + noise(1), product("cap", 2)]
    for world.web[CAP] in pages:
        world.poll_again()
    assert behind(world, "hat") == [[each] for each in lists]
    assert behind(world, "cap") == [[pages[0]], [pages[2]]]


def test_the_pages_of_one_document_are_kept_together_and_once(world):
    rules = {"fields": {"title": "h1", "text": "p"}, "next": "a::attr(href)"}
    world.subscribe("s", HAT, pages={"page": rules})
    pages = ["<h1>hat</h1><p>First.</p><a href=/p/cap>next</a>", "<h1>hat</h1><p>Second.</p>"]
    for n in range(3):
        world.web |= {HAT: pages[0] + noise(n), CAP: pages[1]}
        world.poll_again()
    assert behind(world, "hat") == [[pages[0] + noise(0), pages[1]]]
    assert urls(world) == {HAT: 1, CAP: 1}


def test_a_page_that_cannot_be_read_is_kept_once_however_often_it_is_tried(world):
    world.web[LIST] = listing({"hat": 1})
    with_pages(world, {"stock": {"select": ".none", "required": True}})
    for n in range(3):
        world.web[HAT] = product("hat", n)
        world.retry("shop")
        world.run()
    assert [text for url, text in world.kept() if url == HAT] == [product("hat", 2)]


@pytest.mark.parametrize(
    ("keys", "days"),
    [({}, 30), ({"keep_pages": "2d"}, 2), ({"keep_pages": "forever", "keep": "5d"}, 5)],
)
def test_responses_expire_and_versions_stay(world, keys, days):
    world.web |= {LIST: listing({"hat": 1}), HAT: product("hat")}
    with_pages(world, {"stock": ".stock"}, **keys)
    world.run()
    world.web[LIST] = listing({"hat": 2})
    world.poll_again()
    world.set_enabled("shop", False)
    for _ in range(days):
        world.expire()
        assert urls(world) == {LIST: 2, HAT: 1}
        world.now += DAY
        world.turn()
    world.expire()
    assert world.kept() == [] and history(world, "hat", "price") == ["1", "2"]


def test_an_edit_of_keep_pages_holds_for_what_is_kept_already_and_a_removed_source_keeps_its_own(world):
    world.web[LIST] = listing({"hat": 1})
    rows_only(world, keep_pages="1h")
    world.subscribe("gone", LIST, keep_pages="forever", pages={"list": {"each": "li", "fields": ROW}})
    world.run()
    world.remove("gone")
    rows_only(world, keep_pages="forever")
    world.run()
    world.now += 2 * DAY
    world.expire()
    assert urls(world) == {LIST: 2}
    rows_only(world, keep_pages="never")
    world.web[LIST] = listing({"hat": 2})
    world.run(), world.poll_again(), world.expire()
    assert world.kept() == [(LIST, listing({"hat": 1}))]


def test_a_clock_that_is_a_year_ahead_deletes_no_response(world):
    world.web[LIST] = listing({"hat": 1})
    rows_only(world)
    world.run()
    world.now += 365 * DAY
    world.expire()
    assert urls(world) == {LIST: 1}


@pytest.fixture
def shop(world):
    """Each of two products has two versions, and one list shows only the cap."""
    with_pages(world, {"stock": ".stock"})
    world.web |= {HAT: product("hat"), CAP: product("cap")}
    for prices in {"hat": 1, "cap": 1}, {"hat": 2}, {"cap": 2}:
        world.web[LIST] = listing(prices)
        world.poll_again()
    assert len(all_rows(world)["versions"]) == 2
    return world


def assert_nothing_is_left(world):
    rows = all_rows(world)
    assert rows["versions"] == rows["responses"] == [] and not any(row.body for row in rows["documents"])
    assert world.documents() == [] and world.archive.state().documents == 0


def test_deleting_a_document_takes_its_versions_its_page_and_the_lists_that_show_it(shop):
    assert shop.delete(shop.documents()[1].id) == 1
    for _ in "at once", "for good":
        assert shop.kept() == [(CAP, product("cap")), (LIST, listing({"cap": 2}))]
        assert len(all_rows(shop)["versions"]) == 1 and history(shop, "cap", "price") == ["1", "2"]
        shop.web[LIST] += noise(1)
        shop.poll_again()


def test_deleting_a_sources_documents_leaves_nothing(shop):
    assert delete_matching(shop.storage, Filter.of_source("shop")) == 2
    assert_nothing_is_left(shop)


def test_keep_leaves_nothing(shop):
    with_pages(shop, {"stock": ".stock"}, keep="1d")
    shop.run()
    shop.now += 2 * DAY
    shop.run(), shop.expire()
    assert_nothing_is_left(shop)


@pytest.mark.parametrize("by", ["the command", "the scheduler"])
def test_a_purge_leaves_nothing(shop, by):
    if by == "the command":
        unsubscribe(shop.storage, "shop", purge=True)
    else:
        shop.remove("shop", purge=True)
        shop.run()
    assert_nothing_is_left(shop)
    assert all_rows(shop)["lists"] == []


def test_deleting_takes_the_feeds_that_showed_the_item_under_another_link(world):
    world.web |= dict.fromkeys((HAT, CAP), article("hat", "Hat"))
    world.subscribe("shop", LIST)
    for link in HAT, CAP:
        world.web[LIST] = rss(entry("Hat", link, "1"))
        world.poll_again()
    assert urls(world)[LIST] == 2 and world.delete(world.documents()[0].id) == 1
    assert world.kept() == []
