"""One notifier at a time, which outlasts its database's connection."""

import time

import pytest

from mole.errors import Outage, Standby
from mole_notifier.leader import Leader
from mole_notifier.outbox import Outcome


@pytest.fixture
def leaders(world, alerting):
    world.now = time.time()  # a leader reads the real clock
    alerting.watch("town")
    alerting.save()
    alerting.publish("town", "One")
    yield (both := (Leader(world.settings), Leader(world.settings)))
    for leader in both:
        leader.leave()


def turn(leader, outcomes=None):
    return leader.turn(outcomes or [], None, digests=True, is_last=False)


def test_a_second_stands_by_and_then_sends_what_the_first_left_unfinished(leaders):
    first, second = leaders
    [unfinished] = turn(first)
    with pytest.raises(Standby):
        turn(second)
    first.leave()
    assert [each.events for each in turn(second)] == [unfinished.events]


@pytest.mark.cluster
@pytest.mark.parametrize("size", ["cluster"])
def test_what_was_delivered_during_an_outage_is_recorded_after_it(world, alerting, leaders):
    leader, _ = leaders
    outcomes = [Outcome(each, None) for each in turn(leader)]
    with world.database.transaction() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'"
            " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
    with pytest.raises(Outage):
        turn(leader, outcomes)
    assert turn(leader, outcomes) == [] and outcomes == []
    assert alerting.stored().destinations[0].delivered == 1
