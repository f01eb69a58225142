"""A source that only listens to an app is polled often, and is not blamed for what a person does."""

import json
from functools import partial

import pytest

from mole.messages import Done, Failed, Returned

API = "https://api.test/"
POSTS = {"fetch": "app", "capture": "/posts", "each": "posts", "fields": {"id": "id", "title": "subject"}}

pytestmark = pytest.mark.parametrize("size", ["embedded"])


def posts(count, key="posts"):
    return json.dumps({key: [{"id": n, "subject": f"Post {n}"} for n in range(count)]})


def problems_after(world, *heard):
    """One poll for each. None is silence."""
    world.subscribe("forum", API, robots=False, pages={"posts": POSTS})
    found = []
    for text in heard:
        world.web[API] = text
        [order] = world.turn(*world.workers).orders
        world.run(1, world.fetch(order) if text else [Done(order.job.task, order.job.lease)])
        found.append(world.source("forum").problem)
        world.now += 10
    return found


@pytest.mark.parametrize(
    ("keys", "kind", "polls"),
    [
        ({}, POSTS, 7),
        ({}, POSTS | {"actions": [{"pause": "5s"}]}, 7),
        ({"fetch": "app"}, {key: value for key, value in POSTS.items() if key != "fetch"}, 7),
        ({"every": "30s"}, POSTS, 3),
        ({}, POSTS | {"actions": [{"pause": "5s"}, {"launch": "com.example.forum"}]}, 1),
        ({}, POSTS | {"fetch": "browser"}, 1),
    ],
)
def test_only_a_listening_source_is_polled_every_ten_seconds_by_default(world, keys, kind, polls):
    world.web[API] = posts(1)
    world.subscribe("forum", API, robots=False, pages={"first": kind, "later": POSTS}, **keys)
    assert polls <= len(world.run(65)) <= polls + (polls > 1)  # one wait is shorter, to spread the polls


@pytest.mark.parametrize(
    "idle",
    [[None] * 6, [posts(0)] * 6, [posts(0), None] * 3, [posts(1), posts(2)] * 3, ['{"unread": 0}'] * 6],
    ids=["silence", "empty refreshes", "both", "a glance", "one other answer"],
)
def test_an_app_that_is_hardly_used_raises_no_alarm(world, idle):
    assert not any(problems_after(world, posts(40), posts(41), posts(41), *idle))


def test_a_changed_api_is_flagged_across_silence(world):
    found = problems_after(world, posts(40), posts(40, "threads"), None, posts(41, "threads"), None, posts(3))
    assert list(map(bool, found)) == [False, False, False, True, True, False]
    assert 'the rule posts.each ("posts") matched 40 rows' in found[3]


def test_an_order_names_the_last_poll_that_was_read(world):
    world.subscribe("forum", API, robots=False, pages={"posts": POSTS})
    orders = []
    for make in Done, Returned, partial(Failed, reason="too many rows", retry=False), Done:
        [order] = world.turn(*world.workers).orders
        world.turn(make(order.job.task, order.job.lease))
        orders.append(order)
        world.now += 60
    assert [each.last_read for each in orders] == [None] + [orders[0].job.lease] * 3
    assert [each.last_failed for each in orders] == [None] * 3 + [orders[2].job.lease]
