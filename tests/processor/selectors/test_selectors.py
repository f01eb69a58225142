import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.spec.css import css_to_xpath
from mole.spec.model import Value
from mole_processor.content.html_tree import parse_html
from mole_processor.lists.found import Place
from tests.support.written_selectors import rows_selector, value_selector

MENU = '<nav><ul><li><a href="/">Home</a><li><a href="/about">About</a></ul></nav>'


def times(template, count=4):
    return "".join(template.replace("§", str(n)) for n in range(1, count + 1))


def for_rows(markup):
    """The rows are those with the attribute `x`."""
    tree = parse_html(MENU + markup)
    rule = rows_selector(tree, tree.select("[x]"))
    return rule and rule.select


def for_values(markup, attribute=None):
    """Each row's value is in the element with the attribute `v`."""
    rows = parse_html(markup).select("[x]")
    places = [row if "v" in row.attrs else row.select_one("[v]") for row in rows]
    return value_selector(
        [(r, None if v is None else Place(v, attribute)) for r, v in zip(rows, places, strict=True)]
    )


@pytest.mark.parametrize(
    ("markup", "selector"),
    [
        (f"<ul class=news>{times('<li x><a href=/§>A</a>')}</ul>", "ul.news li"),
        (times('<div x class="css-1x2y3z odd mb-4 teaser post-881§">A</div>'), ".teaser"),
        (times('<div x class="Card_root__x7Gq2">A</div>'), '[class*="Card_root__"]'),
        (times('<div x class="sc-bdVaJa kXyZqe" data-testid="story">A</div>'), '[data-testid="story"]'),
        (f"<table id=cases><tr><th>Name{times('<tr x><td><a href=/§>A</a>')}</table>", "#cases tr:has(a)"),
        (
            f"<table id=ctl00_Main_gvCases>{times('<tr x><td>A')}</table><table><tr><td>",
            'table[id$="_gvCases"] tr',
        ),
        (times("<p x class=story>A</p>") + "<p class='story advert'>B</p>", "p.story:not(.advert)"),
        (f"<div x class=lead>A</div><div>B</div><ol class=more>{times('<li x>A')}</ol>", "ol.more li, .lead"),
    ],
)
def test_rows_get_the_selector_that_a_person_would_write(markup, selector):
    assert for_rows(markup) == selector


def test_rows_that_only_their_position_tells_from_others_get_no_selector():
    assert for_rows(f"<ul>{times('<li x>A<li>B')}</ul>") is None


@pytest.mark.parametrize(
    ("row", "attribute", "selector"),
    [
        ("<li x><a href=/t>Tag</a><h3><a v href=/§>A§</a></h3>", "href", "h3 a::attr(href)"),
        ("<a x v href=/§>A§</a>", "href", "::attr(href)"),
        ("<li x><span>By</span><span v class='text-sm date'>§ May</span>", None, ".date"),
        ("<table><tr x><td>A<td>B<td v>§ May</table>", None, "td:nth-child(3)"),
    ],
)
def test_values_get_the_selector_that_a_person_would_write(row, attribute, selector):
    assert for_values(times(row), attribute) == Value(selector)


def test_a_value_in_a_heading_above_its_rows_gets_an_xpath():
    tree = parse_html(times("<h2>§ May</h2><ul><li>A<li>B</ul>"))
    places = [(row, Place(tree.select("h2")[n // 2])) for n, row in enumerate(tree.select("li"))]
    assert value_selector(places) == Value(xpath="../preceding-sibling::h2[1]")


NAMES = st.sampled_from(
    ["", "item", "odd", "a:b", "${x}", "新闻", 'q"t', "css-1a2b3c", "mb-2 news", "-", "9"]
)
TREES = st.recursive(
    st.just("text"),
    lambda inner: st.builds(
        lambda tag, name, its_id, is_row, within: (
            f"<{tag} class='{name}' id='{its_id}' {'x' * is_row}>{''.join(within)}</{tag}>"
        ),
        *(st.sampled_from(["div", "section", "span", "o:p"]), NAMES, NAMES, st.booleans()),
        st.lists(inner, max_size=4),
    ),
    max_leaves=12,
)


@given(st.lists(TREES, min_size=1, max_size=3))
def test_a_written_selector_selects_exactly_the_given_rows(blocks):
    tree = parse_html("".join(blocks))
    rows = tree.select("[x]")
    if rule := rows_selector(tree, rows):
        assert tree.select(rule.select) == rows
        assert tree.xpath(css_to_xpath(rule.select)) == rows  # as in a kind that also has an XPath
        assert not any(name in rule.select for name in ("odd", "${", "css-"))
