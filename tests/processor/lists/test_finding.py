"""Which links are a page's items."""

import pytest

from mole_processor.lists import find_list
from mole_processor.lists.found import FoundList, NoList
from tests.support.list_pages import (
    LAYOUTS,
    PROSE,
    SITE,
    SITES,
    TITLES,
    each,
    find,
    opened,
    paths,
    stories,
)


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_list_gives_its_items_however_short_it_is(layout, site):
    for numbers in range(12), range(4), range(3, 6), range(5, 7), [0], [7]:
        assert paths(SITES[site].format(LAYOUTS[layout](numbers))) == stories(numbers)


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_empty_list_does_not_turn_into_the_menu(layout, site):
    assert find(SITES[site].format(LAYOUTS[layout]([]))) == NoList("other")


NOTE = "<p>The clerk puts each notice on this page on the day that it is signed.</p>" * 4
STRAYS = {
    "pointers": "<p><a href=/digest>Read the whole digest</a><p><a href=/older>Notices of past terms</a>",
    "buttons": "<div><a href=/fees-2023/>The fees of the registry</a></div>"
    "<div><a href=/hours-2024/>The hours of the registry</a></div>",
    "a side box": "<ul><li><a href=//social.example/town>Follow the town hall there</a>"
    "<li><a href=/alerts>Get new notices by mail</a></ul><a href=/jobs>Jobs</a>",
    "banners": "<p><a href=//ads.example/offer.pdf><img src=a></a><p><a href=/shop><img src=b></a>",
    "filters": "<ul>"
    + each("<li><a href='/list.php?filter=kind&kindid={n}'>Kind {n}</a>", range(8))
    + "</ul>",
}


@pytest.mark.parametrize("strays", STRAYS)
def test_the_links_beside_a_list_are_no_items_however_short_it_is(strays):
    for numbers in [], [0], [0, 1]:
        page = f"<h1>Notices</h1>{NOTE}{STRAYS[strays]}<section>{LAYOUTS['plain list'](numbers)}</section>"
        assert paths(page) == stories(numbers)


def test_a_box_of_headlines_above_the_pages_own_is_not_its_list():
    box = f"<div><ol>{each('<li><a href=/read/{n}>{title}</a>', range(6))}</ol></div>"
    for numbers in [], [0]:
        assert paths(f"{box}<h1>Notices</h1>{NOTE}{LAYOUTS['table'](numbers)}") == stories(numbers)


def test_a_link_in_the_pages_headline_is_no_item():
    top = "<div><h1><a href=/board-9.html>Chess</a> (today: 8)</h1>Talk of openings and endings</div>"
    for numbers in [], [0]:
        page = f"{top}<div><a href=/jobs>Jobs</a></div>{LAYOUTS['plain list'](numbers)}"
        assert paths(page) == stories(numbers)


def test_a_few_undated_links_into_one_folder_are_a_list():
    rows = each("<li><a href=/notices/{who}>{title}</a>", [0, 2])
    page = f"<a href=/jobs>Jobs</a><h1>Notices</h1>{NOTE}<ul>{rows}</ul>"
    assert paths(page) == ["/notices/ann", "/notices/cy"]


def test_what_can_be_done_in_an_empty_forum_is_no_item():
    page = opened("<h1>Chess</h1><table><tr><td><a href=/new.php?board=2>Start a topic</a></table>")
    assert find_list(page.tree, page.context, f"{SITE}/board.php?board=2") == NoList("other")


def test_a_lone_story_goes_before_its_own_tools():
    story = each("<div><a href={url}>{title}</a> {date}</div>", [0])
    note = "Four minutes, read by the reporter who wrote it. " * 3
    tools = f"<li><a href=/audio/1234.mp3>Listen</a> {note}<li><a href=/text/1234>Transcript</a>"
    assert paths(f"<div>{story}<ul>{tools}</ul></div>") == stories([0])


def test_a_lone_item_in_two_table_rows_has_the_seconds_date():
    (row,) = find(LAYOUTS["two table rows"]([0])).rows
    assert (row.fields["title"], row.fields["published_at"][:10]) == (TITLES[0], "2024-03-28")


def test_a_page_that_says_it_has_no_items_has_none():
    helps = "<p><a href=/help/a>Find an older notice here</a><p><a href=/help/b>Get new notices by mail</a>"
    assert paths(f"<h1>Notices</h1>{helps}") == ["/help/a", "/help/b"]
    assert find(f"<h1>Notices</h1><p>There are currently no notices.</p>{helps}") == NoList("other")


@pytest.mark.parametrize(
    ("page", "found"),
    [
        ("<h2><a href=/story/1>One</a></h2>", ["/story/1"]),
        ("<a href=/news/1234>A story</a>", ["/news/1234"]),
        ("<a href=/s/1>One</a> <a href=/s/2>Two</a>", ["/s/1", "/s/2"]),
        (
            "<ul><li><a href=bridge>Bridge</a><li><a href=ferry>Ferry</a></ul>",
            ["/news/bridge", "/news/ferry"],
        ),
        ("<h2><a href='/?p=12'>Vote</a></h2><h2><a href=/sport/index.html>Sport</a></h2>", ["/?p=12"]),
    ],
)
def test_the_smallest_pages_give_their_items(page, found):
    assert paths(page) == found


def test_rows_may_link_to_files_and_to_other_hosts():
    links = ["/files/a.pdf", "https://cdn.example.org/b.mp3", "https://other.example/", "/news/d"]
    rows = (f"<li><a href={link}>{title}</a> 2024-03-05" for link, title in zip(links, TITLES, strict=False))
    assert paths(f"<ul>{''.join(rows)}</ul>") == links


def test_a_few_files_outweigh_many_filters():
    months = "".join(
        f"<a href='?y={year}&m={month}'>{month}</a> "
        for year in range(2000, 2025)
        for month in ("May", "June")
    )
    years = "".join(f"<li><a href=/rulings/{year}/all>{year}</a>" for year in range(1950, 2025))
    table = each("<tr><td><a href=/{n}.pdf>24-{n}</a><td>{title}", range(2))
    assert paths(f"<div>{months}</div><ul>{years}</ul><table>{table}</table>") == ["/0.pdf", "/1.pdf"]


def test_items_that_share_their_markup_with_many_other_links_are_told_apart():
    years = "".join(f"<tr><td><a href=/rulings-{year}.html>{year}</a>" for year in range(2000, 2020))
    rows = each("<tr><td><a href=/{n}.pdf>24-{n}</a><td>{title}<td>{date}", range(3))
    assert paths(f"<table>{rows}</table><table>{years}</table>") == ["/0.pdf", "/1.pdf", "/2.pdf"]


def test_what_only_stands_like_an_item_is_left_out():
    rows = each("<p><a href=/files/{n}.pdf>{title}</a> {date}</p>", range(5))
    note = "<p>To read these files you need a program, which is <a href=//viewer.example/>here</a>, free.</p>"
    page = f"<div>{note}{rows}<p><a href=/everything>More</a></p><p><a href=?page=2>Older</a></p></div>"
    assert paths(page) == [f"/files/{n}.pdf" for n in range(5)]


def test_an_item_whose_url_is_like_a_listings_stays():
    rows = each("<li><a href=/{n}-post>{title}</a> {date}", range(4))
    assert "/about-us" in paths(f"<ul>{rows}<li><a href=/about-us>Who we are</a> 2024-01-01</ul>")


def test_pinned_and_featured_rows_are_items():
    featured = each(
        "<section class=hero><h2><a href={url}>{title}</a></h2><p>{summary} {date}</section>", [0]
    )
    pinned = each("<div class='pinned-topic'><b><a class=pin href={url}>{title}</a></b> {date}</div>", [1])
    rows = each("<div class='r{odd} topic'><a href={url}>{title}</a> {date}</div>", range(2, 9))
    assert paths(f"{featured}<div>{pinned}{rows}</div>") == stories(range(9))


def test_a_front_pages_sections_each_give_their_lead_and_their_other_stories():
    def section(first):
        lead = each("<h2><a href={url}>{title}</a></h2><p>{summary} {date}</p>", [first])
        others = each("<li><a href={url}>{title}</a>", range(first + 1, first + 3))
        return f"<section><a href=/section/{'abcd'[first // 3]}>Section</a>{lead}<ul>{others}</ul></section>"

    page = "".join(map(section, range(0, 12, 3)))
    assert paths(page) == stories(range(12))
    assert [len(row.element.select("a")) for row in find(page).rows] == [1] * 12


def test_a_grid_gives_every_column():
    cell = "<td><a href={url}>{title}</a><br>{date}"
    rows = "".join(f"<tr>{each(cell, range(first, first + 3))}" for first in (0, 3, 6))
    assert paths(f"<table>{rows}</table>") == stories(range(9))


def test_an_unmarked_box_of_headlines_beside_a_list_with_pages_is_no_part_of_it():
    box = each("<li><a href={url}>{title}</a>", range(8, 12))
    pager = "<a href=?page=2>2</a> <a href=?page=3>3</a>"
    assert paths(
        f"<div>{LAYOUTS['cards'](range(8))}{pager}</div><div class=c2><ul>{box}</ul></div>"
    ) == stories(range(8))


@pytest.mark.parametrize(
    "wrapper",
    [
        "<div class=content-sidebar-wrap><h1>News</h1>{}</div>",
        "<h1>News</h1><div class=trending>{}</div>",
        "<div class=news_menu>{}</div>",
        "<nav><a href=/>Home</a><main>{}</main>",
        "<div id=app></div><script src=a.js></script><noscript>{}</noscript>",
    ],
)
def test_a_list_is_found_in_a_box_that_seems_to_be_no_content(wrapper):
    assert paths(wrapper.format(LAYOUTS["plain list"](range(6)))) == stories(range(6))


def test_a_long_introduction_does_not_hide_a_table_of_files():
    rows = each("<tr><td>{date}<td><a href=/{n}.pdf>{title}</a>", range(3))
    assert len(paths(f"<h1>Rulings</h1>{PROSE * 8}<table>{rows}</table>")) == 3


def test_a_blog_that_shows_whole_posts_is_a_list():
    posts = each("<article><h2><a href={url}>{title}</a></h2>{date}" + PROSE * 8 + "</article>", range(4))
    assert paths(posts) == stories(range(4))


def test_an_index_of_bare_names_is_a_list():
    names = [title.split()[1] for title in TITLES]
    page = "".join(f"<li><a href=/places/{name}>{name}</a>" for name in names)
    assert paths(f"<h1>Places</h1><ul>{page}</ul>") == [f"/places/{name}" for name in names]


def test_a_directory_listing_gives_its_files():
    lines = each('<a href="v{n}.tar.gz">v{n}.tar.gz</a>      05-Mar-2024 10:1{n}   12K\n', range(3))
    page = f"<h1>Index of /news/</h1><pre><a href='?C=N;O=D'>Name</a> <hr><a href=../>../</a>\n{lines}</pre>"
    assert paths(page) == [f"/news/v{n}.tar.gz" for n in range(3)]


@pytest.mark.parametrize(
    "title", ["市政府召开常务会议{}", "Совет одобрил новый мост {}", "المجلس يوافق على الجسر {}"]
)
def test_any_script_will_do(title):
    rows = "".join(f"<li><a href=/c/{word}>{title.format(word)}</a>" for word in "abc")
    assert paths(f"<div><a href=/x>首页</a><a href=/y>新闻</a></div><ul>{rows}</ul>") == [
        "/c/a",
        "/c/b",
        "/c/c",
    ]


def test_a_session_is_no_part_of_an_items_url():
    rows = each("<li><a href='/view.php?t={n}&sid=" + "0a" * 16 + "'>{title}</a>", range(3))
    assert paths(rows) == [f"/view.php?t={n}" for n in range(3)]


def test_match_takes_every_link_outside_the_menus_that_it_fits():
    page = f"""<nav><a href=/news/in-the-menu>Menu</a></nav>
    <div class=sidebar><a href=/news/aside>Aside</a></div>
    <h1>News</h1>{PROSE * 20}<p>See <a href=/news/a>this</a> and <a href=/news/b.pdf>that</a>.</p>
    <h2><a href=/news/c>C</a></h2><a href=/news/c#comments>3</a>
    <a href=/news/c.jpg><img src=c.jpg></a><a href=/d>D</a>
    <a href=/news/page/2/>2</a><a href='https://social.example/share?u=https://example.com/news/c'>Share</a>"""
    assert paths(page, match="/news/") == ["/news/a", "/news/b.pdf", "/news/c"]


def test_match_that_fits_nothing_gives_no_other_list():
    assert find(LAYOUTS["cards"](range(5)), match="/sport/") == NoList("other")


def test_match_keeps_each_items_row_and_title():
    found = find(LAYOUTS["cards"](range(5)), match="story-[13]")
    assert [row.fields["title"] for row in found.rows] == [TITLES[1], TITLES[3]]
    assert all(row.fields["published_at"] for row in found.rows)


EVENTS = f"<table>{each('<tr><td>{date}<td><a href=/events/{n}>{title}</a><td>{summary}', range(6))}</table>"


@pytest.mark.parametrize(
    ("content", "is_clear"),
    [
        (LAYOUTS["cards"](range(6)), True),
        (LAYOUTS["table"](range(6)), True),
        (LAYOUTS["cards"](range(2)), False),
        (LAYOUTS["table"](range(6)) + f"<div>{EVENTS}</div>", False),
        (each("<li><a href=/s/{n}>Item {n}</a>", range(6)), False),
    ],
    ids=["cards", "table", "too short", "two lists", "could be a menu"],
)
def test_a_list_is_clear_if_nothing_else_could_be_meant(content, is_clear):
    found = find(SITES["marked"].format(content))
    assert isinstance(found, FoundList)
    assert found.is_clear is is_clear


def test_a_cards_only_link_may_be_in_its_footer():
    card = "<div class=card><h3>{title}</h3>{summary}<p class=card-footer><a href={url}>Open</a></p></div>"
    assert paths(SITES["named"].format(each(card, range(3)))) == stories(range(3))


def test_a_header_that_sorts_its_table_is_no_item():
    header = "<tr><th>Subject<th><div><a href=?by=office-asc>Agency, office or place</a></div><th>Day</tr>"
    rows = each("<tr><td><div><a href={url}>{title}</a></div><td>{author}<td>{date}</tr>", range(12))
    assert paths(f"<table>{header}{rows}</table>") == stories(range(12))
    header = "<tr><th><div><a href=?by=office-asc>Agency, office or place</a></div><th>By<th>Day</tr>"
    assert paths(f"<table>{header}{rows}</table>") == stories(range(12))
