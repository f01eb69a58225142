import re
from html import unescape

import pytest

from mole_admin.console.app import ROUTES
from tests.support.command import Mole, wait_until
from tests.support.console import Client
from tests.support.origin import Origin
from tests.support.pages import story_site

SECRETS = "header-secret", "url-secret-1", "hook-path", "signing-secret", "open-sesame"
# A new route belongs here only if it changes nothing, fetches nothing and shows no secret.
READABLE = {
    *("/", "/changed", "/search", "/search/export", "/document", "/document/changes", "/document/kept"),
    *("/sources", "/source", "/view/kept", "/view/repair", "/failures", "/why", "/status"),
    *("/sign-in", "/static/news", "/api/sources", "/api/sources/news", "/api/alerts", "/api/alerts/news"),
    *("/api/search", "/api/documents", "/api/export", "/api/show", "/api/history", "/api/diff"),
    *("/api/why", "/api/status", "/api/openapi.json"),
}
PATHS = [
    "/api/tasks",
    "/source/pause",
    *(
        pattern.replace("([^/]+)", "news").replace("\\", "")
        for pattern, _ in ROUTES
        if not re.search(r"[|*]", pattern)
    ),
]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A source with secrets and a failure, and an alert whose destination fails."""
    folder = tmp_path_factory.mktemp("read-token")
    with Origin() as origin, Mole(folder, MOLE_HOME=folder / "home") as mole:
        url = f"{story_site(origin, 3)}?token=url-secret-1"
        del origin.pages[next(path for path in origin.pages if path.endswith("2"))]
        mole.apply({"name": "news", "url": url, "headers": {"X-Key": "header-secret"}})
        alerts = (
            f"alerts: [{{name: news, to: ['{origin.url}/hook-path'], secret: signing-secret-of-some-length}}]"
        )
        mole.in_process("apply", "-", stdin=alerts)
        service = mole.start("run", MOLE_TOKEN="open-sesame", MOLE_READ_TOKEN="only-look")
        mole.url, mole.origin = Client.of(service).url, origin
        wait_until(lambda: "hook-path" in str(mole.status()["stages"]))
        service.stop()
        mole.url = Client.of(mole.start("console", MOLE_TOKEN="open-sesame", MOLE_READ_TOKEN="only-look")).url
        origin.take_requests()
        yield mole


@pytest.fixture(params=["header", "cookie"])
def reader(request, crawled):
    if request.param == "header":
        return Client(crawled.url, "only-look")
    client = Client(crawled.url)
    client.post_form("/sign-in", token="only-look")
    return client


def test_only_the_routes_for_reading_answer_it(reader):
    assert {path for path in PATHS if reader("GET", path, None).status not in (401, 403)} == READABLE
    for method in "POST", "PUT", "DELETE":
        for path in set(PATHS) - {"/sign-in", "/sign-out", "/mark-read", "/api/tasks"}:
            assert b"may only search and read" in reader(method, path, 403).data
    reader.post_form("/source/pause", 403, name="news")
    assert reader.json("/api/sources/news")["enabled"]
    assert reader.json("/api/search", q="story")["total"] == 3


def test_it_sees_no_secret_and_no_link_or_button_that_would_be_refused(reader, crawled):
    feed = Client(crawled.url, "open-sesame").json("/api/alerts/news")["feed"]
    seen, waiting = set(), {"/metrics", "/api/export?format=warc", *READABLE}
    while waiting:
        seen.add(path := waiting.pop())
        answer = reader("GET", path, None)
        text = answer.data.decode()
        assert answer.status not in (401, 403, 500), path
        assert not [each for each in (*SECRETS, feed.partition("key=")[2]) if each in text], path
        posts = re.findall(r'<form[^>]*method="post"[^>]*>', text)
        assert not [each for each in posts if not re.search("/sign-out|/mark-read", each)], path
        for link in map(unescape, re.findall(r'(?:href|src)="(/[^"#]*)', text)):
            if sum(each.partition("?")[0] == link.partition("?")[0] for each in seen | waiting) < 4:
                waiting |= {link} - seen
    assert "/source?name=news" in seen and not crawled.origin.requests
    assert "some alerts are not being delivered" in reader.text("/status").lower()
    reader("GET", "/feeds/news.atom", 401)
    reader("GET", feed)


def test_alone_it_closes_the_console_to_strangers_and_lets_nobody_write(embedded):
    stranger = Client.of(embedded.start("console", MOLE_READ_TOKEN="only-look"))
    stranger("GET", "/api/search", 401)
    stranger("PUT", "/api/sources/new", 401, json={})
    stranger.post_form("/sign-in", token="only-look")
    stranger("GET", "/api/search")
    stranger("PUT", "/api/sources/new", 403, json={})


def test_it_must_differ_from_the_token(embedded):
    assert "must differ" in embedded("status", code=2, MOLE_TOKEN="same", MOLE_READ_TOKEN="same").stderr
