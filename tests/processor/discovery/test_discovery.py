import gzip

import pytest

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_START, Source
from mole_admin.trial.trial import documents_of, trial_job
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.pages import article, list_page, sitemap, title_of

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
    assert found(f"<html>{decoys}{link}") == ["/feed"]


def test_a_list_gives_its_rows_and_names_its_feed_and_its_next_page():
    job, page = poll(list_page([3, 2, 1], feed="/feed", next_page="?page=2"))
    assert [(each.title, each.published_at, offer.url) for each, offer in documents_of(job, page)] == [
        (title_of(n), f"2023-01-0{n}T00:00:00Z", f"{SITE}/notice/{n}") for n in (3, 2, 1)
    ]
    assert (page.listing.feed.url, page.next.url) == (f"{SITE}/feed", f"{SITE}/news/?page=2")


def test_match_chooses_among_a_pages_links():
    assert found(list_page([3, 2, 1]), match="/notice/[13]") == ["/notice/3", "/notice/1"]
    with pytest.raises(PageError, match='no links that fit "match"'):
        poll(list_page([3, 2, 1]), match="/minutes/")


def test_a_page_with_neither_a_feed_nor_a_list_says_what_to_do():
    with pytest.raises(PageError, match=r"--read-as page .*read_as: page"):
        poll(article("essay"))


PAGES = sitemap({"/a": "2024-03-05", " /b?x=1&y=2 ": None, "/c.mp3": None})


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


def test_a_forums_session_is_no_part_of_its_links():
    page = list_page([3, 2, 1]).replace("/notice/", f"/view.php?sid={'0a' * 16}&t=")
    assert found(page) == [f"/view.php?t={n}" for n in (3, 2, 1)]
