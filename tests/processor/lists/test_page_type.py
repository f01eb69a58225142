"""What a page is, if it is no list."""

import pytest

from mole_processor.lists import find_list
from mole_processor.lists.found import NoList
from tests.support.list_pages import LAYOUTS, PROSE, SITE, SITES, URL, each, find, opened, paths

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


def says(kind):
    return SAYS_SO.replace("NewsArticle", kind)


@pytest.mark.parametrize(
    "page",
    [
        says("Product") + "<h1>Kettle</h1>{}",
        "<div itemscope itemtype=https://schema.org/Product><h1>Kettle</h1></div>{}",
        says("DiscussionForumPosting") + "<h1>Which kettle?</h1>{}",
    ],
)
def test_a_page_that_says_it_is_one_product_or_thread_is_no_list(page):
    assert find(page.replace("{}", LAYOUTS["plain list"](range(4)))) == NoList("article")


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_list_may_mark_each_row_as_a_product(count):
    row = "<li itemscope itemtype=https://schema.org/Product><h2><a href={url}>{title}</a></h2>{summary}"
    assert len(paths(f"<h1>Kettles</h1><ul>{each(row, range(count))}</ul>")) == count


def test_a_category_with_pages_may_call_itself_a_product():
    assert len(paths(f"{says('Product')}{LAYOUTS['plain list'](range(4))}<a href=?page=2>2</a>")) == 4


@pytest.mark.parametrize("place", ["/view.php?p={n}#p{n}", "/threads/7/post-{n}"])
def test_a_thread_is_no_list(place):
    post = "<div id=p{n}><a href=/people/{who}>{who}</a> <a href=" + place + ">{date}</a><p>{summary}</div>"
    page = opened(f"<h1>Which kettle?</h1>{each(post, range(6))}")
    assert find_list(page.tree, page.context, f"{SITE}/threads/7/") == NoList("article")


def test_a_blog_may_number_its_posts():
    page = opened(each("<li><a href=/blog/2024/post-{n}>Day {n} at sea</a> {date}", range(6)))
    assert len(find_list(page.tree, page.context, f"{SITE}/blog/2024/").rows) == 6


def test_a_forum_of_short_titles_that_links_to_last_posts_is_a_list():
    row = "<tr><td><a href={url}>Kettle {n}</a><td><a href=/view.php?p={n}#p{n}>{date}</a>"
    assert len(paths(f"<table>{each(row, range(6))}</table>")) == 6


def test_a_shop_may_put_a_long_text_below_a_few_products():
    cards = each("<li><h2><a href={url}>{title}</a></h2>{summary}", range(3))
    assert len(paths(f"<h1>Kettles</h1><ul>{cards}</ul>{PROSE * 30}")) == 3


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
