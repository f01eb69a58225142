from datetime import UTC, datetime

import pytest

from mole.alerts.model import Digest
from mole_notifier.digests import next_digest


@pytest.mark.parametrize(
    ("at", "zone", "after", "expected"),
    [
        ("07:00", "Europe/Berlin", "2026-03-28T05:59", ["03-28 06:00", "03-29 05:00", "03-30 05:00"]),
        ("02:30", "Europe/Berlin", "2026-03-28T00:00", ["03-28 01:30", "03-29 01:30", "03-30 00:30"]),
        ("02:30", "Europe/Berlin", "2026-10-24T00:00", ["10-24 00:30", "10-25 00:30", "10-26 01:30"]),
        ("00:00", "Pacific/Kiritimati", "2026-12-31T10:00", ["01-01 10:00", "01-02 10:00"]),
        ("23:30", "America/Nuuk", "2026-03-29T01:10", ["03-29 01:30", "03-30 00:30"]),
    ],
)
def test_a_daily_digest_comes_once_a_day_by_its_zones_clock(at, zone, after, expected):
    moment, found = datetime.fromisoformat(f"{after}Z").timestamp(), []
    for _ in expected:
        moment = next_digest(Digest(at, zone), 0, moment)
        found.append(f"{datetime.fromtimestamp(moment, UTC):%m-%d %H:%M}")
    assert found == expected


def test_a_late_digest_does_not_put_off_the_next():
    assert next_digest(Digest(every="1h"), created_at=100, after=3700 + 900) == 7300


def test_events_wait_for_the_digest_which_a_restart_neither_loses_nor_repeats(world, alerting):
    alerting.watch("town")
    alerting.save(digest=Digest(every="2h"))
    for titles in ["One"], [f"Item {number}" for number in range(120)]:
        alerting.publish("town", *titles)
        assert alerting.messages() == [] and world.status().ok
    world.now += 5 * 7200
    alerting.restart()
    assert [len(each.events) for each in alerting.messages()] == [121]
    alerting.publish("town", "Later")
    alerting.restart()
    assert alerting.messages() == []
    world.now += 7200
    assert alerting.titles() == {"all": ["Later"]}
    world.now += 7200
    assert alerting.messages() == []


def test_an_alert_that_is_a_digest_no_more_sends_what_it_held(alerting):
    alerting.watch("town")
    alerting.save(digest=Digest(every="1d"))
    alerting.publish("town", "One")
    assert alerting.messages() == []
    alerting.save()
    assert alerting.titles() == {"all": ["One"]}
