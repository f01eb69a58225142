from mole.units import format_time
from tests.support.pages import article, entry, list_page, rss, sitemap, sitemap_index, title_of

SITE = "http://a.test"
INDEX, OLD, NEW, A, B = (f"{SITE}/{path}" for path in ("index", "old", "new", "news/1", "news/2"))


def subscribe(world, **web):
    world.web |= {A: article("a", "A"), B: article("b", "B")} | {
        f"{SITE}/{path}": page for path, page in web.items()
    }
    world.subscribe("s", INDEX, rate=100)
    return sorted(world.run())


def test_a_page_is_fetched_again_only_when_its_lastmod_changes(world):
    assert subscribe(world, index=sitemap({A: "2023-01-01", B: None})) == [INDEX, A, B]
    world.web[INDEX] += "\n"
    assert world.poll_again() == [INDEX]
    world.web |= {INDEX: sitemap({A: "2023-02-02", B: "2023-02-02"}), A: article("a", "Edited")}
    assert world.poll_again() == [INDEX, A]
    assert world.titles() == ["B", "Edited"]


def test_an_index_reads_again_the_sitemaps_that_may_have_changed(world):
    index = {OLD: "2020-01-01", NEW: "2023-11-14"}  # the day of the world's clock
    subscribe(world, index=sitemap_index(index), old=sitemap({A: None}), new=sitemap({}))
    world.web[NEW] = sitemap({B: None})
    assert world.poll_again() == [INDEX, NEW, B]
    world.web[INDEX] = sitemap_index(index | {OLD: "2020-02-02"})
    assert sorted(world.poll_again()) == [INDEX, NEW, OLD]
    world.now += 86_400
    assert OLD in world.run()
    assert world.titles() == ["A", "B"]


def test_sitemaps_that_list_each_other_end(world):
    loop = sitemap_index({OLD: None, NEW: None})
    assert subscribe(world, index=loop, old=loop, new=loop) == [INDEX, NEW, OLD]


def test_a_page_in_two_sitemaps_is_fetched_once(world):
    news = sitemap({A: "2023-02-02"}).replace("</url>", "<news><title>From the news</title></news></url>")
    parts = {
        "old": sitemap({A: "2023-01-01", B: "2023-01-01"}),
        "new": news.replace("</urlset>", sitemap({B: "2023-02-02"}).partition(">")[2]),
    }
    subscribe(world, index=sitemap_index({OLD: None, NEW: None}), **parts)
    for _ in range(2):
        world.web |= {url: world.web[url] + "\n" for url in (OLD, NEW)}
        assert sorted(world.poll_again()) == [INDEX, NEW, OLD]
    assert world.titles() == ["B", "From the news"]


def test_a_list_that_gains_a_feed_doubles_nothing(world):
    page = list_page([1, 3, 4]).replace("/notice/", "/news/")
    subscribe(world, index=page, **{f"news/{n}": article(f"word{n}", title_of(n)) for n in (1, 3, 4)})
    world.web[INDEX] = list_page([1, 2, 3, 4], feed="/new").replace("/notice/", "/news/")
    world.web[NEW] = rss(entry("A, by the feed", A), entry("B", B))
    assert world.poll_again() == [INDEX, NEW, INDEX, B]  # again for the rows that the feed lacks
    assert [(each.title, "whole story" in each.text) for each in world.documents()] == [
        ("A, by the feed", True),
        ("B", True),
        (title_of(3), True),
        (title_of(4), True),
    ]


def test_a_page_that_has_left_the_news_sitemap_still_follows_its_lastmod(world):
    subscribe(
        world, index=sitemap({A: "2023-01-01"}).replace("</url>", "<news><title>News</title></news></url>")
    )
    for lastmod, requests in ("2023-01-01", [INDEX]), ("2099-01-01", [INDEX]), ("2023-02-02", [INDEX, A]):
        world.web[INDEX] = sitemap({A: lastmod})
        assert world.poll_again() == requests


def test_a_lastmod_that_is_only_the_sitemaps_own_time_refetches_nothing(world):
    def fresh():
        return sitemap(dict.fromkeys([A, B, A + "0"], format_time(world.now)))

    subscribe(world, index=fresh)
    assert world.poll_again() == [INDEX]


def test_a_day_with_no_year_is_the_same_item_when_its_year_turns(world):
    world.web[INDEX] = "<li><b>Concert</b><i>November 20</i>"
    world.subscribe("s", INDEX, pages={"list": {"each": "li", "fields": {"title": "b", "published_at": "i"}}})
    world.run()
    world.now += 7 * 86_400
    world.run()
    assert world.titles() == ["Concert"]
