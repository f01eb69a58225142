import json
from contextlib import suppress
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.decoding import decode
from mole.errors import PageError
from mole_processor.dates import parse_date
from tests.support.pages import article, entry, rss
from tests.support.reading import documents, read

RSS = """<rss version="2.0" xmlns:c="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel><language>en</language><item><title>Fish &amp;amp; chips</title><link>/fish</link>
<dc:creator>Ann</dc:creator>
<pubDate>Tue, 05 Mar 2024 01:30:00 EST</pubDate><description>Short</description><category>food</category>
<c:encoded><![CDATA[<p>One</p><p>Two</p>]]></c:encoded><enclosure url="/a.mp3"/></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en" xml:base="/x/">
<author><name>Ann</name></author>
<entry xml:base="../"><title type="html">Fish &amp;amp; &lt;b>chips&lt;/b></title><link rel="edit" href="no"/>
<link href="fish"/><link rel="enclosure" href="a.mp3"/><published>2024-03-05T14:30:00+08:00</published>
<summary>Short</summary><category term="food"/><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
<p>One</p><p>Two</p></div></content></entry></feed>"""
JSON_ITEM = {
    **{"id": 1, "url": "/fish", "title": "Fish & chips", "summary": "Short", "content_html": "<p>One<p>Two"},
    **{"date_published": "2024-03-05T06:30:00Z", "tags": ["food"], "attachments": [{"url": "/a.mp3"}]},
}
JSON_FEED = {"version": "https://jsonfeed.org/version/1.1", "language": "en", "authors": [{"name": "Ann"}]}


@pytest.mark.parametrize("feed", [RSS, ATOM, json.dumps(JSON_FEED | {"items": [JSON_ITEM]})], ids=str.__len__)
def test_each_format_gives_the_same_entry(feed):
    [found] = documents(feed, content_type="text/html")
    assert (found.url, found.title, found.author) == ("https://example.com/fish", "Fish & chips", "Ann")
    assert (found.text, found.summary, found.published_at) == ("One\n\nTwo", "Short", "2024-03-05T06:30:00Z")
    assert (found.language, found.tags, found.enclosures) == ("en", ["food"], ["https://example.com/a.mp3"])


def test_rdf():
    rdf = """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
    <channel><items><r:Seq/></items></channel>
    <item r:about="1"><title>A</title><link>/a</link></item></r:RDF>"""
    assert [(each.title, each.url) for each in documents(rdf)] == [("A", "https://example.com/a")]


def test_a_feed_that_is_not_well_formed_is_still_read():
    feed = "\n<b>Warning</b>" + rss(
        "<item><title>R&D&nbsp;caf&eacute;\x08 &lt;3</title><link>/?a=1&copy=2</link></item>"
    )
    assert [(each.title, each.url) for each in documents(feed)] == [
        ("R&D café <3", "https://example.com/?a=1&copy=2")
    ]


def test_no_entity_reads_a_file(tmp_path):
    (tmp_path / "private").write_text("private")
    doctype = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    feed = doctype + "<rss><item><title>&x;</title></item></rss>"
    assert [each.title for each in documents(feed)] == ["&x;"]


def test_match_and_full_text():
    feed = rss(entry("A", "/news/a"), entry("B", "/sport/b"))
    [fetched], [unfetched] = (read(feed, match="/news/", full_text=on)[1].offers for on in (True, False))
    assert (fetched.url, unfetched.url) == ("https://example.com/news/a", None)


def test_an_article_comes_without_its_furniture():
    data = {
        "@graph": [
            {"@type": "NewsArticle", "author": {"@id": "p"}, "datePublished": "2024-03-05"},
            {"@id": "p", "name": "Ann"},
        ]
    }
    page = f"""<html lang="en"><title>Bridge reopens at last | Gazette</title>
    <meta property="og:image" content="/i.jpg">
    <script type="application/ld+json">{json.dumps(data)}</script><div class="menu"><a href="/">Home</a></div>
    <div><h1>Bridge reopens at last</h1><p>The swing bridge carries traffic again after two winters.</p>
    <div class="share-bar">Share this</div><p>The work cost less than the council had feared.</p></div>
    <div id="comments"><p>{"I have a great deal to say about this. " * 5}</p></div>"""
    [found] = documents(page)
    assert (found.title, found.author, found.published_at) == (
        "Bridge reopens at last",
        "Ann",
        "2024-03-05T00:00:00Z",
    )
    assert (found.language, found.image) == ("en", "https://example.com/i.jpg")
    assert found.text.split("\n\n") == [
        "The swing bridge carries traffic again after two winters.",
        "The work cost less than the council had feared.",
    ]


def test_a_page_with_no_article_has_no_text():
    assert documents("<title>Empty</title><nav><a href='/'>Home</a></nav>")[0].text is None


@pytest.mark.parametrize(
    ("content", "content_type", "text"),
    [
        ("镕铁".encode("gbk"), "text/html; charset=GB2312", "镕铁"),
        (b"<meta charset=latin1>\x93a\x94", "", "<meta charset=latin1>“a”"),
        ("é".encode("utf-8-sig"), "text/html; charset=latin1", "é"),
        ("é".encode("utf-16"), "", "é"),
        (
            "河湾大桥今天上午恢复通行，过河时间缩短到五分钟。".encode("gbk"),
            "",
            "河湾大桥今天上午恢复通行，过河时间缩短到五分钟。",
        ),
    ],
)
def test_decoding(content, content_type, text):
    assert decode(content, content_type).text == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tue, 5 Mar 24 06:30 GMT", "2024-03-05T06:30:00Z"),
        ("Posted March 5th, 2024 at 2:30 p.m.", "2024-03-05T06:30:00Z"),
        ("2024年3月5日 14:30", "2024-03-05T06:30:00Z"),
        ("2024-03-05T01:00:00.123-05:30", "2024-03-05T06:30:00Z"),
        ("1709620200", "2024-03-05T06:30:00Z"),
        ("2024-03-05", "2024-03-04T16:00:00Z"),
        *((unknown, None) for unknown in ("01/02/2024", "2024-13-45", "0001-01-01T00:00:00Z", "soon")),
    ],
)
def test_dates(text, expected):
    assert parse_date(text, ZoneInfo("Asia/Shanghai")) == expected


@given(st.sampled_from([RSS, ATOM, json.dumps(JSON_FEED | {"items": [JSON_ITEM]}), article("x")]), st.data())
def test_a_damaged_page_gives_documents_that_can_be_stored_or_a_page_error(sample, data):
    content = sample.encode()
    for _ in range(3):
        at = data.draw(st.integers(0, len(content)))
        junk = data.draw(st.binary(max_size=3) | st.sampled_from([b"<", b"&#0;", b"\\ud800", b"]]>", b'"']))
        content = content[:at] + junk + content[at + data.draw(st.integers(0, 9)) :]
    with suppress(PageError):
        assert b"\\u0000" not in msgspec.json.encode(documents(content))
