from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.messages import Failed, Fetched
from mole_scheduler.politeness.robots_txt import RobotsTxt
from mole_scheduler.politeness.throttle import Throttle
from tests.support.pages import article, entry, rss
from tests.support.why import why_text
from tests.support.world import Busy, Moved

FEED, NEW = "http://a.test/feed", "http://b.test/feed"
AGENT = "Mole/1.0 (directed crawler)"

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def backlog(world, count, host="a.test", name="s", **keys):
    urls = [f"http://{host}/{name}/{n}" for n in range(count)]
    world.web |= {url: article("text", url) for url in urls}
    world.subscribe(name, None, **keys)
    world.submit(name, urls)
    return urls


def times(world, start="http://a.test/"):
    return [at for at, order in world.requests if order.url.startswith(start)]


def gaps(moments):
    return [round(later - earlier, 2) for earlier, later in pairwise(moments)]


def once(answer, then):
    answers = [answer]
    return lambda: answers.pop() if answers else then


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b/c", True),
        ("User-agent: *\nAllow: /a\nDisallow: /a/b", "/a/b/c", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.php$", "/a/b.php", False),
        ("User-agent: *\nDisallow: /*.php$", "/a/b.php?x", True),
        ("User-agent: *\nDisallow: /*?sort=", "/list?sort=up", False),
        ("User-agent: *\nDisallow: /\u30c4", "/%E3%83%84", False),
        ("User-agent: *\nDisallow: /%62ar", "/bar", False),
        ("User-agent: *\nDisallow: /A", "/a", True),
        ("User-agent: *\nDisallow:", "/a", True),
        ("User-agent: *\nDisallow: /", "/robots.txt", True),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", "/", False),
        ("User-agent: *\nDisallow: /\nAllow: /index.html # home", "/index.html", True),
        ("Disallow: /a\nUser-agent: *\nDisallow: /b", "/a", True),
        ("User-agent: *\nDisallow: /\n\nuser-AGENT: MOLE # us\nDisallow: /b", "/a", True),
        (
            "User-agent: mole\nDisallow: /a\nUser-agent: x\nAllow: /\nUser-agent: Mole\nDisallow: /b",
            "/a",
            False,
        ),
        ("User-agent: x\n\nSitemap: http://a.test/s\nUser-agent: mole\nDisallow: /a", "/a", False),
        ("User-agent: Mole/0.1\nDisallow: /a", "/a", False),
        ("User-agent: *\nDisallow: /\n\nUser-agent: mole\n", "/a", True),
        *(
            (f"User-agent: {other}\nAllow: /\nUser-agent: *\nDisallow: /", "/a", False)
            for other in ("mo", "crawler", "molebot")
        ),
    ],
)
def test_robots_txt_is_read_by_the_rfc(text, path, allowed):
    assert RobotsTxt(text).allows(f"http://a.test{path}", AGENT) is allowed


def test_a_user_agent_that_poses_as_a_browser_is_known_by_its_own_name():
    rules = RobotsTxt("User-agent: newsbot\nDisallow: /")
    assert not rules.allows(FEED, "Mozilla/5.0 (compatible; NewsBot/2.1; +https://example.com/bot)")
    assert rules.allows(FEED, "Mozilla/5.0 (compatible; Other/2.1; +https://example.com/newsbot/)")


def test_crawl_delay_parts_all_requests_across_restarts_and_only_at_its_site(world):
    world.web["http://a.test/robots.txt"] = (
        "User-agent: *\nCrawl-delay: 99\n\nUser-agent: mole\nCrawl-delay: 2.5"
    )
    urls = backlog(world, 12, rate=50)
    backlog(world, 12, "b.test", "other", rate=50)
    for _ in range(14):
        world.run(1)
        world.restart()
    assert "2.5 s between requests" in why_text(world, urls[-1])
    world.run(30)
    assert set(gaps(times(world))) == {2.5} and len(times(world)) == 13
    assert sum(gaps(times(world, "http://b.test"))) < 1


@only_embedded
@pytest.mark.parametrize(
    ("delay", "keys", "gap"), [("0.1", {"rate": 0.5}, 2), ("soon", {}, 1), ("9", {"robots": False}, 1)]
)
def test_crawl_delay_never_speeds_a_site_up_and_may_not_apply(world, delay, keys, gap):
    world.web["http://a.test/robots.txt"] = f"User-agent: *\nCrawl-delay: {delay}"
    backlog(world, 12, **keys)
    world.run(40)
    assert gaps(times(world))[-3:] == [gap] * 3


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_site_for_every_source_and_across_a_restart(world, status):
    urls = backlog(world, 20, burst=1, robots=False)
    backlog(world, 5, name="second", robots=False)
    backlog(world, 100, "b.test", "other")
    world.web[urls[2]] = once(Busy(status, 90), article("text"))
    world.run(30)
    assert "a.test has asked for a pause" in world.source("second").notes[0]
    assert world.source("second").eta_seconds > 60 and "pause" in why_text(world, urls[9])
    world.restart()
    world.run(120)
    assert gaps(times(world))[:3] == [1, 1, 90] and gaps(times(world))[-1] == 1
    assert max(gaps(times(world, "http://b.test"))) == 1
    assert len(world.documents()) == 125 and not world.source("second").notes


@only_embedded
def test_a_429_with_no_time_pauses_for_longer_each_time_and_a_bare_503_does_not(world):
    urls = backlog(world, 9, burst=1, rate=10, robots=False)
    others = backlog(world, 9, "b.test", "other", burst=1, rate=10, robots=False)
    world.web |= dict.fromkeys(urls, Busy(429)) | dict.fromkeys(others, Busy(503))
    world.run(100)
    assert gaps(times(world)) == [4, 16, 64]
    assert max(gaps(times(world, "http://b.test"))[:4]) < 1


@only_embedded
def test_a_pause_does_not_end_in_a_burst(world):
    urls = backlog(world, 20, concurrency=1, robots=False)
    world.web[urls[0]] = once(Busy(429, 60), article("text"))
    world.run(70)
    assert gaps(times(world))[0] == 60 and min(gaps(times(world))[1:]) >= 1


@only_embedded
def test_errors_slow_a_site_down_and_success_brings_it_back(world):
    urls = backlog(world, 300, rate=2, burst=1, robots=False)
    world.web |= dict.fromkeys(urls, 500)
    world.run(200)
    assert gaps(times(world))[:3] == [0.75, 1.12, 1.69] and gaps(times(world))[-1] == 16
    assert "32 times less often" in world.source("s").notes[0]
    world.web |= {url: article("text", url) for url in urls}
    world.run(60)
    assert set(gaps(times(world))[-20:]) == {0.5}


@only_embedded
def test_missing_pages_do_not_slow_a_site(world):
    world.web |= dict.fromkeys(backlog(world, 30, burst=1, robots=False), 404)
    world.run(40)
    assert set(gaps(times(world))) == {1}


@only_embedded
@pytest.mark.parametrize(("seconds", "waits"), [(20, True), (40, False)])
def test_a_single_run_waits_only_for_a_short_pause(world, seconds, waits):
    world.web[backlog(world, 3, burst=1, robots=False)[0]] = Busy(429, seconds)
    world.restart(once=True)
    world.run(2)
    assert world.frontier.is_idle(world.now) is not waits
    assert list(world.frontier.sites_backing_off(world.now)) == ([] if waits else ["a.test"])


@only_embedded
@pytest.mark.parametrize(("rate", "waits"), [(2, False), (100, True)])
def test_a_single_run_leaves_a_site_that_is_down_unless_it_is_soon_through(world, rate, waits):
    world.web |= dict.fromkeys(backlog(world, 1000, rate=rate, robots=False), 500)
    world.restart(once=True)
    world.run(150)
    assert bool(world.frontier.sites_backing_off(world.now)) is not waits


@given(st.lists(st.sampled_from([200, 404, 429, 500, None])))
def test_whatever_has_happened_five_successes_restore_the_rate(statuses):
    throttle = Throttle()
    for status in [*statuses, *[200] * 5]:
        report = Fetched(1, 1, 0) if status == 200 else Failed(1, 1, "", status != 404, status)
        pause = throttle.record_response(report, is_plain=True, is_paused=False)
        assert 1 <= throttle.slowdown <= 32 and bool(pause) == (status == 429)
    assert throttle.slowdown == 1


def test_a_source_that_keeps_failing_is_polled_less_often_and_never_forgotten(world):
    world.subscribe("s", FEED, every="10s", robots=False)
    world.run(900)
    world.restart()
    world.run(600)
    waits = gaps(times(world))
    assert (
        max(waits[:2]) <= 10
        and waits[2:7] == sorted(waits[2:7])
        and all(270 < each <= 320 for each in waits[6:])
    )
    assert "polled less often" in world.source("s").notes[0]
    world.web[FEED] = rss()
    world.run(400)
    assert gaps(times(world))[-3:] == [10] * 3 and not world.source("s").notes


@only_embedded
def test_a_page_that_names_a_dead_feed_backs_off_too(world):
    world.web["http://a.test/"] = '<link rel=alternate type="application/rss+xml" href="/feed">'
    world.subscribe("s", "http://a.test/", every="10s", robots=False)
    assert 5 < world.run(600).count(FEED) < 12


def test_a_permanent_redirect_is_remembered_and_its_items_stay_known(world):
    world.web[FEED] = rss(entry("One", guid="1"))
    world.subscribe("s", FEED)
    world.run()
    world.web |= {FEED: Moved(NEW, permanent=True), NEW: rss(entry("One", guid="1"), entry("Two", guid="2"))}
    assert world.poll_again() == [FEED, NEW]
    world.restart()
    assert world.poll_again() == [NEW] and world.titles() == ["One", "Two"]
    assert NEW in world.source("s").notes[0] and f"moved from {FEED} to {NEW}" in why_text(world, FEED)
    world.subscribe("s", "http://c.test/feed")
    assert world.run(1) == ["http://c.test/feed"] and not world.source("s").notes


@only_embedded
@pytest.mark.parametrize(
    ("first", "second", "last", "start"),
    [
        (False, False, 200, 0),
        (False, True, 200, 0),
        (True, False, 200, 1),
        (True, True, 200, 2),
        (True, True, 404, 0),
    ],
)
def test_only_permanent_redirects_from_the_start_that_end_well_are_remembered(
    world, first, second, last, start
):
    chain = [FEED, NEW, "http://c.test/feed"]
    world.web |= {
        FEED: Moved(NEW, first),
        NEW: Moved(chain[2], second),
        chain[2]: rss() if last == 200 else last,
    }
    world.subscribe("s", FEED)
    world.run()
    assert world.poll_again() == chain[start:]


@only_embedded
@pytest.mark.slow
def test_a_move_that_is_undone_is_forgotten_but_a_passing_failure_keeps_it(world):
    world.web |= {FEED: Moved(NEW, permanent=True), NEW: rss()}
    world.subscribe("s", FEED)
    world.run()
    world.web |= {FEED: 410, NEW: 404}
    assert world.poll_again() + world.poll_again() == [NEW, FEED] and world.source("s").enabled
    world.web[FEED] = rss()
    assert world.poll_again() + world.run(7200)[:2] == [NEW, FEED, FEED]


def test_a_410_pauses_the_source_with_its_reason_until_it_is_resumed(world):
    world.web[FEED] = 410
    world.subscribe("s", FEED)
    assert world.run() + world.poll_again() == [FEED]
    assert world.source("s").state == "paused" and "410 Gone" in world.source("s").notes[0]
    world.web[FEED] = rss(entry("Back"))
    world.set_enabled("s", True)
    assert world.run() == [FEED]
    world.set_enabled("s", False)
    assert world.titles() == ["Back"] and not world.source("s").notes


@only_embedded
def test_a_410_of_an_item_or_behind_a_passing_redirect_pauses_nothing(world):
    world.web |= {
        FEED: rss(entry("Gone", "/gone")),
        "http://a.test/gone": 410,
        NEW: Moved("http://a.test/gone"),
    }
    world.subscribe("a", FEED)
    world.subscribe("b", NEW)
    world.run()
    assert world.source("a").enabled and world.source("b").enabled
