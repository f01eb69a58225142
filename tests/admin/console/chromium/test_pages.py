"""The console as a person uses it, in a real browser."""

import json
from html import escape
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.clicking import follow, press
from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.origin import Reply
from tests.support.pages import article
from tests.support.redesigned_site import CARDS, RedesignedSite

TITLES = "Harbour bridge reopens", "Night ferry returns", "Otters seen below the weir", "河湾大桥今日通车"
RULES = """pages:
  list:
    each: ul.news li
    fields: {url: "a::attr(href)", title: a, views: {select: i, type: number}}
    detail: story
  story:
    format: article"""


def news(titles, markup="<ul class='news'>%s</ul>"):
    return markup % "".join(
        f"<li><a href='/{n}'>{title}</a> <i>{n}0 views</i>" for n, title in enumerate(titles)
    )


def test_from_adding_a_source_to_mending_it_after_a_redesign(mole, origin, page, look):
    origin.pages |= {f"/{n}": article(f"word{n}", title) for n, title in enumerate(TITLES)}
    origin.pages["/"] = news([*TITLES, "Lost story"])
    client = Client.of(mole.start("run", MOLE_TOKEN="t0ken"), "t0ken")
    main, preview = page.get_by_role("main"), page.get_by_role("region", name="Preview")

    page.goto(client.url)
    look(page, "sign-in")
    page.get_by_label("Token").fill("t0ken")
    press(page, "Sign in")
    expect(main).to_contain_text("No sources yet")
    look(page, "empty")

    follow(page, "Add a source")
    page.get_by_text("Name, pace and rules").click()
    for label, text in {"URL": origin.url, "Name": "town", "Requests per second": "50"}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Rules and").fill(RULES.replace("ul.news", "ul.new"))
    press(page, "Preview")
    expect(preview).to_contain_text("gave no item")
    page.get_by_label("Rules and").fill(RULES)
    expect(preview).to_contain_text("Night ferry returns")
    assert origin.paths() == ["/robots.txt", "/"]
    press(page, "Preview")
    expect(preview).to_contain_text("the word word0")
    look(page, "add")
    assert mole.lines("sources", "--json") == []

    press(page, "Subscribe")
    expect(main).to_contain_text("Added town.")
    for text in *TITLES, "HTTP 404":
        expect(main).to_contain_text(text)  # with no reload
    look(page, "source")

    follow(page, "Status")
    follow(page, "Failures")
    expect(main).to_contain_text(f"{origin.url}/4")
    look(page, "failures")
    origin.pages["/4"] = article("recovered", "Lost story")
    press(page, "Retry")
    expect(main).to_contain_text("Nothing has failed")

    follow(page, "Search")
    page.get_by_label("Words").fill("word1")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("word1")
    page.get_by_label("Words").fill("story")
    page.get_by_text("Filters").click()
    page.get_by_label("Where").fill("views>=20")
    page.get_by_role("textbox", name="Source").fill("town")
    press(page, "Search")
    expect(page.get_by_label("Results").get_by_role("heading")).to_have_count(3)
    look(page, "search")
    follow(page, TITLES[3])
    expect(main).to_contain_text("the word word3")
    look(page, "document")
    follow(page, "How Mole came by it")
    expect(main).to_contain_text("town found it")
    look(page, "why")
    follow(page, "Status")
    expect(page.get_by_role("list", name="Workers")).to_have_count(3)
    look(page, "status")

    origin.pages["/"] = news([*TITLES, "Lost story", "After the redesign"], "<ol class='stream'>%s</ol>")
    origin.pages["/5"] = article("fresh", "After the redesign")
    page.goto(f"{client.url}/source?name=town")
    for _ in range(2):
        polls = origin.paths().count("/")
        press(page, "Poll now")
        wait_until(lambda polls=polls: origin.paths().count("/") > polls)
    alarm = page.get_by_role("region", name="Alarm")
    expect(alarm).to_contain_text('list.each ("ul.news li") matched 5 rows')
    expect(alarm).to_contain_text(origin.url)
    expect(alarm).not_to_contain_text("UTC")
    look(page, "alarm")
    assert client.metrics()["mole_drift_alarm", "list.each", f"{origin.url}/", "town"] == 1
    assert "list.each" in mole("status", "--check", code=1).stdout
    follow(page, "Sources")
    expect(page.get_by_role("row", name="town")).to_contain_text("flagged")
    look(page, "sources")

    follow(page, "town")
    follow(page, "Fix the rules")
    expect(preview).to_contain_text("gave no item")
    look(page, "edit")
    page.get_by_text("Name, pace and rules").click()
    page.get_by_label("Rules and").fill(
        page.get_by_label("Rules and").input_value().replace("ul.news", "ol.stream")
    )
    expect(preview).to_contain_text("After the redesign")
    press(page, "Save")
    expect(main).to_contain_text("Saved town.")
    expect(page.get_by_role("link", name="After the redesign")).to_be_visible()
    expect(alarm).to_have_count(0)
    page.goto(f"{client.url}/none")
    look(page, "not-found")


def test_a_documents_versions_changes_and_kept_page(embedded, origin, page, look):
    trap = "<script>alert(1)</script>"
    rules = {"item": {"fields": {"title": "h1", "text": "p", "price": {"select": "b", "type": "number"}}}}
    embedded.apply({"name": "shop", "url": origin.url, "pages": rules})
    for price, words in (1299, "three"), (1499, escape(trap)):
        origin.pages["/"] = f"<h1>Kettle</h1><b>{price}</b><p>It boils in {words} minutes.</p>{trap}"
        embedded("run", "--once")
    client, main = Client.of(embedded.start("console")), page.get_by_role("main")

    page.goto(f"{client.url}/search")
    page.get_by_text("Filters").click()
    page.get_by_label("New or changed since").fill("2999-01-01")
    press(page, "Search")
    expect(main).to_contain_text("No document matches")
    page.get_by_text("Filters").click()
    page.get_by_label("New or changed since").fill("1h")
    press(page, "Search")
    expect(main).to_contain_text("Kettle")
    look(page, "changed-hit")
    page.get_by_label("Results").get_by_role("link", name="changed").click()
    expect(page.locator("del")).to_have_text(["1299", "three"])
    expect(page.locator("ins")).to_have_text(["1499", trap])
    look(page, "changes")
    follow(page, "Version 1")
    expect(main).to_contain_text("This is version 1 of 2")
    look(page, "version")
    press(page, "Compare")
    expect(main).to_contain_text("From version 1 to version 2")

    page.goto(f"{client.url}/source?name=shop")
    press(page, "Reread")
    expect(page.get_by_role("status").first).to_have_text("Queued 1 kept page to be read again.")
    look(page, "reread")
    follow(page, "Kettle")
    page.wait_for_url("**/document?*")
    address = page.url
    assert page.goto(address.replace("/document?", "/api/show?raw=true&")).text() == origin.pages["/"]
    expect(page.locator("body")).to_contain_text(trap)
    assert page.evaluate("origin") == "null"
    page.goto(address)
    follow(page, "Kept page")
    expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Kettle")
    source = page.get_by_role("link", name="View its source").get_attribute("href")
    assert client.html(source) == origin.pages["/"]
    look(page, "kept")


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent.trim() || document.activeElement.name") == text:
            return
    pytest.fail(f"the keyboard cannot reach {text}")


def test_a_source_is_managed_by_keyboard_alone(embedded, origin, page):
    def enter(target, notice):
        tab_to(page, target)
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text(notice)
        page.wait_for_load_state()

    page.goto(Client.of(embedded.start("console")).url)
    enter("Add a source", "Name, pace and rules")
    expect(page.get_by_label("URL", exact=True)).to_be_focused()
    page.keyboard.type(origin.url)
    enter("Subscribe", "Added 127.0.0.1.")
    follow(page, "Sources")
    page.wait_for_url("**/sources")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for key in "Shift+Tab", "j", "Enter":
        page.keyboard.press(key)
    page.wait_for_url("**/source?*")
    tab_to(page, "Pause")
    embedded("submit", "127.0.0.1", f"{origin.url}/a")
    expect(page.locator(".figures")).to_contain_text("Pending1")
    expect(page.get_by_role("button", name="Pause")).to_be_focused()  # though the page was refreshed
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("Paused 127.0.0.1.")
    tab_to(page, "rate")
    page.keyboard.type("0.5")
    enter("Save the pace", "Saved the pace")
    [source] = embedded.lines("sources", "--json")
    assert (source["rate"], source["enabled"]) == (0.5, False)
    enter("Resume", "Resumed")
    enter("Remove this source", "Also delete")
    enter("Remove 127.0.0.1", "No sources yet")


def test_crawled_text_stays_text_on_every_page(embedded, origin, page, look):
    trap = "\"'><img src=x onerror=alert(1)>{{7*7}}" + "w" * 120
    item = {"title": trap, "text": f"</p><script>alert(1)</script> {trap}", "link": f"/a?{trap}"}
    origin.pages["/"] = json.dumps([item, item | {"link": "javascript:alert(1)", "title": f"{trap} too"}])
    origin.pages["/a"] = Reply(status=302, headers={"Location": "javascript:<img src=x onerror=alert(1)>"})
    fields = {"url": "link", "image": "link", trap: "title"} | {
        name: name if name in item else "title" for name in ("title", "text", "author", "tags")
    }
    pages = {"list": {"each": "@", "fields": fields, "detail": trap}, trap: {"format": "article"}}
    embedded.apply({"name": trap, "url": origin.url, "tags": ["</textarea><img src=x>"], "pages": pages})
    embedded("run", "--once")
    document = next(each for each in embedded.documents() if each["url"])
    client = Client.of(embedded.start("console"))
    for path, query in {
        "/": {},
        "/sources": {"q": trap},
        "/source": {"name": trap},
        "/edit": {"name": trap},
        "/add": {"url": trap},
        "/search": {"q": trap, "source": trap},
        "/document": {"id": document["id"], "q": trap},
        "/document/kept": {"id": document["id"], "q": trap},
        "/failures": {"source": trap},
        "/why": {"url": document["url"]},
        "/status": {},
    }.items():
        assert page.goto(f"{client.url}{path}?{urlencode(query)}").ok
        if path == "/edit":
            press(page, "Preview")
            expect(page.get_by_role("region", name="Preview")).to_contain_text("2 items")
        assert page.locator("img, body script, a[href^=javascript]").count() == 0, path
        assert path == "/status" or escape("<img src=x") in page.content(), path
        look(page, f"hostile{path.replace('/', '-')}")
    page.goto(f"{client.url}/source?{urlencode({'name': trap})}")
    press(page, "Pause")
    expect(page.get_by_role("status")).to_have_text(f"Paused {trap}.")
    assert "<img" not in client.html("/source", 404, name=f"{trap}?") + client.html("/why", 400, url=trap)


def test_accepting_a_repair(embedded, origin, page, look):
    site = RedesignedSite(origin, embedded)
    site.subscribe()
    site.poll(4, CARDS)
    site.poll()
    page.goto(Client.of(embedded.start("run")).url + "/source?name=town")
    expect(page.get_by_label("Repair")).to_contain_text("4 new items")
    view = page.frame_locator("iframe")
    expect(view.locator(".new").first).to_contain_text("in week 10")
    expect(view.locator("div.new")).to_have_count(6)
    look(page, "repair")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Saved the new rules of town")).to_be_visible()
    wait_until(lambda: site.stored() == site.published())
    expect(page.get_by_label("Alarm")).to_have_count(0)
