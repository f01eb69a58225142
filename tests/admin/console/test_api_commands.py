"""A route gives what its command gives."""

import json
from urllib.parse import urlencode

from tests.support.console import Client
from tests.support.pages import article, story_site

ROWS = "".join(
    f'<li><a href="/notice/{n}">The council gives notice number {n}</a> 2024-03-0{n}</li>'
    for n in range(1, 9)
)
LIST = f"<title>Notices</title><main><h1>Notices</h1><ul>{ROWS}</ul></main>"


def post(client, path, status=200, body=None, **query):
    return client("POST", f"{path}?{urlencode(query)}", status, body=body)


def test_sources_are_added_applied_paused_and_listed(embedded, origin):
    client, url = Client.of(embedded.start("console")), f"{origin.url}/feed"
    assert post(client, "/api/add", 201, url=url, name="news", every="1h").json()["every"] == "1h"
    assert post(client, "/api/add", url=url, rate=3).json() == embedded.lines("sources", "--json")[0]
    assert client.html("/api/sources", opml="true") == embedded("sources", "--opml").stdout
    for action, enabled in ("pause", False), ("resume", True):
        post(client, f"/api/sources/news/{action}")
        assert client.json("/api/sources/news")["enabled"] == enabled
    assert client.json("/api/status", 409, check="true")["ok"] is False  # no scheduler runs

    file = f"sources: [{{name: other, url: '{url}2'}}]\nalerts: [{{name: all, sources: [other]}}]"
    planned = post(client, "/api/apply", body=file, prune="true", dry_run="true").json()
    assert [each["outcome"] for each in planned["sources"] + planned["alerts"]] == [
        "created",
        "paused",
        "created",
    ]
    assert client.json("/api/alerts") == {"alerts": []}
    assert post(client, "/api/apply", body=file, prune="true").json() == planned
    assert [each["enabled"] for each in client.json("/api/sources")["sources"]] == [False, True]
    listed = post(client, "/api/apply", body=f"name,url\r\ncafé,{url}3\r\n".encode("utf-16")).json()
    assert listed["sources"][0]["name"] == "café"

    urls = json.dumps([f"{origin.url}/{n}" for n in range(20)])
    first = post(client, "/api/sources/other/urls", 202, urls, shard="1/2").json()
    second = post(client, "/api/sources/other/urls", 202, urls, shard="2/2", replace="true").json()
    assert 0 < first["queued"] == second["dropped"] == second["in_other_shards"] == 20 - second["queued"]


def test_pages_are_tried_and_nothing_is_stored(embedded, origin):
    client, url = Client.of(embedded.start("console")), f"{origin.url}/notices"
    origin.pages["/notices"] = LIST
    rules = post(client, "/api/suggest", target=url).data.decode()
    assert (
        rules
        == embedded("suggest", url).stdout
        == post(client, "/api/suggest", body=LIST, url=url).data.decode()
    )
    tried = client("POST", "/api/try", headers={"Content-Type": "application/yaml"}, body=rules).json()
    assert tried["rules"][0]["matched"] == len(tried["items"]) == 8
    assert len(post(client, "/api/try", target=url, read_as="page").json()["items"]) == 1
    assert "404" in post(client, "/api/try", 422, target=f"{origin.url}/missing").json()["error"]

    (saved := embedded.folder / "saved.html").write_text(article("saved"))
    post(client, "/api/try", 404, target=str(saved))  # never a file of the server's
    [found] = post(client, "/api/extract", body=saved.read_bytes(), url=url, markdown="true").json()[
        "documents"
    ]
    [printed] = embedded.lines("extract", saved, "--url", url, "--markdown")
    assert found | {"fetched_at": None} == printed | {"fetched_at": None}
    assert client.json("/api/sources") == {"sources": []}


def test_documents_are_exported_backed_up_fetched_again_and_deleted(mole, origin):
    mole.apply({"name": "news", "url": story_site(origin, 3)})
    del origin.pages[next(path for path in origin.pages if path.endswith("2"))]
    mole("run", "--once")
    client = Client.of(mole.start("console"))
    assert client.html("/api/export", query="story") == mole("export", "--query", "story").stdout
    assert (
        client.html("/api/export", format="csv").splitlines()
        == mole("export", "--format", "csv").stdout.splitlines()
    )
    assert client.html("/api/export", format="warc").count("WARC-Type: response") == 3
    (backup := mole.folder / "backup.mole").write_bytes(client("GET", "/api/backup").data)
    assert "is a whole backup" in mole("restore", "--check", backup).stdout

    assert (
        post(client, "/api/retry", 202).json()
        == post(client, "/api/sources/news/retry", 202).json()
        == {"queued": 1}
    )
    queued = post(client, "/api/sources/news/refetch", 202, since="1d").json()["queued"]
    assert queued and f"Queued {queued} pages" in mole("refetch", "news", "--since", "1d").stdout
    assert post(client, "/api/sources/news/dismiss").json() == {"dismissed": 0}

    for query in "", "?source=news&id=", "?source=news&q=story", "?id=xyz":
        client("DELETE", f"/api/documents{query}", 400)
    planned = client("DELETE", "/api/documents?source=news&dry-run=true").json()
    assert planned["deleted"] == len(mole.documents()) == 3
    assert client("DELETE", f"/api/documents?id={planned['examples'][0]['id']}").json() == {"deleted": 1}
    assert len(mole.documents()) == 2
