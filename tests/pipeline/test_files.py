"""Items that are files, and the files that items link to, through the whole pipeline."""

import json

from tests.support.files import docx, pdf, zipped
from tests.support.origin import Reply
from tests.support.pages import article, entry, rss, sitemap


def download(content):
    return Reply(content, headers={"Content-Type": "application/octet-stream"})


def notice(title, *links):
    items = "".join(f'<li><a href="{href}">{label}</a></li>' for href, label in links)
    return article(title.split()[0].lower(), title).replace("</article>", f"<ul>{items}</ul></article>")


def by_path(mole, origin, *options):
    documents = mole.documents(*options)
    found = {each["url"].removeprefix(origin.url): each for each in documents}
    assert len(found) == len(documents)
    return found


def test_a_table_of_pdfs_is_searched_with_no_rules(mole, origin):
    files = {
        "Harbour dredging works": pdf("The procure-\nment covers a pontoon.", Title="Draft 7"),
        "School meals for two years": pdf("Soup is to be served daily."),
        "Street lighting upkeep": pdf("Lamps are to be cleaned.", password="secret"),
        "Winter gritting of roads": pdf([]),
        "Library roof repairs": pdf("Slates are to be kept.")[:200],
        "Cemetery lawn mowing": zipped({"word/document.xml": bytes(80 * 2**20)}),
    }
    rows = "".join(
        f"<tr><td>2024-03-1{n}<td>{title}<td><a href=/files/{n}.pdf>PDF</a>" for n, title in enumerate(files)
    )
    origin.pages["/tenders"] = f"<title>Tenders</title><table><tr><th>Date<th>Subject<th>File{rows}</table>"
    origin.pages |= {f"/files/{n}.pdf": download(each) for n, each in enumerate(files.values())}
    mole("add", f"{origin.url}/tenders", "--rate", 100)
    mole("run", "--once")

    [hit] = map(json.loads, mole("search", "procurement", "--json").stdout.splitlines())
    assert (hit["title"], hit["published_at"]) == ("Harbour dredging works", "2024-03-10T00:00:00Z")
    found = by_path(mole, origin)
    assert [found[f"/files/{n}.pdf"]["title"] for n in range(6)] == list(files)
    for n, reason in enumerate(["password", "no text", "damaged", "MOLE_MAX_BODY"], 2):
        assert reason in found[f"/files/{n}.pdf"]["fields"]["no_text"]
    for command in "show", "why":
        assert "password" in mole(command, f"{origin.url}/files/2.pdf").stdout


def test_files_come_from_feeds_sitemaps_crawls_and_submit(embedded, origin):
    names = "feed", "sitemap", "crawl", "submit"
    origin.pages |= {f"/{name}.docx": download(docx("Minutes", f"From the {name}.")) for name in names}
    origin.pages |= {
        "/feed": rss(entry("March", "/feed.docx")),
        "/sitemap": sitemap({"/sitemap.docx": None}),
        "/crawl": "<title>Home</title><a href=/crawl.docx>Minutes</a>",
    }
    keys = {"rate": 100}
    embedded.apply(
        {"name": "feed", "url": f"{origin.url}/feed", **keys},
        {"name": "sitemap", "url": f"{origin.url}/sitemap", "match": r"\.docx", **keys},
        {"name": "crawl", "url": f"{origin.url}/crawl", "crawl": {"depth": 1}, **keys},
        {"name": "submit", **keys},
    )
    embedded.environment["MOLE_ALLOW_NETWORKS"] = origin.url.removeprefix("http://")
    embedded("submit", "submit", f"{origin.url}/submit.docx")
    embedded("run", "--once")
    found = by_path(embedded, origin)
    assert [found[f"/{name}.docx"]["text"] for name in names] == [f"Minutes\n\nFrom the {n}." for n in names]
    assert (found["/feed.docx"]["title"], found["/submit.docx"]["title"]) == ("March", "Minutes")


def test_attachments_are_documents_once_each_and_are_deleted_with_their_item(mole, origin):
    terms = "/terms.pdf", "Download"
    origin.pages |= {
        "/feed": rss(entry("Ferry tender", "/1", date="Tue, 05 Mar 2024 10:00:00 GMT")),
        "/1": notice(
            "Ferry tender",
            ("/prices.docx", "Price schedule (DOCX, 20 KB)"),
            terms,
            ("/plans.zip", "Plans"),
            ("/locked.pdf", "Bidders"),
        ),
        "/2": notice("Bridge tender", terms),
        "/prices.docx": download(docx("Each pontoon is priced apart.")),
        "/terms.pdf": download(pdf("Invoices are paid monthly.", Title="General terms")),
        "/locked.pdf": download(pdf("Hidden", password="secret")),
    }
    mole.apply({"name": "a", "url": f"{origin.url}/feed", "attachments": True, "rate": 100})
    mole("run", "--once")
    first = by_path(mole, origin)
    item = first.pop("/1")
    assert len(item["enclosures"]) == 4 and item["attached_to"] is None
    assert {path: each["title"] for path, each in first.items()} == {
        "/prices.docx": "Price schedule",
        "/terms.pdf": "General terms",
        "/locked.pdf": "Bidders",
    }
    assert {(each["attached_to"], each["published_at"]) for each in first.values()} == {
        (item["id"], "2024-03-05T10:00:00Z")
    }
    hits = mole("search", "pontoon", "--where", f"attached_to={item['id']}", "--json").stdout
    assert json.loads(hits)["id"] == first["/prices.docx"]["id"]

    origin.pages["/feed"] = rss(entry("Bridge tender", "/2"))
    mole("run", "--once")
    assert by_path(mole, origin, "--where", f"attached_to={item['id']}") == first
    assert origin.paths().count("/terms.pdf") == 1

    assert "Deleted 4 documents" in mole("delete", "--id", item["id"]).stdout
    assert by_path(mole, origin).keys() == {"/2"}


def test_a_reread_finds_the_attachments_of_earlier_items(embedded, origin):
    origin.pages |= {
        "/feed": rss(entry("Ferry tender", "/1"), entry("Minutes", "/minutes.pdf")),
        "/1": notice("Ferry tender", ("/a.pdf", "Annex"), ("/minutes.pdf", "Earlier"), ("/b.pdf", "Map")),
        "/a.pdf": download(pdf("A pontoon.")),
        "/b.pdf": article("viewer"),
        "/minutes.pdf": download(pdf("All agreed.")),
    }
    source = {"name": "a", "url": f"{origin.url}/feed", "rate": 100}
    embedded.apply(source)
    embedded("run", "--once")
    assert by_path(embedded, origin).keys() == {"/1", "/minutes.pdf"}
    embedded.apply(source | {"attachments": True})
    embedded("reread", "a")
    embedded("run", "--once")
    found = by_path(embedded, origin)
    assert (found["/a.pdf"]["text"], found["/a.pdf"]["attached_to"]) == ("A pontoon.", found["/1"]["id"])
    assert (found["/minutes.pdf"]["text"], found["/minutes.pdf"]["attached_to"]) == ("All agreed.", None)
    assert (found["/b.pdf"]["title"], found["/b.pdf"]["text"]) == ("Map", None)
    assert "a web page, not the file" in embedded("why", f"{origin.url}/b.pdf").stdout
    assert origin.paths().count("/1") == origin.paths().count("/minutes.pdf") == 1


def test_rules_rows_crawls_and_watched_pages_have_attachments_too(embedded, origin):
    names = "rules", "rows", "crawl", "watched"
    for name in names:
        origin.pages[f"/{name}"] = notice(f"Ferry {name}", (f"/{name}.pdf", "Annex"))
        origin.pages[f"/{name}.pdf"] = download(pdf(f"Of the {name}."))
    row = {"each": "article", "fields": {"title": "h1", "enclosures": "a::attr(href)"}}
    keys = (
        {"pages": {"page": {"fields": {"title": "h1"}}}},
        {"pages": {"list": row}},
        {"crawl": {"include": ["crawl"]}},
        {"read_as": "page"},
    )
    embedded.apply(
        *(
            {"name": name, "url": f"{origin.url}/{name}", "attachments": True, "rate": 100, **own}
            for name, own in zip(names, keys, strict=True)
        )
    )
    embedded("run", "--once")
    documents = embedded.documents()
    titles = {each["id"]: each["title"] for each in documents}
    attached = [(each["text"], titles[each["attached_to"]]) for each in documents if each["attached_to"]]
    assert sorted(attached) == sorted((f"Of the {name}.", f"Ferry {name}") for name in names)
    assert len(documents) == 8
    assert "0 new" in embedded("run", "--once").stdout


def test_a_file_beyond_a_limit_says_so_on_its_row_and_that_is_no_version(embedded, origin):
    large = download(pdf("A pontoon.") + bytes(2**20))
    origin.pages |= {
        "/feed": rss(entry("Plans", "/plans.pdf"), entry("Later", "/later"), entry("Talk", "/talk.mp3")),
        "/plans.pdf": large,
        "/talk.mp3": large,
        "/later": Reply(b"", status=410),
    }
    embedded.environment["MOLE_MAX_BODY"] = "500KB"
    embedded.apply({"name": "a", "url": f"{origin.url}/feed", "rate": 100})
    embedded("run", "--once")
    assert by_path(embedded, origin)["/later"]["fields"] == {}
    origin.pages["/later"] = large
    embedded("retry")
    embedded("run", "--once")
    found = by_path(embedded, origin)
    assert found.pop("/talk.mp3")["fields"] == {}
    assert [("MOLE_MAX_BODY" in each["fields"]["no_text"], each["version"]) for each in found.values()] == [
        (True, 1)
    ] * 2


def test_a_new_signature_is_no_news_and_attachments_of_earlier_versions_are_deleted_too(embedded, origin):
    def link(*files):
        origin.pages["/1"] = notice("Ferry tender", *((each, "Annex") for each in files))
        embedded("refetch", "a")
        embedded("run", "--once")
        return by_path(embedded, origin)

    origin.pages["/feed"] = rss(entry("Ferry tender", "/1"))
    origin.pages |= {path: download(pdf(f"Of {path}.")) for path in ("/a.pdf?sig=x1", "/b.pdf")}
    embedded.apply({"name": "a", "url": f"{origin.url}/feed", "attachments": True, "rate": 100})
    first = link("/a.pdf?sig=x1")
    again = link("/a.pdf?sig=y2")
    assert again.keys() == first.keys() == {"/1", "/a.pdf?sig=x1"} and again["/1"]["version"] == 1
    assert link("/b.pdf")["/1"]["version"] == 2
    assert "Deleted 3 documents" in embedded("delete", "--id", first["/1"]["id"]).stdout


def test_a_dead_attachment_does_not_flag_its_source(embedded, origin):
    origin.pages |= {
        "/feed": rss(entry("Ferry tender", "/1")),
        "/1": notice("Ferry tender", ("/a.pdf", "Annex"), ("/gone.pdf", "Map")),
        "/a.pdf": download(pdf("A pontoon.")),
        "/gone.pdf": Reply(b"", status=410),
    }
    embedded.apply({"name": "a", "url": f"{origin.url}/feed", "attachments": True, "rate": 100})
    embedded("run", "--once")
    [source] = json.loads(embedded("status", "--json").stdout)["sources"]
    assert (source["failed"], source["problem"]) == (1, None)
