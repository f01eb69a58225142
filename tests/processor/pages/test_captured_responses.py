"""Several captured responses, read as one page."""

import gzip
import json
from dataclasses import replace

import pytest

from mole.errors import PageError
from mole.messages import Order
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, AUTO_START, unpack_source
from mole_admin.trial.report import TrialReport
from mole_admin.trial.trial import documents_of, trial_job
from mole_fetcher import outcomes
from mole_fetcher.outcomes import Response
from mole_fetcher.secrets import Secrets
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.reading import URL, job_and_body

CAPTURE = {"fetch": "browser", "capture": "/api/"}
ROWS = CAPTURE | {"each": "items", "fields": {"id": "id", "title": "name", "url": "link"}}
PAGED = ROWS | {"next": {"select": "cursor", "template": "?after=${value}"}}
FORMATS = pytest.mark.parametrize("kind", [ROWS, ROWS | {"format": "json"}], ids=["sniffed", "json"])
ODD = {
    "html": Response(URL, "text/html", b"<html><p>Not here</p></html>"),
    "text": Response(URL, "text/plain", b"OK"),
    "cut short": Response(URL, "application/json", b'{"items": [{"id": 9'),
    "image": Response(URL, "image/png", b"\x89PNG\r\n\x1a\n" + bytes(40)),
    "broken gzip": Response(URL, "application/json", gzip.compress(b"{}")[:10] + b"\xff" * 20),
    "other keys": Response(URL, "application/json", b'{"unread": 3}'),
    "a list": Response(URL, "application/json", b"[1, 2]"),
    "null": Response(URL, "application/json", b"null"),
}


def as_json(data, url=URL):
    return Response(url, "application/json", json.dumps(data).encode())


def items(*numbers, url=URL, **rest):
    return as_json({"items": [{"id": n, "name": f"Item {n}", "link": f"s/{n}"} for n in numbers]} | rest, url)


def feed(*numbers):
    entries = (f"<item><title>Item {n}</title><link>/s/{n}</link></item>" for n in numbers)
    return Response(URL, "application/rss+xml", f"<rss><channel>{''.join(entries)}</channel></rss>".encode())


def read(kind, *responses, **settings):
    """`kind` is rules, or the name of an automatic kind."""
    job, _ = job_and_body("", None if isinstance(kind, str) else kind)
    source = unpack_source(job.rules)
    job = trial_job(source, kind, URL) if isinstance(kind, str) else job
    body = outcomes.captured(Order(job, URL, 0, 0), responses, Secrets(source, {})).body
    return job, extract(job, body, Limits.of(replace(Settings(), **settings)))


def column(name, job_and_page):
    return [getattr(document, name) for document, _ in documents_of(*job_and_page)]


def heading(kind, *responses):
    job, page = read(kind, *responses)
    return TrialReport(unpack_source(job.rules), job, page).request


def test_rows_come_from_every_response_in_order():
    result = read(ROWS, items(1, 2), items(), items(3))
    assert column("title", result) == ["Item 1", "Item 2", "Item 3"]
    matches = result[1].matches
    assert (matches.by_rule["each"], matches.by_rule["fields.title"], matches.empty) == (3, 1, ())


@pytest.mark.parametrize("fields", [ROWS["fields"], {"title": "name", "url": "link"}, {"title": "name"}])
def test_an_item_in_two_responses_is_given_once(fields):
    result = read(ROWS | {"fields": fields}, items(1, 2), items(2, 3))
    assert column("title", result) == ["Item 1", "Item 2", "Item 3"]


def test_an_item_that_has_changed_is_given_as_it_was_last_seen():
    edited = as_json({"items": [{"id": 1, "name": "Edited"}]})
    assert column("title", read(ROWS, items(1, 2), edited)) == ["Edited", "Item 2"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_link_to_an_item_in_another_response_does_not_cost_it_its_row(order):
    rules = {"fields": {"title": "name", "url": "link"}, "follow": {"select": "see", "as": "other"}}
    result = read(ROWS | rules | {"detail": "other"}, *[items(1), as_json({"see": "s/1"})][::order])
    assert column("title", result) == ["Item 1"] and len(result[1].offers) == 1


@FORMATS
@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("place", [0, 2])
def test_an_odd_response_costs_no_row_and_hides_no_count(kind, odd, place):
    responses = [items(1), items(2)]
    responses.insert(place, ODD[odd])
    result = read(kind, *responses)
    assert column("title", result) == ["Item 1", "Item 2"]
    assert result[1].matches.by_rule["each"] == 2
    assert not (result[1].notes.has_scripts or result[1].notes.guessed_encoding)


def test_a_response_that_cannot_be_read_is_warned_of_and_fails_the_page_only_if_all_are_so():
    [warning] = read(ROWS, items(1), ODD["image"])[1].warnings
    assert warning == "passed over 1 captured response: it is not text (image/png)"
    with pytest.raises(PageError, match="it is not text"):
        read(ROWS, ODD["image"], ODD["cut short"])


def test_a_required_rule_must_match_in_one_response():
    kind = ROWS | {"each": {"select": "items", "required": True}}
    assert column("title", read(kind, ODD["other keys"], items(1))) == ["Item 1"]
    with pytest.raises(PageError, match=r"required rule first\.each"):
        read(kind, ODD["other keys"], items())


def test_the_limit_on_offers_is_for_all_responses_together():
    assert len(read(ROWS, items(1, 2), items(2, 3), max_offers=3)[1].offers) == 3
    with pytest.raises(PageError, match="MOLE_MAX_OFFERS"):
        read(ROWS, items(1, 2), items(3, 4), max_offers=3)


@pytest.mark.parametrize(
    ("responses", "query"),
    [
        ([items(1, cursor="a"), items(2, cursor="b")], "?after=b"),
        ([items(1, cursor="a"), ODD["other keys"], ODD["image"]], "?after=a"),
        ([items(1, cursor="a"), items(2, cursor=None)], None),
        ([items(1, cursor="a"), items(cursor=None)], None),
    ],
)
def test_the_last_response_of_the_list_says_what_is_next(responses, query):
    page_cursor = read(PAGED, *responses)[1].next
    assert (page_cursor and page_cursor.url) == (query and URL + query)


def test_links_are_relative_to_a_browsers_page_or_to_each_response_of_an_app():
    assert column("url", read(ROWS, items(1), items(2))) == [f"https://example.com/dir/s/{n}" for n in (1, 2)]
    captured = items(1, url="https://a.example.com/v1/list"), items(2, url="https://b.example.com/v2/list")
    assert column("url", read(ROWS | {"fetch": "app"}, *captured)) == [
        "https://a.example.com/v1/s/1",
        "https://b.example.com/v2/s/2",
    ]


def test_a_response_that_is_passed_over_lends_nothing_its_url():
    stray = ODD["image"]._replace(url="https://cdn.example.com/api/logo")
    assert read(PAGED | {"fetch": "app"}, stray, items(1, cursor="a"))[1].next.url == f"{URL}?after=a"
    one = CAPTURE | {"fetch": "app", "fields": {"title": "name"}}
    assert column("url", read(one, stray, as_json({"name": "One"}))) == [URL]


def test_without_each_the_responses_make_one_document():
    kind = CAPTURE | {"fields": {"title": "name", "text": "body", "author": "by"}}
    parts = as_json({"name": "One", "body": "Start"}), as_json({"name": "Two", "body": "End", "by": "Ann"})
    document = read(kind, *parts, ODD["other keys"])[1].document
    assert (document.title, document.text, document.author) == ("One", "Start\n\nEnd", "Ann")


@pytest.mark.parametrize("kind", [AUTO_START, CAPTURE | {"format": "feed"}])
def test_feeds_need_no_rules(kind):
    result = read(kind, ODD["other keys"], feed(1, 2), feed(2, 3))
    assert column("url", result) == [f"https://example.com/s/{n}" for n in (1, 2, 3)]


@pytest.mark.parametrize("kind", [AUTO_ARTICLE, CAPTURE | {"format": "article"}])
def test_an_article_in_pieces_needs_no_rules(kind):
    texts = [f"The {which} half of the story, which goes on for a while. " * 8 for which in ("first", "last")]
    pieces = (Response(URL, "text/html", f"<article><p>{text}</p></article>".encode()) for text in texts)
    assert column("text", read(kind, *pieces)) == ["\n\n".join(map(str.strip, texts))]


def test_a_trial_says_what_was_captured_and_speaks_of_no_redirect():
    assert heading(ROWS, items(1), items(2)) == f'GET {URL}, where "/api/" captured 2 responses'
    app, api = ROWS | {"fetch": "app"}, "https://example.com/api"
    assert heading(app, items(1, url=f"{api}/a")) == f'"/api/" captured 1 response: {api}/a'
    captured = [items(n, url=f"{api}/{name}") for n, name in enumerate("aabcde")]
    assert heading(app, *captured) == (
        f'"/api/" captured 6 responses: {api}/a (2), {api}/b, {api}/c and 2 more URLs'
    )
