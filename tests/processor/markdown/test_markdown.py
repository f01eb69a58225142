"""A text gets back the structure that it has in its response, and never more than that."""

import json
from html import escape

import pytest
import turbohtml
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mole.messages import Body
from mole.settings import Settings
from mole_admin.documents.formats import paragraphs_as_html, paragraphs_as_markdown
from mole_processor.content.html_text import html_to_text
from mole_processor.markdown.request import AddStructure
from mole_processor.workers.protocol import Limits
from tests.support.reading import URL, documents

LIMITS = Limits.of(Settings())
PROSE = "The swing bridge carries traffic again after two winters of repairs to its turning gear and deck."
render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def structured(content, text=None, form="markdown", url=URL, title=None):
    return AddStructure(text or html_to_text(content), url, title, (Body(URL, content.encode()),), form).run(
        LIMITS
    )


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (
            "<h2>Tolls</h2><p>Pay <b>now</b>, <i>or</i> <code>a*b</code>.",
            "## Tolls\n\nPay **now**, *or* `a*b`.",
        ),
        ("<p>See <a href='../map?a=1&amp;b'>the map</a>.", "See [the map](https://example.com/map?a=1&b)."),
        ("<p><a href='javascript:go()'>Go</a> on", "Go on"),
        ("<ul><li>Cars<ul><li>Vans</ul><li>Boats</ul>", "- Cars\n  - Vans\n- Boats"),
        ("<ol start=3><li>Stop<li>Pay</ol>", "3. Stop\n4. Pay"),
        ("<blockquote><p>One<p>Two</blockquote>", "> One\n>\n> Two"),
        ("<p>One<br>Two", "One  \nTwo"),
        ("<pre class=language-py>if a:\n    b('```')\n\nc</pre>", "````py\nif a:\n    b('```')\n\nc\n````"),
        (
            "<table><tr><th>Kind<th>Day<th>Night<tr><td>Car|van<td><td>2</table>",
            "| Kind | Day | Night |\n| --- | --- | --- |\n| Car\\|van |  | 2 |",
        ),
        ("<table><tr><td><h2>A layout</h2><td><p>Its text</table>", "## A layout\n\nIts text"),
    ],
)
def test_structure(html, markdown):
    assert structured(html) == markdown


def test_only_the_stored_text_is_given_and_a_table_of_contents_is_not_taken_for_it():
    page = f"<ul><li><a href=#t>Tolls</a><li><a href=#h>Hours</a></ul><h2>Tolls</h2><p>{PROSE}<p>Share this"
    assert structured(page, f"Tolls\n\n{PROSE}\n\nFrom *a* row") == f"## Tolls\n\n{PROSE}\n\nFrom \\*a\\* row"


BODY = f"<p>{PROSE}</p><h2>Tolls</h2><p>{PROSE} See <a href='/map'>the map</a>.</p>"
FEED = "<rss><channel><item><link>https://example.com/a</link><description>{}</description></item></channel></rss>"
JSON_FEED = {"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "content_html": BODY}]}


@pytest.mark.parametrize(
    "response",
    [
        f"<nav><a href=/>Home</a></nav><article><h1>The bridge</h1>{BODY}</article>",
        f"<h1>The bridge</h1><noscript>{BODY}</noscript>",
        f"<h1>Bridge</h1><script>state = {json.dumps({'title': 'Bridge', 'body': BODY})}</script>",
        FEED.format(escape(BODY)),
        json.dumps(JSON_FEED),
    ],
    ids=["page", "noscript", "script", "RSS", "JSON Feed"],
)
def test_each_kind_of_response(response):
    [found] = documents(response)
    expected = f"{PROSE}\n\n## Tolls\n\n{PROSE} See [the map](https://example.com/map)."
    assert structured(response, found.text, url=found.url) == expected


@pytest.mark.parametrize(
    "row",
    [
        "<div><b>{0}</b><p><a href=/{0}>Comments</a></div>",
        "<div><p><a href=/{0}>Comments</a></p><b>{0}</b></div>",
        "<item><title>{0}</title><description>&lt;a href=/{0}>Comments&lt;/a></description></item>",
    ],
)
def test_rows_with_the_same_text_keep_their_own_links(row):
    rows = "".join(map(row.format, "abc"))
    response = f"<rss><channel>{rows}</channel></rss>" if "<item>" in row else rows
    for title in "abc":
        assert structured(response, "Comments", title=title) == f"[Comments](https://example.com/{title})"


def test_a_line_with_a_formula_keeps_its_structure():
    page = "<h2>Area: <math><msup><mi>r</mi><mn>2</mn></msup></math></h2>"
    assert structured(page, "Area: r^2") == "## Area: r^2"


def test_the_html_has_nothing_of_the_pages_own():
    page = "<p onclick=a() style=b><a href='/\"x' onmouseover=c>&lt;img src=d&gt;</a><img src=e onerror=f>"
    assert structured(page, form="html") == '<p><a href="https://example.com/%22x">&lt;img src=d&gt;</a></p>'


MARKUP = [
    *"*_`[]()<>!#|\\&~-+=.:a1 ",
    "<b>",
    "<!--",
    "&amp;",
    "](//x)",
    "```",
    "1.",
    "---",
    "[a]: b",
    "http://a.b",
]
TEXTS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=6).map("".join).filter(str.strip)
PLACES = ["<p>{}{}", "<p>{}<br>{}", "<h2>{}</h2>{}", "<ul><li>{}<li>{}</ul>", "<pre>{}\n{}</pre>"]
PLACES += ["<p>{}<a href=/a>{}</a>", "<p>{} <code>{}</code>", "<table><tr><td>{}<td>{}<tr><td>a<td>b</table>"]


def shown(html):
    """Its characters, and the elements that hold them."""
    body = turbohtml.parse(html).select_one("body")
    tags = {each.tag for each in body.select("*")} - {"p", "br", "thead", "tbody", "th", "td"}
    return "".join(body.text.split()), tags


@given(st.sampled_from(PLACES), TEXTS, TEXTS)
@example("<p>{}<a href=/a>{}</a>", "!", "a")
@example("<p>{}<span>{}</span>", "<", "img src=x>")
def test_crawled_text_stays_text(place, first, second):
    page = place.format(escape(first), escape(second))
    assert shown(render(structured(page))) == shown(structured(page, form="html"))


@given(st.lists(TEXTS | st.sampled_from(["\n", "\n\n", "    "]), max_size=6).map("".join))
def test_it_stays_text_with_no_response(text):
    assert shown(render(paragraphs_as_markdown(text))) == shown(paragraphs_as_html(text))
