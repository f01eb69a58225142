"""Invariant 16: told at least once, in order, under the same id."""

import pytest

from mole_notifier.outbox import Outcome
from tests.support.alerting import HOOK

OTHER = "http://other.test/"


@pytest.fixture(autouse=True)
def town(alerting):
    alerting.watch("town")


def notifier(world):
    return world.status().stages[-1]


def test_a_destination_that_is_down_is_flagged_holds_up_no_other_and_catches_up_in_order(world, alerting):
    alerting.save(to=(HOOK, OTHER))
    alerting.fail(HOOK)
    for title in "One", "Two", "Three":
        assert world.status().ok
        alerting.publish("town", title)
        assert [(each.destination, len(each.events)) for each in alerting.messages()] == [(OTHER, 1)]
    assert f"the alert all has failed to reach {HOOK} since" in notifier(world).problem
    assert notifier(world).waiting == 3
    alerting.down.clear()
    world.now += 10
    assert alerting.titles() == {"all": ["One", "Two", "Three"]}
    assert (notifier(world).waiting, notifier(world).problem) == (0, None)


def test_retries_slow_down_and_heed_a_pause_that_is_asked_for(world, alerting):
    alerting.save()
    alerting.fail()
    alerting.publish("town", "One")
    for _ in range(60):
        alerting.messages()
    assert 6 <= len(alerting.attempts) <= 10
    alerting.fail(retry_after=600)
    for pause, attempts in (100, 1), (590, 0), (10, 1):
        alerting.attempts.clear()
        world.now += pause
        alerting.messages()
        assert len(alerting.attempts) == attempts


def test_what_a_crash_has_cut_short_is_sent_again_under_the_same_ids(alerting):
    alerting.save()
    alerting.publish("town", "One", "Two")
    [lost] = alerting.turn()
    assert alerting.turn() == []
    alerting.restart()
    assert alerting.events() == lost.events and len({each.id for each in lost.events}) == 2
    alerting.restart()
    assert alerting.events() == []


def test_what_had_arrived_before_a_failure_is_not_sent_again(world, alerting):
    alerting.save()
    alerting.fail(sent=2)
    alerting.publish("town", "One", "Two", "Three")
    [delivery] = alerting.turn()
    alerting.engine.record([Outcome(delivery, alerting.down.pop(HOOK))], world.now)
    assert alerting.events() == delivery.events[2:]


def test_a_corrected_destination_gets_what_the_wrong_one_never_did(alerting):
    alerting.save()
    alerting.fail(retry_after=3000)
    alerting.publish("town", "One")
    assert alerting.messages() == []
    alerting.save(to=(OTHER,))
    assert [(each.destination, len(each.events)) for each in alerting.messages()] == [(OTHER, 1)]


def test_many_destinations_that_never_answer_hold_up_no_other(world, alerting):
    for number in range(40):
        alerting.save(f"own-{number}", to=(f"http://dead.test/{number}",))
        alerting.save(f"shared-{number}", to=("http://dead.test/",))
    alerting.save("z")
    alerting.publish("town", "One")
    started = alerting.turn()
    world.now += 0.5
    started += alerting.turn()
    destinations = [each.destination for each in started]
    assert HOOK in destinations and destinations.count("http://dead.test/") == 4


def test_a_notifier_that_is_not_running_is_flagged_only_when_work_waits(world, alerting):
    assert notifier(world).name == "processor"
    alerting.save()
    assert (notifier(world).workers, notifier(world).problem) == (0, None)
    alerting.publish("town", "One")
    assert notifier(world).problem.startswith("not running, with 1 document waiting.")
    alerting.turn()
    assert (notifier(world).workers, notifier(world).problem) == (1, None)
    alerting.engine.leave(world.now)
    assert notifier(world).problem.startswith("not running, with 1 event waiting.")
