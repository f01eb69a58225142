"""Outside workers, against the real commands."""

import runpy
import socket
import sys
from base64 import b64decode, b64encode
from contextlib import contextmanager
from urllib.parse import parse_qsl, quote

import pytest

from tests.support.command import Service, wait_until
from tests.support.console import Client
from tests.support.origin import Reply, redirect
from tests.support.pages import article, entry, rss, story_site
from tests.support.programs import free_port
from tests.support.recipes import EXAMPLES, apply_example, by_title

TOKEN = "open-sesame"
PAGE = {"page": {"fields": {"title": "h1"}}}


@contextmanager
def example_worker(mole, url, **environment):
    command = [sys.executable, EXAMPLES / "worker.py", url]
    worker = Service(command, mole.environment | environment, mole.folder / "worker.log")
    try:
        yield worker
    finally:
        worker.kill()
    assert "Traceback" not in worker.log, worker.log


def run_once_with_a_worker(mole, **workers_environment):
    port = free_port()
    with example_worker(mole, f"http://127.0.0.1:{port}", **workers_environment):
        return mole("run", "--once", "--port", port)


def lease(client, count=1):
    return wait_until(lambda: client.json("/api/tasks", count=count, wait=5)["tasks"])


def post(client, results, status=200):
    return client("POST", "/api/tasks", status, json=results).json()


def test_the_example_worker_crawls_a_source_that_was_flagged_without_it(mole, size, origin):
    story_site(origin, 6, "/feed.xml")
    origin.pages |= {"/story/0": redirect("/moved"), "/moved": article("word0")}
    apply_example(mole, origin, "external")
    if size == "cluster":
        mole.start_cluster(fetchers=1, processors=1)
    client = Client.of(mole.start("console" if size == "cluster" else "run", MOLE_TOKEN=TOKEN), TOKEN)

    def fetchers():
        return client.json("/api/status")["stages"][1]

    wait_until(lambda: "GET /api/tasks" in (fetchers()["problem"] or "") and fetchers()["workers"])
    assert fetchers()["workers"] == 1 and set(origin.paths()) <= {"/robots.txt"}

    with example_worker(mole, client.url, MOLE_TOKEN=TOKEN):
        wait_until(lambda: len(client.json("/api/documents")["documents"]) == 6 and not fetchers()["problem"])
        assert all(f"word{title[-1]}" in each["text"] for title, each in by_title(mole).items())
        assert len(origin.paths()) == len(set(origin.paths())) == 9
        by_mole = [seen.path for seen in origin.take_requests() if "gzip" in seen.headers["Accept-Encoding"]]
        assert by_mole == ["/robots.txt"]

        client("POST", "/api/sources/outside/poll", 202)
        wait_until(lambda: [seen.status for seen in origin.requests] == [304])
        client.service.stop()


def test_a_single_run_waits_for_a_worker_which_alone_knows_the_secret(embedded, origin):
    secret, placeholder = "s3cr3t/value&1", "${MOLE_SECRET_KEY}"
    origin.pages["/form"] = lambda seen: f"<h1>Hello {quote(seen.headers['X-Key'], safe='')}</h1>"
    form = {"body": {"key": placeholder}, "headers": {"Content-Type": "application/x-www-form-urlencoded"}}
    embedded.apply(
        {
            "name": "signed",
            "url": f"{origin.url}/form?key={placeholder}",
            "fetch": "external",
            "headers": {"X-Key": placeholder},
            "pages": {"page": PAGE["page"] | form},
        }
    )
    run_once_with_a_worker(embedded, MOLE_SECRET_KEY=secret)
    seen = origin.requests[-1]
    assert (seen.method, seen.query, seen.headers["X-Key"]) == ("POST", {"key": secret}, secret)
    assert parse_qsl(seen.body.decode()) == [("key", secret)]
    assert list(by_title(embedded)) == [f"Hello {placeholder}"]


def test_tasks_that_have_piled_up_go_out_within_the_sites_limits(embedded, origin):
    limits = {"rate": 10, "burst": 2, "concurrency": 2}
    embedded.apply({"name": "slow", "url": story_site(origin, 12), "fetch": "external"} | limits)
    origin.pages |= {f"/story/{n}": Reply(article(n), delay=0.05) for n in range(12)}
    client = Client.of(embedded.start("run"))
    post(client, {"lease": lease(client)[0]["lease"], "status": 200, "body": origin.pages["/feed"]})

    held = lease(client, 100)
    for _ in range(2):  # time for 10 more tokens, but a task keeps its slot
        held += client.json("/api/tasks", count=100, wait=1)["tasks"]
    assert len(held) == 2
    post(client, [{"lease": task["lease"], "status": 200, "body": article("held")} for task in held])
    with example_worker(embedded, client.url):
        wait_until(lambda: len(client.json("/api/documents")["documents"]) == 12)
    origin.assert_polite(**limits)


def test_bad_results_and_lost_connections_lose_no_task(embedded, origin):
    embedded.apply({"name": "pages", "fetch": "external", "pages": PAGE})
    client = Client.of(embedded.start("run", MOLE_ALLOW_NETWORKS=f"127.0.0.1:{origin.server_port}"))
    with socket.create_connection(("127.0.0.1", int(client.url.rpartition(":")[2]))) as leaver:
        leaver.sendall(b"GET /api/tasks?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        client.json("/api/status")
    client("POST", "/api/sources/pages/urls", 202, json=[f"{origin.url}/large"])
    wait_until(lambda: origin.requests)  # its robots.txt
    [task] = client.json("/api/tasks", wait=30)["tasks"]
    assert set(task) == {"lease", "url", "method", "headers", "body_base64", "secrets", "timeout", "max_body"}

    page = b"<h1>Large</h1><!--" + b" " * 17 * 2**20  # more than other routes take
    good = {"lease": task["lease"], "status": 200}
    for bad, cause in [
        (good | {"status": "200"}, "`$[1].status`"),
        (good | {"bdy": ""}, "unknown field `bdy`"),
        (good | {"body_base64": "!"}, "`$[1].body_base64`"),
        (good | {"body": "", "body_base64": ""}, "both"),
        ({"lease": "x"}, 'either "status" or "error" - at `$[1]`'),
    ]:
        assert cause in post(client, [good, bad], 400)["error"]
    for body in b"", b"{", b'{"lease": "\xff"}':
        assert "in JSON" in client("POST", "/api/tasks", 400, body=body).json()["error"]
    for query in {"count": 0}, {"wait": 61}, {"cuont": 1}:
        assert next(iter(query)) in client.json("/api/tasks", 400, **query)["error"]
    client("POST", "/api/tasks", 413, {"Content-Length": str(200 * 2**20)})

    results = [good | {"body_base64": b64encode(page).decode()}, good, good | {"lease": "unknown"}]
    assert post(client, results) == {"accepted": [task["lease"]], "stale": [task["lease"], "unknown"]}
    assert wait_until(lambda: client.json("/api/documents")["documents"])[0]["title"] == "Large"


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_tasks_need_the_token_itself_and_no_other_site_may_ask(client, stranger, method):
    stranger(method, "/api/tasks", 401)
    stranger.post_form("/sign-in", token=TOKEN)
    stranger("GET", "/api/sources")
    stranger(method, "/api/tasks", 401)
    for header in {"Sec-Fetch-Site": "cross-site"}, {"Origin": "https://example.com"}:
        assert "another site" in client(method, "/api/tasks", 403, header).json()["error"]


def test_a_console_with_no_broker_says_what_to_do(shared, client):
    with example_worker(shared, client.url, MOLE_TOKEN=TOKEN) as worker:
        assert worker.process.wait(30) == 1
    assert "MOLE_BROKER_URL" in worker.log and "mole run" in worker.log


def test_a_trial_needs_no_worker(shared, origin):
    origin.pages |= {"/feed": rss(entry("Tried", "/story")), "/story": article("word")}
    (shared.folder / "tried.yaml").write_text(f"name: tried\nurl: {origin.url}/feed\nfetch: external")
    assert "Tried" in shared("try", "tried.yaml").stdout


def test_the_example_worker_reads_each_framing_and_keeps_to_the_limits(origin):
    result_of = runpy.run_path(EXAMPLES / "worker.py")["result_of"]

    def ask(rest, timeout=30, **reply):
        origin.pages["/"] = Reply(raw=b"HTTP/1.1 200 OK\r\n" + rest, **reply)
        request = {"url": f"{origin.url}/", "method": "GET", "headers": {}, "body_base64": None}
        return result_of(request | {"secrets": {}, "timeout": timeout, "max_body": 1000})

    for rest in b"\r\nhello", b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n":
        assert b64decode(ask(rest)["body_base64"]) == b"hello"
    assert "cut short" in ask(b"Content-Length: 9\r\n\r\nhello")["error"]
    assert len(b64decode(ask(b"\r\n", then=lambda: iter(lambda: b"x" * 100, None))["body_base64"])) > 1000
    assert ask(b"\r\n", timeout=0.1, delay=30)["timed_out"]
