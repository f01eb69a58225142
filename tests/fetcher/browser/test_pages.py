"""What the browser makes of a page with no actions."""

import gzip
import json

import pytest

from mole.messages import Redirected, Unchanged
from mole_fetcher.browser import load_state
from mole_fetcher.browser.interception import Interceptor
from tests.support.browsing import Browser, order_for, source_of, text_of
from tests.support.origin import Reply, redirect
from tests.support.scripted import as_json, page, serve_items

BUILT = "document.body.append('bu' + 'ilt')"


@pytest.mark.parametrize(
    "script",
    [
        f"setTimeout(() => {BUILT}, 1200)",
        f"fetch('/slow').then(() => fetch('/slow')).then(() => {BUILT})",
        "import('/module.js')",
        f"new Worker('/worker.js').onmessage = () => {BUILT}",
    ],
)
def test_a_page_is_read_once_it_has_built_itself(browser, origin, script):
    scripts = {"headers": {"Content-Type": "text/javascript"}, "delay": 0.5}
    origin.pages |= {
        "/": page(script, "<body>"),
        "/slow": Reply(delay=0.6),
        "/module.js": Reply(BUILT, **scripts),
        "/worker.js": Reply("fetch('/slow').then(() => postMessage(1))", **scripts),
    }
    assert "</script>built" in text_of(browser.open(origin.url + "/"))


def test_a_page_that_never_rests_is_read_all_the_same(browser, origin):
    ticker = "setInterval(() => fetch('/tick').then(() => document.body.append('tick')), 100)"
    origin.pages |= {"/": page(f"new EventSource('/stream'); {ticker}", "<body>"), "/stream": Reply(delay=99)}
    assert "ticktick" in text_of(browser.open(origin.url + "/"))


@pytest.mark.parametrize(("block", "fetched"), [(None, set()), ("none", {"/a.png", "/a.woff", "/a.mp3"})])
def test_images_fonts_and_media_are_blocked_by_default(origin, block, fetched):
    style = "<style>@font-face {font-family: a; src: url(/a.woff)} p {font-family: a}</style><p>text"
    media = "<img src=/a.png onerror='this.remove()'><audio src=/a.mp3 preload=auto></audio>"
    # A page is not held for its media. Neither file is there, so each ends in an error, blocked or not.
    script = """const audio = document.querySelector("audio");
        const played = new Promise(done => audio.error ? done() : audio.onerror = done);
        Promise.allSettled([played, document.fonts.load("1em a")]).then(() => document.body.id = "tried")"""
    origin.pages["/"] = page(script, style + media)
    with Browser(MOLE_BROWSER_BLOCK=block or "") as browser:
        outcome = browser.open(origin.url + "/", {"actions": [{"wait": "#tried"}]})
    assert ("<img" in text_of(outcome)) == (not block)
    assert set(origin.paths()) == {"/", *fetched}
    assert {seen.headers["User-Agent"][:5] for seen in origin.requests} == {"Mole/"}


def test_no_favicon_is_requested_even_if_the_tab_is_too_late_to_refuse_it(browser, origin, monkeypatch):
    held, check, is_over = [], Interceptor._check_request, load_state.LoadState.is_over

    async def too_late_for_icons(interceptor, session, paused, is_main):
        if is_main:
            return await check(interceptor, session, paused, is_main)
        held.append(paused["request"]["url"])
        return await session.send("Fetch.disable")  # as closing the tab does

    monkeypatch.setattr(Interceptor, "_check_request", too_late_for_icons)
    monkeypatch.setattr(load_state.LoadState, "is_over", lambda *given: held and is_over(*given))
    origin.pages["/"] = "<p>text"
    text_of(browser.open(origin.url + "/"))
    assert held == [origin.url + "/favicon.ico"] and origin.paths() == ["/"]


def test_a_page_sends_nothing_unchecked_as_its_tab_closes(browser, origin):
    beacons = "navigator.sendBeacon('/a'); fetch('/b', {keepalive: true}); new Image().src = '/c'"
    origin.pages |= {"/": page(f"onpagehide = () => {{ {beacons} }}"), "/next": "<p>text"}
    for path in "/", "/next":
        text_of(browser.fetch(order_for(source_of(origin.url), origin.url + path)))
    assert origin.paths() == ["/", "/next"]


def test_an_old_encoding_and_its_override_give_the_right_text(browser, origin):
    content = "<meta charset={}><p>河湾大桥</p>"
    origin.pages["/"] = Reply(content.format("gbk").encode("gbk"), headers={"Content-Type": "text/html"})
    origin.pages["/wrong"] = Reply(content.format("utf-8").encode("gbk"))
    assert "河湾大桥" in text_of(browser.open(origin.url + "/"))
    assert "河湾大桥" in text_of(browser.open(origin.url + "/wrong", encoding="gbk"))


def test_utf8_needs_no_label(browser, origin):
    origin.pages["/"] = Reply("<p>Café 河湾".encode(), headers={"Content-Type": "text/html"})
    assert "Café 河湾" in text_of(browser.open(origin.url + "/"))


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("application/rss+xml", b"<rss/>"),
        ("text/xml; charset=gbk", "<a>河湾大桥</a>".encode("gbk")),
        ("application/json", json.dumps({"a": "港" * 700_000}, ensure_ascii=False).encode()),
        ("application/pdf", b"%PDF-\xff\x00"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_web_page_comes_as_it_was_sent(browser, origin, content_type, content):
    origin.pages["/"] = Reply(
        gzip.compress(content), headers={"Content-Type": content_type, "Content-Encoding": "gzip"}
    )
    body = browser.open(origin.url + "/").body
    assert (body.content, body.content_type) == (content, content_type)


def test_an_error_means_what_it_does_over_http(browser, origin):
    origin.pages["/busy"] = Reply(status=429, headers={"Retry-After": "120"})
    origin.pages["/auth"] = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    busy, gone, closed = (browser.open(origin.url + path) for path in ("/busy", "/gone", "/auth"))
    assert (busy.status, busy.retry, busy.retry_after) == (429, True, 120)
    assert (gone.reason, gone.retry, closed.status) == ("HTTP 404 Not Found", False, 401)
    assert text_of(browser.fetch(order_for(source_of(origin.url), origin.url + "/gone", page=2))) == ""


def test_a_redirect_goes_back_to_the_scheduler_with_its_cookies_and_its_route(browser, origin):
    origin.pages["/"] = redirect("/new", **{"Set-Cookie": "seen=1; Path=/"})
    origin.pages["/new"] = lambda seen: f"<p>{seen.headers['Cookie']}"
    source = source_of(origin.url + "/#/inbox")
    redirects = browser.fetch(order_for(source)).redirects
    assert (redirects.url, origin.paths()) == (origin.url + "/new#/inbox", ["/"])
    with Browser() as another_fetcher:
        assert "seen=1" in text_of(
            another_fetcher.fetch(order_for(source, redirects.url, redirects=redirects))
        )


def test_a_script_that_leaves_for_another_site_is_a_redirect_too(browser, new_origin):
    home, other = new_origin(), new_origin()
    home.pages["/"] = page(f"location = '{other.url}/there'")
    outcome = browser.open(home.url + "/")
    assert isinstance(outcome, Redirected) and outcome.redirects.url == other.url + "/there"
    assert other.requests == []


@pytest.mark.parametrize("markup", [page("location = '/b'"), "<meta http-equiv=refresh content='0;url=/b'>"])
def test_so_is_a_move_within_the_site(browser, origin, markup):
    origin.pages["/"] = markup
    assert browser.open(origin.url + "/").redirects.url == origin.url + "/b" and origin.paths() == ["/"]


def test_a_reload_stays_in_its_tab(browser, origin):
    once = "if (sessionStorage.a) document.write('ag' + 'ain'); else sessionStorage.a = 1, location.reload()"
    origin.pages["/"] = page(once)
    assert "again" in text_of(browser.open(origin.url + "/#route"))


def test_scripts_are_cached_between_pages_but_a_page_read_again_is_new(browser, origin):
    lasting = {"Cache-Control": "max-age=3600"}
    origin.pages["/app.js"] = Reply(
        "fetch('/data').then(got => got.text()).then(text => document.body.append(text))",
        headers=lasting | {"Content-Type": "text/javascript"},
    )
    origin.pages["/"] = origin.pages["/other"] = Reply("<body><script src=/app.js></script>", headers=lasting)
    origin.pages["/data"] = Reply("old", headers=lasting)
    source = source_of(origin.url + "/")
    first = browser.fetch(order_for(source))
    browser.fetch(order_for(source, origin.url + "/other"))
    assert origin.paths().count("/app.js") == 1
    assert isinstance(browser.fetch(order_for(source, validators=first.body.validators)), Unchanged)
    origin.pages["/data"] = Reply("new", headers=lasting)
    assert "new" in text_of(browser.fetch(order_for(source, validators=first.body.validators)))


def test_cookies_and_storage_are_kept_apart_by_source(browser, origin):
    origin.pages["/set"] = page("document.cookie = 'a=1'; localStorage.b = 2")
    origin.pages["/"] = page("document.write(`[${document.cookie}|${localStorage.b}]`)")
    one, other = source_of(origin.url, name="one"), source_of(origin.url, name="other")
    browser.fetch(order_for(one, origin.url + "/set"))
    assert "[|undefined]" in text_of(browser.fetch(order_for(other)))
    assert "[a=1|2]" in text_of(browser.fetch(order_for(one)))


def test_captured_responses_come_in_the_order_asked_and_still_reach_the_page(browser, origin):
    script = (
        "fetch('/api/1'); fetch('/other'); fetch('/api/2').then(got => got.json()).then(({to}) => fetch(to))"
    )
    origin.pages |= {
        "/api": page(script, "<iframe src='/frame' sandbox=allow-scripts></iframe>"),
        "/api/1": as_json(1, delay=0.5),
        "/api/2": as_json({"to": "/api/3"}),
        "/api/3": Reply("港".encode("gbk"), headers={"Content-Type": "text/plain; charset=gbk"}),
    }
    body = browser.open(origin.url + "/api", {"capture": "/api"}).body
    assert body.content == b'1{"to": "/api/3"}' + "港".encode("gbk")
    assert [(part.url, part.size) for part in body.parts] == [
        (origin.url + "/api", size) for size in (1, 16, 2)
    ]


def test_a_capture_that_gives_nothing_says_what_the_page_asked_for(browser, origin):
    serve_items(origin, 3)
    reason = browser.open(origin.url + "/list", {"capture": "/v2/"}).reason
    assert reason == f'"capture" ("/v2/") gave no response. The page asked for {origin.url}/api/items'
    origin.pages["/api/items"] = Reply(status=500)
    assert "/api/items answered HTTP 500" in browser.open(origin.url + "/list", {"capture": "api"}).reason
