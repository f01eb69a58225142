import re
import sqlite3
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.spec.files import SourceFiles
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.console.sources.source_form import SourceForm
from tests.support.origin import redirect
from tests.support.pages import entry, rss, story_site

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("*.yaml"))
RULES = "pages:\n  list:\n    each: li\n    fields: {title: %s}"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_comes_back_from_the_form_as_it_was(path):
    for source in SourceFiles([path]).sources({}):
        assert SourceForm.of(source.to_data()).read().to_data() == source.to_data()


TEXT = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cf"), exclude_characters="$"), max_size=8)
TRAPS = st.sampled_from(["1e5", "08", "no", "TRUE", "null", "~", "a #b", "<<", "", " a", "a\nb", "a\u2028b"])
VALUES = TEXT | TRAPS | st.integers(-(2**62), 2**62) | st.floats(-1e18, 1e18) | st.booleans() | st.none()


@given(st.dictionaries(st.sampled_from(["a", "1", "on", "<<", "b c"]), VALUES | st.lists(VALUES), min_size=1))
def test_a_body_keeps_its_types_in_the_form(body):
    data = {"name": "s", "rate": 0.00001, "pages": {"k": {"body": body, "fields": {"title": "a"}}}}
    source = read_source(Node.of(data))
    assert repr(SourceForm.of(source.to_data()).read()) == repr(source)


def test_a_whole_source_can_be_pasted():
    assert SourceForm(rules="name: s\nevery: 1h").read().every == "1h"


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (SourceForm(), "Give a URL"),
        (SourceForm("s", rules="\n\nevry: 1h"), 'Rules, line 3: unknown key "evry"'),
        (SourceForm("s", rules="name: t"), 'Rules, line 1: "name" differs'),
        (SourceForm("s", rules="- {}\n- {}"), "Rules, line 2: this form takes one source"),
        (SourceForm("s", rules="each: li"), '"each" belongs to a kind of page'),
        (SourceForm("s", rate="fast"), '"rate" must be a number'),
    ],
)
def test_a_mistake_is_named_with_its_line(form, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        form.read()


def test_typing_rereads_what_the_button_fetched_and_never_fetches(client, origin):
    origin.pages["/"] = "<li><b>bold</b><i>slanted</i>"
    assert "Press Preview" in client.preview("reread", url=origin.url, rules=RULES % "b")
    assert not origin.requests
    assert "Title bold" in client.preview(url=origin.url, rules=RULES % "b")
    origin.pages["/"] = "<li><b>changed</b>"
    assert "Title slanted" in client.preview("reread", url=origin.url, rules=RULES % "i")
    assert "Press Preview" in client.preview(
        "reread", url=origin.url, rules="headers: {A: b}\n" + RULES % "i"
    )
    assert origin.paths() == ["/robots.txt", "/"]
    assert "Title changed" in client.preview(url=origin.url, rules=RULES % "b")
    assert origin.url not in client.html("/api/sources")


def test_an_automatic_source_shows_its_entries_and_one_article(client, origin):
    text = client.preview(url=story_site(origin, 12))
    assert "12 items" in text and "and 4 more" in text and "the word word0" in text
    assert origin.paths() == ["/robots.txt", "/feed", "/story/0"]


def test_a_page_to_watch_is_previewed_and_stays_chosen(client, origin):
    origin.pages["/"] = "<h1>Laptop</h1><p>1299"
    assert "Laptop 1299" in client.preview(url=origin.url, read_as="page")
    source = SourceForm("s", origin.url, read_as="page").read()
    assert SourceForm.of(source.to_data()).read_as == "page"


def test_the_preview_goes_nowhere_that_a_crawl_would_not(client, origin, new_origin):
    inner = new_origin()
    origin.pages |= {
        "/moved": redirect(f"{inner.url}/x"),
        "/feed": rss(entry("One", f"{inner.url}/x")),
        "/robots.txt": "User-agent: *\nDisallow: /closed",
    }
    for fields in (
        {"url": f"{origin.url}/moved"},
        {"url": f"{origin.url}/feed"},
        {"url": origin.url, "sample": inner.url},
    ):
        assert "is not a public address" in client.preview(**fields)
    assert not inner.requests
    assert "not a URL that starts with http" in client.preview(url=origin.url, sample="file:///x")
    assert "robots.txt" in client.preview(url=f"{origin.url}/closed") and "/closed" not in origin.paths()


def test_the_preview_keeps_secrets(client, shared, origin):
    origin.pages["/"] = lambda seen: f"<li><b>sent {seen.headers['X-Key']}</b>"
    rules = "headers: {X-Key: '${%s}'}\n" + RULES % "b"
    assert "sent ${MOLE_SECRET_KEY}" in (
        text := client.preview(url=origin.url, rules=rules % "MOLE_SECRET_KEY")
    )
    assert origin.requests[-1].headers["X-Key"] == "hunter2x" and "hunter2x" not in text + shared.console.log
    assert "not set where the console runs" in client.preview(
        url=origin.url, rules=rules % "MOLE_SECRET_OTHER"
    )
    assert "may refer only to" in client.preview(url=origin.url, rules=rules % "MOLE_TOKEN")


def opened(client, name):
    html = client.html("/edit", name=name)
    fields = dict(re.findall(r'<input (?:type="hidden" )?name="(\w+)" value="([^"]*)"', html))
    fields["rules"] = re.search(r"(?s)<textarea[^>]*>\n(.*)</textarea>", html)[1]
    return {name: unescape(value) for name, value in fields.items()} | {"action": "save"}


def test_saving_keeps_a_pause_and_does_not_silently_undo_another_edit(client):
    client("PUT", "/api/sources/edited", 201, json={"enabled": False, "tags": ["old"]})
    form = opened(client, "edited")
    client("PUT", "/api/sources/edited", 200, json={"tags": ["theirs"]})
    refused = client.post_form("/edit", 409, **form | {"every": "2h"}).data.decode()
    assert "changed elsewhere" in refused and client.json("/api/sources/edited")["tags"] == ["theirs"]
    version = re.search(r'name="version" value="([^"]*)"', refused)[1]
    client.post_form("/edit", **form | {"every": "2h", "version": version})
    assert client.json("/api/sources/edited") == {
        "name": "edited",
        "enabled": False,
        "every": "2h",
        "tags": ["old"],
    }
    assert b"already a source" in client.post_form("/add", 409, name="edited", action="save").data


def test_a_bad_row_is_shown_as_text_and_can_be_mended(client, shared):
    client.json("/api/status")
    with closing(sqlite3.connect(shared.folder / "home/state.db")) as database, database:
        database.execute(
            """INSERT INTO sources (name, url, spec) VALUES ('row', 'javascript:x', '{"tags": "t"}')"""
        )
    assert "is not a URL" in client.text("/source", name="row")
    assert 'href="javascript' not in client.html("/source", name="row") + client.html("/")
    client.post_form("/edit", **opened(client, "row") | {"url": "https://example.com/"})
    assert client.json("/api/sources/row")["tags"] == ["t"]


def test_only_a_link_within_the_console_starts_a_preview(client):
    client("PUT", "/api/sources/linked", 201, json={"url": "https://example.com/"})

    def previews(**headers):
        return (
            b"data-preview-now"
            in client("GET", "/edit?name=linked&sample=https://example.com/x", 200, headers).data
        )

    assert previews(Referer=f"{client.url}/source?name=linked")
    assert not (
        previews() or previews(Referer="https://example.com/") or previews(Referer=f"{client.url}.example/")
    )


def test_adding_a_url_twice_makes_one_source(client):
    form = {"url": "https://twice.example/feed", "action": "save"}
    assert len({client.post_form("/add", **form).headers["Location"] for _ in range(2)}) == 1
    assert b"already subscribed as twice.example" in client.post_form("/add", 409, **form, every="1h").data
    assert client.html("/api/sources").count(form["url"]) == 1


def test_the_preview_tells_of_redirects_and_of_pages_with_nothing_in_them(client, origin):
    origin.pages |= {"/old": redirect("/feed"), "/feed": rss(entry("One", "/1")), "/empty": rss()}
    origin.pages["/1"] = "<!doctype html><title>Town</title><div id=app></div>"
    text = client.preview(url=f"{origin.url}/old")
    assert f"which redirects to {origin.url}/feed" in text and "No text was found" in text
    assert "It lists no entries" in client.preview(url=f"{origin.url}/empty")
