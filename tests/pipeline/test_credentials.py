"""A password or a key in a source's URL serves its requests, and gets nowhere else."""

import json
from base64 import b64encode

from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.origin import Reply, redirect
from tests.support.pages import article, entry, rss

USER, PASSWORD, KEY = "ann", "tu/lip", "Zq81kLm4Xw"
ESCAPED = PASSWORD.replace("/", "%2F")


def basic(password=PASSWORD):
    return "Basic " + b64encode(f"{USER}:{password}".encode()).decode()


def with_login(url, password=ESCAPED):
    return url.replace("//", f"//{USER}:{password}@")


def assert_clean(*texts):
    for text in texts:
        assert not any(secret in text for secret in (PASSWORD, ESCAPED, KEY, basic()[6:])), text


def members_only(origin, stranger, password=PASSWORD, key=KEY):
    def guarded(page):
        return lambda seen: page if seen.headers["Authorization"] == basic(password) else Reply(status=401)

    own = with_login(origin.url, password.replace("/", "%2F"))
    feed = rss(
        entry("Relative", "/relative", summary=f"Your feed is {own}/feed?token={key}"),
        entry("Absolute", f"{origin.url}/absolute"),
        entry("Keyed", f"{own}/keyed?token={key}"),
        entry("Away", "/away"),
        entry("Missing", f"/missing?token={key}"),
    )
    pages = {
        "/relative": article("one", "Relative"),
        "/absolute": article("two"),
        "/robots.txt": "",
        "/feed": feed,
    }
    pages |= {"/away": redirect(f"{stranger.url}/page"), "/missing": Reply(status=404)}
    origin.pages |= {path: guarded(page) for path, page in pages.items()}
    origin.pages["/keyed"] = lambda seen: (
        article("three") if seen.query["token"] == key else Reply(status=403)
    )
    stranger.pages["/page"] = article("four")
    return f"{own}/feed?token={key}"


def test_they_serve_the_host_and_show_nowhere(mole, origin, new_origin):
    url = members_only(origin, stranger := new_origin())
    allowed = {"MOLE_ALLOW_NETWORKS": stranger.url.removeprefix("http://")}
    results = [mole("add", url, "--name", "m", "--rate", 100), mole("run", "--once", **allowed)]
    documents = {each["title"]: each for each in mole.documents()}
    words = {"Relative": "one", "Absolute": "two", "Keyed": "three", "Away": "four"}
    assert all(f"word {word}" in documents[title]["text"] for title, word in words.items())
    assert {seen.headers["Authorization"] for seen in origin.requests} == {basic()}
    assert {seen.headers["Authorization"] for seen in stranger.requests} == {None}

    commands = ["export"], ["status"], ["status", "--json"], ["sources"], ["sources", "--opml"], ["try", url]
    results += [mole(*command) for command in (*commands, ["why", url], ["try", "m"])]
    assert "It is the URL of m" in results[-2].stdout
    assert_clean(*(result.stdout + result.stderr for result in results))

    saved = mole("sources", "--json").stdout
    assert json.loads(saved)["url"] == url
    assert mole("apply", "-", stdin=saved).stdout == "1 source: 1 unchanged.\n"
    assert mole("apply", "-", stdin=url).stdout == "1 source: 1 unchanged.\n"

    origin.take_requests()
    changed = members_only(origin, stranger, "r0se", "Yp72jKn5Vv")
    assert mole("add", changed, "--name", "m").stdout.startswith("Updated m")
    mole("run", "--once", **allowed)
    assert {path.partition("?")[0] for path in origin.paths()} - {"/missing"} == {"/feed"}
    assert {each["title"]: each for each in mole.documents()} == documents


def test_the_console_and_the_api_hide_them_and_a_source_can_be_saved_as_shown(embedded, origin, new_origin):
    url = members_only(origin, new_origin())
    embedded.apply({"name": "m", "url": url})
    embedded.apply({"name": "p", "url": origin.url, "proxy": with_login(origin.url), "enabled": False})
    client = Client.of(embedded.start("run"))
    wait_until(lambda: client.json("/api/status")["sources"][0]["documents"] == 5)
    paths = "/", "/metrics", "/failures", "/api/status", "/api/sources", "/api/documents", "/source?name=m"
    assert_clean(*map(client.html, paths), client.html("/api/why", url=url), client.service.log)
    assert ESCAPED in client.html("/edit", name="m")

    before = embedded.lines("sources", "--json")
    for shown in client.json("/api/sources")["sources"]:
        assert_clean(client("PUT", f"/api/sources/{shown['name']}", json=shown | {"burst": 7}).data.decode())
    assert embedded.lines("sources", "--json") == [each | {"burst": 7} for each in before]


def test_an_outside_worker_gets_placeholders_for_them(embedded, origin):
    url = f"{with_login(origin.url)}/feed?token={KEY}"
    embedded.apply({"name": "m", "url": url, "fetch": "external", "robots": False})
    client = Client.of(embedded.start("run"))
    [task] = wait_until(lambda: client.json("/api/tasks", wait=5)["tasks"])
    assert_clean(json.dumps(task))
    words = task["secrets"]
    assert task["url"] == f"{origin.url}/feed?token={words['MOLE_SECRET_URL_TOKEN']}"
    assert task["headers"]["Authorization"] == f"Basic {words['MOLE_SECRET_URL_LOGIN']}"


def test_a_submitted_url_is_fetched_with_its_own_login(embedded, origin):
    origin.pages["/a"] = lambda seen: article("one") if seen.headers["Authorization"] == basic() else ""
    embedded.apply({"name": "s"})
    allowed = {"MOLE_ALLOW_NETWORKS": origin.url.removeprefix("http://")}
    given = [with_login(f"{origin.url}/{path}") for path in "ab"]
    results = embedded("submit", "s", *given), embedded("run", "--once", **allowed), embedded("why", given[1])
    [document] = embedded.documents()
    assert document["url"] == f"{origin.url}/a" and "word one" in document["text"]
    assert_clean(*(result.stdout + result.stderr for result in results))
