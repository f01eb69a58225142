from itertools import count

import pytest

from tests.support.pages import article
from tests.support.why import why_text
from tests.support.world import Moved

SITE = "http://a.test"

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def page(*links, head="", word="text"):
    """A link is a path, or a path and its text."""
    pairs = (link if isinstance(link, tuple) else (link, "A link") for link in links)
    return (
        f"<head>{head}</head>"
        + article(word)
        + "".join(f'<a href="{href}">{text}</a>' for href, text in pairs)
    )


def canonical(path, *links):
    return page(*links, head=f'<link rel=canonical href="{path}">')


def crawl(world, site=None, crawl=True, seconds=60, **keys):
    world.web |= {SITE + path: each for path, each in (site or {}).items()}
    world.subscribe("s", f"{SITE}/", crawl=crawl, **{"rate": 50, "burst": 1} | keys)
    return [url.removeprefix(SITE) for url in world.run(seconds)]


def stored(world):
    return sorted(document.url.removeprefix(SITE) for document in world.documents())


TREE = {
    "/": page("/a", "/b", "#top", "http://other.test/", "/logo.png", "mailto:me@a.test"),
    "/a": page("/a/1", "/a/2?utm_source=x", "/b#end", "/"),
    "/b": page("/b/1", "/a/2"),
    "/a/1": page("/deep"),
    **{path: page("/", word=f"leaf{n}") for n, path in enumerate(["/a/2?utm_source=x", "/b/1", "/deep"])},
}
IN_ORDER = ["/", "/a", "/b", "/a/1", "/a/2?utm_source=x", "/b/1", "/deep"]


def test_a_site_is_crawled_breadth_first_and_later_polls_take_only_what_is_new(world):
    assert crawl(world, TREE) == IN_ORDER and stored(world) == sorted(IN_ORDER)
    world.web |= {f"{SITE}/": page("/a", "/new"), f"{SITE}/new": page("/b")}
    assert world.poll_again() == [f"{SITE}/", f"{SITE}/new"]


@pytest.mark.parametrize(
    ("bounds", "count", "reason"),
    [
        ({"depth": 0}, 1, None),
        ({"depth": 2}, 6, '"depth" is 2'),
        ({"max_pages": 4}, 4, None),
        ({"max_pages": 6}, 6, '"max_pages" (6)'),
    ],
)
def test_it_keeps_to_its_bounds_across_restarts_and_goes_on_when_they_are_widened(
    world, bounds, count, reason
):
    assert crawl(world, TREE, bounds) == IN_ORDER[:count]
    world.restart()
    assert world.poll_again() == [f"{SITE}/"] and world.source("s").pending == 0
    assert bool(world.source("s").notes) == ("max_pages" in bounds)
    assert not reason or reason in why_text(world, f"{SITE}/deep")
    assert crawl(world) == ["/", *IN_ORDER[count:]]


@only_embedded
def test_include_and_exclude_choose_the_links_and_an_edit_holds_those_that_are_queued(world):
    assert crawl(world, TREE, {"include": ["test/a", "deep"], "exclude": "/2"}) == [
        "/",
        "/a",
        "/a/1",
        "/deep",
    ]
    wide = {"/": page(*(f"/{side}/{n}" for side in "xy" for n in range(9)))}
    assert len(crawl(world, wide, rate=1, seconds=2.5)) == 3
    assert {path[:2] for path in crawl(world, crawl={"exclude": "/x/"})} & {"/x", "/y"} == {"/y"}


@only_embedded
def test_a_held_link_can_be_submitted_and_starts_a_crawl_of_its_own(world):
    crawl(world, TREE, {"depth": 1})
    assert +world.submit("s", [f"{SITE}/a/1"]) == {"queued": 1}
    assert world.run() == [f"{SITE}/a/1", f"{SITE}/deep"]


@only_embedded
def test_noindex_and_nofollow_are_obeyed(world):
    pages = {
        "/": page("/noindex", "/nofollow", "/none", "/google") + '<a rel="ugc NoFollow" href="/no">x</a>',
        "/noindex": page("/yes", head='<meta name=ROBOTS content="NOINDEX, follow">'),
        "/nofollow": page("/no", head='<meta name=mole content="nofollow, max-image-preview: none">'),
        "/none": page("/no", head="<meta name=robots content=none>"),
        "/google": page(head="<meta name=googlebot content=noindex>"),
        "/yes": page(),
    }
    assert "/no" not in crawl(world, pages) and stored(world) == ["/", "/google", "/nofollow", "/yes"]
    world.web[f"{SITE}/yes"] = pages["/none"]
    world.refetch("s")
    world.run()
    assert stored(world) == ["/", "/google", "/nofollow"] and world.source("s").documents == 3


@only_embedded
@pytest.mark.parametrize("limits", [{}, {"burst": 50}], ids=["one by one", "together"])
@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ({"/a": canonical("/c"), "/b": canonical("/c"), "/c": canonical("/c")}, [["/c"]]),
        ({"/a": canonical("/b"), "/b": page()}, [["/b"]]),
        ({"/a": page(), "/b": canonical("/a", "/c"), "/c": page()}, [["/a", "/c"]]),
        ({"/a": canonical("/b"), "/b": canonical("/a")}, [["/a"], ["/b"], ["/a", "/b"]]),
        ({"/a": canonical("/missing"), "/b": page()}, [["/a", "/b"]]),
        ({"/a": canonical("/missing"), "/b": canonical("/missing")}, [["/a", "/b"]]),
        ({"/a": canonical("/c"), "/b": canonical("/c"), "/c": '{"no": "page"}'}, [["/a", "/b"]]),
        ({"/": page("/index.php?id=1"), "/index.php?id=1": canonical("/")}, [["/index.php?id=1"]]),
        (
            {
                "/": page("/index.html", "/?sort=up"),
                "/index.html": canonical("/"),
                "/?sort=up": canonical("/"),
            },
            [[]],
        ),
        ({"/a": 404, "/b": canonical("/a")}, [["/b"]]),
        ({"/a": canonical("/c"), "/c": Moved(f"{SITE}/a"), "/b": page()}, [["/a", "/b"]]),
        ({"/a": canonical("/"), "/b": canonical("http://other.test/b")}, [["/a", "/b"]]),
        ({"/a": page(head='<meta http-equiv=refresh content="0; URL=/b">'), "/b": page()}, [["/b"]]),
    ],
)
def test_a_canonical_page_stands_for_its_copies_and_a_wrong_one_loses_nothing(world, pages, expected, limits):
    assert len(crawl(world, {"/": page("/a", "/b")} | pages, **limits)) < 8
    assert stored(world)[1:] in expected and world.source("s").pending == 0


@only_embedded
def test_a_start_page_that_redirects_is_stored_once_and_a_link_that_leaves_the_site_is_not(world):
    world.web["http://other.test/"] = page("/elsewhere")
    pages = {
        "/": Moved(f"{SITE}/en/"),
        "/en/": page("/a", "/out"),
        "/a": page("/en/"),
        "/out": Moved("http://other.test/"),
    }
    assert crawl(world, pages) == ["/", "/en/", "/a", "/out", "http://other.test/"]
    assert stored(world) == ["/a", "/en/"]


class EndlessWeb(dict):
    def __init__(self, make):
        self.make = make

    def get(self, url, default):
        return super().get(url) or (default if "robots" in url else self.make(url))


def months(template):
    def make(url):
        number = next((n for n in range(1800 * 12, 2200 * 12) if url.endswith(link(n))), 2023 * 12)
        return page(link(number - 1), link(number + 1))

    def link(number):
        return template.format(year=number // 12, month=number % 12 + 1, number=number)

    return make


def sessions(template):
    visits = count(10**20)
    return lambda _: page(*(template.format(path=path, id=id_) for id_ in [next(visits)] for path in "pq"))


@only_embedded
@pytest.mark.parametrize(
    "make",
    [
        months("/events/{year}/{month:02}/"),
        months("/events?month={month}&year={year}"),
        months("/index.php?view=list&from={year}-{month:02}-01"),
        months("/calendar/{number}"),
        sessions("/{path}?PHPSESSID={id}"),
        sessions("/{path};jsessionid={id}?x=1"),
        sessions("/{path}?sid={id}&x=1"),
        lambda _: page("more/"),
    ],
)
def test_it_does_not_drown_in_endless_pages(world, make):
    world.web = EndlessWeb(make)
    chain = {f"/post/{n}": page(f"/post/{n + 1}") for n in range(20)} | {"/post/20": page()}
    asked = crawl(world, {"/": page("/trap", "/post/0")} | chain, {"depth": 1000, "max_pages": 200})
    assert set(chain) <= set(asked) and len(asked) <= len(chain) + 9


@only_embedded
def test_calendars_come_last_and_dated_posts_are_no_calendar(world):
    posts = {f"/2023/05/{n:02}/a-post": page(f"/2023/05/{n + 1:02}/a-post") for n in range(1, 7)}
    asked = crawl(world, {"/": page("/2023/05/", "/2023/05/01/a-post")} | posts)
    assert asked[1:7] == list(posts) and asked[-1] == "/2023/05/"


@pytest.mark.parametrize("topic", [["bee", "honey"], "Bee, honey", ["\u8702\u871c", "bee"]])
def test_a_topic_takes_the_best_link_first_by_its_text_and_then_by_its_page(world, topic):
    pages = {
        "/": page(("/cars", "Cars"), ("/frisbees", "Frisbees"), ("/hives", "Keeping bees")),
        "/hives": page(("/more", "More"), ("/best", "Honey and bees, \u7eaf\u8702\u871c"), word="bees " * 9),
        **dict.fromkeys(["/more", "/best", "/cars", "/frisbees"], page()),
    }
    assert crawl(world, pages, {"max_pages": 4}, topic=topic) == ["/", "/hives", "/best", "/more"]


@only_embedded
def test_a_focused_crawl_does_not_run_ahead_of_its_reading(world):
    world.web[f"{SITE}/"] = page(*(f"/{n}" for n in range(50)))
    world.web |= {f"{SITE}/{n}": page() for n in range(50)}
    world.subscribe("s", f"{SITE}/", topic="bees", rate=1000, burst=100, robots=False)
    orders, fetched = world.turn(*world.fetch(*world.turn(*world.workers).orders)).orders, 0
    while orders:
        fetched += len(orders)
        reports, unread = zip(*map(world.download, orders), strict=True)
        orders = world.turn(*(report for [report] in reports)).orders
    assert fetched == 4 and len(world.turn(world.process(unread[0])).orders) == 1


@only_embedded
def test_rules_read_each_page_and_one_that_they_do_not_fit_is_still_followed(world):
    kind = {"remove": ["a"], "fields": {"price": {"select": "b", "type": "number", "required": True}}}
    crawl(
        world, {"/": page("/shelf"), "/shelf": page("/item"), "/item": "<b>12</b>"}, pages={"product": kind}
    )
    assert [each.fields for each in world.documents()] == [{"price": 12}] and world.status().ok
    world.web[f"{SITE}/item"] = "<i>12</i>"
    world.refetch("s")
    world.run()
    assert len(world.documents()) == 1 and "product.fields.price" in world.source("s").last_failure


@only_embedded
def test_pages_that_all_name_the_start_of_a_crawl_below_the_root_are_stored(world):
    world.web |= {f"{SITE}/blog/": page("a", "b")} | {
        f"{SITE}/blog/{each}": canonical("/blog/") for each in "ab"
    }
    world.subscribe("s", f"{SITE}/blog/", crawl=True)
    world.run()
    assert stored(world) == ["/blog/", "/blog/a", "/blog/b"]


@only_embedded
def test_a_canonical_link_cannot_move_the_crawl_to_another_site(world):
    world.web["http://other.test/"] = page("/more")
    asked = crawl(world, {"/": canonical("/c"), "/c": Moved("http://other.test/")})
    assert "http://other.test/more" not in asked and stored(world) == ["/"]


@only_embedded
def test_a_start_page_that_leads_to_the_latest_post_loses_no_earlier_one(world):
    crawl(world, {"/": Moved(f"{SITE}/1"), "/1": page()})
    world.web |= {f"{SITE}/": Moved(f"{SITE}/2"), f"{SITE}/2": page("/1")}
    world.poll_again()
    assert stored(world) == ["/1", "/2"]


@only_embedded
def test_links_that_only_resemble_traps_are_followed_as_they_are(world):
    alike = [
        "/questions/20500112",
        "/climate?year=2050",
        "/django/django/tree/main/django",
        "/talk?sessionid=12",
    ]
    alike += ["/slides?sessionid=12", "/a?sid=20230501", "/a?sid=20230501&mode=comments"]
    alike += [f"/bill?session=2023-2024&id={n}" for n in range(3)]
    lists = {f"/news?year=2022&page={n}": page(f"/news?year=2022&page={n + 1}") for n in range(8)}
    assert {*alike, *lists} <= set(crawl(world, {"/": page(*alike, "/news?year=2022&page=0")} | lists))


@only_embedded
def test_a_regex_that_would_run_for_ever_only_leaves_its_link_out(world):
    crawl(world, {"/": page("/" + "a" * 80, "/b")}, {"depth": 0})
    assert crawl(world, crawl={"exclude": "/(a|aa)+\\.pdf$|/(a|a)*b(?<=c)"}) == ["/", "/b"]


@only_embedded
def test_a_submitted_page_that_a_link_has_found_too_outlasts_replace_and_the_estimate_counts_all(world):
    world.web[f"{SITE}/"] = page("/x", *(f"/{n}" for n in range(50)))
    world.subscribe("s", f"{SITE}/", crawl={"max_pages": 11}, rate=0.01, burst=1, robots=False)
    world.submit("s", [f"{SITE}/x", f"{SITE}/y"])
    world.run(1)
    assert (world.source("s").eta_seconds, world.withdraw("s")) == (1200, 1)
    assert world.run(150) == [f"{SITE}/x"]


@only_embedded
def test_a_forbidden_link_is_held_and_no_failure_and_why_tells_each_reason(world):
    world.web[f"{SITE}/robots.txt"] = "User-agent: *\nDisallow: /edit"
    site = {"/": page("/edit", "/copy", "/hidden"), "/copy": canonical("/a"), "/a": page(), "/edit": page()}
    crawl(world, site | {"/hidden": page(head="<meta name=robots content=noindex>")})
    assert (world.source("s").failed, world.source("s").pending) == (0, 0)
    for path, reason in (
        ("/edit", "robots.txt forbids"),
        ("/copy", f"page is {SITE}/a"),
        ("/hidden", "noindex"),
    ):
        assert reason in why_text(world, SITE + path)
    assert crawl(world, robots=False) == ["/", "/edit"]
