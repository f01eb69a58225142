from pathlib import Path

import pytest

from mole.errors import PageError
from mole.messages import Body
from mole.rows import unpack_row
from mole.settings import Settings
from mole.spec.files import source_nodes
from mole.spec.model import Source
from mole.spec.reader import read_source
from mole_admin.sources.as_yaml import as_yaml
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.suggesting.suggestion import stated_url, suggest
from mole_processor.workers.protocol import Limits

URL = "https://town.example.com/notices"
LIMITS = Limits.of(Settings())
MENU = '<nav><ul><li><a href="/">Home</a><li><a href="/about">About us</a></ul></nav>'
SUBJECTS = ["Road works", "Library hours", "Budget hearing", "Water supply", "School meals", "Park lights"]


def rows(template, first=13, count=6):
    return "".join(
        template.format(n=n, link=f'<a href="/notices/{n}">{SUBJECTS[n % 6]} in district {n}</a>')
        for n in range(first, first + count)
    )


def body(markup, head=""):
    page = f"<html><head><title>Notices</title>{head}</head><body>{MENU}<main>{markup}</main></body></html>"
    return Body(URL, page.encode(), fetched_at=1.8e9)


def suggested(markup, **keys):
    """The source as `mole apply` reads it, and how it compares."""
    found = suggest(Source("town", URL, **keys), body(markup), LIMITS)
    [node] = source_nodes(as_yaml(found.source.to_public_data()), Path("town.yaml")).nodes
    return read_source(node), found.comparison


def read(source, markup):
    page = extract(trial_job(source, source.first_kind, URL), body(markup), LIMITS)
    return [unpack_row(offer.row).fields for offer in page.offers], page.next and page.next.url


LAYOUTS = {
    "table": lambda first: (
        "<table class=notices><tr><th>Ref. ${x}: #<th>Subject<th>Date<th>Deadline"
        + rows("<tr class=odd><td>A-{n}<td>{link}<td>{n}/03/2024<td>{n}/04/2024", first)
        + "</table>"
    ),
    "cards": lambda first: rows(
        '<article class="css-1q2w3e post-88{n} teaser"><img src="/{n}.jpg"><h2>{link}</h2>'
        '<time datetime="2024-03-{n}T10:00:00Z">Monday</time>'
        "<p>The council has decided on number {n}, and tells everyone what will change.</p></article>",
        first,
    ),
    "terms": lambda first: f"<dl class=notices>{rows('<dt>{link}<dd>{n} March 2024', first)}</dl>",
    "lines": lambda first: f"<div id=notices>{rows('{link} ({n} March 2024)<br>', first)}</div>",
    "headings": lambda first: "".join(
        f"<h2>{day} March 2024</h2><ul class=day>{rows('<li>{link}', day, 3)}</ul>"
        for day in (first + 3, first)
    ),
    "relative": lambda first: f"<ul id=new>{rows('<li>{link} <small>{n} hours ago</small>', first)}</ul>",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_rules_give_the_rows_of_automatic_mode_today_and_tomorrow(layout):
    source, comparison = suggested(LAYOUTS[layout](13))
    assert comparison.has_the_same_rows and not comparison.other_values
    for page in map(LAYOUTS[layout], (13, 20)):
        given, _ = read(source, page)
        assert given == read(Source("town", URL), page)[0]
        assert len(given) == 6 and all({"title", "published_at"} <= row.keys() for row in given)


def test_a_table_gets_plain_rules_and_its_items_are_read_as_articles():
    source, _ = suggested(LAYOUTS["table"](13))
    kind = source.pages["list"]
    assert (str(kind.each), str(kind.fields["published_at"])) == (
        "table.notices tr:has(a)",
        "td:nth-child(3)",
    )
    assert kind.fields["url"].required and kind.fields["deadline"].type == "date"
    assert source.pages[kind.detail.kind].format == "article"


def link(page, text=None, more=""):
    return f'<a href="/notices?page={page}" {more}>{text or page}</a>'


PAGERS = {
    "rel": lambda n: link(n - 1, "Back", "rel=prev") * (n > 1) + link(n + 1, "On", "rel=next"),
    "class": lambda n: link(n - 1, "Back") * (n > 1) + link(n + 1, "On", "class=pager-next"),
    "word": lambda n: link(n - 1, "Previous") * (n > 1) + link(n + 1, "Next 20 &gt;"),
    "numbers": lambda n: "".join(f"<b class=current>{k}</b>" if k == n else link(k) for k in range(1, 6)),
}


@pytest.mark.parametrize("pager", PAGERS)
def test_the_rule_for_the_next_page_also_holds_on_later_pages(pager):
    first, third = (f"{LAYOUTS['table'](13)}<div class=pager>{PAGERS[pager](n)}</div>" for n in (1, 3))
    source, comparison = suggested(first)
    assert not comparison.misses_next_page
    assert [read(source, page)[1] for page in (first, third)] == [f"{URL}?page=2", f"{URL}?page=4"]


def test_an_order_of_dates_that_the_source_states_is_kept():
    page = f"<ul id=new>{rows('<li>{link} <span>0{n}/03/2024</span>', 1)}</ul>"
    source, comparison = suggested(page, date_order="mdy")
    assert comparison.has_the_same_rows
    assert read(source, page)[0][1]["published_at"] == "2024-02-03T00:00:00Z"


def test_match_goes_into_the_rules_and_no_full_text_leaves_the_detail_out():
    page = f"<ul id=new>{rows('<li>{link}')}</ul>"
    source, _ = suggested(page, match=r"/(notices)/\d", full_text=False)
    tomorrow = page.replace("/notices/13", "/adverts/13")
    assert len(read(source, tomorrow)[0]) == 5 and list(source.pages) == ["list"]


def test_rows_that_no_selector_can_give_are_counted():
    page = f"<ul id=new>{rows('<li>{link}')}</ul>"
    _, comparison = suggested(page, match=r"example\.com/notices/1[3578]")
    assert (comparison.rows, comparison.extra, comparison.has_the_same_rows) == (4, 2, False)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"<rss><channel><item><link>https://a.example/1</link></item></channel></rss>", "it is a feed"),
        (b'{"items": []}', "it is JSON"),
        (b"%PDF-1.4\0\0\0", "it is not text"),
        (b" ", "it is empty"),
        (b"<form><input name=user><input type=password></form>", "login"),
    ],
)
def test_what_is_no_list_page_is_named(content, reason):
    with pytest.raises(PageError, match=reason):
        suggest(Source("town", URL), Body(URL, content), LIMITS)


@pytest.mark.parametrize(
    ("head", "url"),
    [
        ('<link rel=canonical href="https://a.example/news">', "https://a.example/news"),
        ('<link rel=canonical href="/news"><base href="https://b.example/">', "https://b.example/"),
        ('<link rel=canonical href="javascript:x">', None),
    ],
)
def test_a_saved_page_may_state_its_url(head, url):
    assert stated_url(body("", head), LIMITS) == url


def test_a_row_with_two_documents_keeps_both():
    row = '<tr><td>{n} March 2024<td>Decision in case {n}<td><a href="/files/{n}.pdf">Order {n}</a>'
    second = ' <br><a href="/files/99.pdf">Order 99</a>'
    page = f"<table>{rows(row, 10, 8)}{second}{rows(row, 18, 8)}</table>"
    source, _ = suggested(page)
    assert len(read(source, page)[0]) == len(read(Source("town", URL), page)[0]) == 17
