from hypothesis import given
from hypothesis import strategies as st

from mole.clock import Clock

START, HOUR, DAY, YEAR = 1_700_000_000, 3600, 86_400, 365 * 86_400


def read(clock, now, last_task=0):
    if clock.has_gone_back(now):
        clock.step_back(now, last_task)
    clock.advance(now)
    return clock.trusted(now)


@given(
    st.lists(st.sampled_from([3, 10, HOUR, DAY, YEAR]).flatmap(lambda most: st.sampled_from([most, -most])))
)
def test_numbers_rise_whatever_the_clock_does(jumps):
    clock, now = Clock(START), START
    for jump in jumps:
        before = clock.number(now)
        read(clock, now := now + jump)
        assert clock.number(now) > before


@given(st.lists(st.sampled_from([0, 0, YEAR, 20 * YEAR, -HOUR, -10 * DAY, -YEAR, -START]), max_size=20))
def test_no_task_seems_much_older_than_it_is_while_the_clock_is_now_and_then_wrong(mistakes):
    """It is read each minute, is right between its errors, and each reading makes a task."""
    clock, stored = Clock(START), []
    for minute, error in enumerate(each for wrong in mistakes for each in (0, wrong, wrong, 0)):
        trusted = read(clock, now := START + minute * 60 + error, len(stored))
        stored.append(now)
        for task, first_seen in enumerate(stored, 1):
            age, true_age = trusted - clock.first_seen(task, first_seen), (minute + 1 - task) * 60
            assert age <= true_age + 300
            assert error or age >= true_age - 300


def test_a_clock_that_is_behind_at_each_start_does_not_run_the_numbers_up():
    clock = Clock(START)
    for day in range(1, 1000):
        read(clock, 60)
        read(clock, now := START + day * DAY)
    assert clock.number(now) == now * 10**6


def test_no_jump_is_doubted_for_more_than_a_week():
    clock = Clock(60)
    assert read(clock, START) == 60
    assert [read(clock, START + days * DAY) > START for days in (2, 4, 6, 7)] == [False, False, False, True]
