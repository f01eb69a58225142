"""Sources that are not feeds, and pages that are not what they should be, through the whole pipeline."""

import gzip

from tests.support.origin import Reply
from tests.support.pages import article, entry, rss, sitemap, sitemap_index


def test_a_sitemap_and_a_list_share_their_pages_and_no_login_wall_is_indexed(mole, origin):
    wall = "<title>Sign in</title><form><input type=password></form>"
    zipped = gzip.compress(sitemap({"/story/1": None, "/story/2": None, "/story/3": None}).encode())
    origin.pages |= {
        "/sitemap.xml": sitemap_index({"/pages.xml.gz": None}),
        "/pages.xml.gz": Reply(zipped, headers={"Content-Type": "application/gzip"}),
        "/list": "<h2><a href=/story/1>One</a></h2>",
        "/feed": rss(entry("Teaser", "/story/4", summary="From the feed")),
        "/story/1": article("one", "One"),
        "/story/2": article("two", "Two"),
        "/story/3": wall,
        "/story/4": wall,
    }
    mole.apply(
        *(
            {"name": name, "url": f"{origin.url}/{name}", "rate": 100}
            for name in ("sitemap.xml", "list", "feed")
        )
    )
    assert mole("run", "--once").stderr.count("a login wall") >= 2
    found = {each["title"]: (sorted(each["sources"]), each["text"][:13]) for each in mole.documents()}
    assert found == {
        "One": (["list", "sitemap.xml"], "This is the w"),
        "Two": (["sitemap.xml"], "This is the w"),
        "Teaser": (["feed"], "From the feed"),
    }


def test_a_relative_time_keeps_its_first_reading_and_is_no_change(embedded, origin):
    when = {"select": "i", "type": "date"}
    pages = {
        "list": {
            "each": "li",
            "fields": {"title": "b", "published_at": "i"},
            "follow": {"select": "a::attr(href)", "as": "thread", "force": True},
        },
        "thread": {"fields": {"title": "b", "started": when, "replies": "u"}},
    }
    rows = {"list": {"each": "li", "fields": {"id": "b", "published_at": "i", "replies": "u"}}}
    embedded.apply(
        {"name": "a", "url": f"{origin.url}/", "pages": pages},
        {"name": "b", "url": f"{origin.url}/", "pages": rows},
    )
    readings = []
    for ago, replies in ("3小时前", 1), ("昨天 08:00", 2):
        origin.pages["/"] = origin.pages["/t"] = (
            f"<li><b>Hello</b><i>{ago}</i><u>{replies}</u><a href=/t>go</a>"
        )
        summary = embedded("run", "--once").stdout
        documents = embedded.documents()
        readings.append({each["id"]: each["published_at"] or each["fields"]["started"] for each in documents})
    assert readings[0] == readings[1] and len(readings[0]) == 3
    assert sorted(each["fields"].get("replies", "") for each in documents) == ["", "2", "2"]
    assert "2 updated" in summary
