"""The recipes for looking after a crawl, each against a site that changes between polls."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from tests.support.command import wait_until
from tests.support.origin import Reply, redirect
from tests.support.pages import article, entry, rss, story_site
from tests.support.programs import free_port
from tests.support.recipes import EXAMPLES, apply_example, by_title, page_of, paths, poll


def test_the_cookbook_prints_its_examples_as_they_are_and_each_is_tested():
    cookbook = (EXAMPLES.parent / "docs/cookbook.md").read_text()
    recipes = re.findall(r"\(\.\./examples/([\w-]+)\.yaml\)\s+```yaml\n(.*?)```", cookbook, re.DOTALL)
    tests = "".join(path.read_text() for path in (EXAMPLES.parent / "tests/cookbook").glob("*.py"))
    assert len(recipes) == cookbook.count("```yaml") > 0
    for name, text in recipes:
        assert text == (EXAMPLES / f"{name}.yaml").read_text() and f'origin, "{name}"' in tests


def test_an_expired_cookie_fails_pages_and_retry_recovers_them(embedded, origin):
    reports, valid = [1], "first-cookie"

    def report(seen):
        if seen.headers["Cookie"] != f"session={valid}":
            return redirect("/welcome")
        return f'<h1>Report {seen.query["n"]}</h1><div class="report-body">For members</div>'

    origin.pages = {
        "/reports": lambda _: "".join(f'<a class="report" href="/report?n={n}"></a>' for n in reports),
        "/report": report,
        "/welcome": article("join", "Welcome to the club"),
    }
    apply_example(embedded, origin, "members")
    poll(embedded, origin, MOLE_SECRET_SESSION=valid)
    reports, valid = [1, 2, 3], "second-cookie"
    result = embedded("run", "--once", MOLE_SECRET_SESSION="first-cookie")
    assert "2 failed" in result.stdout and 'report.fields.text (".report-body")' in result.stderr
    assert by_title(embedded).keys() == {"Report 1"}
    assert embedded("retry", "members").stdout == "Queued 2 failed tasks again.\n"
    assert paths(poll(embedded, origin, MOLE_SECRET_SESSION=valid)) == [
        "/report?n=2",
        "/report?n=3",
        "/reports",
    ]
    assert by_title(embedded).keys() == {"Report 1", "Report 2", "Report 3"}
    assert embedded("retry").stdout == "Queued 0 failed tasks again.\n"


def test_a_backfill_a_quiet_poll_and_a_burst(embedded, origin):
    stories = list(range(150))

    def archive(seen):
        number = int(seen.query.get("page", 1))
        rows = "".join(f'<li><a href="/s/{n}">Story {n}</a>' for n in page_of(stories, number, 5))
        older = f'<a class="older" href="?page={number + 1}"></a>' if number * 5 < len(stories) else ""
        return f'<ul class="news">{rows}</ul>{older}'

    origin.pages["/archive"] = archive
    apply_example(embedded, origin, "backfill")
    first = embedded("run", "--once")
    assert "50 new documents" in first.stdout and "next stopped after 10 pages" in first.stderr
    embedded("refetch", "archive", "--depth", 500)
    assert len(poll(embedded, origin)) == 30
    assert len(poll(embedded, origin)) == 1
    stories += range(150, 162)
    assert len(poll(embedded, origin)) == 4
    assert by_title(embedded).keys() == {f"Story {n}" for n in stories}


@pytest.mark.parametrize(
    ("command", "answer", "fetched"),
    [
        ("reread", "Queued 1 kept list and 2 kept pages to be read again.\n", []),
        ("refetch", "Queued 3 pages again.\n", ["/s/2", "/s/3"]),
    ],
)
def test_a_broken_selector_is_repaired_with_no_duplicates(embedded, origin, command, answer, fetched):
    def publish(numbers, writer, section):
        rows = (f'<li><a href="/s/{n}">Story {n}</a><i class="{section}">Sport</i>' for n in numbers)
        origin.pages["/latest"] = f'<ul class="news">{"".join(rows)}</ul>'
        origin.pages |= {f"/s/{n}": f'{article(n)}<p class="{writer}">Desk {n}</p>' for n in numbers}

    apply_example(embedded, origin, "repair", [(": .writer", ": .byline"), (".section", ".rubric")])
    publish([1], "byline", "rubric")
    poll(embedded, origin)
    time.sleep(1)  # times are compared to the second
    redesign = datetime.now(UTC).isoformat()
    publish([3, 2], "writer", "section")
    poll(embedded, origin)
    broken = by_title(embedded)
    assert broken["Story 2"]["fields"] == {}
    apply_example(embedded, origin, "repair")
    assert embedded(command, "city-news", "--since", redesign).stdout == answer
    assert paths(poll(embedded, origin)) == ["/latest", *fetched]
    assert {title: (each["id"], each["fields"]) for title, each in by_title(embedded).items()} == {
        f"Story {n}": (broken[f"Story {n}"]["id"], {"section": "Sport", "writer": f"Desk {n}"})
        for n in (1, 2, 3)
    }


def test_a_cursor_misses_nothing_through_a_kill(mole, size, origin):
    def publish(count, edited):
        origin.pages |= {f"/{n}": Reply(article(f"word{n}"), delay=0.05) for n in range(count)}
        titles = (f"Story {n}{' (updated)' * (n < edited)}" for n in range(count))
        origin.pages["/feed.xml"] = rss(*(entry(title, f"/{n}", f"g{n}") for n, title in enumerate(titles)))

    def export():
        received.update((each["id"], each) for each in mole.documents("--cursor", "cursor"))
        return len(received)

    received, limits = {}, ("every: 5m", "every: 1s\nconcurrency: 2")
    mole.environment |= {"MOLE_LEASE": "3s"}
    apply_example(mole, origin, "export-cursor", [limits])
    publish(120, edited=0)
    victim = mole.start_cluster(1, 2)[-1] if size == "cluster" else mole.start("run")
    follower = mole.start("export", "--cursor", mole.folder / "followed", "--follow")
    assert wait_until(export) > 0
    publish(240, edited=40)
    wait_until(lambda: "/130" in origin.paths())
    victim.kill()
    assert export() < 240
    mole.start("processor" if size == "cluster" else "run")
    wait_until(
        lambda: export() == 240 and sum("updated" in each["title"] for each in received.values()) == 40
    )
    wait_until(
        lambda: not mole.status()["sources"][0]["pending"] or not mole.status()["stages"][2]["waiting"]
    )
    export()
    assert received == {each["id"]: each for each in mole.documents()}
    wait_until(
        lambda: {each["id"]: each for each in map(json.loads, follower.log.split("\n")[:-1])} == received
    )
    follower.stop()


def test_keep_and_delete_remove_documents_for_good(mole, origin):
    def publish(titles):
        origin.pages |= {f"/{n}": article(f"word{n}") for n in range(len(titles))}
        origin.pages["/feed.xml"] = rss(*(entry(title, f"/{n}", f"g{n}") for n, title in enumerate(titles)))

    apply_example(mole, origin, "keep")
    publish(["A", "B", "C"])
    poll(mole, origin)
    unwanted = by_title(mole)["B"]["id"]
    assert mole("delete", "--source", "job-ads", "--dry-run").stdout.endswith(
        "3 documents. Nothing was changed.\n"
    )
    assert mole("delete", "--id", unwanted).stdout == "Deleted 1 document.\n"
    assert by_title(mole).keys() == {"A", "C"} and mole("search", "word1").stdout == ""
    apply_example(mole, origin, "keep", [("30d", "1s")])
    time.sleep(1)
    assert paths(poll(mole, origin)) == ["/feed.xml"] and by_title(mole) == {}
    apply_example(mole, origin, "keep")
    publish(["A, edited", "B, edited", "C", "D"])
    assert paths(poll(mole, origin)) == ["/3", "/feed.xml"]
    assert by_title(mole).keys() == {"D"} and mole.status()["sources"][0]["documents"] == 1


@pytest.fixture
def proxy(tmp_path):
    """The URL of a running proxy.py, which wants a password."""
    port = free_port()
    options = f"--hostname 127.0.0.1 --port {port} --basic-auth mole:pass-word --num-acceptors 1 --threaded"

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    command = [sys.executable, "-m", "proxy", *options.split()]
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}) as process:
        try:
            wait_until(listens)
            yield f"http://mole:pass-word@127.0.0.1:{port}"
        finally:
            process.terminate()


def test_a_source_is_fetched_through_its_proxy(embedded, new_origin, proxy):
    origin, direct = new_origin(), new_origin()
    # It marks only the first request of each connection.
    apply_example(embedded, origin, "proxy", [("\nproxy:", "\nheaders: {Connection: close}\nproxy:")])
    embedded.apply({"name": "direct", "url": story_site(direct, 1)})
    for stories in 1, 2:
        story_site(origin, stories, "/feed.xml")
        requests = poll(embedded, origin, MOLE_SECRET_PROXY=proxy)
        assert len(requests) == 2 and all("proxy.py" in seen.headers["Via"] for seen in requests)
    assert len(embedded.documents("--source", "abroad")) == 2
    assert direct.requests and not any(seen.headers["Via"] for seen in direct.requests)
