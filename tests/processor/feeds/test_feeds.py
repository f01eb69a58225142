import gzip
import json
import random
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.errors import PageError
from mole_processor.content.sniffing import sniff
from mole_processor.feeds import read_feed
from mole_processor.normalizing.page_context import PageContext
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


def only(item, root='<rss version="2.0"><channel><item>{}</item></channel></rss>'):
    [found] = documents(root.format(item))
    return found


def only_atom(entry):
    return only(entry, '<feed xmlns="http://www.w3.org/2005/Atom"><entry>{}</entry></feed>')


FIRST = "<item><title>A</title><description>{}</description><link>/a</link></item>"
SECOND = "<item><title>B</title><link>/b</link></item>"


@pytest.mark.parametrize(
    ("description", "summary"),
    [
        ("One<br>Two <img src=x.png>", "One\nTwo"),
        ("<p>One<p>Two</div></div>", "One\n\nTwo"),
        ("3 < 5 & 7 > 2", "3 < 5 & 7 > 2"),
        ("one\x0btwo\x00&#1;&#x1f;three", "one two three"),
        ("&#55357;&#56832; &hellip;&#146;", "😀 …’"),
        ("<![CDATA[&#xD83D;&#xDE00;]]> &", "😀 &"),
        ("<![CDATA[never closed", "never closed"),
        ("<![CDATA[<b>a</b> &amp; b]]> & c", "a & b & c"),
        ("&amp;lt;p&amp;gt;Twice&amp;lt;/p&amp;gt;", "Twice"),
        ("cafÃ© â€” twice", "café — twice"),
        ("One\nline\n\n  Two", "One line\n\nTwo"),
        ("Â is a letter, and so is é", "Â is a letter, and so is é"),
    ],
)
def test_a_fault_in_one_entry_costs_neither_it_nor_the_next(description, summary):
    first, second = documents(rss(FIRST.format(description), SECOND))
    assert (first.summary, first.url) == (summary, "https://example.com/a")
    assert (second.title, second.url) == ("B", "https://example.com/b")


@pytest.mark.parametrize(
    "feed",
    [
        "<br />\n<b>Notice</b>: Undefined index<br />" + rss(SECOND).partition("?>")[2],
        "<html><body>Deprecated</body></html>\n" + rss(SECOND),
        " " * 20_000 + "\ufeff" + rss(SECOND),
        "<!-- <html> -->" + rss(SECOND) + "<script>tracker()</script>",
        '<!DOCTYPE rss PUBLIC "-//Netscape//DTD RSS 0.91//EN" "rss.dtd"><rss><channel>' + SECOND,
        '<!DOCTYPE rss [<!ENTITY b "B"><!ENTITY c "&b;">]><rss>' + SECOND.replace(">B<", ">&c;<") + "</rss>",
        "<RSS><CHANNEL><ITEM><TITLE>B</TITLE><LINK>/b</LINK></ITEM></CHANNEL></RSS>",
        "<rss><item><dc:title>B</dc:title><atom:link href='/b'/></item></rss>",
        '<r:rss xmlns:r="http://backend.userland.com/rss2"><r:item><r:title>B</r:title><r:link>/b</r:link>'
        "</r:item></r:rss>",
        rss(SECOND, FIRST).partition("</link></item></channel>")[0],
        rss(SECOND.replace("</item>", "<x:item xmlns:x='urn:x'><title>No</title></x:item></item>")),
    ],
    ids=range(11),
)
def test_a_feed_is_found_and_read_whatever_surrounds_it(feed):
    found = documents(feed, content_type="text/html")
    assert [(each.title, each.url) for each in found] == [("B", "https://example.com/b")]


def test_a_cdata_that_is_never_closed_does_not_take_in_the_next_entry():
    found = documents(
        rss(FIRST.format("<![CDATA[open]]"), SECOND.replace(">B<", "><![CDATA[B & b]]><")) + "&"
    )
    assert [(each.title, each.summary) for each in found] == [("A", "open"), ("B & b", None)]


def test_half_a_character_in_a_broken_tag_is_dropped():
    assert only("<a b='<![CDATA['/><title>A&#xD800;</title><c>]]></c>").title == "A"


def test_an_entry_that_is_never_closed_does_not_hide_the_next():
    found = documents(rss(FIRST.format("x").removesuffix("</item>"), SECOND))
    assert [each.url for each in found] == ["https://example.com/a", "https://example.com/b"]


@pytest.mark.parametrize(
    ("item", "url"),
    [
        ("<guid>https://example.com/g</guid>", "https://example.com/g"),
        ('<guid isPermaLink="true">/g</guid>', "https://example.com/g"),
        ('<guid isPermalink="FALSE">https://example.com/g</guid>', None),
        ("<guid>https://example.com/g</guid><link>\n /l \n</link>", "https://example.com/l"),
        ("<link><![CDATA[/l?a=1&amp;b=2]]></link>", "https://example.com/l?a=1&b=2"),
        ("<link>www.example.org/l</link>", "https://www.example.org/l"),
        ("<link>javascript:alert(1)</link><guid>42</guid>", None),
        ('<link xml:base="https://other.example/x/">l</link>', "https://other.example/x/l"),
    ],
)
def test_an_entrys_link(item, url):
    assert only(f"<title>T</title>{item}").url == url


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<content>a &lt;b&gt; &amp;amp;\n\n  c</content>", "a <b> &amp;\n\nc"),
        ('<content type="html">a &lt;b&gt;b&lt;/b&gt; &amp;amp;</content>', "a b &"),
        (
            '<content type="xhtml"><h:div xmlns:h="http://www.w3.org/1999/xhtml"><h:script src="x"/>'
            "<h:p>a</h:p><h:p>b<h:br/>&lt;c&gt;</h:p></h:div></content>",
            "a\n\nb\n<c>",
        ),
        ('<content type="text/html" mode="base64">PHA+YTwvcD4=</content>', "a"),
        ('<content type="image/png">iVBORw0KGgo=</content>', None),
    ],
)
def test_atoms_text_types(content, text):
    assert only_atom(f"<title>T</title>{content}").text == text
    assert only_atom(f"<title>A bare &</title>{content}").text == text


def test_a_podcast_and_media_rss():
    feed = """<rss xmlns:i="http://www.itunes.com/DTDs/Podcast-1.0.dtd" xmlns:m="http://search.yahoo.com/mrss">
    <channel><i:author>The Show</i:author>
    <item><i:title>One</i:title><i:summary>Notes</i:summary><i:image href="/1.jpg"/>
    <enclosure URL="/1.mp3"/></item>
    <item><author>ann@example.com (Ann)</author><m:group><m:title>Two</m:title><m:content url="/2.mp4">
    <m:thumbnail url="/2.jpg"/></m:content><m:description>0:00 In\n1:00 Out</m:description></m:group></item>
    <item><title>Three</title><author>Bo &lt;bo@example.com></author>
    <m:content url="/3.jpg" medium="image"/></item>
    </channel></rss>"""
    found = [
        (each.title, each.author, each.summary, each.image, *each.enclosures) for each in documents(feed)
    ]
    site = "https://example.com"
    assert found == [
        ("One", "The Show", "Notes", f"{site}/1.jpg", f"{site}/1.mp3"),
        ("Two", "Ann", "0:00 In\n1:00 Out", f"{site}/2.jpg", f"{site}/2.mp4"),
        ("Three", "Bo", None, f"{site}/3.jpg", f"{site}/3.jpg"),
    ]


def test_a_json_feed_with_loose_types_and_no_version():
    item = {
        "id": "https://example.com/a",
        "title": 1984,
        "author": "Ann",
        "tags": "one",
        "content_text": "<b>",
    }
    item |= {"date_published": 1709620200000, "attachments": {"url": "/a.mp3"}, "summary": {}, "image": False}
    [found] = documents(json.dumps({"items": [item, None, 7]}))
    assert (found.url, found.title, found.author, found.tags) == (item["id"], "1984", "Ann", ["one"])
    assert (found.text, found.summary, found.image) == ("<b>", None, None)
    assert (found.published_at, found.enclosures) == ("2024-03-05T06:30:00Z", ["https://example.com/a.mp3"])


LAUGHS = "".join(f'<!ENTITY l{n + 1} "{f"&l{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            f'<!DOCTYPE rss [<!ENTITY l0 "ha">{LAUGHS}]><rss><item><title>&l9;</title></item></rss>',
            "entity bomb",
        ),
        (
            f'<!DOCTYPE rss [<!ENTITY a "{"a" * 30_000}">]><rss><title>{"&a;" * 50_000}</title></rss>',
            "entity bomb",
        ),
        ('<!DOCTYPE rss [<!ENTITY a "&a;">]><rss><item><title>&a;</title></item></rss>', "entity bomb"),
        (rss(SECOND, "<x>" * 5000, SECOND), "cannot be read as XML"),
        (random.Random(1).randbytes(5000), "not text"),
        (gzip.compress(b"<rss>" + b" " * 60 * 2**20, 1), "MOLE_MAX_BODY"),
        (gzip.compress(rss(SECOND).encode())[:-12], "cut short"),
        ('{"items": [{"sku": 1}]}', "not a JSON Feed"),
        (" \n", "empty"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_fails_with_a_reason(content, reason):
    with pytest.raises(PageError, match=reason):
        documents(content)


PIECES = st.sampled_from(
    [
        *("<rss>", "<feed xmlns='http://www.w3.org/2005/Atom'>", "<item>", "</item>", "<entry>", "</entry>"),
        *(
            "<title>",
            "</title>",
            "<link>",
            "</link>",
            "<link href='",
            "'/>",
            "<pubDate>",
            "</pubDate>",
            "<a:b>",
        ),
        *("<content type='html' mode='base64'>", "</content>", "<![CDATA[", "]]>", "<!--", "<?xml ", "?>"),
        *(
            "<!DOCTYPE x [<!ENTITY e '",
            "'>]>",
            "&e;",
            "&#xD800;",
            "&#99999999;",
            " xml:base='//",
            "2024-03-05",
        ),
        *(
            '{"version":"jsonfeed","items":[{',
            '"url":',
            '"tags":',
            '"author":',
            "1e999",
            "[",
            "]",
            "}]}",
            '"',
        ),
    ]
)


@settings(max_examples=400)
@given(st.lists(PIECES | st.text(max_size=4), max_size=25).map("".join))
def test_the_feed_reader_raises_only_its_own_error(text):
    with suppress(PageError):
        for found in read_feed(text, sniff(text, ""), PageContext("https://example.com/", now=1e9)):
            assert all(found.fields.values())


@given(st.sampled_from([RSS, ATOM, json.dumps(JSON_FEED | {"items": [JSON_ITEM]}), article("x")]), st.data())
def test_a_damaged_page_gives_documents_that_can_be_stored_or_a_page_error(sample, data):
    content = sample.encode()
    for _ in range(3):
        at = data.draw(st.integers(0, len(content)))
        junk = data.draw(st.binary(max_size=3) | st.sampled_from([b"<", b"&#0;", b"\\ud800", b"]]>", b'"']))
        content = content[:at] + junk + content[at + data.draw(st.integers(0, 9)) :]
    with suppress(PageError):
        assert b"\\u0000" not in msgspec.json.encode(documents(content))
