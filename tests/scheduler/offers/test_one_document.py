"""One item stays one document through respelled links, copies, fragments and further pages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.url_variants import bare_address, other_spellings
from tests.support.pages import article, entry, rss, sitemap
from tests.support.why import why_text
from tests.support.world import Moved

SITE, LIST = "http://a.test", "http://a.test/list"
ROWS = {
    "list": {"each": "li", "fields": {"url": "a::attr(href)", "title": "a"}, "detail": "s"},
    "s": {"format": "article"},
}
LISTS = {
    "feed": (
        lambda links: rss(*(entry(f"Story {n}", url, url, "2024-03-05") for n, url in links.items())),
        {},
    ),
    "undated feed": (lambda links: rss(*(entry(f"Story {n}", url) for n, url in links.items())), {}),
    "sitemap": (lambda links: sitemap(dict.fromkeys(links.values())), {}),
    "rules": (
        lambda links: "".join(f"<li><a href={url}>Story {n}</a>" for n, url in links.items()),
        {"pages": ROWS},
    ),
}
only_embedded = pytest.mark.parametrize("size", ["embedded"])


def start(world, page, **keys):
    world.web[LIST] = page
    world.subscribe("s", LIST, rate=100, robots=False, **keys)
    return world.run()[1:]


def poll(world, page):
    world.web[LIST] = page
    return world.poll_again()[1:]


def links(world, form, numbers):
    found = {n: form.format(n) for n in numbers}
    world.web |= {url: article(f"word{n}", f"Story {n}") for n, url in found.items()}
    return found


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize(
    "form", ["https://a.test/s/{}/", "http://a.test/s/{}", "https://www.a.test/s/{}.html"]
)
def test_respelled_links_are_known_and_not_fetched_again(world, kind, form):
    listing, keys = LISTS[kind]
    start(world, listing(links(world, "http://a.test/s/{}/", range(8))), **keys)
    ids = {each.id for each in world.documents()}
    assert poll(world, listing(links(world, form, range(8, -1, -1)))) == [form.format(8)]
    assert poll(world, listing(links(world, form, range(9, -1, -1)))) == [form.format(9)]
    assert len(world.documents()) == 10 and ids < {each.id for each in world.documents()}


def test_a_feed_may_move_its_entries_to_any_host(world):
    listing, _ = LISTS["feed"]
    start(world, listing(links(world, "http://a.test/s/{}", range(3))))
    assert poll(world, listing(moved := links(world, "https://new.example/s/{}", range(3)))) == []
    assert [each.url for each in world.documents()] == list(moved.values())


def test_entries_that_only_share_a_title_stay_apart(world):
    start(
        world,
        rss(entry("Weather", "/w/1", date="2024-03-05", summary="Read on."), entry("Other", "/x")),
        full_text=False,
    )
    poll(world, rss(entry("Weather", "/w/2", date="2024-03-05", summary="Read on.")))
    poll(world, rss(entry("Weather", "http://b.test/w/2", date="2024-03-06")))
    assert world.titles() == ["Other", "Weather", "Weather", "Weather"]


@only_embedded
def test_two_spellings_that_are_listed_together_are_two_pages(world):
    listing, _ = LISTS["sitemap"]
    start(world, listing(first := links(world, "http://a.test/s/1", [1])))
    poll(world, listing(first | links(world, "http://a.test/s/1.html", [2])))
    assert world.titles() == ["Story 1", "Story 2"]


@pytest.mark.parametrize(
    "link", ["/t?id=5&s={}", "/t?PHPSESSID={}&id=5", "/t/5;jsessionid={}", "/(S({}))/t/5"]
)
def test_a_session_id_in_a_lone_entry_is_no_change(world, link):
    feeds = [
        rss(entry("Story", link.format(digit * 31 + "a"), link.format(digit * 31 + "a"))) for digit in "123"
    ]
    start(world, feeds[0], full_text=False)
    assert len(world.changes()) == 1
    for feed in feeds[1:]:
        poll(world, feed)
    assert world.changes() == [] and world.titles() == ["Story"]


@pytest.mark.parametrize(
    "twice",
    [
        [entry("Story", "/a", "world-7"), entry("Story", "/a?utm_source=uk", "uk-7")],
        [
            entry("Story", "/a", "7", "2024-03-06", "Updated"),
            entry("Story", "/a", "7", "2024-03-05", "First"),
        ],
    ],
)
def test_a_story_that_is_listed_twice_is_one_document_with_its_page(world, twice):
    world.web |= dict.fromkeys([f"{SITE}/a", f"{SITE}/a?utm_source=uk"], article("word", "Story"))
    start(world, rss(*twice))
    poll(world, rss(*reversed(twice)))
    [document] = world.documents()
    assert "word" in document.text


def naming(canonical, word="word"):
    return f'<head><link rel=canonical href="{canonical}"></head>' + article(word, "Weir to be rebuilt")


@pytest.mark.parametrize("kind", ["feed", "sitemap"])
@pytest.mark.parametrize("order", [1, -1])
def test_copies_of_one_text_leave_the_canonical_page(world, kind, order):
    urls = [f"{SITE}/7", f"{SITE}/amp/7", "http://m.a.test/7"][::order]
    world.web |= dict.fromkeys(urls, naming(f"{SITE}/7"))

    def listing(summary):
        entries = (entry("Weir to be rebuilt", url, summary=summary) for url in urls)
        return rss(*entries) if kind == "feed" else sitemap(dict.fromkeys(urls, summary))

    start(world, listing("2023-01-01"))
    poll(world, listing("2023-01-02"))
    assert [each.url for each in world.documents()] == [f"{SITE}/7"]
    assert world.source("s").documents == 1 and "It is a copy" in why_text(world, f"{SITE}/amp/7")


def test_a_document_keeps_its_id_when_its_canonical_page_comes_later(world):
    world.web |= dict.fromkeys([f"{SITE}/7", f"{SITE}/7/amp"], naming(f"{SITE}/7"))
    start(world, sitemap({f"{SITE}/7/amp": None}))
    [before] = world.changes()
    poll(world, sitemap({f"{SITE}/7": None}))
    assert world.documents() == [before] and world.changes() == []


def test_pages_that_name_one_canonical_and_differ_in_text_all_stay(world):
    world.web |= {f"{SITE}/{n}": naming(f"{SITE}/1", f"word{n}") for n in range(3)}
    start(world, sitemap({f"{SITE}/{n}": None for n in range(3)}))
    assert len(world.documents()) == 3


PARTS = {
    "headings": '<h2 id="v{0}">Release {0}</h2><p>Mends fault {0}.</p><h3>More</h3><p>Adds part {0}.</p>',
    "anchors": '<a name="v{0}"></a><h2>Release {0}</h2><p>Mends fault {0}.</p><p>Adds part {0}.</p>',
    "within headings": '<div><h2><span id="v{0}">Release {0}</span></h2></div><p>Adds part {0}.</p>',
    "posts": '<div id="v{0}"><p>Mends fault {0}.</p><p>Adds part {0}.</p></div>',
}


@only_embedded
@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_an_entry_that_links_to_a_fragment_gets_only_its_own_part(world, part):
    page = f"<title>Changes</title><main><h1>Changes</h1>{''.join(map(part.format, (4, 3, 2, 1)))}</main>"
    world.web |= {f"{SITE}/changes#v{n}": page for n in range(6)}
    start(world, rss(entry("Release 1", "/changes#v1")))
    poll(world, rss(entry("Release 2", "/changes#v2")))
    poll(world, rss(*(entry(f"Release {n}", f"/changes#v{n}") for n in (5, 4, 3, 2))))
    *found, absent = world.documents()
    for n, document in enumerate(found, 1):
        assert set(filter(str.isdigit, document.text)) == {str(n)} and f"Adds part {n}" in document.text
        assert document.url == f"{SITE}/changes#v{n}"
    assert len(found) == 4 and absent.text is None


@only_embedded
@pytest.mark.parametrize("fragment", ["comments", "more-7", "ref=rss", "gone"])
def test_a_fragment_within_one_article_leaves_it_whole(world, fragment):
    page = article("word", "Story").replace("</p>", "</p><span id=more-7></span>", 1)
    world.web[f"{SITE}/a#{fragment}"] = page + "<h3 id=comments>Comments</h3><p>Well said.</p>"
    start(world, rss(entry("Story", f"/a#{fragment}")))
    assert "word" in world.documents()[0].text and "second paragraph" in world.documents()[0].text


@pytest.mark.parametrize(
    "urls",
    [
        ["/s/712.html", "/s/712_2.html", "/s/712_3.html"],
        ["/s/weir/", "/s/weir/2/", "/s/weir/3/"],
        ["/s?id=7", "/s?id=7&page=1", "/s?id=7&page=2"],
    ],
)
def test_an_article_that_goes_on_is_one_document_and_waits_out_a_notice(world, urls):
    pager = "".join(f'<a href="{url}">{n}</a>' for n, url in enumerate(urls, 1))
    pages = {SITE + url: article(f"part{n}", "Story") + pager for n, url in enumerate(urls)}
    world.web |= pages | {SITE + urls[2]: "<title>Down for maintenance</title><p>Back in an hour."}
    start(world, rss(entry("Story", urls[0])))
    world.web |= pages
    world.run(100)
    [document] = world.documents()
    assert [word for word in document.text.split() if "part" in word[:4]] == ["part0.", "part1.", "part2."]


@only_embedded
@pytest.mark.parametrize("other", ["/s/2", "/s/1-2"])
def test_the_next_article_is_not_a_further_page(world, other):
    world.web[f"{SITE}/s/1"] = f"<link rel=next href={other}>" + article("own", "Weir to be rebuilt")
    world.web[SITE + other] = article("foreign", "Ferry fares rise")
    start(world, rss(entry("Weir to be rebuilt", "/s/1")))
    assert "own" in world.documents()[0].text and "foreign" not in world.documents()[0].text


def test_ids_that_start_again_on_each_page_are_different_items(world):
    def thread(name, *texts):
        world.web[f"{SITE}/{name}"] = "".join(f"<p id=p{n}>{text}</p>" for n, text in enumerate(texts))

    posts = {"each": "p", "fields": {"id": "::attr(id)", "text": "p"}}
    thread("a", "Hello", "Thanks")
    thread("b", "Help", "Thanks")
    start(world, "<li><a href=/a>A</a><li><a href=/b>B</a>", pages=ROWS | {"s": posts})
    thread("b", "Help, edited", "Thanks")
    world.refetch("s")
    world.run()
    assert sorted(each.text for each in world.documents()) == ["Hello", "Help, edited", "Thanks", "Thanks"]


@given(st.from_regex(r"https?://(www\.)?a\.test(/[a-c]{1,2}){0,3}(/|\.html)?(\?id=1)?", fullmatch=True))
def test_every_other_spelling_has_the_same_bare_address(url):
    url = url if url.partition("?")[0].count("/") > 2 else "http://a.test/"
    spellings = other_spellings(url, ["b.test"])
    assert url not in spellings and {bare_address(each) for each in spellings} == {bare_address(url)}


def test_an_item_that_two_pages_list_stays_one_though_it_is_edited_between_them(world):
    world.web |= {
        f"{SITE}/a": "<p id=7>Blue tin kettle</p>",
        f"{SITE}/b": "<p id=7>Blue tin kettle, 2 litres</p>",
    }
    products = {"each": "p", "fields": {"id": "::attr(id)", "title": "p"}}
    start(world, "<li><a href=/a>A</a><li><a href=/b>B</a>", pages=ROWS | {"s": products})
    assert len(world.documents()) == 1


@only_embedded
def test_an_item_with_an_id_may_have_another_url_on_each_page(world):
    world.web |= {f"{SITE}/{name}": f"<a id=7 href=/{name}/7>Blue kettle</a>" for name in "ab"}
    products = {"each": "a", "fields": {"id": "::attr(id)", "title": "a", "url": "::attr(href)"}}
    start(world, "<li><a href=/a>A</a><li><a href=/b>B</a>", pages=ROWS | {"s": products})
    assert len(world.documents()) == 1


@only_embedded
@pytest.mark.parametrize(("has_moved", "documents"), [(True, 3), (False, 6)])
def test_the_same_paths_on_another_host_are_known_only_if_the_list_has_moved_there(
    world, has_moved, documents
):
    listing, _ = LISTS["sitemap"]
    start(world, listing(links(world, "http://a.test/s/{}", range(3))))
    other = world.web["http://de.a.test/list"] = listing(links(world, "http://de.a.test/s/{}", range(3)))
    poll(world, Moved("http://de.a.test/list", permanent=True) if has_moved else other)
    assert len(world.documents()) == documents


@only_embedded
def test_a_later_post_with_the_same_title_is_not_a_further_page(world):
    world.web[f"{SITE}/notes/"] = article("own", "Notes") + "<a rel=next href=/notes-2/>Next post</a>"
    world.web[f"{SITE}/notes-2/"] = article("foreign", "Notes")
    assert start(world, rss(entry("Notes", "/notes/"))) == [f"{SITE}/notes/"]


@only_embedded
@pytest.mark.parametrize(("teasers", "requests"), [(0, 2), (8, 1)])
def test_a_sitemaps_page_goes_on_unless_it_is_a_list_of_teasers(world, teasers, requests):
    more = "".join(f"<h2><a href=/{n}>Story {n}</a></h2>" for n in range(teasers)) + "<a href=?page=2>2</a>"
    world.web[f"{SITE}/a"] = article("first").replace("article>", "main>") + more
    world.web[f"{SITE}/a?page=2"] = article("second")
    assert len(start(world, sitemap({f"{SITE}/a": None}))) == requests
