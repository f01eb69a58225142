"""Tasks whose backend no fetcher offers: they wait at no cost, and the user is told."""

from contextlib import closing

import pytest
from sqlalchemy import select

from mole.database.tables import State, tasks
from mole.messages import Heartbeat
from mole.runtime.reporter import SILENT_AFTER, worker_name
from mole_admin.tasks.why import explain_url
from mole_scheduler.maintenance import job
from tests.support.backends import FAST, NO_CHROMIUM, fetcher, offer, watch
from tests.support.pages import article, entry, rss
from tests.support.world import PROCESSOR, WORKERS


@pytest.fixture
def blocked(world, monkeypatch):
    """The source "js" has read its list by plain HTTP, and its seven pages wait for a browser."""
    monkeypatch.setattr(job, "STEP", 3)
    offer(world, {"browser": NO_CHROMIUM}, http=9)
    watch(world, "js", "a.test", 7, "browser", list_backend="http", rate=10)
    assert world.run(5) == ["http://a.test/js"]
    return world


def problem(world):
    return world.status().stages[1].problem


def why(world, url):
    with closing(world.database.connect()) as connection:
        [task] = explain_url(connection, world.archive, url, "mole", world.now).tasks
    return " ".join(task.explanation)


def pages(world):
    with world.database.transaction() as connection:
        return connection.execute(select(tasks).where(tasks.c.kind == "page")).all()


def test_they_use_no_lease_token_or_turn_and_go_once_it_is_offered(blocked):
    world = blocked
    world.run(200)
    assert {(task.state, task.lease, task.attempts) for task in pages(world)} == {(State.QUEUED, 0, 0)}
    assert world.frontier.next_turn_at() > world.now
    assert len(world.turn(fetcher("new", browser=9)).orders) == 3
    world.now += 1
    world.turn()
    assert world.status().ok


def test_they_do_not_block_the_plain_tasks_of_their_site(blocked):
    watch(blocked, "plain", "a.test", 20)
    assert len(blocked.run(5)) == 21


def test_the_status_names_the_backend_the_sources_and_what_to_install(blocked):
    watch(blocked, "more", "b.test", 1, "browser")
    watch(blocked, "phone", "c.test", 1, "app")
    watch(blocked, "idle", "d.test", 0, "browser", list_backend="http")
    blocked.run(2)
    status = blocked.status()
    browser, app = problem(blocked).split(" Also, ")
    assert (
        browser == f'the sources js, more wait for "fetch: browser", which no fetcher offers: {NO_CHROMIUM}.'
    )
    assert all(words in app for words in ("source phone", "mitmproxy and adb", "mole fetcher --backend app"))
    assert (status.ok, status.stages[1].waiting) == (False, 9)


def test_the_status_still_tells_once_the_scheduler_has_stopped(blocked):
    blocked.frontier.turn([Heartbeat("fetcher", "f", leaving=True)], blocked.now + 1, dispatch=False)
    blocked.frontier.leave(blocked.now)
    blocked.now += 3600
    assert "source js" in problem(blocked) and NO_CHROMIUM in problem(blocked)
    blocked.set_enabled("js", False)
    assert problem(blocked) is None


def test_a_browser_that_stops_along_with_the_scheduler_is_not_missing(world):
    watch(world, "js", "a.test", 20, "browser")
    world.run(2)
    world.frontier.turn([fetcher()], world.now + 1, dispatch=False)
    world.frontier.leave(world.now)
    assert world.source("js").pending and problem(world) is None


def test_why_tells_what_a_task_waits_for(blocked):
    said = why(blocked, "http://a.test/js/0")
    assert f'It waits for "fetch: browser", which no fetcher offers: {NO_CHROMIUM}.' in said


def test_it_is_logged_once_even_if_a_browser_keeps_failing_to_start(world, caplog):
    watch(world, "js", "a.test", 0, "browser", robots=False)
    for _ in range(3):
        offer(world, {"browser": NO_CHROMIUM}, http=9)
        world.run(60)
        world.turn(fetcher(http=9, browser=1))
        world.now += 1
        world.turn()
    assert [NO_CHROMIUM in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("restart", [False, True], ids=["running", "stopped"])
@pytest.mark.parametrize("backend", ["http", "app"])
def test_an_edit_moves_them_to_another_backend(blocked, backend, restart):
    offer(blocked, http=9, app=1)
    watch(blocked, "js", "a.test", 7, backend, list_backend="http", rate=10)
    if restart:
        blocked.restart()
    blocked.run(5)
    assert len(blocked.documents()) == 7 and blocked.status().ok


def test_a_move_that_a_restart_cuts_short_is_finished(blocked):
    watch(blocked, "js", "a.test", 7, "http", rate=10)
    blocked.frontier.turn([], blocked.now, dispatch=False)
    assert {task.site for task in pages(blocked)} == {"a.test", "browser/a.test"}
    blocked.restart()
    blocked.run(5)
    assert len(blocked.documents()) == 7


@pytest.mark.parametrize("how", ["pause", "remove", "purge"])
def test_they_are_parked_or_purged_with_their_source_and_come_back_with_it(blocked, how):
    if how == "pause":
        blocked.set_enabled("js", False)
    else:
        blocked.remove("js", purge=how == "purge")
    blocked.run(2)
    assert [task.state for task in pages(blocked)] == ([] if how == "purge" else [State.PARKED] * 7)
    assert blocked.status().ok
    watch(blocked, "js", "a.test", 7, "browser", list_backend="http", rate=10, enabled=True)
    blocked.run(2)
    assert "source js" in problem(blocked)
    blocked.workers = WORKERS
    blocked.run(5)
    assert len(blocked.documents()) == 7


def test_a_shared_story_is_fetched_for_another_source_when_its_own_is_paused(world):
    offer(world, http=9)
    world.web |= {f"http://a.test/{name}": rss(entry("A", "http://b.test/story")) for name in "ab"}
    world.web["http://b.test/story"] = 503
    for name in "ab":
        world.subscribe(name, f"http://a.test/{name}")
        world.run(0)
    world.web["http://b.test/story"] = article("whole")
    world.subscribe("a", "http://a.test/a", fetch="browser")
    assert world.run(20) == []
    world.set_enabled("a", False)
    assert world.run(2) == ["http://b.test/story"] and world.status().ok


def test_fetchers_that_serve_no_plain_http_are_flagged_for_pages_and_for_robots_txt(world):
    offer(world, browser=4)
    watch(world, "plain", "a.test", 3)
    watch(world, "polite", "b.test", 3, "browser")
    watch(world, "rude", "a.test", 3, "browser", robots=False)
    world.run(10)
    assert [source.documents for source in world.status().sources] == [0, 0, 3]
    assert problem(world).startswith('the sources plain, polite wait for "fetch: http"')
    assert 'It waits for "fetch: http"' in why(world, "http://b.test/polite")
    assert not world.frontier.parts.leases
    world.workers = WORKERS
    world.run(10)
    assert len(world.documents()) == 9 and world.status().ok


def test_an_edit_moves_tasks_away_from_plain_http_that_nobody_serves(world):
    offer(world, browser=4)
    watch(world, "s", "a.test", 3, "http", list_backend="browser", **FAST)
    world.run(2)
    watch(world, "s", "a.test", 3, "browser", **FAST)
    world.run(2)
    assert len(world.documents()) == 3 and world.status().ok


def test_a_fetcher_that_is_stopping_raises_no_alarm_about_plain_http(world):
    watch(world, "s", "a.test", 20)
    world.run(2)
    offer(world)
    world.run(2)
    assert world.source("s").pending and problem(world) is None


def test_a_fetcher_that_falls_silent_is_missed_with_the_orders_that_it_had(world):
    watch(world, "js", "a.test", 0, "browser", robots=False)
    assert len(world.turn(fetcher("lost", browser=1)).orders) == 1
    offer(world, http=9)
    world.run(SILENT_AFTER + 1)
    assert "mole-crawler[browser]" in problem(world) and world.status().stages[1].waiting == 1


def is_idle_after(world, seconds, *workers):
    world.workers = *workers, PROCESSOR
    world.run(seconds)
    return world.frontier.is_idle(world.now)


def test_a_single_run_ends_without_them_once_its_own_fetcher_is_heard(world):
    watch(world, "js", "a.test", 1, "browser")
    world.restart(once=True)
    assert not is_idle_after(world, 60)
    assert is_idle_after(world, 0, fetcher(http=9))
    assert world.frontier.parts.missing_backends.blocked_polls() == {"js": "browser"}


@pytest.mark.parametrize("late", ["own", "remote"])
def test_a_single_run_on_a_shared_broker_hears_every_fetcher_first(world, late):
    watch(world, "js", "a.test", 1, "browser", **FAST)
    world.restart(once=True, broker_url="amqp://broker.test")
    names = {"own": worker_name(), "remote": "elsewhere:1:a"}
    last, [first] = names.pop(late), names.values()
    assert not is_idle_after(world, 30 if late == "own" else 3, fetcher(first, http=9))
    assert problem(world) is None
    assert is_idle_after(world, 0, fetcher(last, http=9, browser=1)) and world.titles() == ["js 0"]


def test_a_plain_single_run_waits_for_no_heartbeat(world):
    watch(world, "s", "a.test", 1, **FAST)
    world.restart(once=True, broker_url="amqp://broker.test")
    assert is_idle_after(world, 0.1) and world.titles() == ["s 0"]
