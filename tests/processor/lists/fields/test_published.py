from typing import Any

import pytest

from mole.documents import RelativeTime, TimeWithoutYear
from mole.rows import hash_fields
from tests.support.list_rows import NOW, column, fields_of, repeated, table

DAYS = ("2024-03-21", "2024-03-22", "2024-03-23")
NONE = (None,) * 3


def days(html: str, each: str = "li, tr, article", **options: Any) -> tuple[str | None, ...]:
    return tuple(time and time[:10] for time in column("published_at", html, each, **options))


@pytest.mark.parametrize(
    "beside",
    [
        "<time datetime='2024-03-2{n}T10:00:00Z'>last spring</time>",
        "<time datetime='2024-03-2{n}T00:00:00+02:00'>2{n} March 2024</time>",
        "<span title='2024-03-2{n} 10:00'>3 months ago</span>",
        "<span class=date data-timestamp='{epoch}'></span>",
        " - March 2{n}, 2024",
        "<p>Posted by Ann Lee on 2{n}.03.2024 in Transport</p>",
        "<p>LEEDS, 2{n} March 2024 - The council has agreed to spend more on this in the coming year.</p>",
        "<p>Appeal from the Northern District, Division of Roads and Bridges, filed 2{n} March 2024</p>",
        "<span>[2024/03/2{n}]</span>",
        "<div><span>2{n}</span><span>Mar</span><span>2024</span></div>",
        "<div><div>Mar</div><div>2{n}</div><div>2024</div></div>",
        "<div><b>2{n}</b><i>2024-03</i></div>",
        "<div><p>2024</p><p>03-2{n}</p></div>",
        "<span>Deadline: 1 May 2024</span><span>2{n} March 2024</span>",
        "<dl><dt>Argued</dt><dd>1 Feb 2024</dd><dt>Decided</dt><dd>2{n} Mar 2024</dd></dl>",
        "<span class=updated>1 May 2024</span><span>2{n} March 2024</span>",
        "<span>14-10-1{n}</span><span>2{n} March 2024</span>",
    ],
)
def test_a_date_in_the_row(beside: str) -> None:
    epochs = (1711015200, 1711101600, 1711188000)
    assert days(repeated(f"<li>{{a}}{beside}</li>", epoch=epochs)) == DAYS


@pytest.mark.parametrize(
    "row",
    [
        "<li><a {href}>Road closed from 2{n} March 2024 for repairs</a></li>",
        "<li>{a}<span>14-10-1{n}</span></li>",
        "<li>{a}<span>1.{n}.12</span></li>",
        "<li>{a}<span>Phone 1{n} Pro case</span></li>",
        "<li>{a}<span>{n} out of 5</span></li>",
        "<li>{a}<span>Delivery by March 2{n}</span></li>",
        "<li>{a}<span class=lastPost>2{n} March 2024</span></li>",
        "<li>{a}<a href='/t/{n}#post9'>2{n} March 2024</a></li>",
        "<li>{a}<p>Councillors met on 2{n} March 2024 and agreed to spend more on this next year.</p></li>",
        "<li>{a}<span>0{n}/04/2024</span></li>",
    ],
)
def test_no_date_is_better_than_a_wrong_one(row: str) -> None:
    assert days(repeated(row)) == NONE


@pytest.mark.parametrize(
    "headers",
    [
        "Argued|Decided",
        "Closing date|Date",
        "Last post|Started",
        "Updated|Published",
        "截止日期|发布日期",
        "Case no.|",
    ],
)
def test_of_two_date_columns_that_of_publication_counts(headers: str) -> None:
    assert days(table(f"Title|{headers}", "{a}|2024-05-0{n}|2024-03-2{n}")) == DAYS


def test_a_deadline_alone_is_no_date_of_publication_but_a_hearing_is() -> None:
    assert days(table("Title|Deadline", "{a}|2024-03-2{n}")) == NONE
    assert days(table("Title|Argued", "{a}|2024-03-2{n}")) == DAYS


def test_a_link_that_is_only_a_date_gives_the_date() -> None:
    assert days(repeated("<li><a {href}>March 2{n}, 2024</a></li>")) == DAYS


@pytest.mark.parametrize("title", ["3/2{n}/2024 Regular meeting", "Planning board - March 2{n}, 2024"])
def test_a_date_that_all_titles_start_or_end_with(title: str) -> None:
    assert days(repeated(f"<li><a {{href}}>{title}</a></li>")) == DAYS


def test_items_that_share_a_line_share_its_date() -> None:
    html = table("Files|Decided", "{a} <a href=/dissent/{n}>Dissent</a>|2024-03-2{n}")
    assert days(html, "a") == tuple(day for day in DAYS for _ in range(2))


def test_cards_side_by_side_in_a_table_do_not() -> None:
    assert days(f"<table><tr>{repeated('<td>{a} 2024-03-2{n}</td>')}</table>", "td") == DAYS


def test_the_heading_of_the_next_group_is_not_the_date_of_the_row_before() -> None:
    html = repeated("<p><b>2024-03-2{n}</b></p><h4>{a}</h4>")
    assert days(html, "h4", spans=True) == DAYS


def test_one_date_settles_the_order_of_its_column() -> None:
    html = table("Title|Date", "{a}|{day}", day=("03/04/2024", "03/05/2024", "03/25/2024"))
    assert days(html) == ("2024-03-04", "2024-03-05", "2024-03-25")


@pytest.mark.parametrize(
    ("host", "options", "day"),
    [
        ("town.example.gov", {}, "2024-01-04"),
        ("town.example.uk", {}, "2024-04-01"),
        ("town.example.gov", {"language": lambda: "fr"}, "2024-04-01"),
        ("town.example.uk", {"date_order": "mdy"}, "2024-01-04"),
    ],
)
def test_the_domain_settles_the_order_if_nothing_else_does(
    host: str, options: dict[str, Any], day: str
) -> None:
    assert days(table("Title|Date", "{a}|01/04/2024"), page_url=f"https://{host}/", **options)[0] == day


@pytest.mark.parametrize(
    ("shown", "mark"), [("{n} hours ago", RelativeTime), ("March 2{n}", TimeWithoutYear)]
)
def test_what_a_date_owes_to_the_fetch_is_no_change(shown: str, mark: type) -> None:
    html = repeated(f"<li>{{a}} <span>{shown}</span></li>")
    first, later = fields_of(html)[0], fields_of(html, now=NOW + 400 * 86400)[0]
    assert type(first["published_at"]) is mark
    assert first != later
    assert hash_fields(first) == hash_fields(later)


def test_recent_dates_may_be_marked_up_otherwise_than_old_ones() -> None:
    shown = ("<span title='2024-03-21'>3 days ago</span>", "2024-03-22", "2024-03-23")
    assert days(repeated("<li>{a}<em>{shown}</em></li>", shown=shown)) == DAYS


@pytest.mark.parametrize(
    "group",
    [
        "<h3>Friday, March 2{n}, 2024</h3><ul>{rows}</ul>",
        "<div><div class=day><time>2{n} March 2024</time></div><h4>Opinions</h4><ul>{rows}</ul></div>",
        "<p><b>Released on 3/2{n}/24:</b></p><ul>{rows}</ul>",
    ],
)
def test_a_heading_dates_the_rows_below_it(group: str) -> None:
    html = repeated(group, rows=(repeated("<li>{a}</li>"),) * 3)
    assert days(html) == tuple(day for day in DAYS for _ in range(3))


def test_a_row_of_a_table_dates_the_rows_below_it() -> None:
    rows = repeated("<tr><th colspan=2>2024-03-2{n}</th></tr><tr><td>{a}</td><td>Final</td></tr>")
    assert days(f"<table>{rows}</table>") == DAYS


def test_a_cell_dates_the_rows_that_it_spans() -> None:
    rows = repeated(
        "<tr>{day}<td>{a}</td></tr>", day=("<td rowspan=2>2024-03-21</td>", "", "<td>2024-03-23</td>")
    )
    assert days(f"<table><tr><th>Day<th>Title</tr>{rows}</table>") == (DAYS[0], DAYS[0], DAYS[2])


def test_a_heading_with_no_date_ends_the_group() -> None:
    rows = repeated("<li>{a}</li>")
    html = f"<h2>21 March 2024</h2><ul>{rows * 2}</ul><h2>Older</h2><ul>{rows}</ul>"
    assert days(html) == (DAYS[0],) * 6 + NONE


@pytest.mark.parametrize(
    ("top", "day"),
    [
        ("<h1>Orders of March 21, 2024</h1>", DAYS[0]),
        ("<p>Opinions released 21 March 2024</p>", DAYS[0]),
        ("<header><h1>Orders of March 21, 2024</h1>", DAYS[0]),  # never closed
        ("<header><h2>20 June 2024</h2></header>", None),
        ("<div class=clock>Thursday, 20 June 2024</div>", None),
        ("<h2>Last updated 21 March 2024</h2>", None),
        ("<h2>Orders since 21 March 2024</h2>", None),
        ("<h2>1 March 2024 to 21 March 2024</h2>", None),
    ],
)
def test_one_date_for_the_whole_page(top: str, day: str | None) -> None:
    assert days(f"{top}<ul>{repeated('<li>{a}</li>')}</ul>") == (day,) * 3


def test_an_archive_gives_the_year_in_a_heading() -> None:
    html = f"<h2>2019</h2><ul>{repeated('<li><span>Mar 2{n}</span> {a}</li>')}</ul>"
    assert days(html) == ("2019-03-21", "2019-03-22", "2019-03-23")


@pytest.mark.parametrize(
    "path", ["/2024/03/2{n}/story", "/news/2024-03-2{n}-story", "/202403/t2024032{n}_55.html"]
)
def test_the_url_is_the_last_resort(path: str) -> None:
    link = f"<a href='{path}'>{{title}}</a>"
    assert days(repeated(f"<li>{link}</li>")) == DAYS
    assert days(repeated(f"<li>{link} 1 May 2024</li>")) == ("2024-05-01",) * 3
