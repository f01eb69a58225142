"""`mole run` is killed, loses its archive for a while, or its disk fills."""

import sqlite3
import time
from contextlib import closing, suppress

import psutil
import pytest

from tests.support import zoo
from tests.support.command import wait_until
from tests.support.confinement import small_disk
from tests.support.namespaces import unique_name
from tests.support.outcome import assert_versions
from tests.support.pages import article, entry, rss


def test_killed_at_twenty_random_moments(embedded, new_crawl, chance):
    crawl = new_crawl(embedded, stories=180)
    crawl.subscribe()
    embedded.environment["STARTED_BY"] = mark = unique_name()
    for kill in range(20):
        service = embedded.start("run")
        if kill % 4:
            crawl.go_on(chance.randint(1, 15))
        time.sleep(chance.uniform(0, 0.3 if kill % 4 else 1))  # some strike while it starts
        assert crawl.unfinished
        service.kill()
        wait_until(lambda: not processes_of(mark), within=5)
        time.sleep(0.15)  # the origins take this long to see that their client has gone
    embedded("run", "--once")
    crawl.assert_ends_well()
    assert_sound(embedded.folder / "home")
    assert (
        len(embedded.lines("search", "whole story", "--json", "--limit", 1000)) == 3 * 180 + 2
    )  # two are watched


def test_killed_between_the_archives_write_and_the_indexs_as_a_page_changes_back(embedded, origin):
    origin.pages["/"] = article("1299 euros")
    embedded.apply({"name": "s", "url": origin.url + "/", "read_as": "page", "every": "0.2s"})
    service = embedded.start("run")
    wait_until(lambda: any(seen.status == 304 for seen in origin.requests))
    with closing(sqlite3.connect(embedded.folder / "home/index.db")) as index:
        index.execute("BEGIN IMMEDIATE")
        origin.pages["/"] = article("1499 euros")
        wait_until(lambda: embedded.documents()[0]["version"] == 2)
        service.kill()
    origin.pages["/"] = article("1299 euros")
    embedded("run", "--once", MOLE_LEASE="4s")
    assert_versions(embedded, {origin.url + "/": ["1299", "1499", "1299"]}, other_responses=[])
    embedded("verify")


def test_the_archive_is_moved_away_and_put_back(embedded, new_crawl):
    crawl, service = new_crawl(embedded), embedded.start("run")
    crawl.run_partway()
    wait_until(lambda: any(source["documents"] for source in embedded.status()["sources"]))
    archive = embedded.folder / "home/archive.db"
    away = archive.rename(embedded.folder / "away.db")
    wait_until(lambda: embedded.flagged() == ["processor"])
    assert f"{archive} is missing. Put it back" in embedded.stage("processor")["problem"]
    assert f"{archive} is missing" in embedded.status()["archive_problem"]
    crawl.assert_nothing_has_failed()
    assert not archive.exists()
    away.rename(archive)
    crawl.assert_ends_well()
    assert crawl.repeats == 0
    service.stop()
    assert_sound(archive.parent)


def test_a_child_that_is_busy_in_a_parser_dies_with_its_parent(embedded, origin):
    origin.pages |= {"/feed": rss(entry("Deep", "/deep")), "/deep": zoo.BAD["endless nesting"].reply()}
    embedded.apply({"name": "s", "url": origin.url + "/feed"})
    service = embedded.start("run", STARTED_BY=(mark := unique_name()), MOLE_EXTRACT_TIMEOUT="10m")

    def a_child_is_deep_in_it():
        with suppress(psutil.Error):
            return any(each.cpu_times().user > 2 for each in psutil.Process(service.process.pid).children())

    wait_until(a_child_is_deep_in_it)
    assert len(processes_of(mark)) > 1
    service.kill()
    wait_until(lambda: not processes_of(mark), within=5)


@pytest.mark.parametrize(
    "command", [["run"], pytest.param(["run", "--once"], marks=pytest.mark.full_form)], ids=" ".join
)
def test_a_full_disk_is_named_and_loses_nothing(embedded, new_crawl, command):
    crawl = new_crawl(embedded, stories=100)
    with small_disk(embedded.folder / "home", "32m") as home:
        crawl.subscribe()
        service = embedded.start(*command)
        crawl.go_on(30)
        fill(ballast := home / "ballast")
        wait_until(lambda: "the disk is full" in service.log)
        assert "disk is full" in embedded("status", "--check", code=1).stdout
        if "--once" in command:
            assert service.process.wait(60) == 1
            assert "the disk is full" in service.log.splitlines()[-1] and str(home) in service.log
        assert crawl.unfinished
        crawl.assert_nothing_has_failed()
        ballast.unlink()
        if "--once" in command:
            embedded(*command)
        crawl.assert_ends_well()
        service.kill()
        assert_sound(home)


def fill(path):
    with pytest.raises(OSError, match="No space left"), path.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**16))


def processes_of(mark):
    found = psutil.process_iter(["environ"])  # a zombie has none
    return [each for each in found if (each.info["environ"] or {}).get("STARTED_BY") == mark]


def assert_sound(home):
    for name in "state.db", "archive.db", "index.db":
        with closing(sqlite3.connect(f"file:{home / name}?mode=rw", uri=True)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if name == "index.db":
                database.execute("INSERT INTO words (words) VALUES ('integrity-check')")
