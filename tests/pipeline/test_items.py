"""The quirks of real feeds, through the whole pipeline."""

from tests.support.origin import Reply, redirect
from tests.support.pages import article, entry, rss

DATE = "Tue, 05 Mar 2024 09:00:00 GMT"
FEEDS = {
    "changing-guids": (
        [entry("A", "a", "1"), entry("B", "b", "2")],
        [entry("A", "a", "3"), entry("B", "b", "4")],
    ),
    "one-guid": ([entry("A", "a", "g")], [entry("B", "b", "g"), entry("A", "a", "g")]),
    "one-link": ([entry("A", "a", "1")], [entry("B", "a", "2"), entry("A", "a", "1")]),
    "edited-titles": ([entry("Typo", "a", "1"), entry("Tpyo", "b")], [entry("A", "a", "1"), entry("B", "b")]),
    "edited-links": (
        [entry("A", "a", "1"), entry("B", "b", "2", DATE)],
        [entry("A", "c", "1"), entry("B", "d", "2", DATE)],
    ),
    "sharing": ([entry("A", "a")], [entry("A", "a"), entry("B", "b")]),
    "shared": ([entry("A", "../sharing/a")], [entry("A", "../sharing/a"), entry("B", "../sharing/b")]),
}


def test_each_item_is_one_document(mole, origin):
    origin.pages |= {f"/{name}/{page}": article(page) for name in FEEDS for page in "abcd"}
    mole.apply(*({"name": name, "url": f"{origin.url}/{name}/feed"} for name in FEEDS))
    for version in 0, 1:
        origin.pages |= {f"/{name}/feed": rss(*versions[version]) for name, versions in FEEDS.items()}
        mole("run", "--once")
    documents = mole.documents()
    titles = {name: sorted(each["title"] for each in documents if name in each["sources"]) for name in FEEDS}
    assert titles == {name: ["A", "B"] for name in FEEDS}
    assert len(documents) == 2 * (len(FEEDS) - 1)
    assert origin.paths().count("/sharing/a") == origin.paths().count("/changing-guids/a") == 1


def test_a_redirect_that_sets_a_cookie_and_returns_gives_its_page(mole, origin):
    def guarded(detour):
        return lambda seen: (
            article(f"consented{seen.path[1:]}") if seen.headers["Cookie"] == "ok=1" else detour
        )

    origin.pages["/feed"] = rss(
        entry("Direct", "/direct"), entry("Detour 1", "/d1"), entry("Detour 2", "/d2")
    )
    origin.pages["/direct"] = guarded(redirect("/direct", **{"Set-Cookie": "ok=1"}))
    origin.pages |= {path: guarded(redirect(f"/consent?{path}")) for path in ("/d1", "/d2")}
    origin.pages["/consent"] = lambda seen: redirect(
        seen.path.partition("?")[2], **{"Set-Cookie": "ok=1; Path=/"}
    )
    mole.apply({"name": "s", "url": origin.url + "/feed"})
    mole("run", "--once")
    assert ["consented" in each["text"] for each in mole.documents()] == [True] * 3


def test_pages_that_cannot_be_had_leave_their_rows_and_harm_no_other(mole, new_origin):
    origin, private = new_origin(), new_origin()
    replies = iter([Reply(status=503), article("second-try")])
    origin.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /hidden",
        "/flaky": lambda _: next(replies),
        "/moved": redirect(private.url),
        "/huge": "x" * 200_000,
        "/report": b"%PDF-1.7",
    }
    links = ["/flaky", "/hidden", "/moved", private.url, "/huge", "/report"]
    origin.pages["/feed"] = rss(*(entry(link, link, summary="teaser") for link in links))
    mole.apply({"name": "s", "url": origin.url + "/feed"})
    result = mole("run", "--once", MOLE_MAX_BODY="100KB")
    documents = {each["title"]: each for each in mole.documents()}
    assert "second-try" in documents.pop("/flaky")["text"]
    assert [each["text"] for each in documents.values()] == ["teaser"] * 5
    assert documents["/report"]["enclosures"] == [origin.url + "/report"]
    assert private.requests == [] and "/hidden" not in origin.paths()
    assert "1 failed, 3 to be retried" in result.stdout and "MOLE_MAX_BODY" in result.stderr


def test_rules_over_html_xml_and_json(mole, origin):
    origin.pages = {
        "/list": '<li><a href="/thread">Thread</a> <b>5</b></li><a class="more" href="/more.xml"></a>',
        "/thread": '{"posts": [{"id": 1, "body": "<p>First</p>"}, {"id": 2, "body": "<p>Second</p>"}]}',
        "/more.xml": '<?xml version="1.0"?><rows><row><name>From XML</name></row></rows>',
    }
    pages = {
        "list": {
            "each": "li",
            "fields": {"url": "a::attr(href)", "title": "a", "votes": {"select": "b", "type": "number"}},
            "detail": "thread",
            "follow": {"select": "a.more::attr(href)", "as": "more"},
        },
        "thread": {"each": "posts", "fields": {"id": "id", "text": {"select": "body", "type": "html"}}},
        "more": {"each": "//row", "fields": {"title": "name"}},
    }
    mole.apply({"name": "s", "url": origin.url + "/list", "pages": pages})
    mole("run", "--once")
    assert sorted((each["title"], each["text"], each["fields"]) for each in mole.documents()) == [
        ("From XML", None, {}),
        ("Thread", "First", {"id": 1, "votes": 5}),
        ("Thread", "Second", {"id": 2, "votes": 5}),
    ]


def test_a_secret_reaches_its_origin_and_nothing_else(embedded, origin):
    secret = "correct-horse-battery"
    origin.pages["/feed"] = lambda seen: rss(
        entry("Private", "/page?" + seen.path.partition("?")[2]), entry("Broken", f"/gone?key={secret}")
    )
    origin.pages["/page"] = lambda seen: (
        article(seen.headers["X-Key"]) if secret in seen.path else Reply(status=403)
    )
    origin.pages["/gone"] = Reply(status=410)
    placeholder = "${MOLE_SECRET_KEY}"
    embedded.apply(
        {"name": "s", "url": f"{origin.url}/feed?key={placeholder}", "headers": {"X-Key": placeholder}}
    )
    result = embedded("run", "--once", MOLE_SECRET_KEY=secret)
    assert any(placeholder in (each["text"] or "") for each in embedded.documents())
    stored = b"".join(path.read_bytes() for path in (embedded.folder / "home").iterdir())
    assert "HTTP 410" in result.stderr and secret not in result.stderr and secret.encode() not in stored


def test_a_purge_takes_effect_at_once_and_lets_the_source_start_afresh(mole, origin):
    origin.pages = {"/feed": rss(entry("A", "/a")), "/a": article("text")}
    source = {"name": "s", "url": origin.url + "/feed"}
    mole.apply(source)
    mole("run", "--once")
    mole("remove", "s")
    assert len(mole.documents()) == 1
    assert "deleted 1 document" in mole("remove", "s", "--purge").stdout
    assert mole.documents() == []
    mole.apply(source)
    mole("run", "--once")
    assert ["text" in each["text"] for each in mole.documents()] == [True]
