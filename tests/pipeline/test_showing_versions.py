"""`show`, `history`, `diff` and the WARC export, and their routes, on what a real crawl has stored."""

import csv
import gzip
import io
import os
import pty
import subprocess
from contextlib import closing, suppress

from warcio.archiveiterator import ArchiveIterator

from mole.archive.archive import Archive
from mole.settings import Settings
from tests.support.console import Client
from tests.support.origin import Reply, redirect

PRICE = {"select": "b", "type": "number"}
ITEM = {"fields": {"title": "h1", "text": "p", "price": PRICE}, "next": "a.next::attr(href)"}
ROWS = {"each": "li", "fields": {"url": "a::attr(href)", "title": "a", "price": PRICE}}


def product(price, text="It boils in three minutes.", more=""):
    return f"<h1>Kettle</h1><b>{price}</b><p>{text}</p>{more}"


def rows(**prices):
    return "".join(f"<li><a href='/all#{name}'>{name}</a> <b>{price}</b>" for name, price in prices.items())


def output(mole, *arguments):
    with (mole.folder / "out").open("wb") as file:
        mole(*arguments, stdout=file)
    return (mole.folder / "out").read_bytes()


def on_a_terminal(mole, *arguments, code=0):
    reader, terminal = pty.openpty()
    with os.fdopen(reader, "rb", 0) as screen:
        errors, shown = mole(*arguments, stdout=terminal, code=code).stderr, b""
        os.close(terminal)
        with suppress(OSError):
            while piece := screen.read(4096):
                shown += piece
    return shown.decode() + errors


def warc(mole, *options):
    found = []
    records = ArchiveIterator(
        io.BytesIO(output(mole, "export", "--format", "warc", *options)), check_digests="raise"
    )
    assert next(records).rec_type == "warcinfo"
    for record in records:
        found.append((record.rec_headers["WARC-Target-URI"], record.content_stream().read()))
        assert record.digest_checker.passed and record.http_headers["Content-Type"]
    return found


def test_versions_by_command_and_by_route(mole, origin):
    url, pages = (
        f"{origin.url}/kettle",
        [product(1299), product(1499, "It boils in *two* minutes."), product(1299)],
    )
    origin.pages["/old"] = redirect("/kettle")
    mole.apply({"name": "shop", "url": f"{origin.url}/old", "pages": {"item": ITEM}})
    for origin.pages["/kettle"] in pages:
        mole("run", "--once")
        if origin.pages["/kettle"] is pages[0]:
            assert "has only one version" in mole("diff", url, code=2).stderr
    [document] = mole.documents()
    id = document["id"]
    for name in id.upper(), url, f"{url}?utm_source=x#top", f"{origin.url}/old":
        assert mole.lines("show", name, "--json") == [document]
    history = mole.lines("history", url, "--json")
    assert [(each["version"], each["fields"]["price"]) for each in history] == [
        (1, 1299),
        (2, 1499),
        (3, 1299),
    ]
    assert "text, price: 1299 → 1499" in mole("history", id).stdout.splitlines()[2]
    assert mole("diff", id).stdout.endswith("price: 1499 → 1299\n\nIt boils in [-*two*-]{+three+} minutes.\n")
    assert "price: 1299 → 1499" in mole("diff", id, "--to", 2).stdout
    assert "They do not differ" in mole("diff", id, "--from", 1).stdout
    assert mole("show", id).stdout.endswith("1299\n\nIt boils in three minutes.\n")
    markdown = mole("show", id, "--version", 2, "--markdown").stdout
    assert markdown.startswith("# Kettle\n\n- url: <http") and markdown.endswith("in \\*two\\* minutes.\n")
    assert mole("show", id, "--version", 2, "--raw").stdout == pages[1]
    assert "no version 4. It has versions 1 to 3" in mole("show", id, "--version", 4, code=2).stderr
    assert "no version 0" in mole("diff", id, "--from", 0, code=2).stderr
    assert f"mole why {url}s" in mole("history", f"{url}s", code=2).stderr
    [row] = csv.DictReader(io.StringIO(mole("export", "--format", "csv").stdout))
    assert list(row.items())[-3:-1] == [("version", "3"), ("changed_at", document["changed_at"])]
    assert mole.documents("--cursor", "a", "--changed-since", "1h") == [document]
    assert mole.documents("--cursor", "b", "--changed-since", "2999-01-01") == []
    assert mole.documents("--cursor", "b") == []
    assert warc(mole, "--where", "price=1299") == [(url, each.encode()) for each in pages]

    client = Client.of(mole.start("console"))
    assert client.json("/api/show", url=url, version=2) == history[1]
    assert client.html("/api/show", id=id, version=2, markdown="true") == markdown
    first = client.json("/api/history", url=url, limit=2)
    assert first["versions"] + client.json(first["next"])["versions"] == history
    changes = client.json("/api/diff", id=id, **{"from": 1, "to": 2})
    assert changes["fields"] == [{"name": "price", "old": 1299, "new": 1499}]
    assert changes["passages"][0][1:3] == [
        {"kind": "removed", "text": "three"},
        {"kind": "added", "text": "*two*"},
    ]
    raw = client("GET", f"/api/show?id={id}&raw=true")
    assert (raw.data.decode(), raw.headers["Content-Type"]) == (pages[2], "text/plain; charset=utf-8")
    assert raw.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "versions 1 to 3" in client.json("/api/show", 404, id=id, version=2**62)["error"]
    assert client.json("/api/history", 404, id=id[::-1]) and client.json("/api/diff", 400)
    assert client.json("/api/history", id=id, after=2**63 - 1) == {"versions": []}
    for name in "changed-since", "changed_since":
        assert client.json("/api/documents", **{name: "1h"})["documents"] == [document]
        assert client.json("/api/documents", **{name: "2999-01-01"})["documents"] == []
    assert client("POST", "/api/sources/shop/reread?dry-run=true&since=1h").json()["pages"] == 1
    assert client("POST", "/api/sources/shop/reread", 202).json()["pages"] == 1
    assert client.json("/api/verify")["ok"]

    mole("delete", "--id", id)
    for name in id, f"{origin.url}/old":
        assert "was deleted" in mole("show", name, code=2).stderr


def test_a_lost_index_shows_in_the_console_and_is_mended_by_its_route(embedded, origin):
    origin.pages["/"] = product(1)
    embedded.apply({"name": "shop", "url": origin.url, "pages": {"item": ITEM}})
    embedded("run", "--once")
    for path in embedded.folder.rglob("index.db*"):
        path.unlink()
    client = Client.of(embedded.start("console"))
    problem = client.json("/api/status")["index_problem"]
    assert problem in client.text("/") and problem in client.text("/status")
    assert "POST" in client.json("/api/verify", 400, repair="true")["error"]
    assert not client.json("/api/verify")["ok"]
    assert client("POST", "/api/verify?repair=true").json()["missing"] == 1
    assert client.json("/api/verify")["ok"] and client.json("/api/search", q="kettle")["documents"]


def test_rows_pages_and_what_a_warc_selects(mole, origin):
    first, second = product(5, "One.", "<a class=next href=/2>more</a>"), product(5, "Two.")
    origin.pages |= {"/rows": rows(a=1, b=2), "/unkept": rows(a=1, c=3), "/1": first, "/2": second}
    mole.apply(
        {"name": "rows", "url": f"{origin.url}/rows", "pages": {"list": ROWS}},
        {"name": "unkept", "url": f"{origin.url}/unkept", "pages": {"list": ROWS}, "keep_pages": "never"},
        {"name": "long", "url": f"{origin.url}/1", "pages": {"item": ITEM}},
    )
    mole("run", "--once")
    several = mole("show", f"{origin.url}/all#a", code=2).stderr
    assert [each["title"] for each in mole.documents() if each["id"] in several] == ["a", "a"]
    assert "4 documents have the URL" in mole("show", f"{origin.url}/all", code=2).stderr
    assert "no document" in mole("show", f"{origin.url}/all#z", code=2).stderr
    assert mole("show", f"{origin.url}/all?utm_id=1#b", "--raw").stdout == rows(a=1, b=2)
    assert "keep_pages" in mole("show", f"{origin.url}/all#c", "--raw", code=2).stderr
    both = mole("show", f"{origin.url}/1", "--raw")
    assert both.stdout == first + second and "--part" in both.stderr
    assert mole("show", f"{origin.url}/1", "--raw", "--part", 2).stdout == second

    listed = (f"{origin.url}/rows", rows(a=1, b=2).encode())
    pages = [(f"{origin.url}/1", first.encode()), (f"{origin.url}/2", second.encode())]
    assert sorted(warc(mole)) == sorted(warc(mole, "--cursor", "c")) == [*pages, listed]
    assert warc(mole, "--source", "rows") == warc(mole, "--where", "price=2") == [listed]
    assert warc(mole, "--where", "price=5") == pages
    assert warc(mole, "--since", "2999-01-01") == warc(mole, "--cursor", "c") == []

    # The next response takes the number of a deleted one.
    mole("delete", "--source", "long")
    origin.pages["/rows"] = rows(a=1, b=7)
    mole("run", "--once")
    assert [each for each in warc(mole, "--cursor", "c") if each != listed] == [
        (listed[0], rows(a=1, b=7).encode())
    ]


def test_responses_come_back_byte_for_byte_but_for_secrets(embedded, origin):
    secret, key, password, cookie = "s3cr3t-value", "k3y-0123456789", "pa55-w0rd-x", "c00kie-value"
    latin = product(1, "Café \x1b]0;title\x07crème\r\n" * 9).encode("latin-1")
    echo = product(2, f"You sent {secret} and {key}. " * 9).encode()
    origin.pages |= {
        "/latin": Reply(
            gzip.compress(latin),
            headers={"Content-Encoding": "gzip", "Content-Type": "text/html; charset=latin1"},
        ),
        "/echo": Reply(
            gzip.compress(echo),
            headers={"Content-Encoding": "gzip", "Set-Cookie": f"session={cookie}", "X-Robots-Tag": secret},
        ),
    }
    private = origin.url.replace("//", f"//ann:{password}@") + f"/echo?api_key={key}"
    embedded.environment["MOLE_SECRET_A"] = secret
    embedded.apply(
        {"name": "latin", "url": f"{origin.url}/latin", "pages": {"item": ITEM}},
        {"name": "echo", "url": private, "headers": {"X-Key": "${MOLE_SECRET_A}"}, "pages": {"item": ITEM}},
    )
    embedded("run", "--once")
    masked = product(2, "You sent ${MOLE_SECRET_A} and ${MOLE_SECRET_URL_API_KEY}. " * 9).encode()
    assert output(embedded, "show", f"{origin.url}/latin", "--raw") == latin
    assert output(embedded, "show", private, "--raw") == masked
    assert {body for _, body in warc(embedded)} == {latin, masked}
    subprocess.run([embedded.program.with_name("warcio"), "check", embedded.folder / "out"], check=True)

    settings = Settings(home=embedded.folder / embedded.environment["MOLE_HOME"])
    files = [embedded.folder / "out", *settings.home.glob("archive*")]
    with closing(Archive(settings)) as archive, archive.responses() as responses:
        kept = [responses.with_number(row.number).body for row in responses.numbers_after(0, 10)]
    assert len(files) > 1 and len(kept) == 2
    everything = b"".join(
        [*(each.read_bytes() for each in files), *(each.decompressed().content for each in kept)]
    )
    everything += embedded("show", private.replace("echo", "other"), code=2).stderr.encode()
    assert not [each for each in (secret, key, password, cookie, "Set-Cookie") if each.encode() in everything]

    assert "Café ]0;titlecrème" in on_a_terminal(embedded, "show", f"{origin.url}/latin", "--raw")
    assert on_a_terminal(embedded, "export", "--format", "warc", code=2).startswith(
        "mole: a WARC file is not"
    )
    embedded("remove", "echo")
    assert output(embedded, "show", private, "--raw") == masked
