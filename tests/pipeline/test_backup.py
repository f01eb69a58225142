"""`mole backup` and `mole restore`, between the sizes and while Mole runs."""

import gzip
import shutil
import subprocess
from contextlib import closing

import pytest
from msgspec import structs

from mole.archive.archive import Archive
from mole.database.engine import Database
from mole.database.sources import read_sources
from mole.index import Filter
from mole.settings import Settings
from tests.support.command import Mole, wait_until
from tests.support.outcome import assert_each_stored_once, has_work_left
from tests.support.pages import entry, rss, story_site
from tests.support.programs import free_port
from tests.support.recipes import by_title, paths, poll


@pytest.fixture
def laptop(tmp_path):
    with Mole(tmp_path, MOLE_HOME=tmp_path / "laptop") as mole:
        yield mole


def held_by(mole):
    settings = Settings.from_environment(mole.environment)
    with Database(settings).transaction(read_only=True) as connection:
        rules = [each.source.pack() for each in read_sources(connection)]
    with closing(Archive(settings)) as archive:
        keys = [bytes.fromhex(document.id) for document in archive.scan(Filter())]
        versions = [list(archive.history(key)) for key in keys]
        with archive.responses() as responses:
            kept = [responses.with_number(row.number) for row in responses.numbers_after(0, 1000)]
    return {
        "export": mole.documents(),
        "hits": sorted(each["id"] for each in mole.lines("search", "--json", "story")),
        "sources": [(each["name"], each["documents"]) for each in mole.status()["sources"]],
        "rules": rules,
        "versions": versions,
        "responses": [structs.replace(each, number=0) for each in kept],
    }


def test_all_is_kept_on_the_way_from_a_laptop_and_back_and_no_item_is_fetched_again(
    laptop, mole, origin, new_origin
):
    rows, old = f"{origin.url}/rows", new_origin()
    origin.pages["/rows"] = rss(entry("Price", guid="p", summary="1299"))
    compacted = {"name": "old", "url": story_site(old, 2)}
    laptop.apply({"name": "s", "url": story_site(origin, 3)}, {"name": "rows", "url": rows}, compacted)
    poll(laptop, origin)
    laptop.apply(compacted | {"compact_after": "0s"})
    [deleted] = (each for each in laptop.documents() if each.get("url") == f"{origin.url}/story/1")
    laptop("delete", "--id", deleted["id"])
    assert len(laptop.documents("--cursor", "cursor")) == 5
    origin.pages["/rows"] = rss(entry("Price", guid="p", summary="1499"))
    poll(laptop, origin)
    assert "compact_after" in laptop("why", f"{old.url}/story/1").stdout
    before = held_by(laptop)
    assert max(map(len, before["versions"])) == 2 and len(before["responses"]) >= 6

    assert "3 sources, 5 documents, 1 earlier version" in laptop("backup", "there").stdout
    assert (laptop.folder / "there").stat().st_mode & 0o777 == 0o600
    assert "3 sources, 5 documents, 1 earlier version" in mole("restore", "there").stdout
    assert held_by(mole) == before and mole.status()["ok"]
    assert [each["summary"] for each in mole.documents("--cursor", "cursor")] == ["1499"]
    story_site(origin, 4), old.take_requests()
    old.pages["/feed"] += " "
    assert paths(poll(mole, origin)) == ["/feed", "/rows", "/story/3"] and old.paths() == ["/feed"]
    before = held_by(mole)

    shutil.rmtree(laptop.folder / "laptop")
    with subprocess.Popen([mole.program, "backup", "-"], env=mole.environment, stdout=subprocess.PIPE) as out:
        subprocess.run([laptop.program, "restore", "-"], env=laptop.environment, stdin=out.stdout, check=True)
    assert out.returncode == 0 and held_by(laptop) == before
    assert [each["url"] for each in laptop.documents("--cursor", "cursor")] == [f"{origin.url}/story/3"]
    origin.pages["/feed"] += " "
    assert paths(poll(laptop, origin)) == ["/feed", "/rows"] and not laptop.documents("--cursor", "cursor")
    laptop("verify")


def test_a_backup_in_mid_crawl_ends_whole_under_services_that_were_running(laptop, mole, origin):
    running = mole.start("run", "--port", str(free_port()))
    laptop.apply({"name": "s", "url": story_site(origin, 40), "rate": 10, "burst": 10})
    crawling = laptop.start("run", "--port", str(free_port()))
    wait_until(lambda: len(origin.paths()) > 12)
    laptop("backup", "file")
    crawling.kill()
    mole.wait_for_workers(1, 1)
    mole("restore", "file")
    wait_until(lambda: not has_work_left(mole.status()))
    assert_each_stored_once(mole.documents(), {f"{origin.url}/story/{n}": f"word{n}." for n in range(40)})
    assert {each["version"] for each in mole.documents("--cursor", "cursor")} == {1}
    running.stop()
    mole("verify")


def test_responses_go_to_a_bucket_and_come_back(bucket, laptop, embedded, origin):
    laptop.apply({"name": "s", "url": story_site(origin, 2)})
    poll(laptop, origin)
    before = held_by(laptop)
    laptop("backup", "file")
    embedded.environment |= bucket.environment
    embedded("restore", "file")
    assert len(bucket.objects()) == 3
    embedded("backup", "file")
    shutil.rmtree(laptop.folder / "laptop")
    assert "belongs to another Mole" in laptop("restore", "file", code=2, **bucket.environment).stderr
    laptop("restore", "file")
    assert held_by(laptop) == before
    bucket.delete(min(bucket.objects()))
    assert "the backup lacks 1 response" in embedded("backup", "other").stderr


def test_what_is_refused_changes_nothing(laptop, embedded, origin):
    folder = laptop.folder
    origin.pages["/feed"] = rss(entry("One", guid="1"))
    laptop.apply({"name": "s", "url": f"{origin.url}/feed"})
    poll(laptop, origin)
    laptop("backup", "good")
    good = (folder / "good").read_bytes()

    (folder / "old.tar.gz").write_bytes(old := gzip.compress(b"postgres/"))
    assert "is not a backup" in laptop("backup", "old.tar.gz", code=2).stderr
    assert "No such file" in laptop("backup", "nowhere/file", code=2).stderr
    assert "No space left" in laptop("backup", "/dev/full", code=1).stderr
    assert "holds nothing" in embedded("backup", "good", code=2).stderr
    (folder / "laptop/archive.db").rename(folder / "away")
    assert "is missing" in laptop("backup", "good", code=1).stderr
    (folder / "away").rename(folder / "laptop/archive.db")
    assert ((folder / "good").read_bytes(), (folder / "old.tar.gz").read_bytes()) == (good, old)
    assert not list(folder.glob("*.part"))

    assert "already holds 1 source" in laptop("restore", "good", code=2).stderr
    assert "CHANGELOG.md" in embedded("restore", "old.tar.gz", code=2).stderr
    (folder / "short").write_bytes(good[:-1])
    assert "short is cut short" in embedded("restore", "short", code=2).stderr
    assert "short is cut short" in laptop("restore", "--check", "short", code=2).stderr
    assert "is a whole backup" in laptop("restore", "--check", "good").stdout
    shutil.copy(folder / "laptop/index.db", folder / "home")
    assert "belongs to another database" in embedded("restore", "good", code=2).stderr
    assert not embedded.documents() and not embedded.status()["sources"]
    (folder / "home/index.db").unlink()
    embedded("restore", "good")
    assert list(by_title(embedded)) == ["One"]
