import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.index.conditions import parse_condition
from mole_processor.lists.fields.custom import field_name
from tests.support.list_rows import TITLES, column, fields_of, repeated, table

SUMMARY = "The council has agreed to spend more on this today, after a long debate on item {n}."
SUMMARIES = tuple(SUMMARY.format(n=n) for n in (1, 2, 3))
NAMES = ("Ann Lee", "Bo Chen", "Cy Diaz")


def others(html: str) -> dict[str, str]:
    return {name: value for name, value in fields_of(html)[0].items() if name not in ("url", "title")}


def test_a_card_gives_its_summary_author_and_picture() -> None:
    card = (
        "<article><img src='/star.png'><img src='data:,' data-src='/p/{n}.jpg'><h2>{a}</h2>"
        f"<p class=byline>By {{name}}</p><p>{SUMMARY}</p><p>{{n}}4 comments</p></article>"
    )
    assert others(repeated(card, name=NAMES)) == {
        "summary": SUMMARIES[0],
        "author": "Ann Lee",
        "image": "https://example.com/p/1.jpg",
    }


def test_a_summary_leaves_out_the_count_at_its_end() -> None:
    assert column("summary", repeated(f"<li>{{a}}<p>{SUMMARY} <i>{{n}} replies</i></p></li>")) == SUMMARIES


@pytest.mark.parametrize(
    "beside",
    [
        f"<figure><figcaption>{SUMMARY}</figcaption></figure>",
        "<p>Sign in to save this story to your reading list, and to share it with your friends.</p>",
        "<div class=last-post><span class=author>{name}</span></div>",
        "<img class=avatar src='/u/{n}.png'>",
        "<img src='/p/{n}.jpg?token=a{n}'>",
        "<p>Started in General Discussion and Announcements, with 1{n} replies and 20{n} views so far</p>",
    ],
)
def test_what_only_looks_like_one_of_those_is_left_out(beside: str) -> None:
    assert others(repeated(f"<li>{{a}}{beside}</li>", name=NAMES)) == {}


def test_other_columns_stand_under_their_headers() -> None:
    html = table(
        "Case No.|Title|Filed|Closes|Judge|Abstract|File",
        f"24-{{n}}|{{a}}|2024-03-0{{n}}|5 May 2024|{{name}} <b>New</b>|{SUMMARY}|<a href=x>PDF</a>",
        name=NAMES,
    )
    assert others(html) == {
        "published_at": "2024-03-01T00:00:00Z",
        "summary": SUMMARIES[0],
        "case_no": "24-1",
        "closes": "2024-05-05T00:00:00Z",
        "judge": "Ann Lee",
    }


@pytest.mark.parametrize(
    "head",
    [
        "<thead><tr><td>Title<td>Ward<td>Status</thead>",
        "<tr><td><b>Title</b><td><b>Ward</b><td><b>Status</b>",
        "<tr><td colspan=3>Page 1 of 2<tr><th>Title<th>Ward<th>Status",
        "<tr><th>Title<th><a href='?sort=ward'>Ward ▲</a><th>Status",
    ],
)
def test_headers_in_their_usual_forms(head: str) -> None:
    rows = repeated("<tr><td>{a}<td>North<td>Open</tr>")
    assert others(f"<table>{head}{rows}</table>") == {"ward": "North", "status": "Open"}


def test_headers_that_span_columns_and_rows() -> None:
    head = "<tr><th colspan=2 rowspan=2>Title<th colspan=2>Members<tr><th>For<th>Against"
    rows = repeated("<tr><td><img src=/i.gif><td>{a}<td>7<td>2</tr>")
    assert others(f"<table>{head}{rows}</table>") == {"members_for": "7", "members_against": "2"}


def test_an_item_that_is_alone_in_its_table_is_read_like_the_rest() -> None:
    head, row = "<tr><th>Title<th>Ward", "<tr><td>{a}<td>North"
    alone = row.format(a="<a href=/other>Bridge repairs</a>")
    html = f"<table>{head}{repeated(row)}</table><table id=alone>{head}{alone}</table>"
    assert column("ward", html, "table:not([id]) tr, #alone") == ("North",) * 4


def test_a_further_table_with_no_headers_has_those_of_the_first() -> None:
    rest = f"<table>{repeated('<tr><td>{a}<td>South')}</table>"
    assert column("ward", table("Title|Ward", "{a}|North") + rest) == ("North",) * 3 + ("South",) * 3


def test_a_row_is_the_same_after_others_have_read_and_answered_it() -> None:
    def forum(start: int, views: int, last: str, badge: str) -> str:
        return table(
            "|Pos|Topic|Board|Replies|浏览|Last post|Seen|Time left",
            f"{badge}|{{at}}|{{a}} <b>{badge}</b>|Help|{views}|{views}k|{last}|{views} views|{views} d",
            at=(start, start + 1, start + 2),
        )

    before, after = fields_of(forum(1, 5, "2024-03-01", "New")), fields_of(forum(2, 9, "2024-03-02", ""))
    assert before == after
    assert before[0] == {"url": "https://example.com/item/0", "title": TITLES[0], "board": "Help"}


def test_a_wide_table_gives_a_bounded_number_of_fields_with_distinct_names() -> None:
    assert len(others(table("Title" + "|Part|Part!" * 30, "{a}" + "|x" * 60))) == 12


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Docket #", "docket_number"),
        ("No.", "number"),
        ("Size (in kB)", "size"),
        ("ID", "column_id"),
        ("URL", "column_url"),
        ("2024", "column_2024"),
        ("发文 机关：", "发文_机关"),
        ("विभाग", "विभाग"),
        ("<=>", ""),
    ],
)
def test_a_header_gives_a_plain_name(header: str, name: str) -> None:
    assert field_name(header) == name


@given(st.text(max_size=60))
def test_any_name_can_be_used_in_a_condition(header: str) -> None:
    if name := field_name(header):
        assert parse_condition(f"{name}=x").name == f"fields.{name}"
