"""Which alerts are told of what, with the real scheduler and archive."""

import io
from contextlib import closing

import pytest
from sqlalchemy import insert, literal, select, text

from mole.backup.dump import back_up
from mole.backup.format import BackupReader, BackupWriter
from mole.backup.restore import restore
from mole.database.alerts import remove_alert
from mole.database.tables import alert_events, alert_stories, alert_summaries, news, story_keys
from mole.errors import Conflict
from mole.settings import Settings
from mole_notifier.engine import EVENTS_KEPT, STORIES_KEPT_FOR
from tests.support.alerting import Alerting, feed
from tests.support.pages import article, entry, rss
from tests.support.shops import LIST, ROW, listing, rows_only
from tests.support.stories import BRIDGE, TERMS
from tests.support.world import World

PRICED = ROW | {"price": {"select": ".price", "type": "number"}}


def test_each_alert_gets_what_its_query_and_its_sources_admit(alerting):
    alerting.watch("town", "port")
    alerting.save("all")
    alerting.save("clients", query="Acme OR Borealis -football")
    alerting.save("port", query="layoff", sources=("port",))
    alerting.save("faults", when=("problem",))
    alerting.publish("town", "Acme layoffs", "Borealis football")
    alerting.publish("port", "Dock layoffs")
    assert alerting.titles() == {
        "all": ["Acme layoffs", "Borealis football", "Dock layoffs"],
        "clients": ["Acme layoffs"],
        "port": ["Dock layoffs"],
    }
    assert alerting.world.count_rows(news) == 0


def test_each_change_is_matched_as_it_was_though_the_notifier_was_away(world, alerting):
    world.web[LIST] = listing({"hat": 30})
    rows_only(world, fields=PRICED)
    world.run()
    alerting.save(when=("changed",), where=("price<20",))
    for price in 15, 25, 25, 10:
        world.web[LIST] = listing({"hat": price, "cap": 1})
        world.poll_again()
    events = alerting.events()
    assert [(each.type, each.diff) for each in events] == [
        ("changed", "price: 30 → 15"),
        ("changed", "price: 25 → 10"),
    ]
    assert events[0].id != events[1].id


def test_a_new_alert_starts_from_now_and_an_edited_one_keeps_its_place(alerting):
    alerting.watch("town")
    alerting.publish("town", "Before any")
    assert alerting.world.count_rows(news) == 0
    alerting.save("first")
    alerting.publish("town", "Between")
    alerting.save("second")
    alerting.save("first", query="about")
    alerting.publish("town", "After")
    assert alerting.titles() == {"first": ["Between", "After"], "second": ["After"]}


def test_a_story_is_told_once_to_each_alert_however_many_copies_follow(alerting):
    alerting.watch(*(names := [f"paper{number}" for number in range(12)]))
    alerting.save("all")
    for name in names:
        alerting.save(name, sources=(name,))
        alerting.world.web[f"http://{name}.test/feed"] = feed()
    told = {}
    for batch in names[:2], names[2:11], names[11:]:
        for name in batch:
            copy = f"{BRIDGE.replace('thanked', 'praised', len(name) % 2)} Copyright {name}."
            alerting.world.web[f"http://{name}.test/feed"] = feed(("Swing bridge reopens", copy))
        alerting.world.poll_again()
        alerting.restart()
        for name, titles in alerting.titles().items():
            told.setdefault(name, []).extend(titles)
    assert told == dict.fromkeys(["all", *names], ["Swing bridge reopens"])  # noqa: RUF024


def test_a_story_is_still_known_once_many_others_have_its_keys(alerting):
    alerting.watch("town", "port")
    alerting.save()
    alerting.publish("town", ("Swing bridge reopens", BRIDGE))
    assert len(alerting.events()) == 1
    with alerting.world.database.transaction() as connection:
        for place in range(1, 8):
            crowd = select(story_keys.c.lookup, literal(bytes(place)), literal(place))
            connection.execute(
                insert(story_keys).from_select(story_keys.c, crowd.where(story_keys.c.place == 0))
            )
    alerting.publish("port", ("Swing bridge reopens", BRIDGE))
    assert alerting.events() == []


def test_notices_that_share_a_template_are_each_told(alerting):
    alerting.watch("town")
    alerting.save()
    notices = [(f"Tender {n}", f"Lot {n} is worth {n * 137} pounds. {TERMS}") for n in range(100, 112)]
    alerting.publish("town", *notices)
    assert len(alerting.events()) == 12


def test_an_item_that_another_source_had_first_is_new_to_an_alert_on_the_second(world, alerting):
    alerting.watch("town", "port")
    for name, keys in {"all": {}, "port": {"sources": ("port",)}, "query": {"query": "source:port"}}.items():
        alerting.save(name, **keys)
    world.web["http://wire.test/1"] = article("ferry", "Ferry sold")
    world.web["http://town.test/feed"] = listed = rss(entry("Ferry sold", "http://wire.test/1"))
    world.poll_again()
    assert alerting.titles() == {"all": ["Ferry sold"]}
    alerting.save("later")
    world.web["http://port.test/feed"] = listed
    world.poll_again()
    assert alerting.titles() == {"port": ["Ferry sold"], "query": ["Ferry sold"]}


def test_a_page_that_comes_long_after_its_row_is_told_once_and_by_its_text(world, alerting):
    alerting.watch("town")
    alerting.save("all", when=("new", "changed"))
    alerting.save("text", query="ferry")
    world.web |= {"http://town.test/feed": rss(entry("Sold", "/1")), "http://town.test/1": 503}
    world.poll_again()
    assert alerting.titles() == {"all": ["Sold"]}
    world.web["http://town.test/1"] = article("ferry", "Sold")
    alerting.let_hours_pass()
    assert alerting.titles() == {"text": ["Sold"]}


def test_an_alert_follows_a_source_that_is_renamed(world, alerting):
    alerting.watch("town", items=["Old"])
    alerting.save(sources=("town",), when=("new", "changed"))
    with world.database.transaction() as connection:
        connection.execute(text("UPDATE sources SET name = 'city'"))
    alerting.publish("town", "New", "Old")
    assert alerting.titles() == {"all": ["New"]}


def test_a_deleted_document_is_not_sent_and_leaves_no_trace(world, alerting):
    alerting.watch("town")
    alerting.save()
    alerting.fail()
    alerting.publish("town", ("Secret", BRIDGE), "Open")
    assert alerting.events() == [] and world.count_rows(story_keys)
    world.delete(*(each.id for each in world.documents() if each.title == "Secret"))
    assert (world.count_rows(story_keys), world.count_rows(alert_stories)) == (0, 1)
    alerting.down.clear()
    world.now += 60
    assert alerting.titles() == {"all": ["Open"]}


def test_a_story_is_forgotten_when_keep_deletes_its_document(world, alerting):
    alerting.watch("town", "port")
    world.subscribe("town", "http://town.test/feed", rate=100, every="30m", keep="1h")
    alerting.save()
    alerting.publish("port", ("Terms", TERMS))
    assert alerting.titles() == {"all": ["Terms"]}
    of_the_port = world.count_rows(story_keys)
    alerting.publish("town", ("Bridge", BRIDGE))
    assert alerting.titles() == {"all": ["Bridge"]} and world.count_rows(story_keys) > of_the_port > 0
    alerting.let_hours_pass()
    assert world.titles() == ["Terms"] and alerting.events() == []
    assert list(map(world.count_rows, (story_keys, alert_stories, news))) == [of_the_port, 1, 0]


def test_the_tables_stay_bounded_but_keep_what_is_yet_to_be_delivered(world, alerting):
    alerting.save()
    alerting.save("feed", to=())
    alerting.watch("town", items=["First"])
    alerting.fail()
    alerting.publish("town", ("Bridge", BRIDGE), *(f"Item {number}" for number in range(EVENTS_KEPT + 30)))
    alerting.messages()
    world.now += STORIES_KEPT_FOR + 60
    world.restart(), world.run(1), world.run(0)
    world.now += 86_400  # a jump of the clock counts only once it has held
    world.run(5)
    alerting.down.clear()
    assert len(alerting.events()) == EVENTS_KEPT + 32
    world.now += 60
    alerting.messages()
    tables = alert_events, alert_stories, story_keys, alert_summaries
    assert list(map(world.count_rows, tables)) == [2 * EVENTS_KEPT, 0, 0, 0]


def test_removing_an_alert_leaves_nothing_of_it(world, alerting):
    alerting.save()
    alerting.watch("town", items=["First"])
    alerting.publish("town", ("Bridge", BRIDGE))
    under_way = alerting.turn()
    alerting.publish("town", "Unmatched")
    with world.database.transaction() as connection:
        remove_alert(connection, "all")
    assert under_way and alerting.messages() == []
    assert not any(map(world.count_rows, (news, alert_events, alert_stories, story_keys, alert_summaries)))


def test_a_backup_holds_what_has_been_told_and_what_has_not(world, alerting, tmp_path):
    with closing(World(Settings(home=tmp_path / "old"))) as old, closing(Alerting(old)) as before:
        before.watch("town", "port")
        before.save()
        before.publish("town", ("Swing bridge reopens", BRIDGE))
        assert len(before.events()) == 1
        before.publish("town", "Undelivered")
        [[undelivered]] = (each.events for each in before.turn())
        before.publish("town", "Unmatched")
        back_up(old.storage, BackupWriter(file := io.BytesIO(), "file"), print)
        world.now, world.web = old.now, old.web
    alerting.save("mine")
    with pytest.raises(Conflict, match="already holds alerts"):
        restore(world.storage, BackupReader(io.BytesIO(file.getvalue()), "file"), print)
    with world.database.transaction() as connection:
        remove_alert(connection, "mine")
    restore(world.storage, BackupReader(io.BytesIO(file.getvalue()), "file"), print)
    alerting.publish("port", ("Swing bridge reopens", f"{BRIDGE} Copyright The Port."))
    first, second = alerting.events()
    assert (first, second.document.title) == (undelivered, "Unmatched")
