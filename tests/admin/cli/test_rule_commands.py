import json

from tests.support.origin import Reply
from tests.support.pages import article

URL = "https://www.example.com/feed"


def test_try_shows_a_table_the_matches_the_next_requests_and_what_it_assumed(embedded, origin):
    rows = '<li><a href="/1">河湾镇人民政府通知公告</a><i>2024-03-05 14:30</i>'
    rows += '<li><a href="/2">关于道路施工的通知</a>'
    origin.pages = {
        "/list": Reply(rows.encode("gbk"), headers={"Content-Type": "text/html"}),
        "/item": article("x", "河湾镇人民政府通知公告").encode("gbk"),
    }
    listing = {
        "each": "li",
        "fields": {"title": "a", "published_at": "i", "n": {"select": "a::attr(href)", "regex": "[0-9]+"}},
        "detail": {"as": "item", "template": "/item"},
        "next": {"template": "?p=${page}"},
    }
    pages = {"list": listing, "item": {"body": {"n": "${n}"}, "format": "article"}}
    source = {"name": "s", "url": origin.url + "/list?topic=roads", "pages": pages}
    result = embedded("try", "-", stdin=json.dumps(source))
    lines = [" ".join(line.split()) for line in result.stdout.replace(origin.url, "").splitlines()]
    assert set(lines) >= {
        "# title published_at n",
        "2 关于道路施工的通知 - 2",
        "list.each 2 li",
        "list.fields.published_at 1 of 2 i",
        "list, page 2 GET /list?p=2",
        'item POST /item {"n":"2"}',
    }
    zone, encoding, dropped = result.stderr.splitlines()
    assert '"2024-03-05 14:30" names no time zone' in zone and "gb18030 was assumed" in encoding
    assert "drops topic from the URL" in dropped
    stated = source | {"url": origin.url + "/list", "timezone": "UTC", "encoding": "gbk"}
    assert embedded("try", "-", stdin=json.dumps(stated)).stderr == ""
    assert "title: 河湾镇" in embedded("try", "-", "--page", "item", stdin=json.dumps(stated)).stdout
    assert origin.requests[-1].body == b'{"n":"1"}'


def test_a_dry_run_says_what_pruning_would_do(embedded):
    embedded.apply({"name": "old", "url": URL}, {"name": "kept", "url": URL})
    before = embedded.lines("sources", "--json")
    wanted = json.dumps([before[0] | {"every": "1h"}, {"name": "new", "url": URL}])
    assert embedded("apply", "-", "--dry-run", "--prune", stdin=wanted).stdout.splitlines() == [
        "kept would be updated: every",
        "new would be created",
        "old would be paused",
        "3 sources: 1 would be created, 1 would be paused, 1 would be updated. Nothing was changed.",
    ]
    assert embedded.lines("sources", "--json") == before
    embedded("apply", "-", "--prune", stdin=wanted)
    assert [each["enabled"] for each in embedded.lines("sources", "--json")] == [True, True, False]


def test_an_edit_that_would_store_items_again_is_refused(embedded, origin):
    origin.pages["/"] = "<h1>Tides</h1>"
    pages = {"a": {"body": {"port": 1}, "fields": {"title": "h1"}}}
    embedded.apply({"name": "s", "url": origin.url, "pages": pages})
    embedded("run", "--once")
    edited = embedded("sources", "--json").stdout.replace('"port":1', '"port":2')
    for options in [], ["--dry-run"]:
        assert "mole remove s --purge" in embedded("apply", "-", *options, stdin=edited, code=2).stderr
