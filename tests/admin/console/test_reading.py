"""What is new, search and a document, as the console serves them."""

import csv
import io
import json
import re
import time
from contextlib import closing
from hashlib import md5
from html import unescape

import pytest

from mole.archive.documents import delete_versions_up_to
from mole.archive.versions import Change
from mole.archive.writing import Delivered
from mole.documents import Document
from mole.index import Address
from mole.index.highlighting import match_pattern
from mole.index.query_parser import parse_query
from mole.settings import Settings
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write
from mole_admin.console.documents.chart import periods
from mole_admin.console.documents.last_visit import LastVisit, Place
from mole_admin.console.documents.values import marked_markup, value_markup
from mole_admin.documents.search import MOST_COUNTED
from tests.support.console import Client, text_of

NOON = 1_709_640_000  # 2024-03-05
DAY = 86_400
WIRE = (
    "The harbour bridge opened to buses and bicycles on Monday, after a year of repairs that cost the town"
    " four million pounds. Engineers replaced every cable, and the mayor said it should last for a century."
)


def id_of(title):
    return md5(title.encode()).hexdigest()


class Reader:
    def __init__(self, mole):
        self.mole, self.lease = mole, 0
        mole.apply({"name": "town"}, {"name": "wire"})
        self.client = Client.of(mole.start("console"))

    def store(self, *documents):
        self.lease += 1
        with closing(Storage.of(Settings.from_environment(self.mole.environment))) as storage:
            prepare_to_write(storage)
            changes = [
                Delivered(Change(Address(each.id, each.first_seen), self.lease, each)) for each in documents
            ]
            storage.index.write(storage.archive.write(changes, NOON + self.lease))
            storage.index.refresh()

    def link(self, html, words):
        """Where the first link with these words leads."""
        links = re.findall(r'(?s)<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', html)
        return next(unescape(url) for url, inner in links if words in text_of(inner))

    def follow(self, html, words):
        return self.client.html(self.link(html, words))


def story(title, seen=0, source="town", **values):
    address = Address.of_task(bytes.fromhex(id_of(title)), NOON + seen)
    return Document(**address._asdict(), source=source, sources=[source], title=title, **values)


def titles(html):
    return [
        unescape(re.sub("<.?mark>", "", each)) for each in re.findall(r"<a data-item [^>]*>(.*?)</a>", html)
    ]


def marked_new(html):
    return [title for item in html.split("<li") if 'class="unread"' in item for title in titles(item)]


@pytest.fixture
def reader(mole):
    return Reader(mole)


def test_the_first_page_folds_copies_and_keeps_a_readers_place(reader):
    client = reader.client
    reader.store(story("Bridge reopens", 0, text=WIRE), story("Old news", 10, fields={"price": 5}))
    assert titles(first := client.html("/")) == ["Old news", "Bridge reopens"] and not marked_new(first)

    reader.store(
        story("Fresh", 30), story("Recent", 20), story("Bridge reopens | Wire", 40, "wire", text=WIRE)
    )
    for _ in "a visit", "a reload":
        html = client.html("/")
        assert titles(html) == ["Bridge reopens", "Fresh", "Recent", "Old news"]
        assert marked_new(html) == ["Fresh", "Recent"] and "1 copy" in html
        assert titles(html.partition("You left off here")[2]) == ["Old news"]
    assert "Bridge reopens | Wire" in reader.follow(html, "1 copy").partition('id="copies"')[2]
    assert not marked_new(Client(client.url).html("/"))

    client.post_form("/mark-read")
    assert "Nothing has arrived since" in (html := client.html("/")) and not marked_new(html)
    # It was first seen before the reader came, but is stored only now.
    reader.store(story("Late", 5), story("Old news", 10, fields={"price": 7}))
    assert marked_new(html := client.html("/")) == ["Late"]
    assert "Price : 5 → 7" in text_of(html) and titles(client.html("/changed")) == ["Old news"]


def test_a_document_links_to_no_version_that_keep_has_deleted(reader):
    for price in range(5):
        reader.store(story("Kettle", fields={"price": price}))
    settings = Settings.from_environment(reader.mole.environment)
    with closing(Storage.of(settings)) as storage, storage.archive.database.writing() as connection:
        delete_versions_up_to(connection, [(bytes.fromhex(id_of("Kettle")), 2)])
    html = reader.client.html("/document", id=id_of("Kettle"))
    assert "3 versions" in html and "Earlier versions" not in html
    assert re.findall(r">Version (\d)</a>", html) == ["5", "4", "3"] and html.count(">What changed</a>") == 2


def test_the_mark_moves_only_after_a_pause():
    visit = LastVisit(Place(3, 100), Place(9, 5000))
    assert LastVisit.parse(str(visit), 5060) == visit
    assert LastVisit.parse(str(visit), 9000).mark == Place(9, 5000)
    assert not any(LastVisit.parse(text, 0) for text in ("", "1-2-3", "1-2-3-x", f"1-2-3-{10**30}"))


def test_a_search_is_narrowed_sorted_exported_and_made_an_alert(reader):
    client = reader.client
    reader.store(
        story("Ferry fares", 0, tags=["sea"], fields={"price": 0}, published_at="2024-03-04T00:00:00Z"),
        story("=Ferry café", DAY, tags=["sea", "a&b"], fields={"price": -2.5, "ward": "North"}),
        story("Ferries late", DAY + 11 * 3600, "wire", published_at="2024-03-01T00:00:00Z"),
        story("Bus lanes", 2 * DAY, "wire"),
    )
    html = client.html("/search", q="ferry")
    assert "3 documents" in html and "<mark>Ferries</mark>" in html
    assert re.findall("<th [^>]*>(.*?)</th>", html) == ["Price"]
    assert re.findall("<th [^>]*>(.*?)</th>", reader.follow(html, "Ward")) == ["Price", "Ward"]
    assert "<table" not in reader.follow(html, "Price")
    assert titles(reader.follow(html, "Newest")) == ["Ferries late", "=Ferry café", "Ferry fares"]
    assert titles(reader.follow(html, "Published")) == ["Ferry fares", "Ferries late", "=Ferry café"]
    assert len(titles(reader.follow(html, "6 Mar 2024: 2 documents"))) == 2
    client.cookies["mole_utc_offset"] = "5:30"
    assert titles(reader.follow(client.html("/search", q="ferry"), "7 Mar 2024: 1 ")) == ["Ferries late"]

    narrowed = reader.follow(reader.follow(html, "town 2"), "a&b 1")
    assert titles(narrowed) == ["=Ferry café"] and "2 documents" in reader.follow(narrowed, "Remove Tag: a&b")
    assert reader.link(narrowed, "Alert me") == "/alerts/new?query=ferry&source=town&where=tag%3Da%26b"
    rows = csv.DictReader(io.StringIO(reader.follow(html, "CSV").removeprefix("\ufeff")))
    assert [(row["title"], row["fields.price"]) for row in rows] == [
        ("Ferry fares", "0"),
        ("'=Ferry café", "-2.5"),
        ("Ferries late", ""),
    ]
    assert json.loads(reader.follow(narrowed, "Export JSON"))["title"] == "=Ferry café"

    some = client.html("/search", q="bus zeppelin")
    assert "No document has all of these words" in some and titles(some) == ["Bus lanes"]
    assert "Bus lanes" in reader.follow(some, "CSV")
    assert "No document matches" in client.html("/search", q="zeppelin")
    assert 'Did you mean "town"' in client.text("/search", 404, source="twon", q="kept")
    assert "needs a number" in client.text("/search", 400, where="price<low")
    assert "must be one of csv" in client.text("/search/export", 400, format="xls")


def test_of_very_many_hits_only_the_newest_are_counted_unless_asked(embedded):
    reader = Reader(embedded)
    reader.store(*(story(f"Item {n}", n, tags=["old"] * (n < 50)) for n in range(MOST_COUNTED + 50)))
    for query in {"source": "town"}, {"q": "item"}:
        html = reader.client.html("/search", **query)
        assert f"More than {MOST_COUNTED:,} documents" in html and "old 50" not in text_of(html)
        whole = text_of(reader.follow(html, "Include them all"))
        assert f"{MOST_COUNTED + 50:,} documents" in whole and "old 50" in whole
    assert "More than" not in reader.client.html("/search", q="item", where="tag!=old")
    assert reader.follow(html, "Export JSON").count("\n") == MOST_COUNTED + 50


def test_of_very_many_hits_only_the_newest_are_ranked_and_the_page_says_so(embedded):
    reader = Reader(embedded)
    yesterday = int(time.time()) - DAY - NOON
    reader.store(story("Ferry ferry ferry", yesterday))
    reader.store(*(story(f"Ferry {n} of many", yesterday + n + 1) for n in range(MOST_COUNTED)))
    for query in {}, {"distinct": "true"}:
        html = reader.client.html("/search", q="ferry", **query)
        assert "Only the newest 5,000 are sorted" in html and id_of("Ferry ferry ferry") not in html
    whole = reader.follow(reader.client.html("/search", q="ferry"), "Include them all")
    assert "Only the newest" not in whole and id_of("Ferry ferry ferry") in whole
    assert "at least 5,000 new" in text_of(reader.client.html("/alerts/new", query="ferry"))


def test_a_summary_is_left_out_if_it_only_repeats_the_texts_opening(reader):
    text = WIRE.replace(". ", ".\n\n")
    reader.store(
        story("Same", text=text, summary=f"{WIRE[:-9]}…"), story("Own", text=text, summary="Open again")
    )
    assert reader.client.html("/document", id=id_of("Same")).count("Engineers replaced") == 1
    assert "Open again" in reader.client.html("/document", id=id_of("Own"))


def test_a_document_shows_its_attachments_and_why_a_file_has_no_text(reader):
    files = "https://town.example/plan.pdf", "https://town.example/old%20map.pdf"
    reader.store(
        story("Minutes", text=WIRE, enclosures=list(files), fields={"due_on": "2024-04-01T09:00:00Z"}),
        story("Plan", url=files[0], attached_to=id_of("Minutes"), fields={"no_text": "it is encrypted"}),
    )
    html = reader.client.html("/document", id=id_of("Minutes"), q="bus")
    assert "<mark>buses</mark>" in html and reader.link(html, "old map.pdf") == files[1]
    assert "Due on" in html and '<time datetime="2024-04-01T09:00:00Z"' in html and "first_seen" not in html
    plan = reader.follow(html, "Plan")
    assert "This file has no text: it is encrypted." in plan and "no_text" not in plan
    assert id_of("Minutes") in reader.link(plan, "Minutes")
    assert "keep_pages" in reader.follow(plan, "Kept page")


def test_words_are_marked_in_text_but_not_in_tags_or_entities():
    markup = '<p><a href="https://amp.example/strong">amp &amp; <strong>strong</strong> &lt;b&gt;</a></p>'
    assert marked_markup(markup, match_pattern(parse_query("amp strong b"))) == (
        '<p><a href="https://amp.example/strong"><mark>amp</mark> &amp; <strong><mark>strong</mark></strong>'
        " &lt;<mark>b</mark>&gt;</a></p>"
    )


@pytest.mark.parametrize(
    "value", ["2024-13-45T99:00:00Z", "javascript:alert(1)", "https://a.example/ and more"]
)
def test_what_only_looks_like_a_time_or_a_link_stays_text(value):
    assert value_markup(value) == value


@pytest.mark.parametrize("first", ["2024-03-05", "2024-01-05", "2024-01-06", "2019-07-01"])
def test_the_charts_bars_are_few_leave_no_gap_and_count_each_day_once(first):
    days = {first: 2, "2024-03-05": 3}
    bars = periods(days, -5 * 3600)
    assert len(bars) <= 60 and sum(bar.documents for bar in bars) == sum(days.values())
    assert [bar.before for bar in bars[:-1]] == [bar.since for bar in bars[1:]]
    assert bars[-1].before == "2024-03-06T05:00:00Z" and str(bars[0].first) <= first
