"""Restoring under a scheduler whose clock the test moves."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

from mole.backup import restore as restoring
from mole.backup.dump import back_up
from mole.backup.format import BackupReader, BackupWriter, Rows
from mole.database.sources import read_sources
from mole.database.tables import tasks
from mole.errors import BadInput, MoleError
from mole.settings import Settings
from mole.storage.index_repair import repair_index
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_read, repair_if_needed
from tests.support.shops import LIST, ROW, SHOP, history, listing, product, rows_only, values, with_pages
from tests.support.world import World

STOCK = {"stock": ".stock"}
ONLY_SQLITE = pytest.mark.parametrize("size", ["embedded"])


@pytest.fixture
def laptop(tmp_path, empty_database):
    with closing(World(Settings(home=shutil.copytree(empty_database, tmp_path / "laptop")))) as world:
        yield world


def backup_of(world, progress=print):
    with closing(Storage.of(world.settings)) as storage:
        back_up(storage, BackupWriter(file := io.BytesIO(), "file"), progress)
    return file.getvalue()


def restore(world, data):
    restoring.restore(world.storage, BackupReader(io.BytesIO(data), "file"), print)
    repair_index(world.storage, print)


def edited(data, edit):
    reader, writer = BackupReader(io.BytesIO(data), "file"), BackupWriter(file := io.BytesIO(), "file")
    writer.start(reader.header.rows, now=0)
    for rows in reader:
        writer.add(edit(rows))
    writer.finish()
    return file.getvalue()


def crawled(world, **prices):
    world.web[LIST] = listing(prices)
    rows_only(world)
    world.run()
    return world


def test_a_running_scheduler_takes_up_the_leases_at_once_and_the_backups_clock(laptop, world):
    laptop.now += 86_400  # so its leases lie ahead of the other's clock
    world.web = laptop.web = {LIST: listing({"kettle": 1}), f"{SHOP}/p/kettle": product("kettle", 5)}
    with_pages(laptop, STOCK)
    laptop.run(), laptop.refetch("shop", "item")
    [order] = laptop.turn(*laptop.workers).orders
    world.web[f"{SHOP}/p/kettle"] = product("kettle", 4)
    laptop.fetch(order)  # stored, and never reported
    world.run()
    restore(world, backup_of(laptop))
    world.web[f"{SHOP}/p/kettle"] = product("kettle", 3)
    assert world.run(5) == [f"{SHOP}/p/kettle"]
    assert history(world, "kettle", "stock") == ["5", "4", "3"]


def test_what_is_written_meanwhile_is_not_in_the_backup(laptop, world):
    def write_more(_):
        world.web[LIST] = listing({"kettle": 2, "pan": 3})
        world.poll_again()

    crawled(world, kettle=1)
    restore(laptop, backup_of(world, write_more))
    assert values(world, "price") == {"kettle": "2", "pan": "3"}
    assert values(laptop, "price") == {"kettle": "1"} and len(laptop.kept()) == 1
    assert laptop.source("shop").documents == 1


def test_a_reread_that_was_under_way_reaches_every_list(laptop, world):
    crawled(laptop, a=1)
    for name in "bc":
        laptop.web[LIST] = listing({name: 1})
        laptop.poll_again()
    with laptop.archive.database.writing() as connection:
        connection.execute(text("UPDATE archive_responses SET number = number + 100"))
    rows_only(laptop, fields=ROW | {"old": "i"})
    laptop.web[LIST] = 500
    laptop.run(1), laptop.reread("shop")
    [page] = laptop.turn(*laptop.workers).writes
    laptop.turn(laptop.process(page))
    world.now = laptop.now
    restore(world, backup_of(laptop))
    world.run(5)
    assert values(world, "old") == dict.fromkeys("abc", "old 1")


def test_sources_that_were_written_by_hand_mean_the_same_afterwards(laptop, world):
    kinds = {"z": {"each": "li", "fields": ROW, "detail": {"as": "a"}}, "a": {"fields": STOCK}}
    rows = [
        ("ordered", 2, 3, "off", json.dumps({"pages": kinds})),
        ("wordy", "fast", 1.5, 1, None),
        ("garbled", None, 2**40, "yes", "{pages"),
        ("blank", None, None, 1, ""),
    ]
    with laptop.database.transaction() as connection:
        columns = "name, rate, burst, enabled, spec, url"
        connection.exec_driver_sql(f"INSERT INTO sources ({columns}) VALUES (?, ?, ?, ?, ?, '{LIST}')", rows)
        connection.exec_driver_sql("INSERT INTO robots VALUES ('http://shop.test', ?, 0)", ("a\0b",))
        before = read_sources(connection)
    restore(world, backup_of(laptop))
    with world.database.transaction() as connection:
        after = read_sources(connection)
    assert [each[:4] for each in after] == [each[:4] for each in before]
    assert [bool(each.source) for each in after] == [True, False, True, False]
    assert list(after[2].source.pages) == ["z", "a"] and after[3].problem == before[3].problem


def test_a_file_that_fails_at_its_end_leaves_nothing_behind(laptop, world):
    data = backup_of(crawled(laptop, kettle=1))
    with pytest.raises(BadInput, match="cut short"):
        restore(world, data[:-1])
    with pytest.raises(MoleError, match="the table sources does not fit"):
        restore(world, edited(data, lambda rows: Rows(rows.table, rows.columns, rows.rows * 2)))
    assert (world.count_rows(tasks), world.kept(), world.archive.state().documents) == (0, [], 0)
    restore(world, data)
    assert world.titles() == ["kettle"]


def test_columns_that_a_backup_lacks_get_their_defaults(laptop, world):
    def without_some(rows):
        places = [n for n, name in enumerate(rows.columns) if name not in ("deleted", "slowdown", "digest")]
        kept = [tuple(row[n] for n in places) for row in rows.rows]
        return Rows(rows.table, [rows.columns[n] for n in places], kept)

    restore(world, edited(backup_of(crawled(laptop, kettle=1)), without_some))
    assert [document.title for document in world.changes()] == ["kettle"]


@ONLY_SQLITE
@pytest.mark.parametrize("commits", [1, 2])
def test_a_restore_that_is_killed_after_a_commit_is_undone_or_finished(laptop, world, commits, monkeypatch):
    data, empty = backup_of(crawled(laptop, kettle=1)), world.settings.home / "empty"
    with closing(sqlite3.connect(world.database.path)) as state, closing(sqlite3.connect(empty)) as copy:
        state.backup(copy)
        with monkeypatch.context() as patch:
            patch.setattr(restoring, "settle_restore", lambda _: None)
            restoring.restore(world.storage, BackupReader(io.BytesIO(data), "file"), print)
        if commits == 1:
            copy.backup(state)
    prepare_to_read(world.storage)
    if commits == 1:
        assert (world.titles(), world.kept(), world.archive.state().documents) == ([], [], 0)
        restore(world, data)
    assert world.titles() == ["kettle"] and len(world.kept()) == 1


def test_an_index_that_a_restore_did_not_get_to_is_built_unasked(laptop, world):
    data = backup_of(crawled(laptop, kettle=1))
    restoring.restore(world.storage, BackupReader(io.BytesIO(data), "file"), print)
    repair_if_needed(world.storage)
    assert world.titles() == ["kettle"]


def test_a_backup_in_the_first_format_still_opens(world):
    """Never make the file again: later releases must convert what it holds."""
    restore(world, Path(__file__).with_name("format-1.mole").read_bytes())
    world.web = {LIST: listing({"kettle": 1299, "pan": 5}), f"{SHOP}/p/pan": product("pan")}
    world.now += 3600
    assert world.poll_again() == [LIST, f"{SHOP}/p/pan"]
    assert history(world, "kettle", "price") == ["1299", "1499", "1299"]
    assert (f"{SHOP}/p/kettle", product("kettle")) in world.kept()
