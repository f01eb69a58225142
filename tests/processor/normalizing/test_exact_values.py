"""What is stored holds what a person sees, and what a regex asks for."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.text import visible
from tests.support.reading import documents

WRITTEN, SEEN = "\u202eHa\xadfen\u200bbau \u200e amt\u2069\U000e0041", "Hafenbau amt"


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (f"<title>{WRITTEN}</title><pre>{WRITTEN}</pre>", {"format": "article", "fields": {"text": "pre"}}),
        (f"<rss><item><title>{WRITTEN}</title><description>{WRITTEN}</description></item></rss>", None),
        (json.dumps({"version": "jsonfeed", "items": [{"title": WRITTEN, "content_text": WRITTEN}]}), None),
        (f"<p>{WRITTEN}", {"fields": {"title": "p", "text": "p::text"}}),
        (f"<p>{WRITTEN}", {"each": "p", "fields": {"title": {"xpath": "."}, "text": {"xpath": "text()"}}}),
    ],
)
def test_invisible_characters_reach_no_document(content, kind):
    [document] = documents(content, kind)
    assert (document.title, document.text) == (SEEN, SEEN)


def test_nor_do_they_reach_nested_fields_or_hide_a_date():
    data = {"a": {WRITTEN: [WRITTEN, 1]}, "b": "\u200f", "c": "2022\u2060-07-\u202a09"}
    [document] = documents(json.dumps(data), {"fields": {"all": "a", "title": "b", "published_at": "c"}})
    assert document.fields == {"all": {SEEN: [SEEN, 1]}}
    assert (document.title, document.published_at) == (None, "2022-07-09T00:00:00Z")


def test_joiners_and_flags_stay():
    wales = "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
    text = f"\u0645\u06cc\u200c\u0631\u0648\u0645 \U0001f469\u200d\U0001f52c {wales}"
    assert visible(text + "\xad") == text


@given(st.text("aé \n\xad\u202e\u200d"))
def test_only_invisible_characters_and_blanks_go(text):
    assert "".join(visible(text).split()) == "".join(each for each in text if each in "aé\u200d")


def test_a_regex_keeps_its_spaces():
    fields = {"last": {"select": "p", "regex": r" (\w+)"}, "first": {"select": "p", "regex": "(\\w+) \n"}}
    assert documents("<p>x-Ada Byron", {"fields": fields})[0].fields == {"last": "Byron", "first": "Ada"}
    keys = {"name": "s", "url": "https://example.com/"}
    assert read_source(Node.of(keys | {"match": r"a\ "})).match == r"a\ "
    assert read_source(Node.of(keys | {"crawl": {"exclude": " "}})).crawl.exclude == (" ",)


@pytest.mark.parametrize(
    ("language", "select", "written", "numbers"),
    [
        ("de", "b", ["2.750", "2,750"], [2750, 2.75]),
        ("de", "b::attr(title)", ["2.750"], [2.75]),
        ("de-CH", "b", ["2.750"], [2.75]),
        ("de", "b", ["2.750", "0.5"], [2.75, 0.5]),
        ("en", "b", ["2.750", "2,750"], [2.75, 2750]),
        ("en", "b", ["2.750", "9,90"], [2750, 9.9]),
        ("en", "b", ["2.750", "1.000.000"], [2750, 10**6]),
    ],
)
def test_the_column_or_the_language_settles_a_decimal_mark(language, select, written, numbers):
    page = f"<html lang={language}>" + "".join(f"<b title={each}>{each} €</b>" for each in written)
    kind = {"each": "b", "fields": {"n": {"select": select, "type": "number"}}}
    assert [each.fields["n"] for each in documents(page, kind)] == numbers
