import pytest

from mole_scheduler.turn_delay import LatencyBudget, TurnDelay

UNLIMITED = 100_000, 16


def gaps_after(in_flight, *sites, turn_takes=0):
    """From a turn's start: how long due work waits, and how long a report does."""
    latency_budget = LatencyBudget()
    for rate, concurrency in sites:
        latency_budget.note(rate, concurrency, 0)
    return [
        TurnDelay(0, turn_takes, in_flight).until(latency_budget, for_reports=each) for each in (False, True)
    ]


@pytest.mark.parametrize("rate", [0.01, 1, 20, 500, 100_000])
def test_waiting_for_a_turn_costs_the_fastest_site_hardly_any_of_its_rate(rate):
    for_due_work, _ = gaps_after(256, (rate, 2), (0.01, 2))
    assert 0 < for_due_work < min(0.051, 0.031 / rate)


@pytest.mark.parametrize(("rate", "concurrency"), [(1, 1), (20, 1), (50, 2), (500, 8)])
def test_another_sites_flood_of_reports_leaves_a_site_the_slots_for_its_rate(rate, concurrency):
    _, for_reports = gaps_after(256, UNLIMITED, (rate, concurrency))
    assert concurrency / for_reports > 3 * rate


def test_reports_gather_for_longer_under_load_but_never_for_long():
    quiet, busy, flooded = (gaps_after(in_flight, UNLIMITED)[1] for in_flight in (2, 16, 5000))
    assert 0 < quiet < 0.005 < busy < flooded < 0.061


def test_a_site_that_is_no_longer_served_hurries_nothing():
    latency_budget = LatencyBudget()
    latency_budget.note(100, 1, now=0)
    latency_budget.note(0.1, 1, now=3)
    assert min(latency_budget.due_work_may_wait, latency_budget.reports_may_wait) > 0.06


def test_a_long_turn_still_leaves_time_to_gather_unless_a_site_needs_its_slots():
    assert min(gaps_after(256, UNLIMITED, turn_takes=0.1)) > 0.15
    assert max(gaps_after(256, UNLIMITED, (20, 1), turn_takes=0.1)) < 0.1
