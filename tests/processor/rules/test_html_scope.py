"""Selectors on HTML: the forms that source files hold, templates, and pages that nest deeply."""

import pytest

from tests.support.reading import documents

PAGE = """<div>The <b>bridge</b></div><div><b>The ferry</b></div><i> </i><u>after a blank</u>
<input placeholder=x value=hinted><a href=/next title=":blank"><svg viewBox="0 0 9 9"></svg>Next</a>
<picture><source srcset=a.webp><img src=a.png></picture><p>Har<!-- -->bour</p>
<template id=data><s>4 &lt; 5<!-- - --></s><template><q>inner</q></template></template>"""


@pytest.mark.parametrize(
    ("rule", "found"),
    [
        ({"select": "div:contains('The')"}, ["The bridge", "The ferry"]),
        ({"select": "div:lexbor-contains('The')"}, ["The bridge"]),
        ({"select": 'b:lexbor-contains("THE" i)'}, ["The ferry"]),
        ({"select": "i:blank + u"}, ["after a blank"]),
        ({"select": "input:placeholder-shown::attr(value)"}, ["hinted"]),
        ({"select": ":current(u)"}, ["after a blank"]),
        ({"select": "[title=':blank']"}, ["Next"]),
        ({"select": "a:has(svg[viewBox='0 0 9 9'])"}, ["Next"]),
        ({"select": ":is(div, nav) b"}, ["bridge", "The ferry"]),
        ({"select": "s, q"}, None),
        ({"regex": "<template id=.data.>(.*?)<template>"}, ["<s>4 &lt; 5<!-- - --></s>"]),
        ({"xpath": "//svg/@viewbox"}, ["0 0 9 9"]),
        ({"xpath": "//picture/img/@src"}, ["a.png"]),
        ({"xpath": "//p/text()"}, ["Harbour"]),
        ({"xpath": "//template/s | //template/template/q"}, ["4 < 5", "inner"]),
        ({"xpath": "count(//div)"}, [2]),
        ({"xpath": "//o:p"}, None),
    ],
    ids=str,
)
def test_what_a_selector_finds(rule, found):
    [document] = documents(PAGE, {"fields": {"title": "u", "found": rule | {"many": True}}})
    assert document.fields.get("found") == found


def test_what_a_template_holds_is_not_on_the_page():
    page = "<template><h1>{{title}}</h1></template><h1>Harbour</h1>"
    assert [each.title for each in documents(page, {"fields": {"title": "h1"}})] == ["Harbour"]


@pytest.mark.parametrize("link", ["a::attr(href)", "a:not(.x)::attr(href)"])
def test_a_relative_base_counts_once(link):
    page = "<base href='sub/'><p>Nothing to continue with</p><a href=picture.png>x</a>"
    [document] = documents(page, {"fields": {"image": link}})
    assert document.image == "https://example.com/dir/sub/picture.png"


@pytest.mark.parametrize("each", ["div.row", {"xpath": "//div[@class='row']"}])
def test_a_long_list_whose_rows_are_never_closed_gives_them_all(each):
    page = "".join(f"<div class=row><b>Title {n}</b><a href=/{n}>more</a>" for n in range(700))
    rows = documents(page, {"each": each, "fields": {"url": "a::attr(href)", "title": "b"}})
    assert [row.title for row in rows] == [f"Title {n}" for n in range(700)]


def test_a_story_is_found_behind_hundreds_of_unclosed_tags():
    page = "<font size=2>line<br>" * 600 + "<h1>Harbour</h1><div class=story><p>Opens</p></div>"
    [document] = documents(page, {"fields": {"title": "h1", "text": "div.story"}})
    assert (document.title, document.text) == ("Harbour", "Opens")


def test_a_deep_page_may_hold_any_name():
    page = "<html lang=de>" + "<div>" * 600 + """<x"y =a b'=1 c><h1>Harbour</h1><script>"<p>"</script>"""
    [document] = documents(page, {"fields": {"title": "h1", "text": "div", "language": "html::attr(lang)"}})
    assert (document.title, document.text, document.language) == ("Harbour", "Harbour", "de")
