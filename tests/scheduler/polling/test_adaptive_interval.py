from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import revisits
from mole.source_history.poll_record import PollRecord
from mole.spec.model import Source
from mole.units import format_time
from tests.support.pages import entry, rss

START, HOUR, DAY = 1_700_000_000.0, 3600, 86_400
AUTO = Source("s", every="auto")


@pytest.mark.slow
def test_auto_has_at_most_055_of_the_delay_of_a_fixed_interval_with_as_many_requests():
    assert revisits.compare(sources=1000, days=14, items_a_day=1, seed=7).ratio <= 0.55


def test_a_source_with_a_working_day_is_polled_mostly_then():
    items = [day * DAY + hour * HOUR + 1 for day in range(20) for hour in range(9, 17)]
    polls = [at % DAY // HOUR for at in revisits.auto_polls("s", items, 20 * DAY) if at > 10 * DAY]
    assert sum(9 <= hour < 17 for hour in polls) > 2.5 * sum(hour < 8 for hour in polls)


@given(
    st.lists(st.tuples(st.floats(-HOUR, 400 * DAY), st.integers(0, 50_000)), max_size=20),
    st.sampled_from([(None, None), ("1s", "20s"), ("2d", None), (None, "1m"), ("1h", "1h")]),
    st.floats(0, 1e9),
    st.integers(0, 99),
)
def test_whatever_it_has_seen_a_wait_is_within_its_bounds(looks, bounds, fresh_for, failures):
    source, record, now = (
        Source("s", every="auto", min_every=bounds[0], max_every=bounds[1]),
        PollRecord(),
        START,
    )
    for gap, news in looks:
        record.note_answer(source, now := now + gap)
        record.note_news(news)
    record.ttl, record.failures = fresh_for, failures
    (least, most), wait = source.auto_range, record.next_at(source, now) - now
    assert max(least, fresh_for if fresh_for < most else 0) - 1e-3 <= wait <= most + 1e-3


@given(st.text(max_size=5), st.sampled_from(["0.1s", "7s", "30m", "7d"]), st.floats(0, DAY))
def test_a_fixed_interval_is_never_exceeded_and_is_exact_from_the_third_poll_on(name, every, offset):
    source, polls = Source(name, every=every), [START + offset]
    for _ in range(6):
        polls.append(PollRecord().next_at(source, polls[-1]))
    waits = [later - earlier for earlier, later in pairwise(polls)]
    assert all(source.interval / 2 - 2e-3 <= wait <= source.interval + 2e-3 for wait in waits)
    assert waits[2:] == pytest.approx([source.interval] * 4, abs=2e-3)


@pytest.mark.parametrize("every", ["30m", "auto"])
def test_sources_that_were_added_together_do_not_fire_together(every):
    minutes = Counter()
    for number in range(10_000):
        source, record, now = Source(f"source {number}", every=every), PollRecord(), START
        for _ in range(4):
            record.note_answer(source, now)
            minutes[(now := record.next_at(source, now)) // 60] += 1
    assert max(minutes.values()) < 1200


def poll_times(world, host):
    return [at for at, order in world.requests if order.url == f"http://{host}/feed"]


def test_a_busy_feed_is_polled_more_often_than_a_quiet_one_and_that_outlasts_a_restart(world):
    def busy():
        newest = int(world.now // 2)
        return rss(*(entry(f"Item {n}", guid=str(n)) for n in range(newest - 9, newest + 1)))

    world.web |= {
        "http://busy.test/feed": busy,
        "http://quiet.test/feed": rss(*(entry(f"Old {n}") for n in range(50))),
    }
    for host in "busy.test", "quiet.test":
        world.subscribe(
            host, f"http://{host}/feed", every="auto", min_every="2s", max_every="1m", robots=False
        )
    started = world.now
    world.run(200)
    world.restart()
    expected = world.source("quiet.test").next_poll_at
    world.run(100)
    busy_polls, quiet_polls = poll_times(world, "busy.test"), poll_times(world, "quiet.test")
    assert busy_polls[0] == quiet_polls[0] == started and expected in map(format_time, quiet_polls)
    assert busy_polls[-1] - busy_polls[-2] < 4 and quiet_polls[-1] - quiet_polls[-2] > 30


@pytest.mark.parametrize("size", ["embedded"])
@pytest.mark.parametrize(("every", "least", "most"), [("auto", 120, 140), ("10s", 5, 10)])
def test_ttl_holds_back_auto_alone_also_when_the_feed_is_unchanged(world, every, least, most):
    world.web["http://a.test/feed"] = rss("<ttl>2</ttl>", entry("One"))
    world.subscribe("s", "http://a.test/feed", every=every, min_every="1s", max_every="10m", robots=False)
    world.run(430)
    waits = [round(later - earlier, 3) for earlier, later in pairwise(poll_times(world, "a.test"))]
    assert len(waits) >= 2 and least <= min(waits) <= max(waits[1:]) <= most


def test_polls_that_fall_due_within_a_second_go_out_together_and_keep_their_interval(world):
    hosts = [f"site{number}.test" for number in range(40)]
    for host in hosts:
        world.web[f"http://{host}/feed"] = rss()
        world.subscribe(host, f"http://{host}/feed", every="5s", robots=False)
    world.run(40)
    last = [poll_times(world, host)[-3:] for host in hosts]
    assert {later - earlier for times in last for earlier, later in pairwise(times)} == {5}
    assert len({times[-1] for times in last}) == 5
