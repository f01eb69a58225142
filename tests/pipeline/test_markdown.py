"""`--markdown` and its parameter, on what a real crawl has stored."""

import csv
import io
import json
from html import escape

from tests.support.console import Client

PROSE = "The swing bridge carries traffic again after two winters of repairs to its turning gear and deck."
PAGE = (
    f"<article><h1>Bridge</h1><p>{PROSE}<h2>Tolls</h2><p>{PROSE} See <a href=/{{}}>the *map*</a>.</article>"
)
ROWS = {"each": "section", "fields": {"title": "b", "text": "div"}}


def test_by_command_and_by_route(mole, origin):
    def marked(link):
        return f"{PROSE}\n\n## Tolls\n\n{PROSE} See [the \\*map\\*]({origin.url}/{link})."

    origin.pages["/kept"] = origin.pages["/unkept"] = PAGE.format("map")
    origin.pages["/rows"] = "".join(f"<section><b>{n}</b><div><h3>Row {n}</h3></div></section>" for n in "ab")
    article = {"pages": {"item": {"format": "article"}}}
    mole.apply(
        {"name": "kept", "url": f"{origin.url}/kept", **article},
        {"name": "unkept", "url": f"{origin.url}/unkept", "keep_pages": "never", **article},
        {"name": "rows", "url": f"{origin.url}/rows", "pages": {"list": ROWS}},
    )
    mole("run", "--once")
    plain = f"{PROSE}\n\nTolls\n\n{PROSE} See the \\*map\\*."
    exported = mole.documents("--markdown")
    assert {each["markdown"] for each in exported} == {marked("map"), plain, "### Row a", "### Row b"}
    assert [
        {name: each[name] for name in each if name != "markdown"} for each in exported
    ] == mole.documents()
    table = mole("export", "--markdown", "--distinct", "--format", "csv", "--cursor", "c", "--source", "kept")
    [row] = csv.DictReader(io.StringIO(table.stdout))
    assert (row["markdown"], row["copies"]) == (marked("map"), "")
    assert "--markdown needs" in mole("export", "--markdown", "--format", "warc", code=2).stderr

    [hit] = mole.lines("search", "tolls", "--source", "kept", "--json", "--markdown")
    assert hit["markdown"] == marked("map")
    shown = mole("show", hit["id"], "--markdown").stdout
    assert shown.startswith("# Bridge\n") and shown.endswith(f"\n\n{marked('map')}\n")
    assert mole("search", "tolls", "--source", "kept", "--markdown").stdout == shown

    origin.pages["/kept"] = PAGE.format("plan").replace("</article>", f"<p>{PROSE}</article>")
    mole("run", "--once")
    assert marked("plan") in mole("show", hit["id"], "--markdown").stdout
    assert mole("show", hit["id"], "--version", 1, "--markdown").stdout == shown

    client = Client.of(mole.start("console"))
    assert client.html("/api/show", id=hit["id"], version=1, markdown="true") == shown
    for route in "/api/search", "/api/documents":
        [found] = client.json(route, q="tolls", source="kept", markdown="true")["documents"]
        assert found["markdown"].startswith(marked("plan"))
        assert "markdown" not in client.json(route, q="tolls")["documents"][0]


def test_extract_gives_each_entry_its_own(embedded):
    mole = embedded
    items = "".join(
        f"<item><link>https://example.com/{n}/</link><description>{escape(body)}</description></item>"
        for n, body in enumerate(["<ul><li>Tolls<li>Hours</ul>", "<h2>Tolls</h2><a href=a>Hours</a>", ""])
    )
    (mole.folder / "feed").write_text(f"<rss><channel>{items}</channel></rss>")
    lines = mole("extract", "feed", "--url", "https://example.com/feed", "--markdown").stdout.splitlines()
    assert [json.loads(line)["markdown"] for line in lines] == [
        "- Tolls\n- Hours",
        "## Tolls\n\n[Hours](https://example.com/1/a)",
        None,
    ]
