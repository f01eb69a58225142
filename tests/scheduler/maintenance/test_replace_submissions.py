import pytest

from mole.database.tables import tasks
from mole.messages import Returned
from tests.support.pages import article, entry, rss


def pages(world, numbers):
    urls = [f"http://a.test/{n}" for n in numbers]
    world.web |= {url: article("text", url) for url in urls}
    return urls


def test_what_was_queued_is_dropped_wherever_it_waits_and_the_new_list_is_fetched(world):
    world.subscribe("s", None, robots=False, burst=1)
    world.submit("s", old := pages(world, range(2500)))
    world.web[old[1]] = 500
    assert world.run(2) == old[:2]
    world.submit("s", pages(world, range(3000, 3010)))
    assert world.withdraw("s") == 2509
    assert +world.submit("s", new := pages(world, [0, 2400, 3001, 9000])) == {"queued": 3, "seen": 1}
    world.restart()
    assert world.run(30) == new[1:]
    assert (world.source("s").pending, world.source("s").retrying, world.count_rows(tasks)) == (0, 0, 4)


def test_what_a_poll_found_or_another_source_wants_stays(world):
    world.web["http://a.test/feed"] = rss(*(entry(url, url) for url in pages(world, range(5))))
    world.subscribe("s", "http://a.test/feed", robots=False, burst=1)
    world.submit("s", pages(world, [4, 5]))
    world.run(1)
    world.subscribe("a", None, rate=1)
    world.subscribe("b", None)
    world.submit("a", pages(world, [10, 11]))
    world.submit("b", pages(world, [11]))
    world.frontier.turn([], world.now, dispatch=False)
    assert (world.withdraw("s"), world.withdraw("a")) == (1, 1)
    world.run()
    assert sorted(document.url for document in world.documents()) == sorted(pages(world, [0, 1, 2, 3, 4, 11]))


@pytest.mark.parametrize("size", ["embedded"])
def test_a_task_that_was_handed_back_goes_but_one_whose_document_may_be_stored_stays(world):
    world.subscribe("s", None, robots=False)
    world.submit("s", pages(world, range(2)))
    stored, returned = world.turn(*world.workers).orders
    world.fetch(stored)
    world.frontier.turn([Returned(returned.job.task, returned.job.lease)], world.now, dispatch=False)
    world.withdraw("s")
    world.restart(free_leases=True)
    assert world.run() == [stored.url] and world.source("s").documents == len(world.documents()) == 1


@pytest.mark.parametrize("size", ["embedded"])
def test_the_estimate_starts_from_the_rate_and_follows_the_real_pace(world):
    world.web["http://a.test/robots.txt"] = "User-agent: *\nCrawl-delay: 2"
    world.subscribe("s", None, rate=4)
    world.submit("s", pages(world, range(100)))
    assert world.source("s").eta_seconds == 25
    world.run(60)
    assert world.source("s").eta_seconds == pytest.approx(140, abs=4)
    world.run(150)
    assert world.source("s").eta_seconds is None
