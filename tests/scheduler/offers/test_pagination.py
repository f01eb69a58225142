import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from mole.database.tables import tasks
from mole.settings import Settings
from tests.support.recipes import page_of
from tests.support.world import Moved, World

LIST = "http://a.test/"
ROWS = {"each": "li", "fields": {"id": "b", "title": "b", "views": "i"}}


def publish(world, count, size=2, views=0):
    for number in range(1, count // size + 2):
        rows = "".join(f"<li><b>{n:03}</b><i>{views}</i>" for n in page_of(range(count), number, size))
        world.web[f"{LIST}{number}"] = rows


def subscribe(world, **keys):
    world.subscribe(
        "s", LIST + "1", rate=100, pages={"list": ROWS | {"next": {"template": "${page}"} | keys}}
    )


def numbers(urls):
    return [int(url.removeprefix(LIST)) for url in urls]


def test_a_changed_count_is_not_news_and_further_pages_leave_no_task(world):
    publish(world, 6)
    subscribe(world)
    assert numbers(world.run()) == [1, 2, 3, 4]
    publish(world, 6, views=1)
    assert numbers(world.poll_again()) == [1]
    with world.database.transaction() as connection:
        assert connection.scalar(select(func.count()).select_from(tasks)) == len(["robots", "poll"]) + 6


@pytest.mark.parametrize("past_the_end", [404, 410, "", "null", Moved(LIST + "1"), "<li><b>000</b>"])
def test_pagination_ends_however_the_site_says_that_there_is_no_more(world, past_the_end):
    publish(world, 3)
    world.web[LIST + "3"] = past_the_end
    subscribe(world, until="end")
    assert 4 not in numbers(world.run())
    assert len(world.titles()) == 3 and (world.source("s").failed, world.source("s").pending) == (0, 0)


def test_until_end_reads_past_an_unchanged_first_page_as_far_as_the_depth(world):
    publish(world, 20)
    subscribe(world, until="end", depth=3)
    assert numbers(world.run()) == numbers(world.poll_again()) == [1, 2, 3]


def test_what_a_failed_page_held_is_found_after_it_has_moved_down(world):
    publish(world, 4)
    world.web[LIST + "2"] = 400
    subscribe(world)
    world.run()
    assert world.source("s").failed == 1 and "(page 2)" in world.source("s").last_failure
    publish(world, 6)
    world.poll_again()
    assert len(world.titles()) == 6 and world.source("s").failed == 0


@pytest.mark.parametrize("delay", [500, 403, "pause"])
def test_a_page_that_is_read_late_does_not_end_pagination_with_what_has_moved_down_to_it(world, delay):
    publish(world, 4)
    world.web[LIST + "2"] = delay
    world.subscribe("s", LIST + "1", burst=2, pages={"list": ROWS | {"next": {"template": "${page}"}}})
    world.run(0.5 if delay == "pause" else 1.5)
    world.now += 100 if delay == "pause" else 0
    publish(world, 6)
    world.run()
    assert world.titles() == ["000", "001", "002", "003"]


def test_a_page_of_a_list_stores_nothing_after_its_kind_is_edited_to_give_a_document(world):
    publish(world, 4)
    world.web[LIST + "2"] = 500
    subscribe(world)
    world.run(1)
    world.subscribe("s", LIST + "1", pages={"list": {"fields": {"text": "b"}}})
    publish(world, 4)
    world.run()
    assert [each.url for each in world.documents() if each.text] == [LIST + "1"]


def test_pages_that_differ_only_in_their_links_are_all_read(world):
    world.web |= {f"{LIST}{n}": f'<h1>Album</h1><a href="photo{n}">' for n in (1, 2, 3)}
    album = {"fields": {"title": "h1"}, "follow": {"select": "a::attr(href)", "as": "photo"}}
    world.subscribe("s", LIST + "1", pages={"album": album | {"next": {"template": "${page}"}}, "photo": {}})
    assert LIST + "photo3" in world.run() and world.titles() == ["Album"]


def test_a_backfill_does_not_hold_up_the_polls(world):
    publish(world, 200)
    world.subscribe("s", LIST + "1", every="10s", pages={"list": ROWS | {"next": {"template": "${page}"}}})
    world.refetch("s", depth=500)
    world.run(20)
    publish(world, 202)
    world.run(13)
    assert "201" in world.titles() and "000" not in world.titles()
    world.run(120)
    assert len(world.titles()) == 202


def test_a_backfill_that_comes_during_a_poll_is_not_lost_to_its_validators(world):
    publish(world, 8)
    subscribe(world, depth=1, until="seen")
    world.run()
    publish(world, 9)
    world.now += 1800
    [order] = world.turn().orders
    world.refetch("s", depth=500)
    world.turn()
    world.run(reports=world.fetch(order))
    assert len(world.titles()) == 9


STORY = {
    "list": {"follow": {"select": "a::attr(href)", "as": "story", "age": "1h"}},
    "story": {
        "fields": {"title": {"select": "h1", "required": True}, "text": "p", "tags": "i"},
        "next": "a::attr(href)",
    },
}


def test_pages_are_joined_through_failures_and_restarts_and_afresh_when_read_again(world):
    world.web |= {
        LIST: '<a href="1">',
        LIST + "1": '<h1>A</h1><p>One</p><i>x</i><a href="2">',
        LIST + "2": 500,
        LIST + "3": '<p>Three</p><a href="again">',
        LIST + "again": '<p>One</p><a href="more">',
    }
    world.subscribe("s", LIST, pages=STORY)
    world.run(5)
    assert [(each.text, each.fetched_at) for each in world.documents()] == [("One", None)]
    world.restart()
    world.web[LIST + "2"] = '<h1>A, page 2</h1><p>Two</p><i>x</i><i>y</i><a href="3">'
    assert world.run() == [LIST + "2", LIST + "3", LIST + "again"]
    [document] = world.documents()
    assert (document.title, document.text, document.tags) == ("A", "One\n\nTwo\n\nThree", ["x", "y"])
    world.changes()
    world.web[LIST + "3"] = 403
    world.now += 3600
    assert LIST + "3" in world.run() and world.documents() == [document] and world.changes() == []
    world.web[LIST + "2"] = "<p>Second</p>"
    world.now += 3600
    world.run()
    assert [each.text for each in world.documents()] == ["One\n\nSecond"]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(0, 7), st.integers(0, 5), st.sampled_from(["", "restart", "lose"])), max_size=4
    )
)
@pytest.mark.slow
def test_no_burst_within_the_depth_is_missed_whatever_is_lost(polls):
    with tempfile.TemporaryDirectory() as home, closing(World(Settings(home=Path(home)))) as world:
        subscribe(world, depth=100)
        count = 0
        for more, turns, fault in polls:
            publish(world, count := count + more)
            world.now += 1800
            reports = []
            for _ in range(turns):
                dispatched = world.turn(*reports)
                reports = [report for order in dispatched.orders for report in world.fetch(order)]
                reports += [world.write(page.job) for page in dispatched.writes]
            if fault == "restart":
                world.restart(free_leases=True)
            world.run(150, reports=() if fault else reports)
        assert world.titles() == [f"{n:03}" for n in range(count)]
