"""From a pasted address to an accepted repair, with no YAML typed and no command run.

It runs on a generated list, and with `--lists DIR` on each captured one too.
"""

import gzip
import json
import re
from collections import defaultdict
from html import escape
from random import Random
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.support.redesigns import REDESIGNS, serialized
from mole.decoding import decode
from mole_processor.content.html_tree import parse_html
from tests.support.clicking import follow, press
from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.origin import Reply
from tests.support.redesigned_site import title, ward

_UNREAD_VALUE = ".row [data-n]:not(.value, .value *, :has([data-n]))"


def pytest_generate_tests(metafunc):
    folder = metafunc.config.getoption("--lists")
    metafunc.parametrize(
        "name", ["generated", *(json.loads((folder / "truth.json").read_bytes()) if folder else ())]
    )


def generated_list():
    rows = "".join(
        f"<li><h3><a href='/notices/{n}'>{title(n)}</a></h3> <time>2024-03-{n + 10}</time>"
        f" <span class='ward'>{ward(n)}</span>"
        for n in range(6)
    )
    return f"<title>Town</title><main><h1>Notices</h1><ul class='notices'>{rows}</ul></main>"


def captured_list(folder, name, base):
    """With every link led to the test's own origin."""
    content_type = json.loads((folder / "truth.json").read_bytes())[name]["content_type"]
    markup = decode(gzip.decompress((folder / f"{name}.html.gz").read_bytes()), content_type).text
    return re.sub(r"(?i)(?:https?:)?(?:\\?/){2}[\w.-]+(?::\d+)?", base, markup)


class Site(dict):
    """The origin's pages: the list, and an article at every other address, in one of two languages."""

    def __init__(self, markup):
        super().__init__({"/list": self._list, "/robots.txt": Reply(status=404)})
        self.markup, self.numbers, self.opens, self.headlines = markup, {}, "Monday", defaultdict(str)
        # Mole takes no page that has nothing in common with its row.
        for link in parse_html(markup).select("a[href]"):
            row = next((each for each in link.ancestors if getattr(each, "tag", "") == "tr"), link)
            address = urlsplit(urljoin("/list", link.attr("href").strip()))
            self.headlines[unquote(address.path + address.query)] += f" {escape(row.text[:200])}"

    def get(self, path):
        return super().get(path) or self._article

    def redesign(self):
        tree = parse_html(self.markup)
        for change in REDESIGNS["classes and tags"]:
            change(tree, [], Random(1))
        self.markup = serialized(tree)

    def _list(self, seen):
        return Reply(self.markup.encode(), headers={"Content-Type": "text/html; charset=utf-8"})

    def _article(self, seen):
        n = self.numbers.setdefault(seen.path, len(self.numbers))
        headline = self.headlines[unquote(seen.path.replace("?", "", 1))] or title(n)
        return (
            f"<html lang='{('en', 'cy')[n % 2]}'><meta charset='utf-8'><article><h1>{headline}</h1>"
            f"<p>The consultation on notice {n} opens on {self.opens}, and anyone in {ward(n)} may reply.</p>"
            f"<p>{title(n)}, as the council has said in its paper number {n * 37}.</p></article>"
        )


def test_the_whole_job(request, embedded, origin, page, look, name):
    folder = request.config.getoption("--lists")
    markup = generated_list() if name == "generated" else captured_list(folder, name, origin.url)
    expect.set_options(timeout=60_000)
    origin.pages = site = Site(markup)
    client, main, view = (
        Client.of(embedded.start("run")),
        page.get_by_role("main"),
        page.frame_locator("iframe"),
    )

    def reload_until(locator):
        wait_until(lambda: page.reload() and locator.count(), every=0.5)

    def settled():
        [status] = client.json("/api/status")["sources"]
        return status["documents"] and not status["pending"]

    # Paste, pick and subscribe.
    page.goto(client.url)
    look(page, f"{name}-empty")
    page.get_by_label("Address").fill(f"{origin.url}/list")
    press(page, "See what is there")
    expect(view.locator("body.picking .row").first).to_be_attached()
    unread = view.locator(_UNREAD_VALUE, has_text=re.compile(r"\w\w"))
    if name != "generated" and not unread.count():
        pytest.skip("automatic mode reads all of its values, so there is none to pick")
    unread.first.click()
    expect(page.get_by_role("region", name="Preview")).to_contain_text("Added the field")
    page.get_by_text("Name, pace and rules").click()
    page.get_by_label("Name", exact=True).fill("town")
    page.get_by_label("Requests per second").fill("100")
    press(page, "Subscribe")
    expect(main).to_contain_text("Added town.")
    wait_until(settled)
    [field] = {each for document in client.json("/api/documents")["documents"] for each in document["fields"]}

    # Search, narrow, and make an alert.
    follow(page, "New")
    look(page, f"{name}-new")
    page.get_by_label("Words").fill("consultations")
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_have_text("consultation")
    expect(page.get_by_role("region", name="Columns")).to_contain_text(
        field.replace("_", " "), ignore_case=True
    )
    welsh = client.json("/api/search", q="consultation", where="language=cy")["total"]
    assert 0 < welsh < client.json("/api/search", q="consultation")["total"]
    follow(page, f"Welsh {welsh}")
    expect(main.get_by_role("heading", level=2)).to_contain_text(f"{welsh} document")
    page.get_by_role("group", name="Documents over time").get_by_role("link").last.click()
    expect(page.get_by_label("Applied filters")).to_contain_text("First seen before")
    look(page, f"{name}-search")
    follow(page, "Alert me")
    expect(page.get_by_label("Conditions").first).to_have_value("language=cy")
    page.get_by_label("Changes").check()
    press(page, "Create alert")
    expect(main).to_contain_text("Saved consultations")
    alert = page.url

    # See a change.
    site.opens = "Friday"
    page.goto(f"{client.url}/source?name=town")
    press(page, "Refetch")
    follow(page, "New")
    reload_until(changed := page.get_by_role("complementary", name="Changed").get_by_role("heading", level=3))
    changed.first.get_by_role("link").click()
    expect(page.locator("del").last).to_contain_text("Monday")
    expect(page.locator("ins").last).to_contain_text("Friday")
    look(page, f"{name}-diff")
    page.goto(alert)
    expect(page.get_by_label("Events")).to_contain_text(re.compile("Friday|changed"))
    wait_until(settled)

    # Accept a repair.
    before = {each["id"] for each in client.json("/api/documents", limit=1000)["documents"]}
    site.redesign()
    page.goto(f"{client.url}/source?name=town")
    for _ in range(2):
        polls = origin.paths().count("/list")
        press(page, "Poll now")
        wait_until(lambda polls=polls: origin.paths().count("/list") > polls and settled())
    follow(page, "New")
    reload_until(trouble := main.locator(".note.bad").get_by_role("link", name="town"))
    trouble.click()
    reload_until(page.get_by_role("button", name="Accept"))
    expect(view.locator(".new").first).to_be_attached()
    look(page, f"{name}-repair")
    press(page, "Accept")
    expect(main).to_contain_text("Saved the new rules of town")
    expect(page.get_by_label("Alarm")).to_have_count(0)
    wait_until(settled)
    assert {each["id"] for each in client.json("/api/documents", limit=1000)["documents"]} == before
