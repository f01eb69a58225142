import json

import pytest

from mole.errors import PageError
from mole.requests.page_request import PageRequest
from mole.spec.model import unpack_source
from tests.support.pages import entry, rss
from tests.support.reading import documents, read

ROWS = {"each": "li", "fields": {"title": "a"}}


def next_url(content, rule, kind=ROWS):
    page_cursor = read(content, kind | {"next": rule})[1].next
    return page_cursor and page_cursor.url.removeprefix("https://example.com")


def test_a_template_takes_fields_in_any_order_and_gives_nothing_if_one_is_missing():
    fields = {
        "url": {"template": "/${section}/${id}"},
        "id": "n",
        "section": {"select": "s", "regex": "^[a-z ]+", "template": "all ${value}"},
        "codes": {"select": "codes", "template": "1${value}", "type": "number", "many": True},
        "source": {"template": "wire"},
    }
    rows = [{"n": 7, "s": "sport!", "codes": [1, 2]}, {"n": 8}]
    assert [
        (each.url, each.fields) for each in documents(json.dumps(rows), {"each": "@", "fields": fields})
    ] == [
        (
            "https://example.com/all%20sport/7",
            {"id": 7, "section": "all sport", "codes": [11, 12], "source": "wire"},
        ),
        (None, {"id": 8, "source": "wire"}),
    ]


@pytest.mark.parametrize("identity", [{}, {"url": {"template": "/api"}}])
def test_items_behind_one_url_are_told_apart_by_their_bodies(identity):
    pages = {
        "first": {
            "each": "@",
            "fields": {"code": "@"} | identity,
            "detail": {"as": "item", "template": "/api"},
        },
        "item": {"body": {"code": "${code}"}, "fields": {"title": "name"}},
    }
    job, page = read("[1, 2]", pages["first"], pages=pages)
    source = unpack_source(job.rules)
    assert [PageRequest(source, "item", each.variables).body()[0] for each in page.offers] == [
        b'{"code":1}',
        b'{"code":2}',
    ]
    assert len({each.listed_as for each in page.offers}) == 2


def test_an_entry_stays_known_by_its_link_when_a_template_says_what_to_fetch():
    feed = rss(entry("A", "/a?n=1"))
    [plain], [printed] = (
        read(feed, {"detail": {"as": "other"} | more})[1].offers
        for more in ({}, {"template": "${url}?print=1"})
    )
    assert (printed.key, printed.url) == (plain.key, "https://example.com/a?n=1&print=1")


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("<?xml version='1.0'?><a><b><![CDATA[<li><a>One</a>]]></b></a>", {"unwrap": "//b"}),
        ("<data><b><![CDATA[<li><a>One</a>]]></b></data>", {"unwrap": "//b", "format": "html"}),
        ("<data><b><![CDATA[<li><a>One</a>]]></b></data>", {"unwrap": "//b", "format": "xml"}),
        ('{"html": "<li><a>One<i>x</i></a>"}', {"unwrap": "html", "remove": "i"}),
        ('{"html": "<tr><td><a>One</a>"}', {"unwrap": "html", "each": "tr"}),
        ('<script id="s">window.S = {"li": [{"a": "One"}]};</script>', {"unwrap": "#s", "format": "json"}),
        ('go(); S = {"li": [{"a": "One"}]}; <x', {"unwrap": {"regex": "S = (.*);"}}),
        ("""<div data-s='{"li": [{"a": "One"}]}'>""", {"unwrap": "div::attr(data-s)"}),
        ('var list = {"li": [{"a": "One"}]};', {}),
        ('/**/ typeof cb === "function" && cb({"li": [{"a": "One"}]});', {}),
        (""")]}',\n{"li": [{"a": "One"}]}""", {}),
    ],
)
def test_content_is_read_out_of_its_wrapping(content, keys):
    assert [each.title for each in documents(content, ROWS | keys)] == ["One"]


def test_a_wrapping_with_nothing_in_it_is_an_empty_list_but_no_document():
    assert documents("<p>", ROWS | {"unwrap": "script"}) == []
    with pytest.raises(PageError, match=r'first\.unwrap \("script"\) matched nothing'):
        read("<p>", {"unwrap": "script", "fields": {"title": "name"}})


@pytest.mark.parametrize(
    ("more", "url"),
    [(True, "/p2"), ("x", "/p2"), *((each, None) for each in (False, None, "", 0, [], "False"))],
)
def test_next_ends_on_an_empty_or_false_value(more, url):
    assert (
        next_url(json.dumps({"li": [{"a": 1}], "more": more}), {"select": "more", "template": "/p${page}"})
        == url
    )


@pytest.mark.parametrize(
    ("href", "url"), {"?p=2": "/dir/page?p=2", "#": None, "javascript:;": None, "page": None}.items()
)
def test_next_ends_on_a_link_that_leads_nowhere_new(href, url):
    assert next_url(f'<li><a>One</a></li><link href="{href}">', "link::attr(href)") == url


@pytest.mark.parametrize("rule", ["a:contains('下一页')::attr(href)", "a.next", {"xpath": "//a[@class]"}])
def test_a_link_can_be_found_by_its_text_and_an_element_gives_what_it_links_to(rule):
    page = '<li><a href="/one">One</a></li><a href="/0">上一页</a><a class="next" href="/2"><b>下一页</b></a>'
    kind = {"each": "li", "fields": {"url": "a"}}
    assert next_url(page, rule, kind) == "/2"
    assert [each.url for each in documents(page, kind | {"next": rule})] == ["https://example.com/one"]


def test_the_text_0_is_a_cursor_but_no_flag_and_false_is_no_link():
    page = json.dumps({"li": [{"a": 1}], "at": "0", "link": False})
    assert next_url(page, {"select": "at", "template": "/${value}"}) == "/0"
    assert next_url(page, {"select": "at", "template": "/${page}"}) is next_url(page, "link") is None


def test_rows_that_unwrap_passes_over_are_pointed_out():
    records = "<data><r><![CDATA[<li><a>One</a>]]></r><r><![CDATA[<li><a>Two</a>]]></r></data>"
    assert ["many: true" in each for each in read(records, ROWS | {"unwrap": "r"})[1].warnings] == [True]


def test_next_ends_on_an_empty_page_and_may_be_required():
    assert next_url("<ul></ul>", {"template": "/p${page}"}) is None
    with pytest.raises(PageError, match=r"the required rule first\.next"):
        next_url("<li><a>One</a>", {"select": "b", "required": True})


def test_next_also_looks_beside_what_was_unwrapped_and_in_a_feed():
    content = json.dumps({"html": "<li><a>One</a>", "paging": [{"at": "c"}]})
    rule = {"select": "paging[0].at", "template": "/${value}"}
    assert next_url(content, rule, ROWS | {"unwrap": "html"}) == "/c"
    feed = '<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="/2"/>'
    feed += "<entry><title>A</title></entry></feed>"
    assert next_url(feed, "link[@rel='next']/@href", {"format": "feed"}) == "/2"


@pytest.mark.parametrize(
    ("first", "second", "is_a_change"),
    [
        ("3小时前", "昨天 14:30", False),
        ("an hour ago", "2 days, 3 hours ago", False),
        ("I left 2 years ago", "I left 3 years ago", True),
        ("3 hours", "4 hours", True),
    ],
)
def test_text_that_is_only_a_relative_time_is_no_change(first, second, is_a_change):
    kind = {"each": "li", "fields": {"title": "a", "when": "i"}}
    [before], [after] = (read(f"<li><a>A</a><i>{text}</i>", kind)[1].offers for text in (first, second))
    assert (before.row_hash != after.row_hash) == is_a_change
