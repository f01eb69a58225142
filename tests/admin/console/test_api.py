import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.pages import article, story_site


def follow(client, path, key):
    """Every page of a list."""
    pages = []
    while path:
        answer = client.json(path)
        pages.append(answer[key])
        path = answer.get("next")
    return pages


def test_a_crawl_is_run_through_the_api(mole, origin):
    client = Client.of(mole.start("run"))
    source = {"name": "the news", "url": story_site(origin, 5), "rate": 100}
    path = client("POST", "/api/sources", 201, json=source).headers["Location"]
    assert client.json(path) == mole.lines("sources", "--json")[0] == source | {"enabled": True}
    wait_until(lambda: len(client.json("/api/search?q=story")["documents"]) == 5)

    hits = follow(client, "/api/search?q=story&limit=2", "documents")
    assert list(map(len, hits)) == [2, 2, 1]
    assert [hit for page in hits for hit in page] == mole.lines("search", "story", "--json")
    wait_until(lambda: client.json("/api/status")["sources"][0]["documents"] == 5)
    pages = follow(client, "/api/documents?limit=2&source=the+news", "documents")
    assert sorted(each["title"] for page in pages for each in page) == [f"Story {n}" for n in range(5)]
    cursor = client.json("/api/documents")["after"]
    assert client.json("/api/documents", after=cursor) == {"documents": [], "after": cursor}

    story_site(origin, 6)
    client("POST", f"{path}/poll", 202)
    [new] = wait_until(lambda: client.json("/api/documents", after=cursor)["documents"])
    assert new["title"] == "Story 5"
    assert client.json("/api/why", url=new["url"]) == mole.lines("why", new["url"], "--json")[0]

    origin.pages["/extra"] = article("submitted")
    urls = [f"{origin.url}/extra", f"{origin.url}/extra#again", new["url"]]
    counts = client("POST", f"{path}/urls", 202, json={"urls": urls}).json()
    assert counts == {"queued": 1, "seen": 1, "deleted": 0, "repeated": 1}
    wait_until(lambda: client.json("/api/search?q=submitted")["documents"])
    wait_until(lambda: client.json("/api/status")["sources"][0]["documents"] == 7)
    assert client.json("/api/status")["sources"] == mole.status()["sources"]

    metrics = client.metrics()
    assert metrics["mole_source_documents", "the news"] == metrics[("mole_processor_documents_total",)] == 7
    assert metrics["mole_fetcher_orders_total", "fetched"] == 9
    assert metrics["mole_scheduler_dispatched_total", "fetch.http"] == len(origin.requests)

    assert client("DELETE", f"{path}?purge=true").json() == {"removed": "the news"}
    wait_until(lambda: not client.json("/api/search")["documents"])
    client.json(path, 404)
    client.service.stop()


def test_post_creates_and_put_replaces(client):
    source = {"name": "kept", "url": "https://example.com/", "tags": ["a"]}
    client("POST", "/api/sources", 201, json=source)
    stored = client("POST", "/api/sources", 200, json=source).json()
    for listed in [source], {"sources": [source]}:
        assert client("POST", "/api/sources", 200, json=listed).json() == {"sources": [stored]}
    refusal = client("POST", "/api/sources", 409, json=[{"name": "first"}, source | {"tags": ["b"]}]).json()
    assert 'already a source named "kept"' in refusal["error"]
    client.json("/api/sources/first", 404)
    replaced = client("PUT", "/api/sources/kept", 200, json={"url": "https://example.org/", "enabled": False})
    assert replaced.json() == {"name": "kept", "url": "https://example.org/", "enabled": False}
    assert "paused" in client("POST", "/api/sources/kept/poll", 400).json()["error"]
    assert '"kept"' in client("PUT", "/api/sources/kept", 400, json={"name": "other"}).json()["error"]
    assert 'Did you mean "kept"' in client("DELETE", "/api/sources/kep", 404).json()["error"]


def test_sources_are_paged_and_a_whole_list_is_a_source_file(client, shared):
    names = ["p%2F", "p?q=&", "新闻"]
    client(
        "POST",
        "/api/sources",
        201,
        json={"defaults": {"every": "1h"}, "sources": [{"name": n} for n in names]},
    )
    listed = [source["name"] for page in follow(client, "/api/sources?limit=2", "sources") for source in page]
    assert listed == [source["name"] for source in shared.lines("sources", "--json")]
    assert client.json("/api/sources/p%252F")["every"] == client.json("/api/sources/新闻")["every"] == "1h"
    assert shared("apply", "-", stdin=client.html("/api/sources")).stdout.endswith(
        f"{len(listed)} unchanged.\n"
    )


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ('{"name": "saved", "tags": ["café&" ]}', "application/x-www-form-urlencoded"),
        ('\ufeff{"name": "saved",\r\n"tags": "café&"}\r\n'.encode(), "application/json"),
        ('{"name": "saved", "tags": "café&"}'.encode("utf-16"), "application/json"),
        ("name: saved\rtags: [café&]", "application/yaml"),
    ],
)
def test_a_body_is_read_however_it_was_saved(client, body, content_type):
    body = body.encode() if isinstance(body, str) else body
    assert client("PUT", "/api/sources/saved", None, {"Content-Type": content_type}, body=body).json()[
        "tags"
    ] == ["café&"]


@pytest.mark.parametrize(
    ("method", "path", "body", "message"),
    [
        ("POST", "/api/sources", "", "the body is empty"),
        ("POST", "/api/sources", "[]", "no source"),
        ("POST", "/api/sources", '[{"name": "d"}, {"name": "d"}]', "stands twice"),
        ("POST", "/api/sources", '{"name": "x",\n"evry": "1h"}', 'body.json:2: unknown key "evry"'),
        ("POST", "/api/sources", '{"name":', "not valid JSON"),
        pytest.param("POST", "/api/sources", "[" * 100_000, "nested too deeply", id="deep"),
        ("POST", "/api/sources", '{"name": "\\ud800"}', "control character"),
        ("PUT", "/api/sources/a%2Fb", "{}", "no slash"),
        ("POST", "/api/sources/target/urls", '["https://example.com/", "ftp://x"]', "URL 2:"),
        ("POST", "/api/sources/target/urls", "https://example.com/\nnonsense", "line 2:"),
        ("POST", "/api/sources/target/urls", '{"url": "https://example.com/"}', "unknown field `url`"),
        ("POST", "/api/sources/target/urls?page=story", "https://example.com/", 'no page kind "story"'),
        ("POST", "/api/sources/target/poll", "", 'no "url" to poll'),
        ("DELETE", "/api/sources/target?purge=perhaps", "", "true or false"),
        ("GET", "/api/search?q=x&limit=0", None, '"limit" must be'),
        ("GET", "/api/search?q=x&offset=10000", None, '"offset" must be'),
        ("GET", "/api/search?q=x&since=soon", None, "since: "),
        ("GET", "/api/search?q=x&where=price", None, "where: "),
        ("GET", "/api/documents?after=" + "9" * 19, None, '"after" must be'),
        ("GET", "/api/search?q=x&sorce=s", None, 'unknown parameter "sorce". Did you mean "source"?'),
        ("POST", "/api/sources", "name: x", "application/yaml"),
        ("GET", "/api/search?where=price==6", None, "not a condition"),
        ("GET", "/api/why", None, '"url" is missing'),
        ("GET", "/api/why?url=example.com", None, "Did you mean"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(client, method, path, body, message):
    client("PUT", "/api/sources/target", None, json={})
    before = client.json("/api/status")
    assert message in client(method, path, 400, body=body).json()["error"]
    assert client.json("/api/status") == before


def test_a_body_that_is_too_large_is_refused_before_it_is_sent(client):
    headers = {"Content-Length": str(17 * 2**20)}
    assert "16 MiB" in client("POST", "/api/sources", 413, headers).json()["error"]


def test_any_text_is_a_query(client):
    @settings(max_examples=40)
    @given(st.text() | st.binary() | st.text('"*():^-+\\ ANDOR大a'))
    def search(query):
        assert client.json("/api/search", q=query)["documents"] == []
        assert "No document" in client.text("/search", q=query)

    search()
