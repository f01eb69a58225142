import json
from pathlib import Path

from tests.support.origin import Reply
from tests.support.pages import article, story_site

URL = "https://www.example.com/feed"


def test_try_shows_a_table_the_matches_the_next_requests_and_what_it_assumed(embedded, origin):
    rows = '<li><a href="/1">河湾镇人民政府通知公告</a><i>2024-03-05 14:30</i>'
    rows += '<li><a href="/2">关于道路施工的通知</a>'
    origin.pages = {
        "/list": Reply(rows.encode("gbk"), headers={"Content-Type": "text/html"}),
        "/item": article("x"),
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


def test_an_edit_that_would_store_items_again_is_pointed_out(embedded):
    def warnings(**fields):
        return embedded.apply(
            {"name": "s", "url": URL, "pages": {"a": {"each": "li", "fields": fields}}}
        ).stderr

    assert warnings(url="a", title="b") == warnings(url="a", title="i") == ""
    assert 'tell the items of "a" apart have changed' in warnings(url="a", id="b")


def test_bad_lines_are_reported_and_a_runaway_regex_fails_only_its_page(embedded, origin):
    origin.pages = {"/good": "<h1>aaab</h1>", "/bad": f"<h1>{'a' * 60}</h1>"}
    embedded.apply(
        {"name": "s", "pages": {"page": {"fields": {"title": {"select": "h1", "regex": "((a+)+b)"}}}}}
    )
    result = embedded(
        "submit", "s", f"{origin.url}/bad", "--file", "-", stdin=f"\nnonsense\n{origin.url}/good\n", code=2
    )
    assert result.stdout == 'Queued 2 pages as "page", 1 bad.\n' and result.stderr.startswith(
        'mole: -:2: "nonsense"'
    )
    run = embedded(
        "run", "--once", MOLE_EXTRACT_TIMEOUT="0.3s", MOLE_ALLOW_NETWORKS=origin.url.removeprefix("http://")
    )
    assert "1 new document, 1 failed" in run.stdout and "MOLE_EXTRACT_TIMEOUT" in run.stderr


def test_a_cursor_stays_where_it_was_unless_all_was_written(embedded, origin):
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    embedded("run", "--once")
    with Path("/dev/full").open("w") as full:
        assert "No space left" in embedded("export", "--cursor", "c", code=1, stdout=full).stderr
    assert len(embedded.documents("--cursor", "c")) == 2
    for arguments, said in {
        ("export", "--cursor", "c", "--source", "s"): "was made with no --source",
        ("export", "--cursor", "sources.json"): "is not a cursor",
        ("export", "--cursor", "nowhere/c"): "No such file",
        ("export", "--follow"): "needs --cursor",
        ("delete",): "Say which documents",
        ("delete", "--id", "7"): "is not the id of a document",
        ("refetch", "s", "--depth", "5"): 'has no "next"',
    }.items():
        assert said in embedded(*arguments, code=2).stderr
