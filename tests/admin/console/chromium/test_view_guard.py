"""The view of a page runs nothing of it, loads nothing, and has no part in the console's origin."""

import pytest
from playwright.sync_api import expect

from tests.support.clicking import press
from tests.support.console import Client

ACTIVE = """<!doctype html><html manifest="URL/manifest"><head><base href="URL/base/">
<meta http-equiv="refresh" content="30;url=URL/refresh"><link rel="stylesheet" href="URL/sheet">
<link rel="prefetch" href="URL/prefetch"><link rel="preconnect" href="URL"><link rel="icon" href="URL/icon">
<style>@import "URL/import"; @font-face { font-family: f; src: url(URL/font) } p { font-family: f }</style>
<script src="URL/script"></script></head><body background="URL/background" onload="fetch('URL/onload')">
<h1 style="background: url(URL/style)" onclick="fetch('URL/click')" id="marked">Opening hours</h1>
<script>fetch("URL/inline")</script><img src="URL/img" srcset="URL/srcset 2x" alt="&quot;><img src=URL/alt>">
<iframe src="URL/frame"></iframe><iframe srcdoc="<img src=URL/srcdoc>"></iframe>
<object data="URL/object"></object><embed src="URL/embed"><video poster="URL/poster" src="URL/video"></video>
<svg><image href="URL/svg"/><script>fetch("URL/svg-script")</script></svg>
<noscript><p title="</noscript><img src=URL/noscript>"></noscript><xmp><img src=URL/xmp></xmp>
<table><tr><td colspan='2"><img src=URL/span>' background="URL/cell">Monday</table>
<p>&lt;img src=URL/text&gt; <a href="URL/link" ping="URL/ping" target="_top">A link</a>
<form action="URL/form"><input type="image" src="URL/input"><button>Send it</button></form>"""


@pytest.fixture
def counter(new_origin):
    return new_origin()


def test_nothing_of_a_page_is_run_or_loaded(embedded, origin, counter, page):
    origin.pages["/"] = ACTIVE.replace("URL", counter.url)
    client = Client.of(embedded.start("console"))
    page.goto(f"{client.url}/add?url={origin.url}")
    page.get_by_text("Name, pace and rules").click()
    page.get_by_label("Read as").select_option("page")
    press(page, "Preview")
    expect(page.frame_locator("iframe").get_by_text("Opening hours")).to_be_visible()
    frame = page.frames[1]
    address = frame.url
    assert (
        frame.evaluate("() => { try { return parent.document.title } catch (e) { return e.name } }")
        == "SecurityError"
    )
    for view in frame, page.main_frame:
        if view is page.main_frame:
            page.goto(address)
        for text in "Opening hours", "A link", "Send it":
            view.get_by_text(text).click()
        assert (view.url, view.evaluate("origin")) == (address, "null")
        names = view.evaluate(
            "[...document.querySelectorAll('body *')].flatMap(each => each.getAttributeNames())"
        )
        assert set(names) <= {"data-n", "class", "data-field"}
    assert not counter.requests

    # The policy holds by itself: here the view is sent the page as it came.
    with page.context.browser.new_page() as bare:
        bare.route(address, lambda route: route.fulfill(response=route.fetch(), body=origin.pages["/"]))
        bare.goto(address)
        bare.get_by_text("Opening hours").click()
        assert not counter.requests
        bare.goto(origin.url)
        assert {"/img", "/sheet", "/script"} <= set(counter.paths()), "a request would go unnoticed"


def test_a_kept_page_is_shown_in_the_same_way(embedded, origin, counter, page):
    origin.pages["/"] = ACTIVE.replace("URL", counter.url).replace("refresh", "none")  # a poll follows that
    embedded("add", origin.url, "--read-as", "page")
    embedded("run", "--once")
    [document], client = embedded.documents(), Client.of(embedded.start("console"))
    answer = page.goto(f"{client.url}/view/kept?id={document['id']}")
    page.get_by_text("A link").click()
    assert answer.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    assert page.evaluate("[origin, document.scripts.length]") == ["null", 0]
    assert not counter.requests
    assert "has no version 2" in client.text("/view/kept", 404, id=document["id"], version=2)
