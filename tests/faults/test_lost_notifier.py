"""Invariant 16, with real processes: the notifier is killed again and again, and a receiver is down."""

import time
from collections import defaultdict

import pytest

from tests.support.alerting import Receiver, apply_alerts, feed
from tests.support.command import wait_until
from tests.support.origin import Reply
from tests.support.programs import free_port


def start_feed(mole, origin, titles, per_poll):
    """Each poll but the first finds more items, until `titles` has been read."""
    listed = []

    def grow(_):
        page = feed(*listed)
        listed.extend(titles[len(listed) : len(listed) + per_poll])
        return page

    origin.pages["/feed"] = grow
    mole.apply({"name": "town", "url": f"{origin.url}/feed", "every": "1s"})


def titles_of(receiver):
    """Without repeats, each of which must be the same event."""
    ids = defaultdict(set)
    for event in receiver.events:
        ids[event["document"]["title"]].add(event["id"])
    assert all(len(each) == 1 for each in ids.values())
    assert len({event["id"] for event in receiver.events}) == len(ids)
    return list(ids)


def test_every_event_arrives_in_order_and_repeats_have_the_same_id(mole, size, origin, timing, chance):
    mole.environment |= timing.settings
    steady, shaky = Receiver(origin, "/steady"), Receiver(origin, "/shaky")
    steady.delay = 0.3  # between taking a message and saying so
    origin.pages["/silent"] = Reply(delay=600)
    apply_alerts(mole, {"name": "all", "to": [f"{origin.url}/silent", shaky.url, steady.url]})
    titles = [f"Item {number}" for number in range(1000)]
    start_feed(mole, origin, titles, per_poll=5)
    if size == "cluster":
        for role in "scheduler", "fetcher", "processor":
            mole.start(role)
    command = ("notifier",) if size == "cluster" else ("run", "--port", str(free_port()))
    for kill in range(kills := int(timing.a_minute / 3)):
        shaky.is_down = 0 < kill < kills - 1
        before, service = len(steady.posts), mole.start(*command)
        wait_until(lambda before=before: len(steady.posts) > before, every=0.01)
        time.sleep(chance.uniform(0, 1.5) if kill else 0)  # the first is in mid-delivery for certain
        service.kill()
    shaky.is_down = True
    mole.start(*command)
    wait_until(lambda: "/shaky" in (mole.stage("notifier")["problem"] or ""))
    shaky.is_down = False
    last = int(titles_of(steady)[-1].split()[1]) + 20
    del titles[last:]
    for receiver in steady, shaky:
        wait_until(lambda receiver=receiver: set(titles_of(receiver)) >= set(titles), timing.to_recover)
    assert titles_of(steady)[: len(titles)] == titles_of(shaky)[: len(titles)]
    assert len(steady.events) > len(titles_of(steady))
    wait_until(lambda: "/shaky" not in (mole.stage("notifier")["problem"] or ""))


@pytest.mark.cluster
def test_only_one_notifier_delivers_and_the_other_takes_over(cluster, origin):
    hook = Receiver(origin)
    apply_alerts(cluster, {"name": "all", "to": [hook.url]})
    first = cluster.start("notifier")
    wait_until(lambda: cluster.stage("notifier")["workers"])
    others = cluster.start("run", "--port", str(free_port()))
    wait_until(lambda: "another notifier is running" in others.log)
    start_feed(cluster, origin, titles := [f"Item {number}" for number in range(12)], per_poll=2)
    wait_until(lambda: hook.posts)
    first.stop()
    wait_until(lambda: len(hook.events) >= len(titles))
    assert sorted(event["document"]["title"] for event in hook.events) == sorted(titles)
