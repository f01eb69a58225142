"""Work grows in proportion to a page, whatever its structure."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole_processor.lists import find_list
from mole_processor.lists.found import FoundList
from tests.support.large_list_pages import LARGE_PAGES
from tests.support.list_pages import URL, opened


def lines_run(markup):
    page, count = opened(markup), 0
    tree = page.tree

    def note(frame, event, argument):
        nonlocal count
        count += 1
        return note

    before = sys.gettrace()
    sys.settrace(note)
    try:
        find_list(tree, page.context, URL)
        find_list(tree, page.context, URL, "1$")
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("shape", LARGE_PAGES)
def test_four_times_the_links_take_about_four_times_the_work(shape):
    assert lines_run(LARGE_PAGES[shape](400)) < 5 * lines_run(LARGE_PAGES[shape](100))


PIECES = [
    *(
        "<ul>",
        "</ul>",
        "<li>",
        "<table>",
        "</table>",
        "<tr>",
        "<td>",
        "<th>",
        "<dt>",
        "<dd>",
        "<br>",
        "<p>",
        "</a>",
    ),
    *(
        "<div class=menu>",
        "<div>",
        "</div>",
        "<h1>",
        "<h2>",
        "</h2>",
        "<main>",
        "<nav>",
        "<header>",
        "<noscript>",
    ),
    *(
        "<a href=#>",
        "<a href=/a.pdf>",
        "<a href=?page=2>",
        "2024-03-05",
        "A headline of the usual length",
        "word " * 90,
    ),
    *(f"<a href=/news/{n}>Story {n}</a>" for n in range(6)),
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from([None, "news"]))
def test_any_markup_gives_each_item_once_or_no_list(pieces, match):
    page = opened("".join(pieces))
    found = find_list(page.tree, page.context, URL, match)
    if isinstance(found, FoundList):
        urls = [row.fields["url"] for row in found.rows]
        assert len(set(urls)) == len(urls) > 0
        assert len({row.element for row in found.rows}) == len(urls)
