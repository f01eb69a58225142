import csv
import io
import json
import os
import pty
import subprocess

import pytest

from mole.documents import Document
from mole_admin.documents.export import write_csv
from tests.support.command import PROGRAM, wait_until
from tests.support.origin import Reply, redirect
from tests.support.pages import article, entry, rss, story_site
from tests.support.programs import free_port

URL = "https://www.example.com/feed"


@pytest.mark.parametrize("command", [[], ["run"], ["search"]])
def test_help_imports_nothing_heavy(embedded, command):
    shown = embedded(*command, "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert shown.stdout.startswith("Usage: mole") and "click" in imported
    assert not {"sqlalchemy", "tornado", "lxml", "elastic_transport", "pika"} & imported


def test_managing_sources(embedded):
    assert embedded("add", URL, "--every", "2h").stdout.startswith("Added example.com:")
    assert embedded("add", URL + "/2").stdout.startswith("Added example.com-feed-2:")
    embedded("pause", "example.com")
    assert embedded("add", URL, "--rate", "0.5").stdout.startswith("Updated example.com:")
    embedded("remove", "example.com-feed-2")
    listed = embedded("sources", "--json").stdout
    assert listed == f'{{"name":"example.com","url":"{URL}","enabled":false,"every":"2h","rate":0.5}}\n'
    (embedded.folder / "again.json").write_text(listed)
    assert embedded("apply", "again.json").stdout == "1 source: 1 unchanged.\n"
    embedded("resume", "example.com")
    assert embedded("sources").stdout.split()[5:] == ["example.com", "active", "2h", "automatic", URL]


def test_a_dash_is_standard_input(embedded, origin):
    assert "Story 0" in embedded("try", "-", stdin=f"name: s\nurl: {story_site(origin, 1)}\n").stdout
    assert "piped" in embedded("extract", "-", "--url", URL, stdin=article("piped")).stdout
    assert "created piped" in embedded("apply", "-", stdin=f"name: piped\nurl: {URL}\n").stdout
    assert "-:2: " in embedded("apply", "-", stdin=f"name: piped\nurll: {URL}\n", code=2).stderr


def test_a_trial_does_not_blame_robots_txt_for_a_missing_secret(embedded, origin):
    source = {"name": "s", "url": story_site(origin, 1), "headers": {"X-Key": "${MOLE_SECRET_UNSET}"}}
    message = embedded("try", "-", stdin=json.dumps(source), code=1).stderr
    assert "MOLE_SECRET_UNSET is not set" in message and "robots.txt" not in message


def test_a_scheduler_with_a_broker_and_no_shared_database_says_so(embedded):
    scheduler = embedded.start("scheduler", MOLE_BROKER_URL=f"amqp://127.0.0.1:{free_port()}/")
    wait_until(lambda: "MOLE_DATABASE_URL is not set" in scheduler.log)


def test_a_command_on_a_workers_host_says_that_it_is_not_using_the_clusters_database(embedded):
    worker = {"MOLE_BROKER_URL": "amqp://127.0.0.1/", "XDG_DATA_HOME": str(embedded.folder)}
    assert "MOLE_DATABASE_URL is not" in embedded("add", URL, MOLE_HOME="", **worker).stderr
    assert embedded("add", URL, **worker).stderr == ""


def test_bad_input_gets_one_message_and_changes_nothing(embedded):
    embedded("add", URL, "--name", "news")
    (embedded.folder / "good.yaml").write_text("name: good")
    (embedded.folder / "bad.yaml").write_text("name: bad\nevery: soon")
    before = embedded("sources", "--json").stdout
    for arguments, message in {
        ("add", "example.org/feed"): 'Did you mean "https://example.org/feed"?',
        ("add", URL, "--every", "5"): '--every: "5" is not a duration',
        ("add", URL, "--rate", "0"): "--rate: ",
        ("add", URL + "/2", "--name", "news"): '"news" is taken',
        ("apply", "good.yaml", "bad.yaml"): "bad.yaml:2: ",
        ("apply", "good.yaml", "missing.yaml"): "missing.yaml: No such file",
        ("pause", "nwes"): 'Did you mean "news"?',
        ("search", "x", "--since", "lately"): "--since: ",
        ("export", "--source", "nwes"): 'Did you mean "news"?',
        ("search", "x", "--where", "price"): "--where: ",
        ("fetcher",): "MOLE_BROKER_URL",
    }.items():
        [line] = embedded(*arguments, code=2).stderr.splitlines()
        assert message in line
    assert "MOLE_MAX_BODY" in embedded("run", "--once", code=2, MOLE_MAX_BODY="lots").stderr
    assert embedded("sources", "--json").stdout == before


def test_a_home_that_cannot_be_used_is_named(embedded):
    (embedded.folder / "home").write_text("a file")
    for command in ("sources",), ("search", "x"), ("run", "--once"):
        assert str(embedded.folder / "home") in embedded(*command, code=1).stderr


def test_a_single_run_fails_only_if_every_source_did(embedded, origin):
    embedded.apply({"name": "gone", "url": origin.url + "/gone"})
    assert "gone failed: " in embedded("run", "--once", code=1).stderr
    embedded.apply({"name": "fine", "url": story_site(origin, 1)})
    embedded("run", "--once")
    assert f"! gone: {origin.url}/gone: HTTP 404 Not Found" in embedded("status", "--check", code=1).stdout


def test_a_run_shows_progress_on_a_terminal(embedded, origin):
    embedded.apply({"name": "s", "url": story_site(origin, 10), "rate": 10, "burst": 1})
    reader, terminal = pty.openpty()
    environment = embedded.environment | {"TERM": "xterm"}
    subprocess.run(
        [PROGRAM, "run", "--once"], env=environment, stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    shown = os.read(reader, 100_000)
    os.close(reader)
    os.close(terminal)
    assert b"pending" in shown and b"No poll was due" not in shown


def test_try_shows_items_and_stores_nothing(embedded, origin):
    origin.pages = {
        "/": redirect("/home"),
        "/home": '<html><link rel="alternate" type="application/atom+xml" href="/feed">',
        "/feed": rss(entry("First [b]old", "/a")),
        "/robots.txt": Reply("User-agent: *\nDisallow: /private"),
    }
    output = embedded("try", origin.url).stdout
    assert "title: First [b]old" in output and f"url: {origin.url}/a" in output and "/a" not in origin.paths()
    assert "robots.txt forbids" in embedded("try", origin.url + "/private", code=1).stderr
    assert not (embedded.folder / "home").exists()


def test_try_reads_one_kind_of_a_file_or_of_a_saved_source(embedded, origin):
    origin.pages = {"/": '<a href="/a">A</a>', "/a": article("text", title="Heading")}
    pages = {
        "list": {"follow": {"select": "a::attr(href)", "as": "story"}},
        "story": {"fields": {"title": "h1"}},
    }
    embedded.apply({"name": "s", "url": origin.url, "pages": pages})
    assert f"story     GET {origin.url}/a" in embedded("try", "sources.json").stdout
    assert "title: Heading" in embedded("try", "s", "--page", "story", "--url", origin.url + "/a").stdout
    assert 'Did you mean "story"?' in embedded("try", "s", "--page", "stroy", code=2).stderr


def test_extract_reads_files_in_order_and_goes_on_after_one_that_fails(embedded):
    files = {
        "feed.xml": rss(entry("A", "/a"), entry("B", "/b")),
        "image": "GIF89a",
        "page.html": article("x", "C"),
    }
    for name, content in files.items():
        (embedded.folder / name).write_text(content)
    documents = embedded.lines("extract", "feed.xml", "page.html", "--url", URL)
    assert [(each["title"], each["first_seen"]) for each in documents] == [
        ("A", None),
        ("B", None),
        ("C", None),
    ]
    result = embedded("extract", *files, "--url", URL, code=1)
    assert len(result.stdout.splitlines()) == 3 and "image: it is not text" in result.stderr


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_csv_keeps_crawled_text_from_becoming_a_formula(title):
    out = io.StringIO()
    write_csv([Document(id="a", title=title, text='two\n"lines", here', fields={"n": -1})], out)
    [row] = csv.DictReader(io.StringIO(out.getvalue()))
    assert (row["title"], row["text"], row["fields"]) == ("'" + title, 'two\n"lines", here', '{"n":-1}')


def test_rules_that_give_nothing_and_a_missing_url_are_pointed_out(embedded, origin):
    origin.pages["/"] = "<li><a>One</a></li><li>Two</li>"
    fields = {"title": {"select": "a", "required": True}, "published_at": "a"}
    listing = {"each": "li", "fields": fields, "follow": "a.next::attr(href)"}
    embedded.apply({"name": "s", "url": origin.url, "pages": {"list": listing}})
    dropped = 'dropped 1 row: the required rule list.fields.title ("a") gave no value'
    assert embedded("try", "s").stderr.splitlines() == [
        f"warning: {dropped}.",
        'warning: list.fields.published_at ("a") gave no date from "One".',
        'warning: list.follow ("a.next::attr(href)") gave no link.',
    ]
    assert dropped in embedded("run", "--once").stderr
    warnings = embedded.apply({"name": "s", "pages": {"renamed": listing}}).stderr
    assert 'has no "url"' in warnings


def test_a_list_goes_out_as_opml_and_comes_back_unchanged(embedded):
    embedded.apply({"name": "ruled", "url": URL, "every": "2h", "pages": {"a": {"fields": {"title": "h1"}}}})
    embedded.apply({"name": "secret", "url": URL + "?key=${MOLE_SECRET_KEY}"})
    embedded("apply", "-", stdin="Name;URL;Tags\nR&D <news>;https://a.example/?a=1&b=2;work, 新闻\n")
    before, exported = embedded("sources", "--json").stdout, embedded("sources", "--opml")
    assert "secret is left out" in exported.stderr and "the rules of ruled" in exported.stderr
    assert embedded("apply", "-", stdin=exported.stdout).stdout == "2 sources: 2 unchanged.\n"
    assert embedded("sources", "--json").stdout == before
