"""`mole suggest`, and applying what it prints."""

import gzip

import yaml

from tests.support.origin import Reply
from tests.support.pages import article, entry, rss

SUBJECTS = ["Road works", "Library hours", "Budget hearing", "Water supply", "School meals", "Park lights"]


def notices(numbers, after="", head=""):
    rows = "".join(
        f'<li><a href="/notice/{n}">{SUBJECTS[n % 6]} in district {n}…</a> <time>{n} March 2024</time>'
        for n in numbers
    )
    return f"<html><title>Notices</title>{head}<body><ul class=notices>{rows}</ul>{after}</html>"


def serve(origin, newest):
    older = '<div class=pager><a rel=next href="/notices?page=2">Older</a></div>'
    origin.pages["/notices"] = notices(range(newest, newest - 5, -1), older)
    origin.pages["/notices?page=2"] = notices(range(newest - 5, 0, -1))
    for n in range(1, newest + 1):
        origin.pages[f"/notice/{n}"] = article(f"word{n}", f"{SUBJECTS[n % 6]} in district {n} this spring")
    return f"{origin.url}/notices"


def contents(mole):
    keys = "url", "title", "published_at", "text", "version"
    return {each["id"]: [each[key] for key in keys] for each in mole.documents()}


def test_suggested_rules_read_every_page_of_a_list_and_each_item(embedded, origin):
    text = embedded("suggest", serve(origin, 10), "--name", "town").stdout
    assert text.startswith("# These rules give the same 5 rows as automatic mode.\nname: town\n")
    assert not (embedded.folder / "home" / "state.db").exists()
    embedded("apply", "-", stdin=text + "rate: 500\n")
    embedded("run", "--once")
    documents = embedded.documents()
    assert sorted(each["published_at"][:10] for each in documents) == [
        f"2024-03-{n:02}" for n in range(1, 11)
    ]
    assert all("word" in each["text"] for each in documents)


def test_applied_over_an_automatic_source_they_keep_its_keys_and_its_documents(embedded, origin):
    url = serve(origin, 10)
    origin.pages["/notice/9"] = Reply(b"%PDF-1.4\0\0", headers={"Content-Type": "application/pdf"})
    embedded.apply({"name": "town", "url": url, "every": "2h", "tags": ["local"]})
    embedded("run", "--once")
    before = contents(embedded)
    text = embedded("suggest", url).stdout
    assert text == embedded("suggest", "town").stdout and 'replaces the source "town"' in text
    assert embedded("apply", "-", stdin=text).stdout.startswith("updated town: pages\n")
    serve(origin, 11)
    embedded("run", "--once")
    after = contents(embedded)
    assert len(before) == 10 and len(after) == 11 and before.items() <= after.items()


def test_a_saved_page_needs_a_url_unless_it_states_one(embedded):
    stating = notices(range(1, 6), head='<link rel=canonical href="https://www.town.example/notices">')
    (embedded.folder / "bare.html").write_text(notices(range(1, 6)))
    (embedded.folder / "stating.html.gz").write_bytes(gzip.compress(stating.encode()))
    assert "Give the one that it came from with --url" in embedded("suggest", "bare.html", code=2).stderr
    results = (
        embedded("suggest", "bare.html", "--url", "https://www.town.example/notices"),
        embedded("suggest", "stating.html.gz"),
        embedded("suggest", "-", stdin=stating),
    )
    [text] = {result.stdout for result in results}
    source = yaml.safe_load(text)
    assert (source["name"], source["pages"]["list"]["each"]) == ("town.example", "ul.notices li")
    assert "fetch: browser" in embedded("suggest", "stating.html.gz", "--fetch", "browser").stdout


def test_what_gives_no_rules_is_explained(embedded, origin):
    origin.pages |= {
        "/feed": rss(entry("One", "/1")),
        "/story": article("one", "One"),
        "/gone": Reply("", 404),
    }
    for path, words in ("/feed", "needs no rules"), ("/story", "--read-as page"), ("/gone", "404"):
        result = embedded("suggest", origin.url + path, code=1)
        assert words in result.stderr and not result.stdout
    assert "no such file or source" in embedded("suggest", "missing.html", code=2).stderr


def test_a_refresh_is_followed_and_a_key_in_the_url_is_not_printed(embedded, origin):
    serve(origin, 10)
    origin.pages["/old?api_key=s3cretvalue"] = '<meta http-equiv=refresh content="0; url=/notices">'
    text = embedded("suggest", f"{origin.url}/old?api_key=s3cretvalue").stdout
    assert "ul.notices li" in text and "s3cretvalue" not in text and "credentials are not shown" in text
