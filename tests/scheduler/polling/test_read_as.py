"""`read_as`, over many polls and edits."""

from msgspec import structs

from tests.support.pages import article, entry, rss

URL, FEED = "http://a.test/page", "http://a.test/feed"
LIST = f"<link rel=alternate type=application/rss+xml href={FEED}><h2><a href=/story/1>One</a></h2>"


def poll(world, content):
    world.web[URL] = content
    requested = world.poll_again()
    [document] = world.documents()
    return structs.replace(document, fetched_at=None), requested


def test_each_price_is_stored_at_once_and_no_link_is_followed(world):
    world.subscribe("s", URL, read_as="page")
    for price in "1299", "1499", "1299":
        document, requested = poll(world, f"{LIST}<p>{price}</p><a rel=next href=?page=2>Next</a>")
        assert (document.text, requested) == (f"One\n\n{price}\n\nNext", [URL])


def test_polls_with_no_news_change_nothing(world):
    world.subscribe("s", URL, read_as="page")
    pages = [f"<p>1299, set {n} minutes ago<input type=hidden value={n}>" for n in range(2, 12)]
    first, *later = (poll(world, each)[0] for each in pages)
    assert later == [first] * 9


def test_an_error_page_changes_nothing_and_a_rewrite_takes_a_second_look(world):
    world.subscribe("s", URL, read_as="page")
    stored, _ = poll(world, article("one", "One"))
    assert poll(world, "<title>One</title>Something went wrong.")[0] == stored
    assert "error of the server" in world.source("s").problem
    document, requested = poll(world, "<title>Closed</title>Goodbye.")
    assert (document.text, requested, world.source("s").problem) == ("Goodbye.", [URL, URL], None)


def test_editing_read_as_keeps_what_is_stored(world):
    world.web |= {
        URL: LIST,
        FEED: rss(entry("One", "/story/1")),
        "http://a.test/story/1": article("one", "One"),
    }
    world.subscribe("s", URL, read_as="list")
    assert world.run() == [URL, "http://a.test/story/1"]
    for read_as, requested, count in (
        ("feed", [URL, FEED], 1),
        ("page", [URL], 2),
        (None, [URL, FEED], 2),
        ("page", [URL], 2),
    ):
        world.subscribe("s", URL, read_as=read_as)
        assert (world.run(), len(world.documents())) == (requested, count)


def test_a_source_that_failed_or_was_a_feed_can_be_watched(world):
    world.web |= {URL: "<p>1299</p>", FEED: rss()}
    for read_as in "feed", "page":
        world.subscribe("s", URL, read_as=read_as)
        world.subscribe("feed", FEED, read_as=read_as)
        world.run()
        assert ("names no feed" in (world.source("s").problem or "")) == (read_as == "feed")
    assert (len(world.documents()), world.source("feed").problem) == (2, None)
