"""A list page with no rules, over many polls: its rows, its further pages, and its feed."""

import random
import re

import pytest

from tests.support.pages import article, entry, list_page, rss, title_of
from tests.support.world import Moved

SITE = "http://a.test"
URL, FEED = f"{SITE}/notices", f"{SITE}/feed"


def link(number):
    return f"{SITE}/notice/{number}"


def feed_of(numbers, folder="notice", title=title_of):
    return rss(*(entry(title(n), f"{SITE}/{folder}/{n}", f"g{n}", summary="By the feed") for n in numbers))


def down(first, last=1):
    return range(first, last - 1, -1)


def subscribe(world, page, feed=404, **keys):
    world.web |= {link(n): article(f"word{n}", title_of(n)) for n in range(1, 31)}
    world.web |= {f"{SITE}/go/{n}": Moved(link(n)) for n in range(1, 31)}
    world.web |= {URL: page, FEED: feed}
    world.subscribe("s", URL, rate=100, **keys)
    return world.run()


def poll(world, page=None, feed=None):
    world.web |= {url: text for url, text in ((URL, page), (FEED, feed)) if text is not None}
    return world.poll_again()


def has_each_once(world, numbers):
    return world.titles() == sorted(map(title_of, numbers))


def by_the_feed(world):
    return sum(each.summary == "By the feed" for each in world.documents())


def versions(world):
    return sum(len(world.versions(each)) for each in world.documents())


def test_a_row_stands_in_for_a_page_that_fails(world):
    subscribe(world, list_page([31, *down(5)]))
    [document] = [each for each in world.documents() if each.url == link(31)]
    assert (document.title, document.published_at) == (title_of(31), "2023-01-31T00:00:00Z")
    assert sum("whole story" in (each.text or "") for each in world.documents()) == 5


def test_without_full_text_only_the_list_is_fetched(world):
    assert subscribe(world, list_page(down(6)), full_text=False) == [URL]
    assert has_each_once(world, down(6))


def test_an_edited_row_is_the_same_item(world):
    subscribe(world, list_page(down(6)))
    assert poll(world, list_page(down(6)).replace(title_of(3), "The hearing is put off")) == [URL, link(3)]
    assert len(world.titles()) == 6 and "The hearing is put off" in world.titles()


def test_a_title_that_is_cut_off_gives_way_to_the_pages(world):
    subscribe(world, list_page(down(6), title=lambda n: title_of(n)[:-4] + "…"))
    assert has_each_once(world, down(6))


@pytest.mark.parametrize("full_text", [True, False])
def test_a_redesign_that_shows_less_changes_nothing_stored(world, full_text):
    subscribe(world, list_page(down(6)), full_text=full_text)
    before = world.documents()
    cards = "".join(f"<div><h3><a href={link(n)}>{title_of(n)[:-4]}...</a></h3></div>" for n in down(7))
    for space in " ", "  ", "   ":
        poll(world, f"<main>{cards}</main>{space}")
    assert [each for each in world.documents() if each.url != link(7)] == before
    assert (len(world.documents()), world.source("s").problem) == (7, None)


def test_a_list_that_loses_its_dates_is_not_flagged(world):
    subscribe(world, list_page(down(6)))
    for newest in 12, 18, 24:
        poll(world, list_page(down(newest, newest - 7), dated=False))
    assert has_each_once(world, down(24)) and not world.source("s").problem


@pytest.mark.parametrize("feed", [None, "/feed"])
def test_a_list_that_falls_empty_stores_neither_its_neighbour_nor_the_sites_feed(world, feed):
    others = "".join(f"<p><a href=/guide/{n}>How to apply for permit number {n}</a></p>" for n in range(5))
    beside = f"<div class=guides>{others}</div>"
    subscribe(world, list_page(down(9), feed=feed) + beside, feed_of([20, 21], "news"))
    poll(world, list_page([], feed=feed) + beside)
    assert has_each_once(world, down(9)) and "list" in world.source("s").problem
    world.reread("s")
    world.run()
    poll(world, list_page([10, 9, 8, 7, 6, 5], feed=feed) + beside)
    assert has_each_once(world, down(10)) and not world.source("s").problem


@pytest.mark.parametrize(
    "address",
    [
        "/notice/{n}?search=k{visit}x9q{n}",
        "/view?search=8f3a9c2{visit}&id={n}",
        "/notice/{n}?until=2024030{visit}T101500Z&sig=a{visit}",
    ],
)
def test_a_token_that_is_new_at_each_visit_makes_no_new_item(world, address):
    def page(newest):
        rows = list_page(down(newest), dated=False).replace(title_of(7), title_of(1))
        return re.sub(r"/notice/(\d+)", lambda found: address.format(n=found[1], visit=newest), rows)

    subscribe(world, page(6), full_text=False)
    for newest in 7, 8:
        poll(world, page(newest))
    assert len(world.documents()) == versions(world) == 8


def test_a_tables_columns_are_fields_and_only_an_emptied_cell_loses_its_value(world):
    def table(state):
        rows = "".join(
            f"<tr><td><a href=http://files.test/{n}.pdf>{title_of(n)}</a>{state(n)}" for n in down(6)
        )
        return f"<table><tr><th>Title{state(0) and '<th>State'}{rows}</table>"

    def states():
        return [each.fields.get("state") for each in world.documents()]

    world.web["http://files.test/robots.txt"] = "User-agent: *\nDisallow: /"
    assert subscribe(world, table(lambda n: "<td>Open")) == [URL]
    poll(world, table(lambda n: ""))
    assert states() == ["Open"] * 6
    poll(world, table(lambda n: "<td>" if n == 1 else "<td>Open"))
    assert states() == [None] + ["Open"] * 5


@pytest.mark.parametrize("full_text", [True, False])
def test_rules_that_take_the_place_of_automatic_mode_double_nothing(world, full_text):
    subscribe(world, list_page(down(6)), full_text=full_text)
    rows = {"each": "ul.notices li", "fields": {"url": "a::attr(href)", "title": "a"}, "detail": "story"}
    subscribe(world, list_page(down(7)), pages={"list": rows, "story": {"format": "article"}})
    assert has_each_once(world, down(7))


def test_the_feeds_own_url_in_place_of_the_pages_doubles_nothing(world):
    subscribe(world, list_page(down(6)), feed_of(down(7)))
    world.subscribe("s", FEED, rate=100)
    assert world.run() == [FEED, link(7)] and has_each_once(world, down(7))


def paged(world, newest, feed=None):
    pages = [down(first, max(1, first - 4)) for first in range(newest, 0, -5)]
    for number, items in enumerate(pages, 1):
        following = f"{URL}?page={number + 1}" if number < len(pages) else None
        world.web[f"{URL}?page={number}" if number > 1 else URL] = list_page(items, feed, next_page=following)
    return world.web[URL]


def test_further_pages_are_read_while_all_is_new(world):
    subscribe(world, paged(world, 15), full_text=False)
    assert has_each_once(world, down(15))
    assert poll(world, paged(world, 17)) == [URL]
    assert poll(world, paged(world, 25)) == [URL, f"{URL}?page=2"]
    assert has_each_once(world, down(25))


def test_a_backfill_goes_past_the_first_polls_ten_pages_and_a_reread_doubles_nothing(world):
    subscribe(world, paged(world, 60), full_text=False)
    assert len(world.titles()) == 50
    world.refetch("s", depth=20)
    world.run()
    world.reread("s")
    assert world.run() == [] and has_each_once(world, down(60)) and versions(world) == 60


def test_a_web_page_in_place_of_a_feeds_next_page_gives_nothing(world):
    world.web[f"{URL}?page=2"] = list_page(down(20, 15))
    subscribe(world, feed_of([1]).replace("<channel>", "<channel><link rel='next' href='?page=2'/>"))
    world.reread("s")
    world.run()
    assert has_each_once(world, [1])


@pytest.mark.parametrize(
    ("feed", "numbers"),
    [
        (feed_of(down(20, 11)), down(20, 11)),
        (feed_of(down(20)), down(20)),
        (feed_of(down(20, 11), "go"), down(20, 11)),
    ],
    ids=["the same", "longer", "through a tracker"],
)
def test_a_feed_that_carries_the_items_is_used(world, feed, numbers):
    assert subscribe(world, list_page(down(20, 11), feed="/feed"), feed).count(URL) == 1
    assert has_each_once(world, numbers) and by_the_feed(world) == len(numbers)
    assert world.source("s").notes == [f"its feed {FEED} is read, since that carries the page's items"]
    assert poll(world) == [URL, FEED]


@pytest.mark.parametrize(
    ("feed", "reason"),
    [
        (404, "cannot be read (HTTP 404)"),
        (503, "cannot be read (HTTP 503)"),
        (article("no feed"), "cannot be read (it is a web page, not a feed or a sitemap)"),
        (rss(), "is empty"),
        (feed_of(down(30, 21), "news"), "has none of the page's 6 items"),
        (feed_of([30, 6, 29, 5, 28, 4, 27, 3, 2, 1]), "has other items beside the page's"),
    ],
    ids=["gone", "down", "no feed", "empty", "unrelated", "of the whole site"],
)
def test_any_other_feed_leaves_the_page_to_be_read(world, feed, reason):
    subscribe(world, list_page(down(6), feed="/feed"), feed)
    status = world.source("s")
    assert has_each_once(world, down(6)) and not (status.problem or status.failed or status.retrying)
    assert status.notes == [f"the page's own list is read, since its feed {FEED} {reason}"]
    world.reread("s")
    world.run()
    for newest in 7, 8, 9:
        poll(world, list_page(down(newest), feed="/feed"))
    assert has_each_once(world, down(9)) and not world.source("s").problem


def test_a_feed_that_robots_txt_forbids_leaves_the_page_to_be_read(world):
    world.web[f"{SITE}/robots.txt"] = "User-agent: *\nDisallow: /feed"
    assert FEED not in subscribe(world, list_page(down(6), feed="/feed"), feed_of(down(6)))
    assert has_each_once(world, down(6)) and not world.source("s").problem


@pytest.mark.parametrize("full_text", [True, False])
@pytest.mark.parametrize(
    "shown",
    [{}, {"folder": "go"}, {"title": lambda n: f"Town hall: {title_of(n)}"}],
    ids=["alike", "other links", "other titles"],
)
def test_a_feed_that_dies_and_comes_back_loses_and_doubles_nothing(world, shown, full_text):
    subscribe(world, list_page(down(6), feed="/feed"), feed_of(down(6), **shown), full_text=full_text)
    poll(world, list_page(down(8), feed="/feed"), 500)
    assert (len(world.documents()), by_the_feed(world), versions(world)) == (8, 6, 8)
    world.now += 3600
    poll(world, list_page(down(9), feed="/feed"), feed_of(down(9), **shown))
    poll(world, list_page(down(10), feed="/feed"), feed_of(down(10), **shown))
    assert (len(world.documents()), by_the_feed(world), world.source("s").problem) == (10, 10, None)


def test_a_feed_that_takes_over_keeps_what_only_the_rows_have_said(world):
    subscribe(world, list_page(down(6)))
    for newest in 7, 8:
        poll(world, list_page(down(newest), feed="/feed"), feed_of(down(newest)))
    assert [bool(each.published_at) for each in world.documents()] == [True] * 6 + [False] * 2
    assert (by_the_feed(world), versions(world), world.source("s").problem) == (8, 14, None)


def test_what_a_feed_lacks_is_taken_from_the_page_until_it_is_given_up(world):
    subscribe(world, list_page(down(8), feed="/feed"), feed_of(down(7)))
    assert has_each_once(world, down(8)) and by_the_feed(world) == 7
    for newest in range(9, 14):
        poll(world, list_page(down(newest, newest - 7), feed="/feed"))
        assert has_each_once(world, down(newest))
    assert "own list is read" in world.source("s").notes[0]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_becomes_of_the_feed_each_listed_item_is_stored_once(world, seed):
    chance, newest, folder = random.Random(seed), 6, ("notice", "go")[seed % 2]
    feed = feed_of(down(6), folder)
    subscribe(world, list_page(down(6), feed="/feed"), feed, full_text=seed < 2)
    for _ in range(12):
        newest += chance.randrange(3)
        current, lagging = (feed_of(down(newest - lag), folder) for lag in (0, 1))
        feed = chance.choice([current, current, lagging, feed, 404, 503, rss()])
        world.now += chance.choice([0, 3600])
        poll(world, list_page(down(newest, newest - 5), feed=chance.choice(["/feed"] * 4 + [None])), feed)
        assert has_each_once(world, down(newest)) and not world.source("s").problem


def test_a_page_that_takes_over_from_a_short_feed_does_not_walk_the_archive(world):
    subscribe(world, list_page(down(20, 11), feed="/feed", next_page="?page=2"), feed_of(down(20, 18)))
    assert f"{URL}?page=2" not in poll(world, feed=404)


def test_a_title_that_comes_up_again_is_another_item(world):
    undated = {"feed": "/feed", "dated": False}
    subscribe(world, list_page(down(6), **undated), feed_of(down(6)))
    poll(world, list_page(down(7, 2), **undated).replace(title_of(7), title_of(1)), 404)
    assert len(world.documents()) == 7


def test_a_page_with_no_list_gives_its_feed(world):
    named = "<link rel=alternate type=application/rss+xml href=/feed>"
    assert subscribe(world, named + article("essay"), feed_of([1]))[:2] == [URL, FEED]
    assert has_each_once(world, [1]) and "no list of its own" in world.source("s").notes[0]


def test_read_as_forces_the_choice(world):
    page, feed = list_page(down(6), feed="/feed"), feed_of([20])
    subscribe(world, page, feed, read_as="feed")
    assert has_each_once(world, [20])
    assert FEED not in subscribe(world, page, feed, read_as="list")
    assert has_each_once(world, [20, *down(6)])


def test_pages_that_were_stored_from_bare_links_are_left_as_they_are(world):
    subscribe(world, 500)
    world.submit("s", [link(n) for n in down(6, 2)])
    world.run()
    before = world.documents()
    page = list_page(down(6), next_page="?page=2", title=lambda n: f"Listed: {title_of(n)}")
    assert poll(world, page) == [URL, link(1)]
    assert [each for each in world.documents() if each.url != link(1)] == before


def signed(page, visit):
    return re.sub(r"/notice/(\d+)", lambda found: f"{found[0]}?sig={visit}{found[1]}", page)


@pytest.mark.parametrize("folder", ["notice", "go"])
def test_rows_that_a_short_feed_has_no_room_for_are_taken_from_the_page(world, folder):
    subscribe(world, list_page(down(10), feed="/feed"), feed_of(down(10, 8), folder))
    assert has_each_once(world, down(10))
    poll(world, list_page(down(18, 9), feed="/feed"), feed_of(down(18, 16), folder))
    fetched = poll(world, list_page(down(19, 10), feed="/feed"), feed_of(down(19, 17), folder))
    assert fetched.count(URL) == 1
    assert has_each_once(world, down(19)) and (by_the_feed(world), versions(world)) == (7, 19)


def test_rows_with_tokens_beside_a_short_feed_are_stored_once(world):
    subscribe(world, signed(list_page(down(6), feed="/feed"), "a"), feed_of(down(6, 4)), full_text=False)
    for visit, newest in ("b", 10), ("c", 11), ("d", 11):
        page = list_page(down(newest, newest - 5), feed="/feed")
        poll(world, signed(page, visit), feed_of(down(newest, newest - 2)))
    assert has_each_once(world, down(11))
    poll(world, signed(list_page(down(12, 7), feed="/feed"), "e"), 404)
    assert has_each_once(world, down(12))


@pytest.mark.parametrize("length", [10, 110])
def test_a_page_that_lists_the_oldest_first_outlasts_its_feed(world, length):
    def page(newest):
        return list_page(range(1, newest + 1), feed="/feed")

    subscribe(world, page(length), feed_of(down(length)), full_text=False)
    for newest in length + 1, length + 3:
        poll(world, page(newest))
        assert has_each_once(world, down(newest))


@pytest.mark.parametrize("in_feed", [3, 5, 11, 22])
def test_new_rows_on_further_pages_are_read_beside_a_feed(world, in_feed):
    subscribe(world, paged(world, 5, "/feed"), feed_of(down(5)), full_text=False)
    poll(world, paged(world, 22, "/feed"), feed_of(down(22)[:in_feed]))
    assert has_each_once(world, down(22)) and not world.source("s").problem
    assert poll(world, paged(world, 23, "/feed"), feed_of(down(23)[:in_feed])) == [URL, FEED]


@pytest.mark.parametrize(
    ("address", "before", "after"),
    [
        ("/board{n}/agenda?meeting={id}", "12345", "62375"),
        ("/board{n}/agenda?meeting={id}", "12345", "67890"),
        ("/board{n}/agenda?meeting=8f3a9c2{id}", "12345", "67845"),
        ("/agenda?meeting=8f3a9c2{id}", "12345", "67890"),
        ("/view?year=202{id}&no={n}", "33333", "44444"),
        ("/board{n}?day=2024-03-0{id}T19:00:00", "11111", "22222"),
        ("/board{n}?term=spring202{id}", "11111", "22222"),
    ],
)
def test_an_id_in_the_query_is_not_taken_for_a_token(world, address, before, after):
    def links(ids):
        return [SITE + address.format(n=n, id=each) for n, each in enumerate(ids, 1)]

    def page(ids):
        rows = list_page(down(5), dated=False)
        return re.sub(r"/notice/(\d+)", lambda found: links(ids)[int(found[1]) - 1], rows)

    subscribe(world, page(before), full_text=False)
    poll(world, page(after))
    assert sorted(each.url for each in world.documents()) == sorted({*links(before), *links(after)})


def test_a_signed_link_is_fetched_with_its_newest_token(world):
    def visit(name):
        world.web |= dict.fromkeys([url for url in world.web if "?sig" in url], 403)
        world.web |= {f"{link(n)}?sig={name}{n}": article(f"word{n}", title_of(n)) for n in down(6)}
        return signed(list_page(down(6)), name)

    page = visit("a")
    world.web[f"{link(1)}?sig=a1"] = 503
    subscribe(world, page)
    assert not [url for url in poll(world, visit("b")) if url != URL and link(1) not in url]
    world.now += 7200
    world.run()
    assert all("whole story" in each.text for each in world.documents())
    before = versions(world)
    assert poll(world, visit("c")) == [URL]
    world.reread("s")
    world.run()
    world.refetch("s")
    assert {url for url in world.run() if url != URL} == {f"{link(n)}?sig=c{n}" for n in down(6)}
    assert has_each_once(world, down(6)) and versions(world) == before


@pytest.mark.parametrize("mishap", ["was down", "was not named", "is another"])
def test_only_a_feed_that_has_carried_the_rows_stands_in_for_an_empty_list(world, mishap):
    news = world.web[f"{SITE}/all"] = feed_of(down(30, 21), "news")
    first = {"was down": 503, "was not named": news, "is another": feed_of(down(6))}[mishap]
    subscribe(world, list_page(down(6), feed="/feed"), first)
    if mishap == "was not named":
        poll(world, list_page(down(6)))
    poll(world, list_page([], feed="/all" if mishap == "is another" else "/feed"), news)
    assert "list" in world.source("s").problem
    world.reread("s")
    world.run()
    assert has_each_once(world, down(6))


def test_a_feed_that_has_carried_the_rows_goes_on_while_the_list_is_empty(world):
    subscribe(world, list_page(down(6), feed="/feed"), feed_of(down(6)))
    for newest in 7, 8:
        poll(world, list_page([], feed="/feed"), feed_of(down(newest)))
    assert has_each_once(world, down(8)) and not world.source("s").problem


def meetings(newest, *, late, ending):
    def row(n):
        minutes = "Not yet" if late and n == newest else f"<a href=/minutes/{n}{ending}>Minutes</a>"
        name = ("Planning Committee", "Full Council", "Finance Committee")[n % 3]
        return f"<tr><td>{n} May 2023<td>{name}<td>{minutes}<td><a href=/agenda/{n}{ending}>Agenda</a></tr>"

    header = "<tr><th>Date<th>Meeting<th>Minutes<th>Agenda</tr>"
    return f"<title>Meetings</title><h1>Meetings</h1><table>{header}{''.join(map(row, down(newest)))}</table>"


@pytest.mark.parametrize("ending", [".pdf", ""])
@pytest.mark.parametrize("count", [4, 6, 12])
def test_a_row_is_one_item_whichever_of_its_links_is_taken(world, count, ending):
    subscribe(world, meetings(count, late=True, ending=ending), full_text=False)
    links = {each.id: each.url for each in world.documents()}
    for newest, late in (count, False), (count + 1, True), (count + 1, False):
        poll(world, meetings(newest, late=late, ending=ending))
        assert (len(world.documents()), world.source("s").problem) == (newest, None)
        assert links.items() <= {each.id: each.url for each in world.documents()}.items()
    if ending:
        files = sorted(url for each in world.documents() for url in each.enclosures)
        assert files == sorted(f"{SITE}/{k}/{n}.pdf" for k in ("agenda", "minutes") for n in down(count + 1))


def test_a_row_that_links_to_the_item_which_it_replaces_is_new(world):
    def rulings(numbers):
        rows = "".join(
            f"<tr><td>{n} May 2023<td><a href={link(n)}>{title_of(n)}</a><td>"
            + (f"<a href={link(1)}>No. 1</a>" if n == 6 else "")
            for n in numbers
        )
        return f"<title>Rulings</title><table><tr><th>Date<th>Title<th>Replaces</tr>{rows}</table>"

    subscribe(world, rulings(down(5)))
    poll(world, rulings(down(6, 2)))
    assert has_each_once(world, down(6))


@pytest.mark.parametrize("feed", [None, "/feed"])
def test_a_short_list_that_says_it_is_empty_is_no_fault(world, feed):
    empty = list_page([], feed=feed) + "<p>There are no notices at present.</p>"
    subscribe(world, empty, feed_of([20, 21], "news"))
    for page in list_page([2, 1], feed=feed), empty, empty + " ":
        assert not world.source("s").problem
        poll(world, page)
    assert has_each_once(world, down(2)) and not world.source("s").problem


def test_a_pinned_row_above_cards_has_its_links_title(world):
    pinned = (
        f"<ul><li><a href={link(1)}>{title_of(1)}</a> <span>1 May 2023</span> <span>River ward</span></ul>"
    )
    cards = "".join(
        f"<div class=card><h3>{title_of(n)}</h3><p class=when>{n} May 2023</p>"
        f"<a href={link(n)}>Read more</a></div>"
        for n in down(6, 2)
    )
    subscribe(world, f"<main><h1>Notices</h1>{pinned}<div>{cards}</div></main>", full_text=False)
    assert has_each_once(world, down(6))
