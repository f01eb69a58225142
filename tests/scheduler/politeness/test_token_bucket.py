from hypothesis import given
from hypothesis import strategies as st

from mole_scheduler.politeness.token_bucket import TokenBucket
from tests.support.origin import most_over_rate


def test_idle_time_never_earns_more_than_the_burst():
    bucket = TokenBucket(rate=2, burst=5)
    bucket.take(now=0)
    assert bucket.available(now=0) == 4
    assert bucket.available(now=3600) == 5


def test_raising_the_rate_does_not_leave_the_old_wait():
    bucket = TokenBucket(rate=0.01, burst=1)
    bucket.take(now=0)
    bucket.resize(rate=10, burst=1, now=0)
    assert (bucket.available(0.05), bucket.available(0.11)) == (0, 1)


@given(st.floats(0.01, 1000), st.integers(1, 20), st.lists(st.floats(0, 5), min_size=1, max_size=50))
def test_a_greedy_taker_stays_within_rate_and_burst_and_is_told_when_to_come_back(rate, burst, gaps):
    bucket, now, taken = TokenBucket(rate, burst), 1.8e9, []
    for gap in gaps:
        now += gap
        while bucket.available(now):
            bucket.take(now)
            taken.append(now)
        assert bucket.next_token_at() > now
        assert bucket.available(bucket.next_token_at()) == 1
    assert most_over_rate(taken, rate) <= burst + 0.05


def test_the_measure_of_politeness_sees_a_crowded_window_after_a_quiet_one():
    assert most_over_rate([0, 1, 2, 3], rate=1) == 1
    assert most_over_rate([0, 100, 100, 100, 100.5], rate=1) == 3.5
