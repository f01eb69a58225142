"""What a page is, if it is no list."""

import pytest

from mole_processor.lists import find_list
from mole_processor.lists.found import NoList
from tests.support.list_pages import LAYOUTS, PROSE, SITES, URL, each, find, opened, paths

RELATED = f"<ul>{each('<li><a href={url}>{title}</a>', range(5))}</ul>"
TEASERS = LAYOUTS["cards"](range(12))
SAYS_SO = '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'
LOGIN = "<form><input name=user><input type=password></form>"
HELP = "<ul><li><a href=/reset>I have forgotten my password</a><li><a href=/new>Open a new account</a>"


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(
    "content",
    [
        PROSE * 5,
        PROSE * 10 + RELATED,
        f"<p>By Ann Lee, 5 March 2024</p>{PROSE * 3}{TEASERS}",
        SAYS_SO + PROSE * 8 + TEASERS,
        each(
            "<p>It was said at the time that <a href={url}>{title}</a>, and nobody doubted it." + PROSE[3:],
            range(6),
        ),
    ],
    ids=["plain", "related links", "a byline and teasers", "metadata and teasers", "links in its text"],
)
def test_an_article_is_no_list(content, site):
    assert find(SITES[site].format(content)) == NoList("article")


def test_a_list_may_have_an_introduction_a_text_below_it_and_an_articles_metadata():
    assert len(paths(f"{SAYS_SO}<h1>News</h1>{PROSE}{TEASERS}{PROSE * 5}")) == 12


@pytest.mark.parametrize("site", SITES)
def test_a_login_form_is_no_list(site):
    assert find(SITES[site].format(LOGIN + HELP)) == NoList("login form")


def test_a_list_may_have_a_login_box():
    assert len(paths(LOGIN + LAYOUTS["plain list"](range(2)))) == 2


@pytest.mark.parametrize(
    "page",
    [
        "<script src=app.js></script>",
        "<div id=root></div><script src=app.js></script>",
        "<noscript>Please turn on JavaScript.</noscript><h1>News</h1><script src=app.js></script>",
        SITES["marked"].format("<div id=app></div><script src=app.js></script>"),
        SITES["named"].format("<p>Loading…</p><script src=app.js></script>"),
        "<h1>News</h1><li><a href=/news/{{item.id}}>{{ item.title }}</a></li><script src=app.js></script>",
    ],
)
def test_a_shell_that_scripts_fill_is_no_list(page):
    assert find(page) == NoList("script shell")


@pytest.mark.parametrize(
    "page",
    [
        "",
        "<frameset><frame src=a.html></frameset>",
        "<h1>We will be back soon</h1><a href=/status>Status</a><script src=count.js></script>",
    ],
)
def test_any_other_page_is_no_list(page):
    assert find(page) == NoList("other")


def test_an_article_gives_its_list_if_the_source_says_that_it_is_one():
    page = opened(PROSE * 10 + RELATED)
    assert len(find_list(page.tree, page.context, URL, is_a_list=True).rows) == 5
