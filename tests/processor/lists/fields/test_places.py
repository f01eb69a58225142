import re

from hypothesis import given
from hypothesis import strategies as st

from mole.text import one_line
from mole_processor.content.html_text import readable_text
from mole_processor.lists.found import Place
from mole_processor.normalizing.page_context import PageContext
from tests.support.list_rows import NOW, URL, list_rows, repeated

PIECES = (
    *(
        "{a}",
        "<a {href}>PDF</a>",
        "<a {href} title='{title}'>Ha...</a>",
        "<a {href}>",
        "</a>",
        "{title}",
        " - ",
    ),
    *(
        "<h2>",
        "</h2>",
        "<p class=summary>",
        "<span class=author>",
        "</span>",
        "<div>",
        "</div>",
        "<br>",
        "By Ann",
    ),
    *(
        "<table><tr><th>Ward<th>Date<tr>",
        "<td colspan=0>",
        "<td rowspan=²>",
        "<td>",
        "</table>",
        "<b>NEW</b>",
    ),
    *(
        "2{n} March 2024",
        "31/31/2024",
        "<time datetime=2024-03-0{n}>",
        "{n} days ago",
        "<img src=/{n}.jpg>",
        "{n}. ",
    ),
)


def text_at(place: Place) -> str:
    if place.attribute:
        text = place.element.attr(place.attribute) or ""
    else:
        text = place.own_text.data.strip() if place.own_text else readable_text(place.element)
    found = re.search(place.regex or "((?s:.*))", text)
    assert found
    return found[1]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_each_value_stands_at_its_place(pieces: list[str]) -> None:
    context = PageContext(URL, now=NOW)
    for row in list_rows(repeated(f"<article>{''.join(pieces)}</article>"), "article"):
        assert row.places.keys() == row.fields.keys()
        for name, place in row.places.items():
            if name in ("url", "image"):
                assert context.url(text_at(place)) == row.fields[name]
            elif name == "published_at" or place.is_a_date:
                assert context.date(text_at(place)) == row.fields[name]
            else:
                assert one_line(text_at(place)) == one_line(row.fields[name])
