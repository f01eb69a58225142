import gzip

import pytest

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_START, Source
from mole_admin.trial.trial import documents_of, trial_job
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.pages import sitemap

SITE = "https://www.example.com"


def poll(content, **keys):
    source = Source("s", f"{SITE}/news/", **keys)
    job = trial_job(source, AUTO_START, source.url)
    body = Body(source.url, content if isinstance(content, bytes) else content.encode())
    return job, extract(job, body, Limits.of(Settings()))


def found(content, **keys):
    return [offer.url.removeprefix(SITE) for offer in poll(content, **keys)[1].offers]


@pytest.mark.parametrize(
    "link",
    [
        "<link rel=alternate type=application/rss+xml href=/feed>",
        "<LINK REL='Alternate home' TYPE='application/atom+xml; charset=utf-8' HREF=../feed>",
        "<base href=/><link rel=alternate type=application/json title='JSON Feed' href=feed>",
    ],
)
def test_the_feed_of_the_posts_is_found(link):
    decoys = (
        "<link rel=alternate type=application/json href=/wp-json/posts/1><link rel=alternate hreflang=de"
        " href=/de>"
        "<link rel=alternate type=application/rss+xml title='Gazette » Comments Feed' href=/?feed=c>"
    )
    assert found(f"<html>{decoys}{link}<a href=/news/1234>A story</a>") == ["/feed"]


HUB = """<html><header><a href=/>Gazette</a><a href=/sport>Sport</a></header>
<nav><a href=/news/2023/01/01/in-the-menu>A story that the menu links to</a></nav>
<div class=with-sidebar-layout>
<h2><a href=bridge>Bridge</a></h2> <a href=bridge#comments>3 comments</a>
<a href="bridge?utm_source=x">More</a>
<a href=ferry>Ferry</a> <a href=/view.php?id=7>七</a> <a href=/2024/03/05/x><img src=x.jpg></a>
<div class=promo><a href=https://example.com/tram><h3>Tram</h3></a></div>
<a href=https://other.example/news/1234>A long headline on another site altogether</a>
<a href=report-2024.pdf>The annual report, to download and print</a>
<a href=/tag/roads>All our stories on roads</a>
<a href=page/2/>Older stories from the archive</a> <a href=?page=2>2</a> <a href=index_2.html>下一页</a>
<a href=/category/town/roads/?from=hub>Everything about the roads in town</a>
<a href=/2024/03/>March 2024</a> <a href=/about>About the Gazette and its staff</a>
<a href=mailto:a@b.c>Write</a>
<div class=sidebar><a href=/news/old-story-in-the-sidebar>An old story in the sidebar</a></div></div>
<footer><a href=/cookies>How this site makes use of cookies</a></footer>"""


def test_a_hub_gives_its_articles_on_the_same_site():
    articles = ["/news/bridge", "/news/ferry", "/view.php?id=7", "/2024/03/05/x", "https://example.com/tram"]
    assert found(HUB) == articles


def test_match_chooses_among_a_hubs_links():
    assert found(HUB, match="/sport|ferry") == ["/sport", "/news/ferry"]


def test_a_page_with_neither_a_feed_nor_articles_says_so():
    with pytest.raises(PageError, match="no feed, and no links that look like articles"):
        poll("<h1>We will be back soon</h1><a href=/status>Status</a>")


PAGES = sitemap({"/a": "2024-03-05", " /b?x=1&y=2 ": None, "/c.pdf": None})


@pytest.mark.parametrize(
    "content",
    [PAGES, gzip.compress(PAGES.encode()), PAGES.encode("utf-16"), f"{SITE}/a\r\n\r\n{SITE}/b?x=1&y=2\r\n"],
    ids=["xml", "gzip", "utf-16", "text"],
)
def test_a_sitemap_gives_its_pages(content):
    assert found(content) == ["/a", "/b?x=1&y=2"]
    assert found(content, match="/a$") == ["/a"]


def test_a_news_sitemap_gives_rows():
    news = """<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="urn:news"
    xmlns:i="urn:image"><url>
    <i:image><i:loc>/photo</i:loc></i:image><loc>/a</loc><n:news><n:publication><n:name>Gazette</n:name>
    <n:language>en</n:language></n:publication><n:publication_date>2024-03-05T07:30+01:00</n:publication_date>
    <n:title>Bridge</n:title></n:news></url></urlset>"""
    [(document, offer)] = documents_of(*poll(news))
    assert (offer.url, document.title, document.language) == (f"{SITE}/a", "Bridge", "en")
    assert document.published_at == "2024-03-05T06:30:00Z"


def test_a_sitemap_that_is_cut_short_gives_no_cut_url():
    assert found(sitemap({"/a": None, "/news/1234": None}).partition("34")[0]) == ["/a"]


def test_a_sections_own_feed_comes_before_the_sites():
    links = (
        f"<link rel=alternate type=application/rss+xml href={href}>" for href in ("/feed/", "/news/feed/")
    )
    assert found("".join(links)) == ["/news/feed/"]


@pytest.mark.parametrize(
    "path",
    [
        "/2024/03/05/politics/vote/index.html",
        "/article/2015",
        "/topic/12-a/",
        "/read.php?cat=3&p=12",
        "/?p=12",
    ],
)
def test_an_articles_url_may_resemble_a_listings(path):
    assert found(f'<h2><a href="{path}">Vote</a></h2><h2><a href=/sport/index.html>Sport</a></h2>') == [path]


def test_a_forums_session_is_no_part_of_its_links():
    paths = (
        "view.php?t=101&sid={}",
        "view.php?sid={}&t=102",
        "memberlist.php?u=5101&sid={}",
        "view.php?p=9&sid={}#p9",
    )
    page = "".join(f'<a href="/{path.format("0a" * 16)}">Go</a>' for path in paths)
    assert found(page) == ["/view.php?t=101", "/view.php?t=102"]
