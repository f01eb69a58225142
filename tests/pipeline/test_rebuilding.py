"""Invariant 14: the index is a view, which is noticed when it is wrong and rebuilt with no fetch."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from mole.index.search_server import SearchServer
from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.pages import entry, rss, story_site
from tests.support.programs import free_port
from tests.support.recipes import poll


@pytest.fixture
def crawled(mole, origin):
    mole.apply({"name": "s", "url": story_site(origin, 5)})
    poll(mole, origin)
    return mole


def on_the_server(mole, method, path, body=None):
    with closing(SearchServer(mole.environment["MOLE_INDEX_URL"])) as server:
        return server.request(method, path.replace("NS", mole.environment["MOLE_NAMESPACE"]), body)


def delete_index(mole):
    if "MOLE_INDEX_URL" in mole.environment:
        for name in on_the_server(mole, "GET", "/NS-documents/_alias"):
            on_the_server(mole, "DELETE", f"/{name}")
    else:
        (mole.folder / "home/index.db").unlink()


def hits(mole):
    return mole.lines("search", "--json", "story", "--limit", "100")


def test_a_deleted_index_is_flagged_and_rebuilt_the_same_with_the_site_gone(crawled, origin):
    origin.pages["/feed"] = rss(
        entry("Story 0, edited", "/story/0", summary="New."), entry("Story 9", "/none")
    )
    poll(crawled, origin)
    export, found = crawled("export").stdout, hits(crawled)
    assert "The index matches the archive" in crawled("verify").stdout and crawled.status()["ok"]
    delete_index(crawled)
    origin.pages.clear()
    assert "is missing" in crawled.status()["index_problem"]
    assert "! index: " in crawled("status", "--check", code=1).stdout
    assert "hits may be missing" in crawled("search", "story").stderr
    assert "mole verify --repair" in crawled("verify", code=1).stdout
    assert f"{len(found)} missing" in crawled("verify", "--repair").stdout
    assert (crawled("export").stdout, hits(crawled), origin.requests) == (export, found, [])
    assert crawled("export", "--where", "changed_at>2020-01-01").stdout == export
    crawled("verify"), crawled("status", "--check")


def test_a_running_mole_rebuilds_it_unasked_and_the_metrics_tell(crawled):
    console = crawled.start("console", "--port", str(free_port()))
    client = Client.of(console)
    assert "mole_index_flagged 0" in client.html("/metrics")
    found, running = hits(crawled), crawled.start("run", "--port", str(free_port()))
    crawled.wait_for_workers(1, 1)
    delete_index(crawled)
    wait_until(lambda: "in step again" in running.log)
    assert hits(crawled) == found and crawled.status()["ok"]
    running.stop()
    delete_index(crawled)
    assert "mole_index_flagged 1" in client.html("/metrics")
    assert "is missing" in client.json("/api/search", 503, q="story")["error"]
    console.stop()


def test_documents_that_other_hands_have_deleted_edited_or_added_are_mended(crawled, size):
    found, (one, two, *_) = hits(crawled), crawled.documents()
    if size == "cluster":
        index = f"/NS-documents-{one['first_seen'][:7]}/_doc"
        on_the_server(crawled, "DELETE", f"{index}/{one['id']}")
        on_the_server(crawled, "PUT", f"{index}/{two['id']}", two | {"title": "Defaced"})
        on_the_server(crawled, "PUT", f"{index}/stray", {"title": "A stray story"})
    else:
        with closing(sqlite3.connect(crawled.folder / "home/index.db")) as db, db:
            db.execute("UPDATE documents SET id = 'stray' WHERE id = ?", [one["id"]])
            db.execute(
                "UPDATE documents SET body = ? WHERE id = ?",
                [json.dumps(two | {"author": "Other"}).encode(), two["id"]],
            )
    assert crawled.status()["index_problem"]
    report = crawled("verify", code=1).stdout
    assert "1 missing, 1 different, 1 too many" in report and f"{one['id']} is missing" in report
    crawled("verify", "--repair"), crawled("verify")
    assert sorted(hits(crawled), key=str) == sorted(found, key=str)


def test_an_older_copy_of_the_index_is_noticed_and_brought_up_to_date_by_the_next_run(embedded, origin):
    home = embedded.folder / "home"
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    poll(embedded, origin)
    older = (home / "index.db").read_bytes()
    story_site(origin, 3)
    poll(embedded, origin)
    embedded("delete", "--id", embedded.documents()[0]["id"])
    found = hits(embedded)
    (home / "index.db").write_bytes(older)
    assert "lacks the latest" in embedded.status()["index_problem"]
    assert "being rebuilt" in embedded("run", "--once").stderr
    assert hits(embedded) == found and len(found) == 2


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_file_is_made_anew(embedded, origin, start):
    embedded.apply({"name": "s", "url": story_site(origin, 3)})
    poll(embedded, origin)
    found, file = hits(embedded), embedded.folder / "home/index.db"
    file.write_bytes(file.read_bytes()[:start].ljust(file.stat().st_size, b"x"))
    assert "is damaged" in embedded.status()["index_problem"]
    assert "is damaged" in embedded("verify", code=1).stdout
    story_site(origin, 4)
    poll(embedded, origin)
    assert len(now := hits(embedded)) == 4 and all(each in now for each in found)


def test_a_lost_or_older_archive_never_empties_the_index(embedded, origin):
    archive = embedded.folder / "home/archive.db"
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    poll(embedded, origin)
    shutil.copy(archive, older := embedded.folder / "older.db")
    story_site(origin, 4)
    poll(embedded, origin)
    export = embedded("export").stdout
    archive.unlink()
    assert "archive.db is missing" in embedded.status()["archive_problem"]
    for command in ["export"], ["run", "--once"]:
        assert "archive.db is missing" in embedded(*command, code=1).stderr
    embedded("verify", "--repair")
    assert embedded("export").stdout == export
    shutil.copy(older, archive)
    assert "lacks documents" in embedded.status()["archive_problem"]
    embedded("run", "--once")
    assert embedded("export").stdout == export and embedded.status()["ok"]


def test_a_damaged_archive_is_named(embedded, origin):
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    poll(embedded, origin)
    with closing(sqlite3.connect(archive := embedded.folder / "home/archive.db")) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'archive_responses'")
    with archive.open("r+b") as file:
        file.seek((page - 1) * 8192)
        file.write(b"U" * 8192)
    for command in ["verify"], ["backup", "file"]:
        message = embedded(*command, code=1).stderr
        assert f"the archive {archive}" in message and "move the file away" in message


@pytest.mark.cluster
def test_the_index_moves_to_a_search_server_only_when_asked(embedded, origin, index_url, namespace):
    embedded.apply({"name": "s", "url": story_site(origin, 3)})
    poll(embedded, origin)
    found, there = hits(embedded), {"MOLE_INDEX_URL": index_url, "MOLE_NAMESPACE": namespace}
    assert "mole verify --repair" in embedded("run", "--once", code=2, **there).stderr
    embedded("verify", "--repair", **there)
    assert f"searches in the index {namespace}-documents" in embedded("run", "--once", code=2).stderr
    embedded.environment |= there
    assert hits(embedded) == found and embedded.status()["ok"]
