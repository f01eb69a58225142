"""Adding and editing a source by pointing, with no YAML typed."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.clicking import follow, press
from tests.support.console import Client
from tests.support.origin import Reply
from tests.support.pages import article, story_site
from tests.support.redesigned_site import title


def notice(n):
    return (
        f"<li><h3><a href='/{n}'>{title(n)}</a></h3> <time>2024-03-{n + 10}</time>"
        f" <span class='fee'>£{n + 1}0.50</span> <span class='ward'>Ward {'ABCDEFGH'[n]}</span>"
    )


def notices(origin):
    """Two pages of them, beside another list, and with a feed that is gone."""
    menu = "<nav><ul><li><a href='/'>Home</a><li><a href='/a'>About</a><li><a href='/h'>Help</a></ul></nav>"
    popular = "".join(f"<li><a href='/top/{n}'>Most read, number {n} this week</a>" for n in range(3))
    for path, numbers, pager in (
        ("/", range(5), "<a rel='next' href='/page/2'>Older</a>"),
        ("/page/2", (5, 6, 7), ""),
    ):
        rows = "".join(map(notice, numbers))
        origin.pages[path] = (
            f"<title>Town</title><link rel='alternate' type='application/rss+xml' href='/gone'>"
            f"{menu}<main><h1>Notices</h1><ul class='notices'>{rows}</ul>{pager}</main>"
            f"<aside><h2>Popular</h2><ol class='popular'>{popular}</ol></aside>"
        )
    origin.pages |= {f"/{n}": with_a_reference(n) for n in range(8)}
    origin.pages |= {f"/top/{n}": article(f"top{n}") for n in range(3)}
    return f"{origin.url}/"


def with_a_reference(n):
    return article(f"word{n}", title(n)).replace("</h1>", f"</h1><p class='reference'>REF/{n}</p>")


class Editor:
    def __init__(self, page, mole, **settings):
        self.page, self.url = page, Client.of(mole.start("console", **settings)).url
        self.view, self.preview = page.frame_locator("iframe"), page.get_by_role("region", name="Preview")

    def paste(self, url):
        self.page.goto(f"{self.url}/add")
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("url => navigator.clipboard.writeText(url)", url)
        self.page.get_by_label("URL", exact=True).press("ControlOrMeta+V")

    def edit(self, name):
        self.page.goto(f"{self.url}/source?name={name}")
        follow(self.page, "Edit")

    def pick(self, text, outcome):
        expect(self.view.locator("body.picking")).to_be_attached()
        self.view.get_by_text(text).first.click()
        expect(self.preview).to_contain_text(outcome)

    def save(self, button="Subscribe"):
        press(self.page, button)
        expect(self.page.get_by_role("main")).to_contain_text(re.compile("Added|Saved"))
        self.page.wait_for_url("**/source?*")


def crawl(mole):
    [source] = mole.lines("sources", "--json")
    mole("add", source["url"], "--rate", "100")
    mole("run", "--once")
    return sorted(mole.documents(), key=lambda each: each["url"])


def test_one_more_field_keeps_titles_dates_text_and_next_pages(embedded, origin, page, look):
    editor = Editor(page, embedded, MOLE_TOKEN="t0ken")
    page.goto(editor.url)
    page.get_by_label("Token").fill("t0ken")
    press(page, "Sign in")
    editor.paste(notices(origin))
    expect(editor.preview).to_contain_text("5 items")
    expect(editor.view.locator(".row")).to_have_count(5)
    look(page, "pasted")
    editor.pick("£20.50", 'Added the field "fee"')
    expect(editor.view.locator(".value", has_text="£")).to_have_count(5)
    expect(editor.preview.get_by_role("cell", name="40.5")).to_be_visible()
    page.get_by_label("Call it").fill("cost")
    page.keyboard.press("Enter")
    expect(editor.preview).to_contain_text('Changed the field "cost"')
    editor.pick("£30.50", 'already the field "cost"')
    page.get_by_label("Name of cost").fill("price")
    page.keyboard.press("Enter")
    expect(editor.preview.get_by_role("columnheader", name="price")).to_be_visible()
    editor.pick("Ward B", 'Added the field "ward"')
    look(page, "picked")
    press(page, "Remove ward")
    expect(editor.view.locator(".value", has_text=re.compile("^Ward"))).to_have_count(0)
    press(page, "An item's page")
    editor.pick("REF/0", 'Added the field "reference"')
    look(page, "picked-in-an-item")
    assert origin.paths() == ["/robots.txt", "/", "/gone", "/0"]
    editor.save()
    documents = crawl(embedded)
    assert [each["fields"] for each in documents] == [
        {"price": n * 10 + 10.5, "reference": f"REF/{n}"} for n in range(8)
    ]
    for n, each in enumerate(documents):
        assert (each["title"], each["published_at"][:10]) == (title(n), f"2024-03-{n + 10}")
        assert f"the word word{n}" in each["text"]


def test_with_no_pick_it_subscribes_as_the_command_does(embedded, origin, page):
    editor = Editor(page, embedded)
    editor.paste(url := notices(origin))
    expect(editor.preview).to_contain_text("5 items")
    editor.pick("Most read, number 1", "3 items")
    press(page, "Undo")
    expect(editor.preview).to_contain_text("5 items")
    editor.save()
    assert "Already subscribed" in embedded("add", url).stdout
    assert embedded.lines("sources", "--json") == [{"name": "127.0.0.1", "url": url, "enabled": True}]


def test_another_list_is_picked_by_keyboard(embedded, origin, page):
    editor = Editor(page, embedded)
    editor.paste(notices(origin))
    expect(editor.view.locator(".row")).to_have_count(5)
    page.get_by_label("a value").focus()
    for key in "ArrowRight", "Tab", *["ArrowDown"] * 23:
        page.keyboard.press(key)
    expect(editor.view.locator(".pointed")).to_contain_text("Most read")
    page.keyboard.press("Enter")
    expect(editor.view.locator(".row")).to_have_count(3)
    editor.save()
    assert ["the word top" in each["text"] for each in crawl(embedded)] == [True] * 3


@pytest.mark.parametrize("sort", ["list", "feed"])
def test_picking_in_a_stored_source_doubles_no_item(embedded, origin, page, look, sort):
    feed, listing = story_site(origin, 3), notices(origin)
    origin.pages |= {f"/story/{n}": with_a_reference(n) for n in range(3)}
    url = {"list": listing, "feed": feed}[sort]
    embedded("add", url, "--name", "town")
    before, editor = crawl(embedded), Editor(page, embedded)
    editor.edit("town")
    editor.pick("£20.50" if sort == "list" else "REF/0", "Added the field")
    look(page, f"picked-{sort}")
    editor.save("Save")
    embedded("run", "--once")
    embedded("reread", "town")
    after = crawl(embedded)
    assert [each["id"] for each in after] == [each["id"] for each in before]
    assert after[0]["fields"] == ({"fee": 10.5} if sort == "list" else {"reference": "REF/0"})
    assert "the word word0" in after[0]["text"]


def test_a_page_with_no_list_can_be_watched(embedded, origin, page, look):
    origin.pages["/"] = with_a_reference(1)
    editor = Editor(page, embedded)
    editor.paste(origin.url)
    expect(editor.view.get_by_text("REF/1")).to_be_visible()
    expect(editor.preview).not_to_contain_text("--read-as")
    look(page, "no-list")
    press(page, "Watch this page for changes")
    expect(editor.preview).to_contain_text("One page, watched")
    editor.save()
    assert embedded.lines("sources", "--json")[0]["read_as"] == "page"
    follow(page, "Edit")
    editor.pick("REF/1", "Added the field")
    editor.save("Save")
    embedded("run", "--once")
    assert [each["fields"] for each in embedded.documents()] == [{"reference": "REF/1"}]


def test_a_list_of_subscriptions_is_uploaded(embedded, page, look):
    def upload(name, text):
        page.get_by_label("File").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text})
        press(page, "Import")

    page.goto(f"{Editor(page, embedded).url}/add")
    follow(page, "Import OPML or CSV")
    upload("mine.csv", b"url,every\nhttps://a.example/feed,1h\nhttps://b.example/feed,soon\n")
    expect(page.get_by_role("alert")).to_contain_text("mine.csv:3")
    assert not embedded.lines("sources", "--json")
    opml = "<opml><body><outline text='News'><outline text='Café' xmlUrl='https://a.example/feed'/></body></opml>"
    for outcome in "created", "unchanged":
        upload("feeds.opml", opml.encode("utf-16"))
        expect(page.get_by_role("status").first).to_contain_text(f"1 source: 1 {outcome}")
    look(page, "upload")
    [source] = embedded.lines("sources", "--json")
    assert (source["name"], source["tags"]) == ("Café", ["News"])


def pytest_generate_tests(metafunc):
    if "captured" in metafunc.fixturenames:
        folder = metafunc.config.getoption("--lists")
        names = list(json.loads((folder / "truth.json").read_bytes())) if folder else []
        metafunc.parametrize("captured", names)


def test_a_captured_list_keeps_its_items_when_a_field_is_picked(
    request, embedded, origin, page, look, captured
):
    folder = request.config.getoption("--lists")
    content_type = json.loads((folder / "truth.json").read_bytes())[captured]["content_type"]
    markup = gzip.decompress((folder / f"{captured}.html.gz").read_bytes())
    local = re.sub(rb"(?i)(?:https?:)?(?:\\?/){2}[\w.-]+(?::\d+)?", origin.url.encode(), markup)
    origin.pages["/list"] = Reply(local, headers={"Content-Type": content_type})
    editor = Editor(page, embedded)
    editor.paste(f"{origin.url}/list")
    expect(editor.view.locator(".row").first).to_be_attached()
    look(page, captured)
    unmarked = editor.view.locator(
        ".row [data-n]:not(.value, .value *, :has([data-n]))", has_text=re.compile(r"\w\w")
    )
    if not unmarked.count():
        pytest.skip("automatic mode reads all of its values")
    rows = editor.view.locator(".row").count()
    unmarked.first.click()
    expect(editor.preview).to_contain_text(re.compile("Added the field|already the field"))
    look(page, f"{captured}-picked")
    assert editor.view.locator(".row").count() >= rows or "differ" in editor.preview.text_content()
    editor.save()
