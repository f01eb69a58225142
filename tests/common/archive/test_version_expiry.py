"""`keep` spares a watched page, but not its old versions."""

import pytest

from mole.errors import NotFound
from mole_admin.documents.versions import read_version, versions_to_compare
from tests.support.alerting import Alerting

URL = "http://shop.test/laptop"


def sell_at(world, *prices):
    """One every half hour."""
    for price in prices:
        world.web[URL] = f"<title>Laptop</title><p>It costs {price} pounds.</p>"
        world.poll_again(3)
        world.expire()


def kept_versions(world):
    [document] = world.documents()
    return [(each.version, int(each.text.split()[2])) for each in world.versions(document)]


def test_a_version_goes_once_it_has_been_replaced_for_as_long_as_keep(world):
    world.subscribe("shop", URL, read_as="page", every="30m", keep="70m")
    sell_at(world, 10, 20, 30, 40)
    assert kept_versions(world) == [(1, 10), (2, 20), (3, 30), (4, 40)]
    sell_at(world, 50, 60)
    assert kept_versions(world) == [(3, 30), (4, 40), (5, 50), (6, 60)]
    with pytest.raises(NotFound, match='It has versions 3 to 6, since "keep" has deleted the earlier'):
        read_version(world.archive, world.documents()[0], 2)


def test_the_last_change_stays_however_old_it_is(world):
    world.subscribe("shop", URL, read_as="page", every="30m", keep="1m")
    sell_at(world, 10, 20, 30, 30, 30, 30)
    assert kept_versions(world) == [(2, 20), (3, 30)]
    old, new = versions_to_compare(world.archive, world.documents()[0], None, None)
    assert (old.version, new.version) == (2, 3)


def test_without_keep_all_versions_stay(world):
    world.subscribe("shop", URL, read_as="page", every="30m", keep_pages="1m")
    sell_at(world, 10, 20, 30, 40, 50)
    assert len(kept_versions(world)) == 5


def test_an_alert_that_has_waited_for_longer_never_gets_the_diff_of_other_versions(world):
    alerting = Alerting(world)
    alerting.save(when=("changed",))
    alerting.fail()
    world.subscribe("shop", URL, read_as="page", every="30m", keep="1m")
    for price in 10, 20, 30, 40:
        sell_at(world, price)
        alerting.messages()
    sell_at(world, 40)
    alerting.down.clear()
    told = [(event.document.version, event.diff) for event in alerting.events()]
    alerting.close()
    assert told == [(3, None), (4, "It costs [-30-]{+40+} pounds.")]


def test_the_responses_of_many_sources_expire_together(world, monkeypatch):
    monkeypatch.setattr("mole.archive.archive._PAGE", 2)
    for name, keep_pages in {"a": "3h", "b": "3h", "c": "forever", "d": "3h"}.items():
        world.subscribe(name, URL, read_as="page", every="30m", keep_pages=keep_pages, rate=100, burst=9)
    sell_at(world, 10, 20, 30)
    assert len(world.kept()) == 12
    world.now += 4 * 3600
    world.expire()
    assert len(world.kept()) == 3
