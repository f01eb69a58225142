"""A wider `include` or `exclude` finds the links that were left out."""

import pytest

from tests.scheduler.offers.test_crawls import SITE, crawl, page, stored

MANUAL = {
    "/": page("/guide/1", "/guide/gone", word="front"),
    "/guide/1": page("/guide/2", word="one"),
    "/guide/2": page("/api/1", word="two"),
    "/api/1": page("/api/2", word="three"),
    "/api/2": page(word="four"),
}
GUIDE = {"include": "/guide/"}


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (GUIDE, {"include": ["/guide/", "/api/"]}),
        (GUIDE, {"include": "/(guide|api)/"}),
        (GUIDE, True),
        ({"exclude": ["/api/", "/old/"]}, {"exclude": "/old/"}),
    ],
)
def test_each_page_is_read_once_more_and_the_crawl_goes_on(world, narrow, wide):
    crawl(world, MANUAL, narrow)
    world.restart()
    assert crawl(world, crawl=wide) == list(MANUAL)
    assert stored(world) == sorted(MANUAL)
    world.restart()
    assert world.poll_again() == [f"{SITE}/"]


@pytest.mark.parametrize("edit", [{"exclude": "/2"}, {"depth": 20}, {"max_pages": 50}])
def test_no_other_edit_has_pages_read_again(world, edit):
    crawl(world, MANUAL, GUIDE)
    assert crawl(world, crawl=GUIDE | edit) == ["/"]


def test_pages_that_are_now_left_out_are_not_read_again(world):
    crawl(world, MANUAL, GUIDE)
    assert crawl(world, crawl={"exclude": "/guide/1"}) == ["/", "/guide/2", "/api/1", "/api/2"]


def test_a_spent_crawl_waits_for_more_pages_and_spends_none_on_reading_again(world):
    crawl(world, MANUAL, GUIDE | {"max_pages": 4})
    assert crawl(world, crawl={"max_pages": 4}) == ["/"]
    world.restart()
    assert crawl(world, crawl={"max_pages": 5}) == ["/", "/guide/1", "/guide/2", "/api/1"]


def test_a_page_that_is_on_its_way_during_the_edit_is_read_again(world):
    def edit_meanwhile():
        world.web[f"{SITE}/guide/2"] = MANUAL["/guide/2"]
        world.subscribe("s", f"{SITE}/", crawl=True, rate=50, concurrency=1)
        assert not world.turn().orders
        return MANUAL["/guide/2"]

    crawl(world, MANUAL | {"/guide/2": edit_meanwhile}, GUIDE, concurrency=1)
    assert stored(world) == sorted(MANUAL)
