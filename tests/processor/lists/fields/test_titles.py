import pytest

from tests.support.list_rows import TITLES, column, list_rows, repeated, table

LONG = "The council has agreed to spend more on this in the coming year, after a long debate. It is item {n}."


@pytest.mark.parametrize(
    "row",
    [
        "<li>{a}</li>",
        "<li><a {href}><img src=/{n}.jpg alt='A photo'></a><h3>{a}</h3><a {href}>Read more</a></li>",
        "<li><h3>{title}</h3><p>" + LONG + "</p><a {href}>Read more »</a></li>",
        "<li><h3>{title}</h3><a {href}>Continue reading {title}</a></li>",
        "<li><div>{title}</div><div>" + LONG + "</div><a {href}>Weiterlesen</a></li>",
        "<li><a {href}><span>Local government</span><h2>{title}</h2><p>" + LONG + "</p></a></li>",
        "<li><a {href}><div>Local government</div><div>{title}</div><div>" + LONG + "</div></a></li>",
        "<li><a {href}><span>2024-03-0{n}</span>{title}</a></li>",
        "<li><a {href}>{title} <b>NEW</b></a></li>",
        "<li><a {href}>{title}<span class=sr-only>(opens a new tab)</span></a></li>",
        "<li><a {href}>24-CV-10{n}</a> - {title}</li>",
        "<li>{title} (<a {href}>PDF, 1{n} kB</a>)</li>",
        "<li><a {href}>report_{n}.pdf</a> <b>{title}</b></li>",
        "<li><a {href}><img src=/{n}.jpg alt='{title}'></a></li>",
        "<li><a {href} title='{title}'>Download</a></li>",
        "<li><h4>{title}</h4><a {href}>Comments ({n})</a></li>",
        "<li><a {href}>{n}. {title}</a></li>",
    ],
)
def test_the_title_is_found_wherever_the_row_has_it(row: str) -> None:
    assert column("title", repeated(row)) == TITLES


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        (
            "No.|Office|Subject",
            "<a {href}>24-{n}</a>|Department of Roads, Bridges and Ferries, unit {n}|{title}",
        ),
        ("||", "Published|{title}|<a {href}>PDF</a>"),
        ("Date|What|File", "<a {href}>March {n}, 2024</a>|{title}|2 MB"),
        ("序号|标题|附件", "{n}|{title}|<a {href}>下载</a>"),
    ],
)
def test_in_a_table_it_may_be_another_cell(headers: str, cells: str) -> None:
    assert column("title", table(headers, cells)) == TITLES


def test_a_code_under_the_header_title_is_the_title() -> None:
    assert column("title", table("Name|Notes", "<a {href}>v2.{n}</a>|{title}")) == ("v2.1", "v2.2", "v2.3")


def test_the_title_may_follow_the_element_that_has_the_link() -> None:
    html = repeated("<dt><a {href}>2403.0{n}</a></dt><dd><div>{title}</div><div>Ann Lee</div></dd>")
    assert column("title", html, "dt", spans=True) == TITLES


def test_a_title_that_is_cut_short_is_taken_from_its_attribute() -> None:
    cut = ("Harbour dred...", "New ferry …", TITLES[2])
    html = repeated("<li><a {href} title='{title}'>{cut}</a></li>", cut=cut)
    assert column("title", html) == TITLES
    assert {row.places["title"].attribute for row in list_rows(html)} == {"title"}


def test_an_attribute_that_says_something_else_is_not_the_title() -> None:
    assert column("title", repeated("<li><a {href} title='{title} - opens a PDF'>{title}</a></li>")) == TITLES


def test_a_row_that_only_says_download_has_no_title() -> None:
    assert column("title", repeated("<li><a {href}>Download</a></li>")) == (None,) * 3


def test_titles_in_other_scripts_are_not_taken_for_codes() -> None:
    names = ("关于2024年第3号公告", "दिल्ली में बारिश 2024", "ประกาศฉบับที่ 12")
    assert column("title", repeated("<li><a {href}>{name}</a><p>{title}</p></li>", name=names)) == names


def test_among_real_titles_one_may_sound_like_a_button() -> None:
    names = (*TITLES[:2], "Get More")
    assert column("title", repeated("<li><a {href}>{name}</a></li>", name=names)) == names
