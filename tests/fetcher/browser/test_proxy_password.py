"""Only Chromium can use a source's guard proxy, and no site learns the password."""

import asyncio
import threading
from base64 import b64encode

import pytest

from mole_fetcher.network.guard_proxy import GuardProxy
from tests.fetcher.network.test_guard_proxy import plain, send, tunnel
from tests.support.browsing import Browser, order_for, source_of, text_of
from tests.support.origin import Reply
from tests.support.scripted import page


@pytest.fixture
def proxy_urls(monkeypatch):
    """Their URLs."""
    urls, open_proxy = [], GuardProxy.open

    async def noted(proxy):
        urls.append(await open_proxy(proxy))
        return urls[-1]

    monkeypatch.setattr(GuardProxy, "open", noted)
    return urls


def test_another_program_is_refused_while_a_page_loads(origin, proxy_urls):
    tried = threading.Event()
    origin.pages |= {"/": page("fetch('/slow')", "<body>hello"), "/page": "private"}
    origin.pages["/slow"] = lambda _: tried.wait(60) and Reply()
    wrong = b"\r\nProxy-Authorization: Basic " + b64encode(b"mole:") + b"\r\n"
    requests = [way(origin.url) for way in (plain, tunnel)]
    requests += [each.replace(b"\r\n", wrong, 1) for each in requests]

    async def meanwhile(backend):
        loading = asyncio.create_task(backend.fetch(order_for(source_of(origin.url + "/"))))
        while "/slow" not in origin.paths() and not loading.done():
            await asyncio.sleep(0.02)
        responses = [await send(proxy_urls[0], each) for each in requests]
        tried.set()
        return responses, await loading

    with Browser() as browser:
        responses, outcome = browser._loop.run(meanwhile(browser.backend))
    assert [response[:12] for response in responses] == [b"HTTP/1.1 407"] * 4
    assert "hello" in text_of(outcome) and origin.paths() == ["/", "/slow"]


@pytest.mark.parametrize(("status", "header"), [(401, "WWW-Authenticate"), (407, "Proxy-Authenticate")])
def test_a_site_that_asks_as_the_guard_proxy_does_gets_no_password(browser, origin, status, header):
    script = "fetch('/ask').catch(() => 0).then(() => new WebSocket(`ws://${location.host}/socket`))"
    origin.pages["/"] = page(script, "<body>")
    origin.pages["/ask"] = Reply(status=status, headers={header: 'Basic realm="mole"'})
    browser.open(origin.url + "/")
    assert origin.paths() == ["/", "/ask", "/socket"]
    assert not [name for seen in origin.requests for name in seen.headers if "authoriz" in name.lower()]
