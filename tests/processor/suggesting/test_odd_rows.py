from mole_processor.content.html_tree import parse_html
from mole_processor.lists.found import ListRow, Place
from mole_processor.normalizing.page_context import PageContext
from mole_processor.suggesting.each_rule import each_rules
from mole_processor.suggesting.field_rules import field_rules

URL = "https://town.example.com/"


def found(tree, selector):
    """As automatic mode might have, with a date for each row that has a <time>."""
    return [
        ListRow(
            row,
            {"url": URL + link.attr("href")} | ({"published_at": "2024"} if row.select("time") else {}),
            {"url": Place(link, "href")},
        )
        for row in tree.select(selector)
        for link in row.select("a")[:1]
    ]


def selected(markup, selector):
    tree = parse_html(markup)
    each, _ = next(each_rules(tree, found(tree, selector)))
    return [row.select_one("a").attr("href") for row in tree.select(each.select)]


def repeated(template, numbers=range(12)):
    return "".join(template.format(n=n) for n in numbers)


ITEMS = [str(n) for n in range(12)]
POST = '<article class="post"><h2><a href="{n}">Post</a></h2><time>May</time><p>Text</p></article>'


def test_a_post_that_was_found_in_two_parts_is_one_row():
    split = POST.replace("Text", '<a href="earlier">An earlier post</a>').format(n=0)
    markup = split + repeated(POST, range(1, 12))
    assert selected(markup, "article:first-child > :is(h2, p), article + article") == ITEMS


def test_an_undated_box_that_was_picked_from_its_like_is_no_row():
    boxes = '<ul><li class="board"><a href="x">X</a><li class="board"><a href="y">Y</a><b>New</b></ul>'
    assert selected(boxes + repeated(POST), "li:first-child, article") == ITEMS


def test_an_undated_lead_story_is_a_row():
    lead = '<header><div class="lead"><a href="x">X</a></div></header>'
    assert selected(lead + repeated(POST), ".lead, article") == ["x", *ITEMS]


def test_a_rule_is_not_bent_to_leave_out_an_author_that_was_overlooked():
    row = '<li><div class="{}"><a href="{{n}}">Topic</a> <b class="user">Ann</b></div>'
    tree = parse_html(repeated(row.format("pinned"), [0]) + repeated(row.format("plain"), range(1, 6)))
    rows = found(tree, "li")
    for each in rows[1:]:
        each.fields["author"], each.places["author"] = "Ann", Place(each.element.select_one("b"))
    assert str(field_rules(rows, PageContext(URL), None, as_xpath=False)["author"]) == "b.user"
