"""A repair never makes the index worse, whatever has become of the archive."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from mole.archive.archive import Archive
from mole.index import Filter
from mole.storage.health import archive_problem, index_problem
from mole.storage.index_repair import repair_index
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write, repair_if_needed
from tests.support.shops import LIST, listing, rows_only

pytestmark = pytest.mark.parametrize("size", ["embedded"])
FIRST = {f"hat{n}": 1 for n in range(25)}


def poll(world, prices):
    world.web[LIST] = listing(prices)
    world.poll_again()


def away(world, name):
    """Gives the file's bytes."""
    world.storage.close()
    content = (file := world.settings.home / name).read_bytes()
    file.unlink()
    return content


def put(world, name, content):
    world.storage.close()
    (world.settings.home / name).write_bytes(content)


def assert_whole(world, documents):
    assert world.documents() == documents
    assert sorted(world.archive.scan(Filter()), key=lambda each: each.title) == documents
    assert (archive_problem(world.storage), index_problem(world.storage)) == (None, None)


def test_an_older_archive_catches_up_with_new_changed_and_deleted_documents(world):
    rows_only(world)
    poll(world, FIRST)
    put(world, "archive.db", older := away(world, "archive.db"))
    world.delete(world.documents()[0].id)
    poll(world, FIRST | {"fez": 1})
    poll(world, dict.fromkeys(FIRST, 2))  # so that it has every one of the latest
    documents = world.documents()
    put(world, "archive.db", older)
    repair_if_needed(world.storage)
    assert_whole(world, documents)
    assert [each.fields["price"] for each in world.versions(documents[-1])] == ["1", "2"]


@pytest.mark.parametrize("index", ["its own", "of the first release"])
def test_an_index_that_comes_back_after_a_repair_without_it_is_taken_in(world, index):
    rows_only(world)
    poll(world, FIRST)
    documents, content, _ = world.documents(), away(world, "index.db"), away(world, "archive.db")
    anew = Archive(world.settings, replaces_a_lost_one=True)
    with closing(replace(Storage.of(world.settings), archive=anew)) as storage:
        repair_index(storage, print, may_move=True)
    put(world, "index.db", content)
    if index == "of the first release":
        with closing(sqlite3.connect(world.settings.home / "index.db")) as file:
            file.executescript("DROP TABLE owner; PRAGMA user_version = 4")
    prepare_to_write(world.storage)
    repair_if_needed(world.storage)
    assert_whole(world, documents)
