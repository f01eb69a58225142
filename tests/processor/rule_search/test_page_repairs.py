import pytest

from mole.repairs import KeptPage
from mole_processor.rule_search import find_repair
from tests.support.repairs import LIMITS, body_of, changed, evidence, read_with, source_with

FIELDS = {
    "title": "h1.name",
    "author": ".by",
    "price": {"select": ".price", "type": "number"},
    "tags": ".tag",
}
SOURCE = source_with(
    None, pages={"list": {"follow": {"select": "a", "as": "item"}}, "item": {"fields": FIELDS}}
)
DESIGN = (
    "<title>Book {n} - Shop</title><h1>Book {n}</h1><p><span class=writer>Writer {n}</span></p>"
    "<b class=cost>{n}.50</b><ul class=topics><li>Topic {n}<li>Books</ul>"
)


def known(n):
    return {"title": f"Book {n}", "author": f"Writer {n}", "price": n + 0.5, "tags": [f"Topic {n}", "Books"]}


def repair_items(*designs):
    pages = [
        KeptPage(body_of(design.format(n=n), f"https://example.com/{n}"), known(n))
        for n, design in enumerate(designs, 1)
    ]
    return find_repair(SOURCE, "item", pages, [], LIMITS)


def test_items_pages_confirm_their_fields():
    repair = repair_items(*[DESIGN] * 3)
    document = read_with(SOURCE, DESIGN.format(n=9), "item", repair.rules).document
    assert repair.is_confirmed, evidence(repair)
    assert [document.title, document.author, document.fields["price"], document.tags] == [*known(9).values()]


def test_two_pages_are_too_few():
    assert not repair_items(DESIGN, DESIGN).is_confirmed


def test_a_field_that_has_left_the_pages_is_named():
    repair = repair_items(*[DESIGN.replace("Writer {n}", "")] * 3)
    assert repair.is_confirmed and repair.not_found == ("fields.author",)


def test_a_property_is_found_by_its_label_where_its_position_varies():
    table = DESIGN.replace("<b class=cost>{n}.50</b>", "<dl>%s<dt>Price</dt><dd>{n}.50</dd></dl>")
    repair = repair_items(table % "", table % "<dt>Pages</dt><dd>200</dd>", table % "")
    assert changed(repair)["fields.price"] == 'dt:contains("Price") + dd'


def test_the_later_of_two_designs_decides():
    repair = repair_items(
        *[DESIGN.replace("<b class=cost", "<i class=sum").replace("</b>", "</i>")] * 4, *[DESIGN] * 3
    )
    assert read_with(SOURCE, DESIGN.format(n=9), "item", repair.rules).document.fields["price"] == 9.5


WATCHED = source_with({"fields": {"title": "h1", "price": {"select": "#price", "type": "number"}}})
BEFORE = '<h1>Kettle</h1><p>Today: <b id="price">19.99</b></p>'


def repair_watched(*contents):
    pages = [KeptPage(body_of(f"<h1>Kettle</h1>{each}"), {"price": 19.99}) for each in contents]
    return find_repair(WATCHED, "first", pages, [], LIMITS, [body_of(BEFORE)])


@pytest.mark.parametrize("content", ['<b class="sale-price">19.99</b>', "<p>Today: <em>19.99</em></p>"])
def test_one_page_confirms_a_value_whose_name_or_label_has_stayed(content):
    assert repair_watched(content, content.replace("19.99", "17.00")).is_confirmed


@pytest.mark.parametrize(
    "content",
    [
        '<b class="now">17.00</b> <s class="price">19.99</s>',
        '<b class="now">17.00</b> <p>Toaster <i>19.99</i></p>',
        '<b class="price">17.00</b><ul><li><i class="price">5.00</i><li><i class="price">19.99</i></ul>',
    ],
)
def test_one_page_does_not_confirm_a_value_that_may_be_another(content):
    assert not repair_watched(content).is_confirmed


def test_a_value_that_has_changed_is_not_found():
    assert repair_watched('<b class="now">17.00</b>') is None


@pytest.mark.parametrize(
    "rule", [".story", {"select": ".story p", "many": True}, {"select": ".story", "type": "html"}]
)
def test_an_articles_text_is_found_again(rule):
    source = source_with(
        None, pages={"list": {"follow": {"select": "a", "as": "item"}}, "item": {"fields": {"text": rule}}}
    )

    def paragraphs(n):
        return [
            f"Paragraph {k} of story {n} tells of the <b>council</b> and its roads. " * 3
            for k in range(n + 1)
        ]

    def redesigned(n):
        story = "".join(f"<div><p>{each}</p></div>" for each in paragraphs(n))
        return f'<main><h1>Story {n}</h1><p>By us</p><div class="copy">{story}</div><p>Share this</p></main>'

    def text(n):
        before = f'<div class="story"><p>{"<p>".join(paragraphs(n))}</div>'
        return read_with(source, before, "item").document.text

    pages = [
        KeptPage(body_of(redesigned(n), f"https://example.com/{n}"), {"text": text(n)}) for n in (1, 2, 3)
    ]
    repair = find_repair(source, "item", pages, [], LIMITS)
    assert repair.is_confirmed
    assert read_with(source, redesigned(5), "item", repair.rules).document.text == text(5)
