"""`mole repair` and `repair: auto`, on a site that is redesigned between polls."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
import yaml

from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.redesigned_site import (
    CARDS,
    NEW_PAGE,
    OLD,
    OLD_PAGE,
    ROWS,
    TILES,
    WITHOUT_WARD,
    RedesignedSite,
    title,
    writer,
)

BY_ID = ROWS | {"fields": {"id": "a::attr(data-id)", "title": "a", "ward": "span.ward"}}
BY_CONTENT = ROWS | {"fields": {"title": "a", "ward": "span.ward"}}
NOTICE = {"fields": {"title": "h1", "text": "#body", "author": ".byline"}}


@pytest.fixture
def site(origin, embedded):
    return RedesignedSite(origin, embedded)


def ids(mole):
    return {each["title"]: each["id"] for each in mole.documents()}


def kept_lists(mole):
    return int(mole.in_process("reread", "town", "--dry-run").stdout.split()[2])


def test_a_repair_brings_every_row_that_came_and_went(mole, origin):
    site = RedesignedSite(origin, mole)
    site.subscribe()
    before = ids(mole)
    assert "Nothing to repair" in mole("repair", "town", "--apply").stdout
    site.poll(2, CARDS)
    origin.take_requests()
    shown = mole("repair", "town").stdout
    assert site.status()["problem"] is None and not origin.requests
    assert "list.each: ul.news li → " in shown and f'2 new items: "{title(8)}", "{title(7)}"' in shown
    assert "a repair is proposed" in site.poll(6).stderr
    site.poll(6)
    proposed = site.status()["repair"]
    assert proposed["confirmed"] and proposed["new_items"] == 14
    assert "To accept it: mole repair town --apply" in mole("status").stdout
    assert ids(mole) == before

    applied = mole("repair", "town", "--apply").stdout
    assert "Queued 3 kept lists" in applied and "out of date" in applied
    site.poll()
    assert site.stored() == site.published() and ids(mole).items() > before.items()
    assert {each["version"] for each in mole.documents()} == {1}
    assert (site.status()["problem"], site.status()["repair"]) == (None, None)

    printed = yaml.safe_load(applied.partition("Put these rules in it:")[2])
    assert "unchanged" in mole.apply(site.source | printed).stdout
    assert "this undoes the repair" in mole.apply(site.source).stderr


@pytest.mark.parametrize("rows", [BY_ID, BY_CONTENT], ids=["id", "content"])
@pytest.mark.parametrize("design", [CARDS, WITHOUT_WARD], ids=["list", "field"])
def test_no_item_is_doubled(site, embedded, rows, design):
    site.subscribe(rows)
    before = ids(embedded)
    site.poll(2, design)
    site.poll(5)
    embedded("repair", "town", "--apply")
    site.poll()
    assert site.stored() == site.published() and ids(embedded).items() > before.items()
    assert site.status()["problem"] is None


def redesign_leaving(site, embedded, remnant):
    site.subscribe()
    site.poll(2, (f"<ul class='news'>{remnant}</ul>{CARDS[0]}", CARDS[1]))
    site.poll(6)
    site.poll(6)
    assert kept_lists(embedded) == 4


def test_nothing_is_lost_while_the_old_container_stands_empty(site, embedded):
    redesign_leaving(site, embedded, "")
    embedded("repair", "town", "--apply")
    site.poll()
    assert site.stored() == site.published()


def test_nothing_is_lost_while_the_old_rule_finds_only_a_pinned_row(site, embedded):
    redesign_leaving(site, embedded, OLD[1].format(n=1, title=title(1), ward=site.ward(1)))
    rows = {"each": ".card", "fields": ROWS["fields"] | {"ward": ".area"}}
    embedded.apply(site.source | {"pages": {"list": rows}})
    embedded("reread", "town")
    site.poll()
    assert site.stored() == site.published()


def test_a_change_to_the_lost_field_alone_is_kept(site, embedded):
    site.subscribe()
    site.poll(0, WITHOUT_WARD)
    usual = site.ward
    site.ward = lambda n: "Island ward" if n == 1 else usual(n)
    site.poll()
    site.poll(3)
    embedded("repair", "town", "--apply")
    site.poll()
    assert site.stored() == site.published()


def test_further_pages_are_fetched_for_what_no_poll_saw(site, embedded):
    site.has_more_pages = True
    site.subscribe(ROWS | {"next": "a.older::attr(href)"})
    site.poll(2, CARDS)
    site.poll(20)
    site.poll(7)
    embedded("repair", "town", "--apply")
    site.poll()
    assert site.stored() == site.published()


def test_lists_of_the_old_design_are_not_read_by_the_new_rules(site, embedded):
    adverts = "".join(CARDS[1].format(n=n, title=f"Advert {n}", ward="Shop") for n in (90, 91, 92))
    site.design = OLD[0] + CARDS[0].format(rows=adverts), OLD[1]
    site.subscribe()
    site.poll(1, CARDS)
    embedded("repair", "town", "--apply")
    site.poll()
    assert site.stored() == site.published()


@pytest.mark.parametrize("required", [False, True])
def test_items_pages_get_their_field_and_older_ones_keep_theirs(site, embedded, origin, required):
    author = {"select": ".byline", "required": required}
    site.subscribe(notice={"fields": NOTICE["fields"] | {"author": author}})
    site.page_design = NEW_PAGE
    origin.take_requests()
    for n in 1, 2, 3:
        embedded("submit", "town", f"{origin.url}/notices/{n}", "--page", "notice", "--force")
    site.poll(4)
    assert site.status()["problem"]
    assert "notice.fields.author" in embedded("repair", "town", "--apply").stdout
    origin.take_requests()
    site.poll()
    assert origin.paths() == ["/notices"]
    authors = {each["title"]: each["author"] for each in embedded.documents()}
    assert authors == {title(n): writer(n) for n in range(1, 11)}
    assert (site.status()["problem"], site.status()["failed"]) == (None, 0)


def test_a_required_list_is_repaired_though_its_polls_fail(site):
    site.subscribe(ROWS | {"each": {"select": "ul.news li", "required": True}}, repair="auto")
    site.poll(2, CARDS)
    assert site.stored() == site.published() and site.status()["problem"] is None


def test_auto_brings_the_missed_items_in_the_same_run_and_never_flaps(mole, origin):
    site = RedesignedSite(origin, mole)
    site.subscribe(repair="auto")
    assert "repaired" not in site.poll(2, CARDS).stderr
    assert "its rules were repaired automatically" in site.poll(6).stderr
    assert site.stored() == site.published()
    status = site.status()
    assert status["problem"] is None and 'list.each "ul.news li" → ' in status["notes"][0]
    assert "Repaired automatically at" in mole("repair", "town").stdout
    site.poll(1, TILES)
    site.poll(1)
    assert site.stored() == site.published()
    site.poll(1, CARDS)
    assert "repaired" not in site.poll().stderr
    assert "would bring back rules" in site.status()["repair"]["notes"][-1]


def test_auto_only_proposes_what_no_known_item_confirms(site, embedded):
    site.subscribe(repair="auto")
    site.poll(10, CARDS)
    site.poll()
    assert not site.status()["repair"]["confirmed"] and len(site.stored()) == 6
    assert "check the examples first" in embedded("repair", "town", "--apply").stdout
    site.poll()
    assert len(site.stored()) == 12


def test_a_running_mole_repairs_by_itself(site, embedded):
    site.subscribe(repair="auto", every="0.3s")
    site.newest, site.design = 8, CARDS
    service = embedded.start("run")
    wait_until(lambda: site.stored() == site.published())
    wait_until(lambda: site.status()["problem"] is None)
    service.stop()


def test_the_key_changes_no_id_and_is_checked(site, embedded):
    site.subscribe()
    before = site.status()
    embedded.apply(site.source | {"repair": "auto"})
    assert site.status() == before
    (embedded.folder / "bad.json").write_text(json.dumps(site.source | {"repair": "always"}))
    error = embedded("apply", "bad.json", code=2).stderr
    assert "propose" in error and "auto" in error and "bad.json" in error


def test_what_cannot_be_repaired_says_why(site, embedded, origin):
    assert 'no source named "town"' in embedded("repair", "town", code=2).stderr
    site.subscribe(keep_pages="never")
    site.poll(1, CARDS)
    assert '"keep_pages" is "never"' in embedded("repair", "town", code=1).stderr
    embedded.apply(site.source | {"keep_pages": "1s"})
    embedded("refetch", "town")
    site.poll()
    time.sleep(1)
    site.poll()
    assert 'older than its "keep_pages"' in embedded("repair", "town", code=1).stderr
    embedded.apply(site.source | {"keep_pages": "1d"})
    embedded("refetch", "town")
    site.poll()
    assert "list.each" in embedded("repair", "town").stdout
    site.poll(0, ("<p>" + "Our notices are now printed in the town's newspaper. " * 9, ""))
    assert (
        "nothing in its kept pages can take the place of list.each"
        in embedded("repair", "town", code=1).stderr
    )
    assert "no repair was found" in site.status()["notes"][0]
    embedded.apply({"name": "plain", "url": origin.url})
    assert "plain has no rules to repair" in embedded("repair", "plain").stdout


def test_a_proposal_outlasts_a_rename_and_goes_with_what_it_quotes(site, embedded):
    def stored_proposals():
        with closing(sqlite3.connect(embedded.folder / "home" / "state.db")) as database:
            return database.execute("SELECT count(proposal) FROM repairs").fetchone()[0]

    site.subscribe()
    site.poll(2, CARDS)
    site.poll()
    with closing(sqlite3.connect(embedded.folder / "home" / "state.db")) as database, database:
        database.execute("UPDATE sources SET name = 'city'")
    site.poll()
    assert (site.status()["name"], site.status()["repair"]["new_items"]) == ("city", 2)
    embedded("delete", "--id", ids(embedded)[title(6)])
    assert stored_proposals() == 0
    site.poll(4)
    assert stored_proposals() == 1 and title(6) not in json.dumps(site.status()["repair"])
    embedded("remove", "city", "--purge")
    assert stored_proposals() == 0


def test_the_console_and_the_api(mole, origin):
    site = RedesignedSite(origin, mole)
    site.title = lambda n: f"<script>alert({n})</script> {title(n)}"
    site.subscribe()
    site.poll(2, CARDS)
    site.poll()
    client, route = Client.of(mole.start("console")), "/api/sources/town/repair"
    proposed = client.json(route)["repair"]
    assert proposed == client.json("/api/status")["sources"][0]["repair"]
    page = client.html("/source", name="town")
    assert "&lt;script&gt;alert(8)" in page and "<script>alert" not in page and proposed["id"] in page
    client.json(route, 400, apply="true")
    client.json("/api/sources/city/repair", 404)
    client.post_form("/source/repair", 403, name="town", id=proposed["id"], _xsrf="wrong")

    mole.apply(site.source | {"pages": {"list": ROWS | {"remove": ["nav"]}}})
    assert (
        "nothing was saved" in client("POST", f"{route}?apply=true&id={proposed['id']}", 409).json()["error"]
    )
    client.post_form("/source/repair", 409, name="town", id=proposed["id"])
    mole.apply(site.source)
    client.post_form("/source/repair", name="town", id=proposed["id"])
    site.poll()
    assert site.stored() == site.published() and "Accept" not in client.text("/source", name="town")

    site.poll(1, TILES)
    assert client("POST", f"{route}?apply=true", 202).json()["queued"] == {"lists": 1, "pages": 0}
    assert [each["automatic"] for each in client.json(route)["earlier"]] == [False, False]


def test_a_page_that_is_one_document_keeps_its_id_and_gets_its_latest_value(embedded, origin):
    page = "<h1>Electric kettle</h1><p>It boils a litre in three minutes.</p><span class='%s'>%s</span>"
    fields = {"title": "h1", "price": {"select": ".price", "type": "number"}}
    embedded.apply({"name": "shop", "url": origin.url, "pages": {"item": {"fields": fields}}})
    for values in ("price", 1299), ("sale-price", 1299), ("sale-price", 1499):
        origin.pages["/"] = page % values
        embedded("run", "--once")
    [before] = embedded.documents()
    assert "item.fields.price" in embedded("repair", "shop", "--apply").stdout
    embedded("run", "--once")
    [after] = embedded.documents()
    assert (after["id"], after["fields"]) == (before["id"], {"price": 1499}) and embedded.status()["ok"]


def test_a_field_that_broke_long_before_the_list_is_mended_in_the_rows_since(site, embedded):
    site.subscribe()
    site.poll(2, WITHOUT_WARD)
    site.poll(3)
    site.poll(4, TILES)
    site.poll(6)
    embedded("repair", "town", "--apply")
    site.poll()
    assert site.stored() == site.published()


def test_a_menu_that_the_old_rule_has_stored_is_no_evidence(site, embedded):
    site.subscribe()
    menu = "".join(
        f"<li><a href='/on/{name}'>{name}</a>" for name in ("Sport", "Jobs", "Homes", "Cars", "Travel")
    )
    site.poll(2, (f"<ul class='news'>{menu}</ul>{OLD[0].replace('news', 'board')}", OLD[1]))
    site.poll(6)
    site.poll(6)
    assert "Sport" not in embedded("repair", "town", "--apply").stdout
    site.poll()
    assert set(site.stored()) >= set(site.published())


def test_known_pages_that_are_fetched_again_show_where_a_field_has_gone(site, embedded):
    site.subscribe(notice=NOTICE, repair="auto")
    site.page_design = NEW_PAGE
    site.poll(3)
    assert "mole refetch town --page notice --since 7d" in site.status()["notes"][0]
    embedded("refetch", "town", "--page", "notice", "--since", "7d")
    site.poll()
    assert {each["title"]: each["author"] for each in embedded.documents()} == {
        title(n): writer(n) for n in range(1, 10)
    }


@pytest.mark.parametrize("mode", ["propose", "auto"])
def test_a_field_that_broke_later_keeps_what_it_read_in_pages_until_then(site, embedded, origin, mode):
    site.page_design = OLD_PAGE + "<p class='ref'>Reference of {title}</p>"
    site.subscribe(notice={"fields": NOTICE["fields"] | {"ref": ".ref"}})
    site.page_design = OLD_PAGE + "<p class='code'>Reference of {title}</p>"
    site.poll(5)
    site.page_design = NEW_PAGE + "<p class='code'>Reference of {title}</p>"
    for n in 1, 2, 3, 4:
        embedded("submit", "town", f"{origin.url}/notices/{n}", "--page", "notice", "--force")
    site.poll(4)
    embedded.apply(site.source | {"repair": mode})
    if mode == "propose":
        embedded("repair", "town", "--apply")
    expected = {title(n): (writer(n), f"Reference of {title(n)}") for n in range(1, 16)}
    for _ in "the repair's reread", "a later one":
        site.poll()
        found = {each["title"]: (each["author"], each["fields"].get("ref")) for each in embedded.documents()}
        assert found == expected
        embedded("reread", "town")


@pytest.mark.parametrize("container", ["news", "board"], ids=["same list", "other list"])
def test_a_field_that_broke_later_keeps_what_it_read_in_rows_until_then(site, embedded, container):
    row = "<li class='notice'><a href='/notices/{n}'>{title}</a>%s<i class='%s'>Number {n}-A</i></li>"
    wards = "<b class='area'>Whole town</b><span class='ward'>{ward}</span>"
    site.design = OLD[0], row % (wards, "ref")
    site.subscribe(ROWS | {"fields": ROWS["fields"] | {"ref": ".ref"}})
    site.poll(2, (OLD[0], row % (wards, "code")))
    site.poll(5)
    site.poll(2, (OLD[0].replace("news", container), row % ("<b class='area'>{ward}</b>", "code")))
    assert "list.fields.ward" in embedded("repair", "town", "--apply").stdout
    site.poll()
    assert site.stored() == site.published()
    assert all(each["fields"].get("ref") for each in embedded.documents())


def test_secrets_stay_out_of_the_evidence(site, embedded, origin):
    secrets = token, password = "tok-5f1c9a77e2", "pass-83bd02c4aa"
    embedded.environment["MOLE_SECRET_TOWN"] = token
    site.title = lambda n: f"{token} {password} {title(n)}"
    url = f"{origin.url}/notices".replace("://", f"://clerk:{password}@")
    site.subscribe(url=url, headers={"X-Token": "${MOLE_SECRET_TOWN}"})
    runs = [site.poll(2, CARDS), site.poll()]
    assert site.status()["repair"]["new_examples"]
    with closing(sqlite3.connect(embedded.folder / "home" / "state.db")) as database:
        [stored] = database.execute("SELECT * FROM repairs").fetchall()
    runs += [embedded("status"), embedded("status", "--json"), embedded("repair", "town")]
    runs += [embedded("repair", "town", "--apply"), site.poll(), embedded("repair", "town")]
    for text in repr(stored), "".join(each.stdout + each.stderr for each in runs):
        assert title(8) in text and not [secret for secret in secrets if secret in text]
    assert len(site.stored()) == 8
