import pytest
from sqlalchemy import text

from tests.support.pages import article, entry, rss

FEED, OTHER = "http://a.test/feed", "http://b.test/feed"


@pytest.fixture(autouse=True)
def feed(world):
    world.web |= {f"http://a.test/{n}": article(f"word{n}") for n in range(10)}
    world.web[FEED] = rss(*(entry(f"S{n}", f"/{n}") for n in range(10)))
    world.web[OTHER] = rss(entry("Shared", "http://a.test/9"))


def sql(world, statement):
    with world.database.transaction() as connection:
        connection.execute(text(statement))


def test_plain_sql_subscribes_updates_and_unsubscribes(world):
    world.run(1)
    sql(world, f"INSERT INTO sources (name, url) VALUES ('x', '{FEED}')")
    assert FEED in world.run(5)
    world.run(20)
    sql(world, "UPDATE sources SET every_seconds = 2")
    assert world.run(5).count(FEED) >= 2
    sql(world, "DELETE FROM sources")
    world.run(2)
    assert world.run(10) == []


def test_the_first_kind_in_a_spec_column_reads_the_sources_url(world):
    spec = '{"pages": {"zz": {"each": "//item", "fields": {"title": "title"}}, "a": {"format": "feed"}}}'
    sql(world, f"INSERT INTO sources (name, url, spec) VALUES ('x', '{FEED}', '{spec}')")
    world.run()
    assert len(world.documents()) == 10


@pytest.mark.parametrize(
    ("column", "value", "said"),
    [
        ("rate", "-1", '"rate" must be'),
        ("every_seconds", "0", "every_seconds"),
        ("spec", "'[1]'", "JSON object"),
    ],
)
def test_a_bad_row_is_flagged_and_harms_no_other(world, column, value, said):
    sql(world, f"INSERT INTO sources (name, url, {column}) VALUES ('bad', '{OTHER}', {value})")
    sql(world, "INSERT INTO sources (name, url) VALUES ('worse', 'gopher://x')")
    world.subscribe("good", FEED)
    assert OTHER not in world.run()
    assert said in world.source("bad").problem and "http" in world.source("worse").problem
    assert world.source("good").documents == 10


def test_a_restart_does_not_poll_early(world):
    world.subscribe("s", FEED)
    world.run()
    world.restart()
    assert world.run() == []


@pytest.mark.parametrize("restart", [False, True])
def test_a_paused_sources_tasks_wait_and_go_on_when_it_is_resumed(world, restart):
    world.subscribe("s", FEED)
    requested = world.run(2)
    world.set_enabled("s", False)
    assert world.poll_again() == []
    world.set_enabled("s", True)
    if restart:
        world.restart()
    requested += world.run()
    assert sorted(url for url in requested if url != FEED) == [f"http://a.test/{n}" for n in range(10)]


def test_a_shared_page_is_fetched_for_the_source_that_is_still_active(world):
    world.subscribe("s", FEED)
    world.run(1)
    world.remove("s")
    world.subscribe("other", OTHER)
    assert world.run() == [OTHER, "http://a.test/9"]


def test_removing_and_adding_again_doubles_nothing(world):
    world.subscribe("s", FEED)
    world.run()
    world.remove("s")
    world.run(2)
    world.subscribe("s", FEED)
    assert world.poll_again() == [FEED]
    assert len(world.documents()) == 10


def test_a_purge_deletes_what_only_that_source_had(world):
    world.subscribe("s", FEED)
    world.run()
    world.subscribe("other", OTHER)
    world.run()
    world.remove("s", purge=True)
    world.run()
    [document] = world.documents()
    assert (document.source, document.sources) == ("other", ["other"]) and "word9" in document.text


def test_a_purged_source_leaves_a_shared_document_that_no_feed_offered_it(world):
    for name in "other", "OTHER":
        world.subscribe(name, None)
        world.run()
    world.subscribe("s", FEED)
    world.run()
    for name in "other", "OTHER":
        world.submit(name, ["http://a.test/9"])
        world.run()
    assert world.documents()[-1].sources == ["s", "other", "OTHER"]
    world.remove("other", purge=True)
    world.run()
    assert world.documents()[-1].sources == ["s", "OTHER"]


@pytest.mark.parametrize("crawled_for", [1, 30])
def test_a_source_added_straight_after_its_purge_starts_afresh(world, crawled_for):
    world.subscribe("s", FEED)
    world.run(crawled_for)
    world.remove("s", purge=True)
    world.subscribe("s", FEED)
    assert len(world.run()) == 11
    assert all("word" in document.text for document in world.documents())
    assert (len(world.documents()), world.source("s").documents, world.source("s").pending) == (10, 10, 0)


def test_a_changed_url_is_polled_at_once_and_the_old_one_is_dropped(world):
    world.web["http://a.test/wrong"] = 500
    world.subscribe("s", "http://a.test/wrong")
    world.run(5)
    world.subscribe("s", FEED)
    assert "http://a.test/wrong" not in world.run(120)
    assert world.status().ok


def test_resuming_the_second_of_two_paused_sources_goes_on_with_their_shared_pages(world):
    world.subscribe("s", FEED)
    world.run(1)
    world.subscribe("other", OTHER)
    world.run(0.5)
    for name in "s", "other":
        world.set_enabled(name, False)
    assert "http://a.test/9" not in world.run()
    world.set_enabled("other", True)
    assert world.run() == ["http://a.test/9"]
