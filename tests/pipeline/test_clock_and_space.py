"""The real command on a wrong clock, and the size of its files."""

import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.command import wait_until
from tests.support.pages import article, entry, rss

DAY, YEAR = 86_400, 365 * 86_400
ITEMS = 600


@pytest.fixture
def set_clock(mole, tmp_path, faketime):
    """For all of Mole's processes, running ones too."""
    file = tmp_path / "faketime"

    def set_clock(error):
        file.with_suffix(".new").write_text(f"{error:+d}")
        file.with_suffix(".new").replace(file)

    set_clock(0)
    mole.environment |= {
        "LD_PRELOAD": str(faketime),
        "FAKETIME_TIMESTAMP_FILE": str(file),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    }
    return set_clock


def publish(origin, *names):
    origin.pages |= {f"/{name}": article(name) for name in names}
    origin.pages["/feed"] = rss(*(entry(name, f"/{name}") for name in names))


def titles(mole, *options):
    return sorted(each["title"] for each in mole.documents(*options))


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_one_run_on_a_wrong_clock_does_no_harm(mole, origin, set_clock, error):
    mole.apply({"name": "s", "url": f"{origin.url}/feed", "keep": "90d"})
    for name, shift in ("a", 0), ("b", error), ("c", 0):
        set_clock(shift)
        publish(origin, name)
        mole("run", "--once")
        assert titles(mole, "--cursor", "cursor") == [name]
    assert titles(mole) == ["a", "b", "c"]


def test_a_running_crawl_outlasts_a_step_back(mole, origin, set_clock):
    publish(origin, "a")
    mole.apply({"name": "s", "url": f"{origin.url}/feed", "every": "1s"})
    service = mole.start("run")
    wait_until(lambda: titles(mole) == ["a"])
    set_clock(-DAY)
    wait_until(lambda: "the clock has gone back" in service.log)
    publish(origin, "b", "a")
    wait_until(lambda: titles(mole) == ["a", "b"])
    mole("status", "--check")
    service.stop()
    assert service.log.count("the clock has") == origin.paths().count("/a") == 1


def sizes(mole):
    home = Path(mole.environment["MOLE_HOME"])
    return {
        name: sum(file.stat().st_size for file in home.glob(f"{name}.db*")) for name in ("state", "index")
    }


@pytest.mark.parametrize("size", ["embedded"])
@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("way", ["keep", "purge", "delete"])
def test_the_files_shrink(mole, origin, way, is_old):
    source = {"name": "s", "url": f"{origin.url}/feed", "full_text": False}
    origin.pages |= {"/feed": rss(), "/other": rss(entry("Spared", "/spared"))}
    mole.apply(source, source | {"name": "other", "url": f"{origin.url}/other"})
    mole("run", "--once")
    empty = sizes(mole)
    texts = (random.Random(n).randbytes(1000).hex(" ", 4) for n in range(ITEMS))
    origin.pages["/feed"] = rss(*(entry(f"T{n}", f"/{n}", summary=text) for n, text in enumerate(texts)))
    mole("run", "--once")
    for file in Path(mole.environment["MOLE_HOME"]).glob("*.db") if is_old else ():
        with closing(sqlite3.connect(file)) as db:
            db.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
            if file.stem == "index":
                db.executescript("DROP TABLE counts; PRAGMA user_version = 4")
    if way == "keep":
        mole.apply(source | {"keep": "1s"})
        time.sleep(1)
    else:
        mole(*(["remove", "s", "--purge"] if way == "purge" else ["delete", "--source", "s"]))
    mole("run", "--once")
    assert titles(mole) == ["Spared"] and "Spared" in mole("search", "spared").stdout
    # A deletion is remembered in the index for an hour, and `mole delete` keeps the tasks.
    most = {"state": 900 if way == "delete" else 200, "index": 250}
    assert all(size - empty[name] < most[name] * ITEMS for name, size in sizes(mole).items()), sizes(mole)
