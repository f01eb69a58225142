import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, Source
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.reading import documents

TITLE = "Bridge reopens at last"
STORY = [
    "The swing bridge carries traffic again after two winters of repairs to its turning gear and its deck.",
    "The work cost less than the council had feared, and the ferry will keep running until the summer.",
    "Engineers will close it for one night each month, to grease the gear and to check the new bearings.",
]
ONE, TWO, THREE = (f"<p>{paragraph}</p>" for paragraph in STORY)
BODY = ONE + TWO + THREE
HEADLINE = f"<h1>{TITLE}</h1>"
CHATTER = f"<p>{'I have a great deal to say about this, and I mean to say all of it. ' * 4}</p>"
TEASER = "<div><a href='/x'>Another story for you</a><p>It has a summary that is long too.</p></div>"


def read(body, head=f"<title>{TITLE} | Gazette</title>", **keys):
    [found] = documents(f"<!doctype html><html><head>{head}</head><body>{body}</body></html>", **keys)
    return found


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    "body",
    [
        f"<div class=menu><a href=/>Home</a></div><div>{HEADLINE}{BODY}</div><footer>{CHATTER}</footer>",
        f"<article>{HEADLINE}{BODY}<div id=comments>{CHATTER * 9}</div></article>",
        f"<div>{HEADLINE}{BODY}<h2>9 comments</h2>{CHATTER * 9}</div>",
        f"<div class=sideBar>{CHATTER * 3}</div><div>{HEADLINE}<div>{BODY}</div></div>",
        f"<div>{HEADLINE}<div>{BODY}</div></div><div>{TEASER * 12}</div>",
        f"<form><div class='sidebar-layout has-comments tag-ads'>{HEADLINE}{BODY}</div></form>",
        f"<div class=share-wrapper>{BODY}</div>",
        f"{HEADLINE}<article><div class=part>{ONE}{TWO}</div><div class=ad>Buy</div><div"
        f" class=part>{THREE}</div>",
        f"<table><tr><td><a href=/a>A</a><br><a href=/b>B</a><td>{'<br><br>'.join(STORY)}</table>",
        f"<div>{''.join(f'<div>{paragraph}</div>' for paragraph in STORY)}</div>",
        f"<article>{HEADLINE}<p class=byline>By Ann</p>{ONE}<figure><img"
        f" src=a.jpg><div>{STORY[0][::-1]}</div></figure>"
        f"{TWO}<p>Advertisement</p><p hidden>Hidden</p><p>Related: <a href=/r>Ferry fares go up again</a></p>"
        f"<h3>More</h3><ul><li><a href=/1>One</a><li><a href=/2>Two</a></ul>{THREE}<script>code()</script>"
        "<p>Follow us on Twitter for more.</p><div class=share-bar>Share this</div></article>",
        f"<article>{HEADLINE}<p>5 March 2024</p>{'<div>' * 2000}{BODY}",
    ],
    ids=range(12),
)
def test_the_text_is_the_story_in_paragraphs_and_nothing_else(body):
    assert read(body).text.split("\n\n") == STORY


def test_the_parts_of_a_story_keep_their_shape():
    parts = (
        "<h2>Costs</h2><ul><li>Steel<li>Paint</ul><table><tr class=date><td>May<td"
        " class=share>40%<tr><td>June"
        "<td>60%</table><pre>if open:\n    cross()</pre><div class=social-embed><blockquote>At"
        " last!</blockquote></div>"
        "<p><span class=author>Ann</span> says <a href=/x>more</a> of <b>th</b>is &amp; that<span"
        " class=sr-only>"
        "(opens a tab)</span>.</p>"
    )
    assert read(f"<article>{HEADLINE}{ONE}{parts}{TWO}</article>").text.split("\n\n")[1:-1] == [
        *("Costs", "Steel\nPaint", "May 40%\nJune 60%", "if open:\n    cross()", "At last!"),
        "Ann says more of this & that.",
    ]


def test_short_lines_are_text_too():
    assert read(f"{HEADLINE}<div><p>The tide is out,<br>the gulls are in.</p></div>").text == (
        "The tide is out,\nthe gulls are in."
    )


@pytest.mark.parametrize(
    "body", ["<nav><a href='/'>Home</a></nav>", "<div id=app>Loading</div>", f"<footer>{ONE}</footer>"]
)
def test_a_page_with_no_article_has_no_text(body):
    assert read(body).text is None


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (f"<title>{TITLE} - The Gazette</title>", ""),
        (f"<title>The Gazette: {TITLE}</title>", f"<h1><a href=/>The Gazette</a></h1><h2>{TITLE}</h2>"),
        (
            f"<title>{TITLE} | The Harbour Town Evening Gazette</title>",
            f"<h1>The Harbour Town Evening Gazette</h1><h2>{TITLE}</h2>",
        ),
        (f"<title>Gazette | {TITLE}</title><meta property=og:site_name content=Gazette>", ""),
        (f"<title>Gazette</title><meta property=og:title content='{TITLE}'>", ""),
        ("<title>Gazette</title>", HEADLINE),
        ("", f"<svg><title>Icon</title></svg>{HEADLINE}"),
        (f"<title>{TITLE}</title>" + json_ld({"@type": "Article", "headline": "local news item"}), HEADLINE),
        (
            json_ld([{"@type": "NewsArticle", "headline": TITLE}, {"@type": "Article", "headline": "Other"}]),
            "",
        ),
        ("<title>Gazette</title>", f"<div class=title>{TITLE}</div>"),
        (f"<title>{TITLE}</title>" + json_ld({"@type": "Article", "headline": "bridge in town"}), HEADLINE),
    ],
    ids=range(11),
)
def test_the_title_comes_without_the_sites_name(head, body):
    assert read(body + BODY, head).title == TITLE


def test_a_dash_within_a_title_stays():
    title = "Bridges - a short history"
    assert read(f"<h1>{title}</h1>{BODY}", f"<title>{title} - Gazette</title>").title == title


def test_a_chinese_page():
    story = "河湾大桥今天上午恢复通行，过河时间缩短到五分钟。"
    found = read(
        "<div><a href=/>首页</a> 今天是2024年3月9日</div><div><div>河湾大桥今日通车</div>"
        f"<div>时间：2024-03-05 14:30 作者：王明"
        f" 来源：河湾日报</div><div><p>{story}</p><p>{story}</p></div></div>",
        "<title>河湾大桥今日通车_本地新闻_河湾网</title>",
        timezone="Asia/Shanghai",
    )
    assert (found.title, found.author, found.text) == ("河湾大桥今日通车", "王明", f"{story}\n\n{story}")
    assert found.published_at == "2024-03-05T06:30:00Z"


GRAPH = [
    {"@type": "WebSite", "datePublished": "2001-01-01", "author": "Owner"},
    {"@type": ["Thing", "BlogPosting"], "author": [{"@id": "p"}], "datePublished": "2024-03-05T06:30Z"},
    {"@id": "p", "name": "Ann Lee"},
]


@pytest.mark.parametrize(
    ("head", "lines"),
    [
        (json_ld({"@graph": GRAPH}), ""),
        (f'<script type="application/ld+json">//<![CDATA[\n{json.dumps(GRAPH)};//]]></script>', ""),
        (
            "<meta name=Author content='By Ann Lee'><meta property=article:modified_time content=2025-01-01>"
            "<meta property=article:published_time content=2024-03-05T07:30+01:00>",
            "",
        ),
        (
            "<meta property=article:author content=https://social.example/ann>",
            "<p><a rel=author href=/ann>Ann Lee</a> <time datetime=2024-03-05T06:30Z>Tuesday</time></p>",
        ),
        (
            "<meta name=author content=Gazette><meta property=og:site_name content=Gazette>",
            "<p>Updated 9 March 2024</p><p>By Ann Lee | March 5, 2024 6:30 am</p>",
        ),
        ("", "<p class=byline>By Ann Lee</p><p>Updated June 1, 2024 · Published March 5, 2024 06:30</p>"),
        (
            "",
            "<table><tr><td>成文日期：<td>2024年2月1日<td>发布日期：<td>2024年3月5日 06:30<td>作者：Ann"
            " Lee</table>",
        ),
        ("", "<footer>Posted on 5 March 2024, 06:30 by Ann Lee</footer>"),
        ("", "<p class=post-meta>Posted on 5 March 2024, 06:30 by Ann Lee</p>"),
    ],
    ids=range(9),
)
def test_the_author_and_the_date(head, lines):
    found = read(f"<article>{HEADLINE}{lines}{BODY}</article>", head)
    assert (found.author, found.published_at) == ("Ann Lee", "2024-03-05T06:30:00Z")


def test_other_dates_and_names_on_the_page_are_not_the_articles():
    found = read(
        f"<article class=author-7>{HEADLINE}<h2>Good News</h2><figure><img src=a.jpg><figcaption>On 1 May"
        " 1950</figcaption></figure>"
        f"<p>By noon on 2 May 1950 the first bridge had been washed away.</p>{BODY}</article>"
        f"<div class=comment><span class=author>Bo</span><time datetime=2024-03-06>then</time>{CHATTER}</div>"
    )
    assert (found.author, found.published_at) == (None, None)


def test_the_day_in_the_url_is_the_last_resort():
    url = "https://example.com/2024/03/05/bridge"
    job = trial_job(Source("s"), AUTO_ARTICLE, url)
    found = extract(job, Body(url, BODY.encode()), Limits.of(Settings())).document
    assert found.published_at == "2024-03-05T00:00:00Z"


@pytest.mark.parametrize(
    ("head", "image"),
    [
        ("<meta property=og:image content=i.jpg>", ""),
        (json_ld({"@type": "Article", "image": [{"url": "i.jpg"}]}), ""),
        ("", "<img src=me.jpg width=40><img src='data:,' data-src=i.jpg>"),
    ],
)
def test_the_image_is_resolved_against_the_base(head, image):
    found = read(f"<img src=top.png>{HEADLINE}{image}{BODY}", f"<base href=/media/>{head}")
    assert found.image == "https://example.com/media/i.jpg"


def test_the_language():
    assert read(BODY, "<meta property=og:locale content=en_GB>").language == "en-GB"
    assert documents(f"<html lang=de><meta property=og:locale content=en_GB>{BODY}")[0].language == "de"
    assert documents(f"<html lang='{{{{ locale }}}}'>{BODY}")[0].language == "en"  # detected


PIECES = st.sampled_from(
    [
        *(
            HEADLINE,
            ONE,
            TEASER,
            "<title>",
            "</title>",
            TITLE,
            " | ",
            "<div class=sidebar>",
            "<div>",
            "</div>",
        ),
        *(
            "<a href=/>",
            "</a>",
            "<br>",
            "<pre>",
            "<td>",
            "<li>",
            "<span class=byline>",
            "By ",
            "<time>",
            "<h2>",
        ),
        *("<figure>", "<img width=²>", "<frameset>", "<p>", "<meta name=author content=' '>", "<!-- -->"),
        json_ld({"@type": "Article", "author": [[], {"@id": {}}], "headline": 5, "image": {"url": [None]}}),
    ]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=20).map("".join))
def test_any_markup_gives_one_document_or_a_page_error(markup):
    with suppress(PageError):
        [found] = documents("<html>" + markup)
        assert found.text is None or found.text == found.text.strip() != ""


def test_a_name_is_not_cut_at_a_word_that_can_lead_a_date():
    assert read(f"{HEADLINE}<p>Par Anne Le Goff le 5 mars 2024</p>{BODY}").author == "Anne Le Goff"
