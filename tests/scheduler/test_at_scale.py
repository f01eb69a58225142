"""Many sources, many dead sites and a long frontier."""

import heapq
from collections import Counter, defaultdict
from itertools import count, pairwise

import pytest
from sqlalchemy import insert, text

from mole.database.tables import sources
from mole.messages import Done, Failed
from tests.support.pages import article, entry, rss

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def subscribe_all(world, intervals, spec=None):
    rows = [
        {"name": f"s{n}", "url": f"http://{n}.test/feed", "every_seconds": every, "spec": spec}
        for n, every in enumerate(intervals)
    ]
    with world.database.transaction() as connection:
        connection.execute(insert(sources), rows)
    world.restart()


@only_embedded
@pytest.mark.slow
def test_of_ten_thousand_sources_none_misses_a_poll(world):
    intervals, step = [600, 900, 1800, 3600] * 2500, 10
    subscribe_all(world, intervals, '{"robots": false}')
    start, polls = world.now, defaultdict(list)
    while world.now <= start + 3700:
        orders = world.turn(*world.workers).orders
        while orders or world.frontier.next_turn_at() <= world.now:
            for order in orders:
                polls[order.url].append(world.now)
            orders = world.turn(*(Done(order.job.task, order.job.lease) for order in orders)).orders
        world.now += step
    for n, every in enumerate(intervals):
        own = polls[f"http://{n}.test/feed"]
        assert own[0] == start and len(own) <= 3700 / every + 2
        assert max(later - earlier for earlier, later in pairwise([*own, world.now])) <= every + step
    assert max(Counter(at for own in polls.values() for at in own[1:]).values()) < 1000


@only_embedded
@pytest.mark.parametrize("spec", [None, '{"robots": false}'])
@pytest.mark.slow
def test_a_thousand_sites_that_never_answer_leave_a_healthy_one_its_rate(world, spec):
    urls = [f"http://healthy.test/{n}" for n in range(1000)]
    world.web |= dict.fromkeys(urls, article("text"))
    world.subscribe("healthy", None, rate=2, burst=1)
    world.submit("healthy", urls)
    world.run(2)
    subscribe_all(world, [120] * 1000, spec)
    start, hanging, order_of, reports, asked = world.now, [], count(), [], set()
    while world.now < start + 330:
        while hanging and hanging[0][0] <= world.now:
            reports.append(heapq.heappop(hanging)[2])
        orders, reports = world.turn(*world.workers, *reports).orders, []
        for order in orders:
            if "healthy" in order.url:
                reports += world.fetch(order)
            else:
                asked.add(order.url.split("/")[2])
                timeout = Failed(order.job.task, order.job.lease, "no answer", True, timed_out=True)
                heapq.heappush(hanging, (world.now + 60, next(order_of), timeout))
        if not reports:
            world.now = max(world.now, min([world.frontier.next_turn_at(), *(at for at, *_ in hanging[:1])]))
    healthy = [at for at, _ in world.requests if at >= start]
    assert len(asked) == 1000 and len(healthy) >= 659
    assert max(later - earlier for earlier, later in pairwise(healthy)) == pytest.approx(0.5, abs=0.01)


def test_starting_dispatching_and_the_status_read_nothing_like_the_whole_frontier(steps, rows, world, size):
    def work_of(action):
        steps.clear(), rows.clear()
        action()
        # On PostgreSQL only reads of `tasks` are counted, and the status makes none.
        assert steps or rows or (size == "cluster" and action == world.status)
        # A scan would take 20,000 rows of PostgreSQL's, or three times as many of SQLite's steps.
        assert max(steps.values(), default=0) < 15_000, steps.most_common(2)
        assert max(rows.values(), default=0) < 200, rows.most_common(2)

    def poll_and_fetch():
        world.web["http://a.test/feed"] = rss(entry("Fresh", fresh := f"http://a.test/fresh/{world.now}"))
        world.web[fresh] = article("fresh")
        assert world.poll_again(3)[:6].count(fresh) == 1

    world.subscribe("s", "http://a.test/feed", robots=False)
    world.submit("s", (f"http://a.test/{n}" for n in range(20_000)))
    world.run(1)
    assert world.source("s").pending > 19_990
    for _ in "with no statistics", "with statistics":
        for action in world.restart, poll_and_fetch, world.status:
            work_of(action)
        with world.database.transaction() as connection:
            connection.execute(text("ANALYZE"))


@only_embedded
def test_a_long_list_in_the_inbox_does_not_hold_up_another_sources_few(world):
    for name, size in ("a", 6000), ("b", 1):
        world.subscribe(name, None, robots=False)
        world.submit(name, [f"http://{name}.test/{n}" for n in range(size)])
    orders = world.turn(*world.workers).orders + world.turn().orders
    assert "http://b.test/0" in [order.url for order in orders]
