"""Items that no one element holds."""

import pytest

from mole_processor.lists.choosing import content_lists
from mole_processor.lists.outline import Outline
from mole_processor.lists.siblings import listed_items
from tests.support.list_pages import URL, each, opened


def texts(markup):
    """Of each item, the words of its nodes."""
    page = opened(markup)
    items = listed_items(next(content_lists(Outline(page.tree, page.context, URL))).rows)
    return [" ".join(" ".join(node.text for node in item.nodes).split()) for item in items]


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize(
    ("around", "row", "text"),
    [
        ("<dl>{}</dl>", "<dt><a href={url}>T{n}</a><dd>S{n}", "T{n} S{n}"),
        ("<dl>{}</dl>", "<dt>D{n}<dd><a href={url}>T{n}</a>", "D{n} T{n}"),
        ("<h1>News</h1><p>Intro</p>{}<p>End</p>", "<h2><a href={url}>T{n}</a></h2><p>S{n}</p>", "T{n} S{n}"),
        ("{}", "<p class=day>D{n}</p><h2><a href={url}>T{n}</a></h2><p>S{n}</p>", "D{n} T{n} S{n}"),
        ("<p>{}</p>", "D{n} <a href={url}>T{n}</a> S{n}<br>", "D{n} T{n} S{n}"),
        ("<div>Intro<br>{}</div>", "<a href={url}>T{n}</a><br>S{n}<br><br>", "T{n} S{n}"),
        ("<div>{}</div>", "<b>D{n}</b><br><a href={url}>T{n}</a><br>", "D{n} T{n}"),
        ("<pre>{}</pre>", "<a href={url}>T{n}</a> S{n}\n", "T{n} S{n}"),
        (
            "<table>{}</table>",
            "<tr><td>{n} <td><a href={url}>T{n}</a><tr><td colspan=2>S{n}",
            "{n} T{n} S{n}",
        ),
    ],
)
def test_each_item_has_its_own_siblings(around, row, text, count):
    assert texts(around.format(each(row, range(count)))) == [each(text, [n]) for n in range(count)]


def test_the_heading_of_a_month_and_a_row_with_no_link_belong_to_no_item():
    row = "<tr><td><a href={url}>T{n}</a><td> D{n}"
    page = f"<table>{each(row, range(3))}<tr><th colspan=2>May"
    page += f"{each(row, [3])}<tr><td>T<td>D{each(row, [4])}</table>"
    assert texts(page) == [f"T{n} D{n}" for n in range(5)]


def test_an_item_ends_at_the_heading_of_the_next_month():
    row = "<h3><a href={url}>T{n}</a></h3><p>S{n}</p>"
    page = f"<h2>June</h2>{each(row, range(2))}<h2>May</h2>{each(row, range(2, 4))}"
    assert texts(page) == [f"T{n} S{n}" for n in range(4)]
