"""Crawls, throttling and compaction, by the `mole` command against a real origin."""

from datetime import datetime

from benchmarks import focused
from tests.support.origin import Reply, redirect
from tests.support.pages import article, rss, story_site
from tests.support.recipes import apply_example, paths, poll


def test_a_focused_crawl_of_pythons_documentation_beats_breadth_first_on_each_topic(python_docs):
    results = list(focused.compare(python_docs))
    assert len(results) == 3 and all(
        each.focused > max(each.breadth_first, each.relevant / 2) for each in results
    )


def test_the_example_crawls_a_site_and_obeys_its_robots_headers(mole, origin):
    links = ("a", "hidden", "others", "old/1", "file", "/shop")
    origin.pages |= {
        "/manual/": article("start") + "".join(f"<a href={link}>x</a>" for link in links),
        "/manual/a": article("one"),
        "/manual/hidden": Reply(article("two"), headers={"X-Robots-Tag": "noarchive, noindex"}),
        "/manual/others": Reply(article("three"), headers={"X-Robots-Tag": "otherbot: nofollow, noindex"}),
        "/manual/file": Reply(b"%PDF-1.4\0\0", headers={"Content-Type": "application/pdf"}),
    }
    apply_example(mole, origin, "crawl")
    tried = mole("try", "manual")
    assert f"{origin.url}/manual/others" in tried.stdout and "leaves out 3 links" in tried.stderr
    assert len(poll(mole, origin)) == 5 and mole.status()["sources"][0]["failed"] == 0
    assert sorted(each["url"].rpartition("/")[2] for each in mole.documents()) == ["", "a", "others"]
    ruled = {
        "name": "manual",
        "url": f"{origin.url}/manual/",
        "crawl": True,
        "pages": {"a": {"format": "article"}},
    }
    mole.apply(ruled)
    poll(mole, origin)
    assert len(mole.documents()) == 3


def test_a_compacted_page_is_not_fetched_again_and_can_be_searched_exported_and_deleted(mole, origin):
    source = {"name": "s", "url": story_site(origin, 3)}
    mole.apply(source)
    poll(mole, origin)
    mole.apply(source | {"compact_after": "0s"})
    poll(mole, origin)
    assert "compact_after" in mole("why", f"{origin.url}/story/1").stdout
    story_site(origin, 4)
    mole.apply(source | {"compact_after": "1d"})
    assert paths(poll(mole, origin)) == ["/feed", "/story/3"]
    assert len(mole.documents()) == 4 and len(mole.documents("--cursor", "cursor")) == 1
    [hit] = mole.lines("search", "word1", "--json")
    assert "Deleted 1 document" in mole("delete", "--id", hit["id"]).stdout
    story_site(origin, 5)
    assert paths(poll(mole, origin)) == ["/feed", "/story/4"]
    assert not mole.lines("search", "word1", "--json") and mole.status()["sources"][0]["documents"] == 4


def test_a_move_a_410_and_a_pause_are_obeyed_and_reported(embedded, origin, new_origin):
    mole, busy = embedded, new_origin()
    origin.pages |= {
        "/old": redirect("/feed", 308),
        "/passing": redirect("/feed"),
        "/gone": Reply(status=410),
        "/feed": rss(),
    }
    busy.pages["/feed"] = Reply(status=429, headers={"Retry-After": "600"})
    mole.apply(*({"name": name, "url": f"{origin.url}/{name}"} for name in ("old", "passing", "gone")))
    mole("add", f"{busy.url}/feed")
    output = mole("run", "--once").stderr
    assert "410 Gone" in output and "is left alone until" in output
    assert paths(poll(mole, origin)) == ["/feed", "/feed", "/passing"] and busy.paths().count("/feed") == 1
    assert "410 Gone" in mole("sources").stderr
    status = mole("status").stdout
    assert all(
        part in status for part in ("gone: paused, since", "has moved for good", "has asked for a pause")
    )


def test_auto_obeys_cache_control_of_a_200_and_of_a_304(embedded, origin):
    embedded("add", f"{origin.url}/feed", "--every", "auto")
    for hours in 10, 20:
        origin.pages["/feed"] = Reply(
            rss(), headers={"Cache-Control": f"public, max-age={hours * 3600 + 60}", "Age": "60"}
        )
        [seen] = poll(embedded, origin)
        [source] = embedded.status()["sources"]
        wait = datetime.fromisoformat(source["next_poll_at"]) - datetime.fromisoformat(source["polled_at"])
        assert hours <= wait.total_seconds() / 3600 <= hours * 1.5 and seen.status == (
            200 if hours == 10 else 304
        )
