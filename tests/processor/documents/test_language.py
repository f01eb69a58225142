"""Detecting a document's language where nothing names it."""

import json

import pytest
from msgspec import structs

from mole.archive.versions import Change, apply_change
from mole.documents import hash_document
from mole.index import Address
from mole_processor.documents.merging import ready_to_write
from mole_processor.language import detect_language
from tests.support.reading import documents, read

ENGLISH = (
    "The swing bridge carries traffic again after two winters of repairs to its turning gear and its deck."
    " The work cost less than the council had feared. "
)
GERMAN = (
    "Die Drehbrücke ist nach zwei Wintern wieder für den Verkehr geöffnet, und die Arbeiten haben weniger"
    " gekostet, als der Stadtrat befürchtet hatte. "
)
RULES = {"fields": {"title": "h1", "text": "p"}}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "en"),
        (GERMAN * 2 + ENGLISH * 20, "en"),
        (
            "Apple iPhone Pro Max 今日在北京正式发布，搭载全新的 Bionic 芯片和 Thunderbolt 接口，下周发售。",
            "zh",
        ),
        (
            "二年間の修理を終えて、旋回橋は再び通行できるようになりました。費用は予想より少なく済みました。",
            "ja",
        ),
        ("The bridge is open again.", None),
        ("a8f3c9 77be01 ffa2d4 SKU-1234 XJ-99 " * 30, None),
        ("12 345,60 " * 100, None),
        ("https://example.com/the/bridge/is/open/again/after/the/winter " * 4, None),
    ],
)
def test_only_a_text_that_is_long_and_clear_has_one(text, language):
    assert detect_language(text) == language


def test_pages_entries_and_rows_get_one_unless_it_is_named():
    item = f"<item><link>https://example.com/1</link><description>{GERMAN}</description></item>"
    found = [
        *documents(f"<h1>Brücke</h1><p>{GERMAN}"),
        *documents(f"<rss><channel>{item}</channel></rss>"),
        *documents(
            json.dumps([{"text": GERMAN}]), {"format": "json", "each": "@", "fields": {"text": "text"}}
        ),
        *documents(f"<html lang=de-AT><h1>Brücke</h1><p>{GERMAN}"),
        *documents(f"<rss><channel><language>de-CH</language>{item}</channel></rss>"),
    ]
    assert [each.language for each in found] == ["de", "de", "de", "de-AT", "de-CH"]


@pytest.mark.parametrize(("stated", "language"), [("de_AT", "de-AT"), ("{{ lang }}", "de"), ("", "de")])
def test_a_page_that_rules_read_has_the_one_that_it_states(stated, language):
    [document] = documents(f'<html lang="{stated}"><h1>Brücke</h1><p>{GERMAN}', RULES)
    assert document.language == language


def test_a_new_rule_for_it_changes_a_stored_document():
    rules = {"fields": RULES["fields"] | {"language": "p::attr(lang)"}}
    job, page = read(f"<h1>Brücke</h1><p lang=de>{GERMAN}", rules)
    stored = structs.replace(page.document, language=None)
    assert ready_to_write(job, page, stored, 0).document.language == "de"


@pytest.mark.parametrize(("root", "rules"), [("", []), ("", [RULES]), ("<html lang=de>", [RULES])])
def test_it_alone_makes_no_change_to_a_stored_document(root, rules):
    job, page = read(f"{root}<h1>Brücke</h1><p>{GERMAN}", *rules)
    detected, stored = structs.replace(page.document), structs.replace(page.document, language=None)
    assert hash_document(ready_to_write(job, page, stored, 0).document) == hash_document(stored)

    address = Address(stored.id, stored.first_seen)
    first = apply_change(None, Change(address, 1, stored), "2024-01-01T00:00:00Z")
    again = apply_change(first.record, Change(address, 2, detected), "2024-02-01T00:00:00Z")
    assert (again.document.language, again.document.version, again.has_changed) == ("de", 1, False)
