"""What Mole gets over by itself, and what it says that it has missed."""

from itertools import pairwise

import pytest

from mole.database.sources import dismiss_alarms
from tests.support.pages import article, entry, rss, sitemap
from tests.support.world import Moved

SITE, FEED = "http://a.test", "http://a.test/news/feed"
HOUR, DAY = 3600, 86_400
only_embedded = pytest.mark.parametrize("size", ["embedded"])


def feed(*numbers, head=""):
    return rss(head, *(entry(f"Story {n}", f"/{n}") for n in numbers))


def stories(world, numbers):
    world.web |= {f"{SITE}/{n}": article(f"word{n}", f"Story {n}") for n in numbers}


def polls(world, count, apart=1800):
    requested = []
    for _ in range(count):
        world.now += apart
        requested += world.run(12)
    return requested


def with_text(world):
    return sorted(int(each.title.split()[1]) for each in world.documents() if each.text)


def test_a_page_that_is_set_aside_and_still_listed_is_tried_ever_more_rarely(world):
    world.web[FEED] = sitemap({f"{SITE}/1": None})
    world.subscribe("s", FEED)
    polls(world, 70)
    tries = [at for at, order in world.requests if order.url == f"{SITE}/1"]
    assert [int((later - at) / HOUR) for at, later in pairwise(tries)] == [1, 2, 4, 8, 16]
    stories(world, [1])
    polls(world, 2, DAY)
    assert with_text(world) == [1] and world.source("s").failed == 0


def test_one_that_is_no_longer_listed_is_left(world):
    world.web[FEED] = sitemap({f"{SITE}/1": None})
    world.subscribe("s", FEED)
    world.run()
    world.web[FEED] = sitemap({})
    assert set(polls(world, 3, DAY)) == {FEED}


def test_after_an_outage_even_the_items_that_have_left_the_feed_get_their_pages(world):
    world.web |= {FEED: feed(1, 2, 3)} | {f"{SITE}/{n}": 503 for n in (1, 2, 3)}
    world.subscribe("s", FEED, rate=100)
    world.run(1)
    world.web[FEED] = 503
    polls(world, 12, 900)
    assert world.source("s").failed == 3
    stories(world, range(5))
    world.web[FEED] = feed(3, 4)
    polls(world, 1, DAY)
    assert with_text(world) == [1, 2, 3, 4]


FRONT = "<title>Gazette</title><h2><a href=/2024/another-story>Another story, which is none of ours</a></h2>"


@pytest.mark.parametrize("target", [f"{SITE}/", f"{SITE}/welcome"])
def test_a_feed_that_is_sent_to_a_web_page_for_a_while_takes_nothing_from_it(world, target):
    stories(world, [1, 2])
    world.web |= {FEED: feed(1), target: FRONT}
    world.subscribe("s", FEED)
    world.run()
    world.web[FEED] = Moved(target, permanent=True)
    assert set(polls(world, 2)) == {FEED, target} and "it was a feed" in world.source("s").problem
    world.web[FEED] = feed(2, 1)
    polls(world, 1)
    assert with_text(world) == [1, 2] and world.status().ok


@only_embedded
def test_a_feed_that_has_really_become_a_web_page_is_accepted_by_dismissing(world):
    world.web |= {FEED: feed(), f"{SITE}/2024/another-story": article("other", "Another story")}
    world.subscribe("s", FEED)
    world.run()
    world.web[FEED] = FRONT
    polls(world, 1)
    world._change(dismiss_alarms, "s")
    polls(world, 1)
    assert len(world.documents()) == 1 and world.status().ok


@pytest.mark.parametrize(("wrong_for", "back_within"), [(1, 3), (20, 16)])
def test_a_mistaken_move_to_another_feed_is_undone(world, wrong_for, back_within):
    stories(world, [1, 2])
    world.web |= {FEED: Moved(f"{SITE}/other", permanent=True), f"{SITE}/other": feed(1)}
    world.subscribe("s", FEED)
    polls(world, wrong_for)
    world.web[FEED] = feed(2)
    polls(world, back_within)
    assert with_text(world) == [1, 2] and set(polls(world, 3)) == {FEED}


@pytest.mark.parametrize("old", [404, 410, FRONT, "<p>Parked"])
def test_checking_the_old_address_costs_no_poll(world, old):
    stories(world, range(6))
    world.web |= {FEED: Moved(f"{SITE}/new", permanent=True), f"{SITE}/new": feed(0)}
    world.subscribe("s", FEED)
    world.run()
    world.web[FEED] = old
    for n in range(1, 6):
        world.web[f"{SITE}/new"] = feed(n, n - 1)
        polls(world, 1)
        assert with_text(world) == list(range(n + 1)) and world.status().ok


@pytest.mark.parametrize("names_a_feed", [False, True])
def test_polls_that_want_the_whole_rate_leave_some_to_the_items(world, names_a_feed):
    stories(world, range(6))
    for n in range(6):
        link = f'<link rel=alternate type="application/rss+xml" href="/feed{n}">'
        world.web |= {f"{SITE}/feed{n}": feed(n), f"{SITE}/blog{n}": link}
        world.subscribe(
            f"s{n}", f"{SITE}/{'blog' if names_a_feed else 'feed'}{n}", every="2s", rate=1, burst=1
        )
    world.run(60)
    assert with_text(world) == list(range(6))


def paged(world, newest):
    for page, top in enumerate(range(newest, 0, -3)):
        link = f'<a:link xmlns:a="http://www.w3.org/2005/Atom" rel="next" href="?p={page + 1}"/>' * (top > 3)
        world.web[f"{FEED}?p={page}" if page else FEED] = feed(*range(top, max(0, top - 3), -1), head=link)


def test_a_paged_feed_is_followed_until_it_reaches_what_is_known(world):
    paged(world, 3)
    world.subscribe("s", FEED, full_text=False, rate=100)
    world.run()
    paged(world, 47)
    assert len(polls(world, 1)) == 15 and len(world.documents()) == 47
    paged(world, 48)
    assert polls(world, 1) == [FEED] and world.source("s").notes == []


def test_a_page_of_a_gap_that_is_missing_for_a_while_is_tried_again(world):
    paged(world, 3)
    world.subscribe("s", FEED, full_text=False, rate=100)
    world.run()
    paged(world, 12)
    world.web[f"{FEED}?p=1"] = 404
    polls(world, 1)
    paged(world, 12)
    polls(world, 1)
    assert len(world.documents()) == 12 and world.status().ok


@only_embedded
def test_a_first_poll_takes_ten_pages(world):
    paged(world, 90)
    world.subscribe("s", FEED, full_text=False, rate=100)
    assert len(world.run()) == 10


@only_embedded
def test_a_json_feed_names_its_next_page_and_a_loop_ends(world):
    page = '{"version": "jsonfeed", "next_url": "%s", "items": [{"id": "%s", "title": "T%s"}]}'
    world.web |= {FEED: page % ("/2", 1, 1), f"{SITE}/2": page % (FEED, 2, 2)}
    world.subscribe("s", FEED)
    assert world.run() == [FEED, f"{SITE}/2"] and world.titles() == ["T1", "T2"]


def test_status_notes_a_turnover_for_a_week_and_a_successor_while_it_is_named(world):
    world.web[FEED] = feed(1, 2)
    world.subscribe("s", FEED, full_text=False)
    world.run()
    world.web[FEED] = feed(2, 3)
    polls(world, 1)
    assert world.source("s").notes == []
    world.web[FEED] = feed(7, 8, head="<new-feed-url>http://b.test/feed</new-feed-url>")
    polls(world, 1)
    successor, turnover = world.source("s").notes
    assert "http://b.test/feed" in successor and "all its items were new" in turnover and world.status().ok
    world.web[FEED] = feed(7, 8)
    polls(world, 3, 2.5 * DAY)
    assert world.source("s").notes == []


@pytest.mark.parametrize("answer", [404, 503])
@pytest.mark.parametrize("count", [1, 4])
def test_a_source_whose_pages_have_never_worked_is_flagged_until_one_does(world, answer, count):
    world.web |= {FEED: feed(*range(count))} | {f"{SITE}/{n}": answer for n in range(count)}
    world.subscribe("s", FEED, rate=100)
    world.run(60)
    assert f"no page has ever worked, such as {SITE}/0: HTTP {answer}" in world.source("s").problem
    stories(world, [0])
    world.run(700)
    assert world.status().ok


LIST = {"each": "li", "fields": {"url": "a::attr(href)", "title": "a"}}


def listing(*numbers, pager="older"):
    return (
        "".join(f"<li><a href=/{n}>Story {n}</a></li>" for n in numbers) + f"<a class={pager} href=/p2>On</a>"
    )


@pytest.mark.parametrize(
    ("pages", "rule"),
    [
        ({"list": LIST | {"each": "article"}}, "list.each"),
        ({"list": LIST | {"next": "a.next::attr(href)"}}, "list.next"),
        ({"list": LIST | {"fields": LIST["fields"] | {"by": ".by"}}}, "list.fields.by"),
        (
            {"list": LIST | {"detail": "s"}, "s": {"format": "article", "fields": {"by": ".by"}}},
            "s.fields.by",
        ),
    ],
)
def test_a_rule_that_has_never_matched_is_flagged_until_it_is_dismissed(world, pages, rule):
    stories(world, [1, 2, 3])
    world.web[FEED] = listing(1, 2)
    world.subscribe("s", FEED, rate=100, pages=pages)
    world.run()
    assert [alarm.rule for alarm in world.source("s").alarms] == [rule]
    assert "has never matched" in world.source("s").problem
    world._change(dismiss_alarms, "s")
    world.web[FEED] = listing(3, 1, 2)
    polls(world, 3)
    assert world.status().ok


def test_a_next_that_has_stopped_matching_is_flagged(world):
    world.web |= {FEED: listing(1, 2), f"{SITE}/p2": "<li><a href=/0>Story 0</a></li>"}
    world.subscribe("s", FEED, rate=100, pages={"list": LIST | {"next": "a.older::attr(href)"}})
    polls(world, 2)
    assert world.status().ok
    world.web[FEED] = listing(1, 2, pager="more")
    polls(world, 2)
    assert 'list.next ("a.older::attr(href)") found a next page until' in world.source("s").problem


def test_a_source_that_a_410_has_paused_comes_back_and_one_that_a_person_has_paused_does_not(world):
    world.web[FEED] = 410
    world.subscribe("s", FEED, full_text=False)
    polls(world, 16)
    tries = [at for at, order in world.requests if order.url == FEED]
    assert [int((later - at) / HOUR) for at, later in pairwise(tries)] == [1, 2, 4]
    world.web[FEED] = feed(1)
    world.restart()
    polls(world, 1, DAY)
    assert world.titles() == ["Story 1"] and world.source("s").state == "ok"
    world.set_enabled("s", False)
    assert polls(world, 2, DAY) == []


@pytest.mark.parametrize(("depth", "pages"), [({}, 15), ({"depth": 5}, 5)])
def test_a_list_catches_up_past_ten_pages_or_says_that_its_depth_has_left_a_gap(world, depth, pages):
    def serve(newest):
        for page, n in enumerate(range(newest, 0, -1), 1):
            link = f"<a class=older href=?p={page + 1}>On</a>" * (n > 1)
            world.web[f"{FEED}?p={page}" if page > 1 else FEED] = f"<li><a href=/{n}>Story {n}</a></li>{link}"

    serve(2)
    world.subscribe("s", FEED, rate=100, pages={"list": LIST | {"next": {"select": "a.older"} | depth}})
    world.run()
    serve(16)
    assert len(polls(world, 1)) == pages and len(world.source("s").notes) == bool(depth)
