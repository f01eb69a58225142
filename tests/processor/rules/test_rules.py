import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import PageError
from mole.rows import Row
from mole_processor.content.html_text import html_to_text
from mole_processor.documents.merging import merge
from mole_processor.normalizing.numbers import parse_number
from mole_processor.workers.protocol import Limits
from tests.support.reading import documents, read

PAGE = """<html><head><base href="/base/"><script id="data">{"a": "<b>"}</script></head><body>
<h1> The  <em>big</em> news </h1><p class="by">By <b>Ann</b> today</p><i>x</i><i></i><i>y</i><u>z</u>
<div id="story"><p>One &amp; a&nbsp;half<br>lines</p><script>no()</script>
<p class="ad">Buy</p><p>Two</p></div>
<a href="next?a=1&amp;b=2">Seen 1,234 times on 2024-03-05 14:30</a></body></html>"""


@pytest.mark.parametrize("beside_xpath", [False, True])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("h1", "The big news"),
        ("p.by::text", "By"),
        ({"select": "p.by ::text", "many": True}, ["By", "Ann", "today"]),
        ("#story", "One & a half\nlines\n\nTwo"),
        ({"select": "u, i, body > i", "many": True}, ["x", "y", "z"]),
        ({"select": "h2::text, a::attr(href)", "type": "url"}, "https://example.com/base/next?a=1&b=2"),
        ({"select": "a", "regex": "Seen ([0-9,]+)", "type": "number"}, 1234),
        ({"select": "a", "type": "date"}, "2024-03-05T06:30:00Z"),
        ({"regex": 'class="(by)"'}, "by"),
        ("script#data", '{"a": "<b>"}'),
        ({"xpath": "//p[@class='by']/b/text()"}, "Ann"),
        ({"xpath": "count(//i)"}, 3),
        ("h2", None),
    ],
)
def test_values_in_html(rule, expected, beside_xpath):
    fields = {"value": rule} | ({"other": {"xpath": "//nothing"}} if beside_xpath else {})
    [document] = documents(PAGE, {"fields": fields, "remove": [".ad"]}, timezone="Asia/Shanghai")
    assert document.fields.get("value") == expected


def test_standard_fields_have_their_own_types():
    fields = {
        "title": "#story",
        "text": {"select": "#story p", "many": True},
        "tags": "i",
        "image": "a::attr(href)",
    }
    [document] = documents(PAGE, {"fields": fields}, tags=["mine"])
    assert (document.title, document.tags) == ("One & a half lines Buy Two", ["x", "y", "mine"])
    assert document.text.endswith("Buy\n\nTwo") and document.image.startswith("https://example.com/base/")
    assert (document.url, document.site, document.fields) == (
        "https://example.com/dir/page",
        "example.com",
        {},
    )


@pytest.mark.parametrize("each", ["tr", {"xpath": "//tbody/tr"}])
def test_rows_are_read_within_each_and_a_required_value_drops_a_row(each):
    table = "<table><tr><th>Head<tr data-id=1><td><a href=/a>A</a><td>5"
    table += "<tr data-id=2><td><a href=/b>B</a><td></table>"
    fields = {
        "id": "::attr(data-id)",
        "url": {"select": "a::attr(href)", "required": True},
        "n": "td:nth-child(2)",
    }
    assert [(each.url, each.fields) for each in documents(table, {"each": each, "fields": fields})] == [
        ("https://example.com/a", {"id": "1", "n": "5"}),
        ("https://example.com/b", {"id": "2"}),
    ]


def test_an_item_is_its_id_else_its_url_else_its_content():
    def ids(*items):
        kind = {"each": "@", "fields": {"id": "id", "url": "url", "title": "title", "n": "n"}}
        return [document.id for document in documents(json.dumps(items), kind)]

    assert ids({"id": 1, "url": "/a"}) == ids({"id": "1", "url": "/b"}) != ids({"id": 2, "url": "/a"})
    assert ids({"url": "/a", "n": 1}) == ids({"url": "/a?utm_source=x", "n": 2})
    assert ids({"n": 1}) == ids({"n": 1}, {"n": 1}) != ids({"n": 2})
    assert (
        len(
            ids({"url": "/a", "title": "A"}, {"url": "/a", "title": "A", "n": 1}, {"url": "/a", "title": "B"})
        )
        == 2
    )


def test_xml_ignores_the_default_namespace_and_knows_the_pages_prefixes():
    xml = """<?xml version="1.0"?><list xmlns="urn:a" xmlns:g="urn:g"><item no="7"><name>A &amp; B</name>
    <g:price>1.234,50 EUR</g:price><body><![CDATA[<p>One</p><p>Two</p>]]></body></item></list>"""
    fields = {"title": "name", "no": "@no", "price": {"select": "g:price", "type": "number"}, "none": "h:x"}
    [item] = documents(
        xml, {"each": "//item", "fields": fields | {"text": {"select": "body", "type": "html"}}}
    )
    assert (item.title, item.text, item.fields) == ("A & B", "One\n\nTwo", {"no": "7", "price": 1234.5})


@pytest.mark.parametrize("padding", ["{}", "callback({});"])
def test_json_keeps_its_own_types(padding):
    item = {"name": 42, "n": {"left": 0}, "on": False, "tags": ["a", "b"], "big": 2**70, "at": 1709620200000}
    fields = {"title": "name", "stock": "n.left", "on": "on", "tags": "tags", "all": "tags", "big": "big"}
    kind = {"each": "data.items", "fields": fields | {"published_at": "at"}}
    [found] = documents(padding.replace("{}", json.dumps({"data": {"items": [item, None]}})), kind)
    assert (found.title, found.tags, found.published_at) == ("42", ["a", "b"], "2024-03-05T06:30:00Z")
    assert found.fields == {"stock": 0, "on": False, "all": ["a", "b"], "big": str(2**70)}


def test_follow_offers_each_web_link_once_and_gives_no_document():
    links = (
        '<a href="a">1</a><a href="a#x">2</a><a href="mailto:x@example.com">3</a><a>4</a><a href="/b">5</a>'
    )
    _, page = read(links, {"follow": {"select": "a::attr(href)", "as": "other", "age": "1h"}})
    assert [(offer.url, offer.kind, offer.age) for offer in page.offers] == [
        ("https://example.com/dir/a", "other", 3600),
        ("https://example.com/b", "other", 3600),
    ]
    assert page.document is None and not page.keep_validators


def test_a_missing_required_value_fails_the_page_and_names_the_rule():
    with pytest.raises(PageError, match=r'first\.fields\.price \("\.price"\)'):
        read(PAGE, {"fields": {"price": {"select": ".price", "required": True}}})


def test_limits_on_offers_and_text():
    with pytest.raises(PageError, match="MOLE_MAX_OFFERS"):
        read(
            "<a href=1></a><a href=2></a><a href=3></a>",
            {"follow": "a::attr(href)"},
            Limits(2, 100, 10, 1000, 10),
        )
    [document] = documents("<p>" + "桥" * 50, {"fields": {"text": "p"}}, limits=Limits(2, 100, 10, 1000, 10))
    assert (document.text, document.fields) == ("桥" * 33, {"truncated": True})


def test_the_page_wins_then_the_row_then_the_guess():
    row, guessed = (
        {"title": "row", "author": "row", "text": "short"},
        {"author": "guess", "text": "the longer"},
    )
    assert merge({"title": "page"}, Row(row), guessed) == {"title": "page", "author": "row", "text": "short"}
    assert merge({}, Row(row, from_feed=True), guessed)["text"] == "the longer"


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *{
            "$1,234.50": 1234.5,
            "1.234,50 €": 1234.5,
            "1 234 567": 1234567,
            "12,5": 12.5,
            "0,125": 0.125,
        }.items(),
        *{"-3 °C": -3, "SKU-12": 12, "costs 5.": 5, ".5": 0.5, "1.234.567": 1234567, "none": None}.items(),
    ],
)
def test_numbers(text, number):
    assert parse_number(text) == number


@given(st.integers(-(10**12), 10**12), st.sampled_from([(",", "."), (".", ","), (" ", ",")]))
def test_any_price_reads_back(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", "".join(marks)))
    assert parse_number(f"Price: {text} each") == pytest.approx(cents / 100)


def test_readable_text_keeps_structure_and_drops_control_characters():
    html = '<ul><li title="a>b">a<li>b</ul><pre>if x:\n    y &lt; 1</pre>'
    html += "<table><tr><td>1<td>2</table>\x1b[0m<!-- <p> -->"
    assert html_to_text(html) == "a\nb\n\nif x:\n    y < 1\n\n1 2\n\n[0m"


@pytest.mark.parametrize(
    "xml",
    [
        "<div><row>1</row><feed><row>2</row></feed></div>",
        "<a><row>1</row><!-- <?xml version='1.0'?> --><row>2</row></a>",
    ],
)
def test_well_formed_xml_is_read_whole_whatever_it_resembles(xml):
    found = documents(xml, {"format": "xml", "each": "//row", "fields": {"title": "."}})
    assert [each.title for each in found] == ["1", "2"]
