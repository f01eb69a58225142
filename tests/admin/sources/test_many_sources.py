"""Thousands of feeds on one host cost no more for each than a few do. Work is counted in lines run."""

import sys
from contextlib import contextmanager

import pytest

from mole.database.sources import save_sources
from mole.spec.files import SourceFiles
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.sources.add import check_options, subscribe
from mole_admin.sources.apply import apply_sources
from tests.support.pages import article, entry, rss

FEW, MANY = 50, 400
LINES = {
    "told apart by the query": "https://video.example/feeds.xml?channel={n}",
    "with one title": "https://video.example/{n}/feed Uploads",
    "told apart by words that no name keeps": "https://video.example/{dashes}",
}


@contextmanager
def counting_lines(packages="mole"):
    lines = [0]

    def count(frame, event, _):
        lines[0] += 1
        return count

    before = sys.gettrace()
    sys.settrace(
        lambda frame, *_: count if frame.f_globals.get("__name__", "").startswith(packages) else None
    )
    try:
        yield lines
    finally:
        sys.settrace(before)


def assert_linear(few, many):
    assert many / MANY < 1.15 * few / FEW


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_applying_them_and_adding_one_more_is_linear(world, tmp_path, line):
    def listed(n):
        return line.format(n=n, dashes=f"{n:b}".replace("0", "-").replace("1", "_"))

    def apply():
        with world.database.transaction() as connection:
            changes, _ = apply_sources(connection, SourceFiles([path]), prune=True, dry_run=False)
        return [change.outcome for change in changes]

    path, work = tmp_path / "feeds.txt", []
    for first, count in (0, FEW), (FEW, MANY):
        path.write_text("\n".join(map(listed, range(first, first + count))))
        with counting_lines() as applying:
            assert apply().count("created") == count
        with counting_lines() as again:
            assert apply() == ["unchanged"] * count
        with counting_lines() as adding, world.database.transaction() as connection:
            assert (
                subscribe(connection, check_options(listed(9999 + count).split()[0], {}), ())[1] == "created"
            )
        work.append([*applying, *again, *adding])
        with world.database.transaction() as connection:
            connection.exec_driver_sql("DELETE FROM sources")
    for few, many in zip(*work, strict=True):
        assert_linear(few, many)


def test_their_names_are_numbered_from_the_first_that_is_free(tmp_path):
    path = tmp_path / "feeds.txt"
    path.write_text("\n".join(f"https://v.example/f?c={n}" for n in range(5)))
    names = [source.name for source in SourceFiles([path]).sources({"v.example-f-3": None})]
    assert names == ["v.example", "v.example-f", "v.example-f-2", "v.example-f-4", "v.example-f-5"]


@pytest.mark.slow
def test_the_scheduler_takes_them_up_and_starts_with_them_in_linear_work(world):
    """Their items are on a second host, which each of them reaches in a turn of its own."""
    work = []
    for host, count in ("few.example", FEW), ("many.example", MANY):
        urls = [f"http://feeds.{host}/?channel={n}" for n in range(count)]
        world.web |= {url: rss(entry(f"Film {n}", f"http://{host}/{n}")) for n, url in enumerate(urls)}
        world.web |= {f"http://{host}/{n}": article(f"word{n}", f"Film {n}") for n in range(count)}
        keys = {"rate": 1000, "concurrency": 1, "every": "1w"}
        sources = [
            read_source(Node.of({"name": f"{host} {n}", "url": url} | keys)) for n, url in enumerate(urls)
        ]
        with world.database.transaction() as connection:
            save_sources(connection, sources)
        with counting_lines("mole_scheduler") as polling:
            assert len(world.run(10)) == 2 * count
        with counting_lines("mole_scheduler") as starting:
            world.restart()
        work.append([*polling, *starting])
    assert_linear(work[0][0], work[1][0])
    assert_linear(work[0][1], work[1][1] - work[0][1])
