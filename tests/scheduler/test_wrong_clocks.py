"""The wall clock steps back, or is wrong for a while."""

from itertools import pairwise

import pytest
from sqlalchemy import delete

from mole.database.tables import scheduler_state, tasks
from tests.support.pages import article, entry, rss
from tests.support.world import KILLS_THE_FETCHER, Busy

SITE, FEED = "http://a.test", "http://a.test/feed"
HOUR, DAY, YEAR = 3600, 86_400, 365 * 86_400

only_embedded = pytest.mark.parametrize("size", ["embedded"])


@pytest.fixture(params=["while it runs", "between runs"])
def step(request, world):
    def step(seconds):
        world.now += seconds
        if request.param == "between runs":
            world.restart()

    return step


def publish(world, *names, summary=None):
    world.web = {f"{SITE}/{name}": article(name) for name in names} | world.web
    world.web[FEED] = rss(*(entry(name, f"/{name}", summary=summary) for name in names))


def subscribe(world, *names, **keys):
    publish(world, *names)
    world.subscribe("s", FEED, **{"every": "20s"} | keys)
    return world.run()


def pass_days(world, days):
    for _ in range(days):
        world.now += DAY
        world.run(5)


@pytest.mark.parametrize("back", [HOUR, YEAR])
def test_the_crawl_goes_on_and_says_so_once(world, step, caplog, back):
    subscribe(world, "a")
    step(-back)
    publish(world, "b", "a")
    assert f"{SITE}/a" not in world.run() and world.titles() == ["a", "b"]
    assert world.status().ok and caplog.text.count("the clock has gone back") == 1


def test_a_site_is_asked_no_faster_and_no_slower(world, step):
    subscribe(world, *"abcdefgh", rate=0.1, burst=1, every="1d", robots=False)
    step(-DAY)
    first = len(world.requests)
    world.run(60)
    times = [at + DAY * (place >= first) for place, (at, _) in enumerate(world.requests)]
    assert len(times) == 9 and all(9.99 < b - a < 12 for a, b in pairwise(times))


def test_a_pause_and_a_retry_keep_their_length(world, step):
    world.web[f"{SITE}/a"] = Busy(429, 100)
    subscribe(world, "a")
    world.web[f"{SITE}/a"] = article("mended")
    step(-DAY)
    assert world.run(65) == []
    world.run(30)
    assert "mended" in world.documents()[0].text


def test_a_retry_of_a_paused_source_is_not_left_in_the_future(world, step):
    world.web[f"{SITE}/a"] = 500
    subscribe(world, "a")
    world.set_enabled("s", False)
    world.run(100)
    world.web[f"{SITE}/a"] = article("mended")
    step(-DAY)
    world.set_enabled("s", True)
    assert f"{SITE}/a" in world.run()


def test_a_lease_holds_and_then_expires(world, step):
    world.web[f"{SITE}/a"] = KILLS_THE_FETCHER
    subscribe(world, "a", every="1d")
    world.web[f"{SITE}/a"] = article("a")
    step(-DAY)
    assert world.run(world.settings.fetch_lease - 35) == [] and world.run(40) == [f"{SITE}/a"]


def test_robots_txt_is_read_again_after_a_day(world, step):
    subscribe(world, "a")
    step(-YEAR)
    world.run()
    world.web[f"{SITE}/robots.txt"] = "User-agent: *\nDisallow: /"
    world.now += DAY
    assert world.run() == []


def test_age_and_validators_run_out(world, step):
    pages = {
        "index": {"follow": {"select": "a::attr(href)", "as": "price", "age": "1m"}},
        "price": {"format": "article"},
    }
    world.web |= {f"{SITE}/": "<a href=/price>x</a>", f"{SITE}/price": article("cheap")}
    world.subscribe("s", f"{SITE}/", every="20s", pages=pages)
    world.run()
    step(-YEAR)
    first = len(world.requests)
    world.run(150)
    asked = [order for _, order in world.requests[first:] if order.url.endswith("price")]
    assert [bool(order.validators) for order in asked[:2]] == [False, True] and len(asked) <= 3


def test_an_edit_arrives_by_a_new_url_of_the_source(world, step):
    subscribe(world, "a")
    step(-YEAR)
    publish(world, "a", summary="Edited")
    world.web[f"{FEED}2"] = world.web[FEED]
    world.subscribe("s", f"{FEED}2")
    world.run()
    assert [each.summary for each in world.documents()] == ["Edited"]


def test_a_purged_source_is_stored_again_and_a_cursor_gives_it(world, step):
    subscribe(world, "a")
    assert len(world.changes()) == 1
    world.remove("s", purge=True)
    world.run()
    step(-YEAR)
    world.run()
    world.restart()
    subscribe(world, "a")
    assert [each.title for each in world.changes()] == ["a"]


def test_a_compacted_document_from_the_future_can_be_deleted(world, step):
    world.now += 100 * YEAR  # ahead of the clock that `mole delete` reads
    subscribe(world, "a", compact_after="1s")
    step(-100 * YEAR)
    world.run()
    assert world.count_rows(tasks) == 2 and world.delete() == 1 and world.documents() == []


def test_status_does_not_take_a_dead_scheduler_for_a_live_one(world):
    subscribe(world, "a")
    world.now -= DAY
    assert "not running" in world.status().stages[0].problem


def test_the_workers_count_as_running_across_a_step(world):
    subscribe(world, "a")
    world.now -= DAY
    world.turn()
    assert [stage.workers for stage in world.status().stages] == [1, 1, 1]


def test_data_with_no_saved_clock_recovers(world):
    subscribe(world, "a")
    world.changes()
    with world.database.transaction() as connection:
        connection.execute(delete(scheduler_state))
    world.now -= YEAR
    world.restart()
    publish(world, "b", "a")
    world.run()
    assert [each.title for each in world.changes()] == ["b"]


@pytest.mark.parametrize("error", [YEAR, -YEAR, 2 * DAY, -2 * DAY])
def test_each_document_is_kept_for_its_time_though_the_clock_was_wrong(world, step, error):
    subscribe(world, "before", keep="5d")
    step(error)
    publish(world, "during", "before")
    world.run()
    step(-error)
    pass_days(world, 1)
    publish(world, "after", "during", "before")
    pass_days(world, 3)
    assert world.titles() == ["after", "before", "during"]
    pass_days(world, 5 if error == 2 * DAY else 2)
    assert world.titles() == ([] if error == 2 * DAY else ["after"])


def test_a_short_keep_works_at_once_after_the_clock_was_ahead(world, step):
    subscribe(world, "before", keep="1m")
    step(YEAR)
    publish(world, "during")
    world.run()
    step(-YEAR)
    publish(world, "after")
    world.run()
    assert {"after", "during"} <= set(world.titles())
    world.run(60)
    assert world.titles() == []


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_nothing_is_compacted_early_or_left_for_long(world, step, error):
    subscribe(world, "before", compact_after="2d", robots=False)
    step(error)
    publish(world, "during")
    world.run()
    step(-error)
    publish(world, "after")
    world.run()
    pass_days(world, 1)
    assert world.count_rows(tasks) == 4
    pass_days(world, 2)
    assert world.count_rows(tasks) == 1


@only_embedded
def test_after_months_without_a_run_documents_go_once_the_clock_has_held(world, step, caplog):
    subscribe(world, "a", keep="90d")
    step(120 * DAY)
    world.run()
    pass_days(world, 2)
    assert world.titles() == ["a"] and caplog.text.count("the clock has jumped ahead") == 1
    pass_days(world, 1)
    assert world.titles() == []


@only_embedded
def test_a_weekly_run_deletes_one_run_late(world):
    subscribe(world, "a", keep="10d")
    left = []
    for _ in range(3):
        world.now += 7 * DAY
        world.restart(once=True)
        world.run(5)
        left.append(len(world.documents()))
    assert left == [1, 1, 0]
