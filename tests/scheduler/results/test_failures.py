import pytest

from mole.messages import Done, Failed, Heartbeat
from mole_scheduler.politeness.retries import DELAYS
from tests.support.pages import article, entry, rss
from tests.support.world import FETCHER, Moved

FEED, PAGE = "http://a.test/feed", "http://a.test/a"


def leased_page(world):
    world.web |= {FEED: rss(entry("A", "/a", summary="teaser")), PAGE: article("whole")}
    world.subscribe("s", FEED, every="7d", robots=False)
    [poll] = world.turn(FETCHER).orders
    [order] = world.turn(*world.fetch(poll)).orders
    return order


def test_the_row_stands_in_until_a_retry_gets_the_page(world):
    order = leased_page(world)
    assert world.run(1, [Failed(order.job.task, order.job.lease, "HTTP 503", True, 503)]) == []
    assert [each.text for each in world.documents()] == ["teaser"]
    assert world.source("s").retrying == 1
    assert world.run(9) == [PAGE]
    [document] = world.documents()
    assert "whole" in document.text
    assert (world.source("s").documents, world.source("s").retrying) == (1, 0)


def test_a_task_that_keeps_failing_backs_off_and_is_set_aside_with_its_reason(world):
    order = leased_page(world)
    world.web[PAGE] = 500
    world.run(1, world.fetch(order))
    for delay in DELAYS:
        world.now += delay - 2
        assert world.run(0.5) == []
        assert world.run(1.5) == [PAGE]
    world.now += 86_400
    assert world.run(1) == []
    assert (world.source("s").failed, world.source("s").last_failure) == (1, f"{PAGE}: HTTP 500")


def test_an_answer_that_never_ends_is_given_up_the_second_time_in_a_row(world):
    order = leased_page(world)
    for delay, unending in (2, True), (8, False), (60, True), (600, True):
        assert world.source("s").failed == 0
        world.run(0, [Failed(order.job.task, order.job.lease, f"{unending=}", True, may_last=unending)])
        world.now += delay
        order = next(iter(world.turn().orders), None)
    assert (order, world.source("s").failed) == (None, 1)


@pytest.mark.parametrize("lost", ["/via", "/page"])
def test_a_page_whose_report_was_lost_is_not_stored_again_under_another_link(world, lost):
    other = {"/via": "/page", "/page": "/via"}[lost]
    rules = {
        "index": {"follow": {"select": "a::attr(href)", "as": "page"}},
        "page": {"fields": {"title": "h1"}},
    }
    world.web |= {FEED: f'<a href="{lost}"></a>', "http://a.test/via": Moved("http://a.test/page")}
    world.web["http://a.test/page"] = "<h1>Once</h1>"
    world.subscribe("s", FEED, every="7d", robots=False, pages=rules)
    reports = []
    while not world.titles():
        reports = world.fetch(*world.turn(*reports).orders)
    world.now += world.settings.fetch_lease + 1
    [again] = world.turn().orders
    world.web[FEED] = f'<a href="{other}"></a>'
    world.subscribe("s", FEED, every="7d", robots=False, pages=rules, tags=["edited"])
    world.run(30, [Failed(again.job.task, again.job.lease, "HTTP 503", True, 503, retry_after=20)])
    assert world.titles() == ["Once"] and world.source("s").documents == 1


def test_a_page_that_another_feed_reaches_while_its_row_is_being_written_is_one_document(world):
    world.web |= {FEED: rss(entry("A", "/a")), PAGE: 503}
    world.web |= {"http://a.test/b": rss(entry("A", "/via")), "http://a.test/via": Moved(PAGE)}
    world.subscribe("s", FEED, every="7d")
    dispatched = world.turn()
    while not dispatched.writes:
        dispatched = world.turn(*(report for order in dispatched.orders for report in world.fetch(order)))
    world.web[PAGE] = article("whole")
    world.subscribe("b", "http://a.test/b", every="7d")
    world.run()
    world.run(30, [world.process(*dispatched.writes)])
    assert [sorted(each.sources) for each in world.documents()] == [["b", "s"]]


def test_retry_after_is_obeyed(world):
    order = leased_page(world)
    assert (
        world.run(19, [Failed(order.job.task, order.job.lease, "HTTP 429", True, 429, retry_after=20)]) == []
    )
    assert world.run(2) == [PAGE]


def test_a_row_alone_never_replaces_a_document_that_has_its_page(world):
    world.run(1, world.fetch(leased_page(world)))
    world.web |= {FEED: rss(entry("B", "/a", summary="teaser")), PAGE: 410}
    world.now += 7 * 86_400
    world.run()
    [document] = world.documents()
    assert document.title == "B" and "whole" in document.text


def test_an_expired_lease_is_dispatched_again_and_its_late_report_is_ignored(world):
    first = leased_page(world)
    world.now += world.settings.fetch_lease + 1
    [second] = world.turn().orders
    assert second.job.lease > first.job.lease
    world.turn(Done(first.job.task, first.job.lease, document_hash=1))
    assert (world.source("s").pending, world.source("s").documents) == (1, 0)


def test_done_may_overtake_fetched_and_reports_may_repeat(world):
    fetched, done = world.fetch(leased_page(world))
    world.turn(done, fetched, done)
    assert (len(world.frontier.parts.leases), world.source("s").documents, world.source("s").pending) == (
        0,
        1,
        0,
    )


def test_an_outage_of_the_workers_uses_up_no_attempts(world):
    order = leased_page(world)
    for round_number in range(2 * len(DELAYS) + 2):
        world.turn(*world.fetch(order)[: round_number % 2])  # lost before the fetch, or after it
        world.now += world.settings.lease + 1
        [order] = world.turn(Heartbeat("processor", "restarted")).orders
    assert (world.source("s").failed, world.source("s").retrying) == (0, 0)


@pytest.mark.parametrize("processor", ["slow", "absent"])
def test_a_page_is_not_fetched_again_while_that_could_not_help(world, processor):
    fetched, done = world.fetch(leased_page(world))
    world.turn(fetched)
    for _ in range(30):
        world.now += 10
        heartbeats = (
            [Heartbeat("processor", "p", held={done.task: done.lease})] if processor == "slow" else []
        )
        assert world.turn(*heartbeats).orders == []
    world.turn(done)
    assert world.source("s").documents == 1


def test_a_task_that_keeps_getting_lost_among_live_fetchers_is_set_aside(world):
    leased_page(world)
    for _ in range(2 * len(DELAYS) + 1):
        world.now += max(DELAYS)
        for write in world.turn(FETCHER).writes:
            world.turn(world.write(write.job))
    assert world.source("s").failed == 1 and "never reported" in world.source("s").last_failure


def test_a_restart_keeps_leases_unless_their_queues_died_with_it(world):
    order = leased_page(world)
    world.restart()
    assert world.turn().orders == []
    world.restart(free_leases=True)
    assert [each.job.task for each in world.turn().orders] == [order.job.task]


@pytest.mark.parametrize("seconds", [0, 2])
def test_a_page_that_was_fetched_before_a_crash_is_stored_after_it_with_no_second_request(world, seconds):
    fetched, done = world.fetch(leased_page(world))
    world.turn(fetched)
    world.now += seconds
    world.turn()
    world.restart()
    assert world.run(600, [done]) == []
    assert (world.source("s").documents, world.source("s").pending) == (1, 0)


def test_a_stop_before_the_first_turn_strands_none_of_the_freed_tasks(world):
    leased_page(world)
    world.restart(free_leases=True)
    world.frontier.leave(world.now)
    world.restart(free_leases=True)
    assert world.run() == [PAGE]


def test_a_page_that_was_fetched_just_before_a_stop_waits_for_a_processor_with_no_second_request(world):
    fetched, _ = world.fetch(leased_page(world))
    world.frontier.turn([fetched], world.now, dispatch=False)
    world.restart()
    world.workers = (FETCHER,)
    assert world.run(600) == []


@pytest.mark.parametrize("seconds", [0, 2])
def test_a_page_that_is_with_a_processor_keeps_its_lease_through_a_crash(world, seconds):
    fetched, done = world.fetch(leased_page(world))
    world.turn(fetched)
    world.now += seconds
    world.turn()
    world.restart()
    world.workers = FETCHER, Heartbeat("processor", "p", held={done.task: done.lease})
    assert world.run(600) == []


def test_a_failed_poll_is_flagged_until_one_succeeds(world):
    world.subscribe("s", FEED)
    assert world.run() == [FEED]
    assert world.source("s").problem == f"{FEED}: HTTP 404"
    world.web[FEED] = rss()
    world.poll_again()
    assert world.status().ok


def test_an_item_that_robots_txt_forbids_is_fetched_once_the_source_overrides_that(world):
    world.web |= {FEED: rss(entry("A", "/a")), PAGE: article("whole")}
    world.web["http://a.test/robots.txt"] = "User-agent: *\nDisallow: /a"
    world.subscribe("s", FEED)
    assert world.run() == [FEED]
    world.subscribe("s", FEED, robots=False)
    assert world.run(60) == [FEED, PAGE]
