"""How plain HTTP, a browser and an app share the sites and the window."""

from collections import Counter

import pytest

from mole.messages import Failed, Returned
from mole.spec.model import OWN_BACKENDS
from tests.support.backends import FAST, fetcher, most_at_once, offer, run_slowly, watch
from tests.support.origin import most_over_rate


def by(backend, spans):
    return [span for span in spans if span[2].backend == backend]


def lasting(**seconds):
    return lambda order: seconds.get(order.backend, 0.01)


def page_orders(world):
    """Answers the polls, and gives the orders that follow."""
    polls = world.turn(*world.workers).orders
    return world.turn(*(report for poll in polls for report in world.fetch(poll))).orders


def test_each_order_names_its_kinds_backend_and_robots_txt_is_plain(world):
    watch(world, "s", "a.test", 1, "app", list_backend="browser")
    world.run()
    assert [(order.url.removeprefix("http://a.test"), order.backend) for _, order in world.requests] == [
        ("/robots.txt", "http"),
        ("/s", "browser"),
        ("/s/0", "app"),
    ]
    assert world.titles() == ["s 0"] and world.status().ok


def test_orders_go_out_as_far_as_the_live_fetchers_have_slots(world):
    offer(world, http=9, app=1)
    watch(world, "s", "a.test", 20, "app", concurrency=20, **FAST)
    assert len(page_orders(world)) == 1
    assert len(world.turn(fetcher("second", app=2)).orders) == 2
    assert len(world.turn(fetcher("second", app=3)).orders) == 1
    assert world.turn(fetcher("second", app=1)).orders == []


@pytest.mark.parametrize(("window", "share"), [(4, 1), (32, 4)])
def test_a_backend_takes_no_more_than_its_share_of_the_window(world, window, share):
    world.restart(window=window)
    offer(world, http=99, browser=99)
    watch(world, "js", "a.test", 20, "browser", concurrency=20, **FAST)
    assert len(page_orders(world)) == share
    watch(world, "plain", "b.test", 20, **FAST)
    assert len(world.run(1)) == 21


def test_backends_take_turns_in_a_window_of_one(world):
    world.restart(window=1)
    for backend in OWN_BACKENDS:
        watch(world, backend, f"{backend}.test", 10, backend, **FAST)
    world.run(1)
    assert Counter(order.backend for _, order in world.requests[:15]) == dict.fromkeys(OWN_BACKENDS, 5)


def test_pages_that_hang_leave_a_slot_of_their_site_to_plain_http(world):
    offer(world, http=9, browser=4, app=4)
    for backend in "browser", "app":
        watch(world, backend, "a.test", 20, backend, list_backend="http", **FAST)
    hanging = page_orders(world) + world.turn().orders
    assert len(hanging) == 3
    watch(world, "plain", "a.test", 20, **FAST)
    world.run(1)
    assert world.source("plain").documents == 20


def test_a_site_that_is_plain_only_for_its_robots_txt_gives_the_browser_every_slot(world):
    watch(world, "js", "a.test", 20, "browser", rate=1000, burst=100)
    assert most_at_once(run_slowly(world, 5, lasting(browser=1))) == 4


@pytest.mark.parametrize("concurrency", [1, 3])
def test_all_backends_keep_to_a_sites_limits_together_and_share_it_fairly(world, concurrency):
    for backend in OWN_BACKENDS:
        watch(world, backend, "a.test", 60, backend, rate=2, burst=3, concurrency=concurrency)
    spans = run_slowly(world, 30, lasting(http=0.2, browser=0.7, app=0.6))
    assert most_over_rate([start for start, _, _ in spans], 2) <= 3.01
    assert most_at_once(spans) <= concurrency
    assert min(len(by(backend, spans)) for backend in OWN_BACKENDS) >= 15


def test_the_shared_bucket_survives_restarts(world):
    for backend in OWN_BACKENDS:
        watch(world, backend, "a.test", 10, backend, robots=False)
    for _ in range(40):
        world.run(1)
        world.restart(free_leases=True)
    assert most_over_rate([at for at, _ in world.requests], 1) <= 5.01
    assert len(world.documents()) == 30


@pytest.mark.parametrize(("polled", "backlog"), [("browser", "http"), ("http", "browser")])
@pytest.mark.parametrize("limits", [{"rate": 1}, {"rate": 0.1}, {"rate": 100, "concurrency": 1}], ids=str)
def test_a_poll_does_not_starve_behind_another_backends_backlog_while_the_browser_is_busy(
    world, polled, backlog, limits
):
    offer(world, http=9, browser=1)
    watch(world, "busy", "b.test", 100, "browser", **FAST)
    watch(world, "huge", "a.test", 150, backlog, burst=1, robots=False, **limits)
    watch(world, "polled", "a.test", 0, polled, every="30s", robots=False)
    spans = run_slowly(world, 118, lasting(http=0.93, browser=1.37))
    assert sum(order.url == "http://a.test/polled" for _, _, order in spans) in (4, 5)
    assert sum("b.test" in order.url for _, _, order in spans) >= 20


def test_a_busy_browser_does_not_slow_the_plain_pages_of_its_site(world):
    offer(world, http=9, browser=1)
    watch(world, "hangs", "b.test", 0, "browser", **FAST)
    world.turn(*world.workers)
    watch(world, "js", "a.test", 5, "browser", robots=False)
    watch(world, "plain", "a.test", 20, rate=1, burst=1, concurrency=1, robots=False)
    assert len(world.run(20.5)) == 21


def test_sites_take_turns_for_the_browser(world):
    offer(world, http=9, browser=2)
    for n in range(5):
        watch(world, f"s{n}", f"{n}.test", 30, "browser", **FAST)
    turns = Counter(order.url.split("/")[2] for _, _, order in run_slowly(world, 24.5, lasting(browser=1)))
    assert list(turns.values()) == [10] * 5


@pytest.mark.parametrize("slow_sites", [1, 2, 3])
def test_sites_whose_pages_take_long_leave_a_tab_to_another(world, slow_sites):
    for n in range(slow_sites):
        watch(world, f"slow{n}", f"slow{n}.test", 50, "browser", robots=False)
    watch(world, "well", "well.test", 300, "browser", robots=False)
    spans = run_slowly(
        world, 200, lambda order: 55 if order.job.kind == "page" and "slow" in order.url else 0.5
    )
    assert sum("well" in order.url for _, _, order in spans) >= 200


def time_out(world, orders):
    failures = [
        Failed(o.job.task, o.job.lease, "timeout", True, timed_out=True, may_last=True) for o in orders
    ]
    return world.turn(*failures).orders


def test_a_script_that_loops_costs_its_site_browser_slots_but_no_plain_ones(world):
    watch(world, "js", "a.test", 20, "browser", **FAST)
    assert len(time_out(world, page_orders(world))) == 1
    watch(world, "plain", "a.test", 20, **FAST)
    assert [order.backend for order in page_orders(world)] == ["http"] * 3


def test_sites_that_time_out_leave_half_of_the_browser_to_others(world):
    for n in range(4):
        watch(world, f"s{n}", f"{n}.test", 20, "browser", **FAST)
    assert len(time_out(world, page_orders(world))) == 2
    watch(world, "well", "well.test", 20, "browser", **FAST)
    assert len(world.run(0.5)) == 21


def test_a_returned_order_costs_a_token_but_no_attempt(world):
    watch(world, "js", "a.test", 1, "browser", rate=0.1, burst=1, robots=False)
    [order] = world.turn(*world.workers).orders
    assert world.run(9, [Returned(order.job.task, order.job.lease)]) == []
    assert world.run(2) == [order.url] and world.status().ok


def test_a_returned_order_is_not_sent_again_before_its_backends_withdrawal_can_be_heard(world):
    watch(world, "js", "a.test", 0, "browser", **FAST)
    [order] = world.turn(*world.workers).orders
    assert world.turn(Returned(order.job.task, order.job.lease)).orders == []
    offer(world, http=9)
    assert world.run(5) == [] and not world.frontier.parts.leases


def test_restored_leases_count_against_their_own_backend(world):
    offer(world, http=9, browser=2)
    watch(world, "js", "a.test", 9, "browser", **FAST)
    first, _ = page_orders(world)
    world.restart(window=16)
    watch(world, "plain", "b.test", 20, concurrency=20, **FAST)
    assert [order.backend for order in page_orders(world)] == ["http"] * 8
    assert [order.backend for order in world.turn(*world.fetch(first)).orders] == ["browser"]


@pytest.mark.parametrize(("tabs_meanwhile", "attempts"), [(1, 1), (0, 0)])
def test_a_lost_fetch_costs_an_attempt_only_if_its_own_backend_was_served(world, tabs_meanwhile, attempts):
    watch(world, "js", "a.test", 1, "browser", **FAST)
    assert len(page_orders(world)) == 1
    world.now += 1
    world.turn(fetcher(http=9, browser=tabs_meanwhile))
    world.run(world.settings.fetch_lease)
    assert (world.source("js").retrying, world.source("js").documents) == (attempts, 1 - attempts)
