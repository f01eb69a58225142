from collections import Counter

import pytest

from mole.messages import Done, Failed, Fetched
from tests.support.origin import most_over_rate
from tests.support.pages import article, entry, rss
from tests.support.world import Moved


def feed_of(world, host, stories, pages_at=None):
    urls = [f"http://{pages_at or host}/{host}/{n}" for n in range(stories)]
    world.web |= {url: article("text", url) for url in urls}
    world.web[f"http://{host}/feed"] = rss(*(entry(url, url) for url in urls))
    return f"http://{host}/feed"


def times(world, *hosts):
    return [at for at, order in world.requests if order.url.split("/")[2] in hosts]


def pace(world, *hosts):
    seen = times(world, *hosts)[8:]
    return (len(seen) - 1) / (seen[-1] - seen[0])


def test_the_default_is_one_a_second_after_a_burst_of_five(world):
    world.subscribe("s", feed_of(world, "a.test", 20))
    world.run()
    assert most_over_rate(times(world, "a.test"), 1) == pytest.approx(5, abs=0.01)
    assert pace(world, "a.test") == pytest.approx(1, abs=0.01)


def test_the_strictest_stated_limit_wins_and_silence_states_nothing(world):
    world.subscribe("fast", feed_of(world, "a.test", 30), rate=10)
    world.subscribe("silent", "http://a.test/other")
    world.subscribe("visitor", feed_of(world, "b.test", 30, pages_at="a.test"), rate=4)
    world.run()
    assert pace(world, "a.test") == pytest.approx(4, abs=0.2)


def test_hosts_with_one_site_name_share_a_bucket(world):
    for host in "a.test", "b.test":
        world.subscribe(host, feed_of(world, host, 15), site="family", rate=2)
    world.subscribe("unnamed", feed_of(world, "c.test", 15, pages_at="a.test"))
    world.run(60)
    assert len(world.documents()) == 45
    assert most_over_rate(times(world, "a.test", "b.test"), 2) <= 5.01


def test_a_redirect_takes_a_token_at_the_site_that_it_leads_to(world):
    world.subscribe("strict", "http://b.test/feed", rate=1, burst=1)
    world.subscribe("s", feed_of(world, "a.test", 12), rate=100)
    for n in range(12):
        world.web |= {
            f"http://a.test/a.test/{n}": Moved(f"http://b.test/{n}"),
            f"http://b.test/{n}": article(f"word{n}"),
        }
    world.run()
    assert len(times(world, "b.test")) == 14
    assert most_over_rate(times(world, "b.test"), 1) <= 1.01


def test_buckets_survive_restarts(world):
    world.subscribe("s", feed_of(world, "a.test", 30))
    for _ in range(10):
        world.run(1)
        world.restart(free_leases=True)
    assert most_over_rate(times(world, "a.test"), 1) <= 5.01


def subscribe_to_sites(world, count, **limits):
    """Gives the first orders for their stories."""
    for n in range(count):
        world.subscribe(
            f"s{n}", feed_of(world, f"{n}.test", 50), rate=1000, burst=100, robots=False, **limits
        )
    return world.turn(*(report for poll in world.turn().orders for report in world.fetch(poll))).orders


def fetch_and_never_store(world, orders, size=100):
    """Gives the number of orders in each round, until no more come."""
    counts = []
    while orders:
        counts.append(len(orders))
        orders = world.turn(*(Fetched(each.job.task, each.job.lease, size) for each in orders)).orders
    return counts


def test_a_slot_is_freed_at_fetched_and_a_full_window_stops_dispatch(world):
    world.restart(window=8)
    assert fetch_and_never_store(world, subscribe_to_sites(world, 4, concurrency=1)) == [4, 4]
    world.now += 1
    world.turn()
    assert [stage.name for stage in world.status().stages if stage.problem] == ["processor"]


def test_the_window_counts_bytes_too(world):
    orders = subscribe_to_sites(world, 4, concurrency=1)
    assert fetch_and_never_store(world, orders, world.settings.window_bytes // 8) == [4, 4]


@pytest.mark.parametrize(
    ("sites", "size", "held"), [(1, 100, 8), (1, 2**25, 1), (6, 2**25, 6)], ids=["many", "huge", "six sites"]
)
def test_pages_that_are_slow_to_read_delay_no_other_site_and_no_poll(world, sites, size, held):
    world.restart(window=16)
    orders = subscribe_to_sites(world, sites, concurrency=1, every="20s")
    assert sum(fetch_and_never_store(world, orders, size)) == held
    world.subscribe("other", feed_of(world, "other.test", 30), rate=100)
    assert len(world.run(1)) == 31
    assert set(world.run(20)) == {f"http://{n}.test/feed" for n in range(sites)}
    assert len(world.turn(Done(orders[0].job.task, orders[0].job.lease)).orders) == 1


def test_a_backlog_does_not_delay_the_sites_own_polls_or_another_site(world):
    world.subscribe("huge", feed_of(world, "a.test", 300), every="10s")
    world.subscribe("small", feed_of(world, "b.test", 3))
    requested = world.run(35)
    assert requested.count("http://a.test/feed") == 4
    assert max(times(world, "b.test")) - min(times(world, "a.test")) < 1


def test_sites_that_time_out_get_one_slot_each_and_a_quarter_of_the_window(world):
    world.restart(window=16)
    for n in range(7):
        world.subscribe(f"s{n}", feed_of(world, f"{n}.test", 30), rate=1000, burst=100, robots=False)
    orders = world.turn(*(report for poll in world.turn().orders for report in world.fetch(poll))).orders
    for _ in range(3):
        failures = [Failed(each.job.task, each.job.lease, "timeout", True, timed_out=True) for each in orders]
        dispatched = world.turn(*failures)
        orders = dispatched.orders + world.turn(*(world.write(page.job) for page in dispatched.writes)).orders
    assert len(orders) == len({order.url.split("/")[2] for order in orders}) == 4


def test_robots_txt_is_read_once_a_day_and_obeyed_after_redirects_too(world):
    world.web["http://a.test/robots.txt"] = (
        "User-agent: *\nDisallow: /\n\nUser-agent: mole\nDisallow: /a.test/1"
    )
    world.subscribe("s", feed_of(world, "a.test", 3))
    world.web["http://a.test/a.test/2"] = Moved("http://a.test/a.test/1")
    assert set(world.run()) == {"http://a.test/feed", "http://a.test/a.test/0", "http://a.test/a.test/2"}
    assert len(world.documents()) == 3 and "robots.txt forbids" in world.source("s").last_failure
    world.restart()
    world.poll_again()
    world.now += 86_400
    world.run()
    assert [order.url for _, order in world.requests].count("http://a.test/robots.txt") == 2


def test_nothing_is_fetched_while_robots_txt_cannot_be_read(world):
    world.web["http://a.test/robots.txt"] = 503
    world.subscribe("s", feed_of(world, "a.test", 1), rate=0.2, burst=1)
    assert world.run(30) == []
    assert "robots.txt" in world.source("s").problem
    world.web["http://a.test/robots.txt"] = 404
    assert len(world.run(120)) == 2


def test_robots_files_that_redirect_to_each_others_sites_do_not_wait_for_each_other(world):
    for host, other in ("a.test", "b.test"), ("b.test", "a.test"):
        world.web |= {
            f"http://{host}/robots.txt": Moved(f"http://{other}/rules"),
            f"http://{other}/rules": "# none",
        }
        world.subscribe(host, feed_of(world, host, 1))
    world.run()
    assert len(world.documents()) == 2


def test_a_source_may_ignore_robots_txt(world):
    world.web["http://a.test/robots.txt"] = "User-agent: *\nDisallow: /"
    world.subscribe("s", feed_of(world, "a.test", 1), robots=False)
    assert len(world.run()) == len(world.requests) == 2


def test_a_site_name_is_no_way_round_another_hosts_limits(world):
    world.subscribe("strict", "http://c.test/feed", rate=1, burst=1)
    world.subscribe("named", feed_of(world, "a.test", 10, pages_at="c.test"), site="family", rate=50)
    world.run()
    assert len(world.documents()) == 10 and most_over_rate(times(world, "c.test"), 1) <= 1.01


def test_under_load_every_site_gets_its_turn_and_a_dead_one_stays_known(world):
    world.restart(window=8)
    for n in range(20):
        world.subscribe(f"s{n}", f"http://{n}.test/feed", every="1m", robots=False)
    orders, asked = world.turn().orders, set()
    for _ in range(5):
        asked |= {order.url for order in orders}
        world.now += 61  # long enough for the scheduler to tidy its sites each time
        orders = world.turn(
            *(Failed(o.job.task, o.job.lease, "", False, timed_out=True) for o in orders)
        ).orders
    assert len(asked) == 20
    assert len(orders + world.turn().orders) == 2


def test_sources_take_turns_at_a_site_whose_rate_cannot_serve_all_their_polls(world):
    feeds = [f"http://a.test/{number}" for number in range(30)]
    for number, url in enumerate(feeds):
        world.web[url] = rss()
        world.subscribe(f"s{number}", url, every="10s", rate=1, burst=1, robots=False)
    polls = Counter(world.run(300))
    assert set(polls) == set(feeds) and min(polls.values()) >= 9
