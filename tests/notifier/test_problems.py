"""Alerts on what `mole status` flags."""

import pytest

from tests.support.alerting import HOOK, feed

FEED = "http://town.test/feed"


@pytest.fixture(autouse=True)
def sources(alerting):
    alerting.watch("town", "port", items=["One"])
    alerting.save(when=("problem",))


def told(alerting):
    return [
        (message.alert.name, event.problem.name, "recovered" if event.problem.recovered else "flagged")
        for message in alerting.messages()
        for event in message.events
    ]


def test_a_source_is_told_once_across_restarts_and_then_its_recovery(world, alerting):
    alerting.save("port", when=("problem",), sources=("port",))
    ids = set()
    for page, expected in (404, "flagged"), (410, None), (feed("One"), "recovered"), (404, "flagged"):
        world.web[FEED] = page
        alerting.let_hours_pass()
        alerting.restart()
        assert told(alerting) == ([("all", "town", expected)] if expected else [])
        ids |= {event.id for each in alerting.attempts for event in each.events}
    assert len(ids) == 3


def test_a_source_that_is_paused_or_removed_has_not_recovered(world, alerting):
    world.web[FEED] = 404
    world.poll_again()
    assert told(alerting) == [("all", "town", "flagged")]
    world.set_enabled("town", False)
    assert told(alerting) == []
    world.set_enabled("town", True)
    assert told(alerting) == []
    world.remove("town")
    assert told(alerting) == []


def test_a_stage_is_told_only_once_its_problem_has_lasted(world, alerting):
    world.now += 1800
    assert world.status().stages[0].problem and told(alerting) == []
    world.run()
    assert told(alerting) == []
    world.now += 1800
    assert told(alerting) == []
    world.now += 10
    assert told(alerting) == [("all", "scheduler", "flagged")]
    alerting.restart()
    assert told(alerting) == []
    world.run()
    assert told(alerting) == [("all", "scheduler", "recovered")]


def test_a_destination_that_keeps_failing_is_told_to_the_others(world, alerting):
    alerting.save("news", to=(dead := f"{HOOK}dead",))
    alerting.fail(dead)
    alerting.publish("town", "Two")
    events = [event for _ in range(8) if not world.run(4) for event in alerting.events()]
    assert [(each.problem.name, dead in each.problem.message) for each in events] == [("notifier", True)]
