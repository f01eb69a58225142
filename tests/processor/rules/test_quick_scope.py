"""Rules give the same whichever parser reads the page."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from mole.spec.css import is_plain
from mole.spec.model import Value
from mole_processor.rules.css_scope import HtmlScope
from mole_processor.rules.quick_scope import QuickScope
from tests.support.reading import documents

TAGS = [
    *(
        "p",
        "div",
        "a",
        "b",
        "ul",
        "li",
        "table",
        "tr",
        "td",
        "br",
        "img",
        "pre",
        "h1",
        "title",
        "script",
        "style",
    ),
    *("noscript", "option", "form", "iframe", "body", "my-tag"),
]
ATTRIBUTES = [
    "",
    "",
    " class='x Y'",
    " CLASS=y id=Z",
    " href='/a?b=1&c=<2>'",
    " href",
    " type=TEXT data-n='x-1'",
]
# They repair some broken markup differently: in `select`, `textarea` and `svg`, and around NUL and `<?x?>`.
TEXTS = ["one", " two\n", "&amp;&nbsp;&lt;", "桥\x85", "\r\n", "<", "<!-- <p> -->", "<![CDATA[c]]>"]
pages = st.builds(
    str.__add__,
    st.sampled_from(["<body>", "<!doctype html><body>"]),
    st.lists(
        st.builds("<{}{}>".format, st.sampled_from(TAGS), st.sampled_from(ATTRIBUTES))
        | st.sampled_from(TAGS).map("</{}>".format)
        | st.sampled_from(TEXTS),
        min_size=5,
        max_size=25,
    ).map("".join),
)
DETAILS = [".x", ".y", "#z", "[href]", "[type=text]", "[data-n^='x']", '[class~="Y"]', "[HREF*=a]", "[id$=Z]"]
POSITIONS = [
    ":first-child",
    ":last-child",
    ":nth-child(2)",
    ":first-of-type",
    ":last-of-type",
    ":nth-of-type(2)",
]
elements = st.builds(
    str.__add__,
    st.sampled_from([*TAGS, *["body *"] * 25]),
    st.sampled_from([*DETAILS, *POSITIONS, *[""] * 15]),
)
selectors = elements | st.builds(
    "{}{}{}".format, elements, st.sampled_from([" ", ">", " + ", " ~ ", ", "]), elements
)
ENDINGS = ["", "::text", " ::text", "::attr(class)", "::attr(href)"]


def readings(page, each, select):
    """Without blank lines, since they differ in which of those open a `<pre>`."""
    rules = [Value(select + end) for end in ENDINGS] + [Value(select, type=kind) for kind in ("html", "url")]
    [body] = page.items(Value("body"))
    found = [scope.matches(rule) for scope in (page, body, *body.items(Value(each))) for rule in rules]
    texts = [[text for value in values if (text := (value or "").replace("\n", ""))] for values in found]
    return page.title(), page.count_links(), texts


def assert_agreement(page, each, select):
    assert is_plain(each) and is_plain(select)
    quick, full = QuickScope.of_page(page), HtmlScope(LexborHTMLParser(page).root)
    assert readings(quick, each, select) == readings(full, each, select)


@settings(max_examples=500)
@given(pages, selectors, selectors)
def test_the_parsers_agree_on_short_tag_soup(page, each, select):
    assert_agreement(page, each, select)


@pytest.mark.parametrize(
    "selector", ["p:not(.x)", "li:has(a)", "a[href='x' i]", "svg|a", r".a\:b", "data.items[0]"]
)
def test_other_selectors_are_left_to_lexbor(selector):
    assert not is_plain(selector)


def test_what_a_template_holds_is_not_on_the_page():
    page = "<template><h1>{{title}}</h1></template><h1>Harbour</h1>"
    assert [each.title for each in documents(page, {"fields": {"title": "h1"}})] == ["Harbour"]


@pytest.mark.parametrize("link", ["a::attr(href)", "a:not(.x)::attr(href)"])
def test_a_relative_base_counts_once(link):
    page = "<base href='sub/'><p>Nothing to continue with</p><a href=picture.png>x</a>"
    [document] = documents(page, {"fields": {"image": link}})
    assert document.image == "https://example.com/dir/sub/picture.png"


def test_a_long_list_whose_rows_are_never_closed_gives_them_all():
    page = "".join(f"<div class=row><b>Title {n}</b><a href=/{n}>more</a>" for n in range(700))
    rows = documents(page, {"each": "div.row", "fields": {"url": "a::attr(href)", "title": "b"}})
    assert [row.title for row in rows] == [f"Title {n}" for n in range(700)]


def test_a_story_is_found_behind_hundreds_of_unclosed_tags():
    page = "<font size=2>line<br>" * 600 + "<h1>Harbour</h1><div class=story><p>Opens</p></div>"
    [document] = documents(page, {"fields": {"title": "h1", "text": "div.story"}})
    assert (document.title, document.text) == ("Harbour", "Opens")
