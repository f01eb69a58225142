"""The listener in this process, with real mitmdump."""

import asyncio
import gzip
import os
import signal
import socket
import ssl
import time
from contextlib import suppress
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import pytest

from mole.messages import Done, Returned
from mole_fetcher.app import listener
from tests.fetcher.app.phones import (
    app_backend,
    app_order,
    app_source,
    as_json,
    contents,
    fetch,
    processes_with,
    use_the_app,
)
from tests.support.command import wait_until
from tests.support.origin import Reply
from tests.support.programs import free_port

BRIEFLY = {"pause": "0s"}


def test_sources_share_a_listener_that_keeps_what_comes_between_polls(
    new_api, android, authority, user_home, caplog
):
    news, forum, private, port = new_api(), new_api(), new_api(), free_port()
    news.pages["/feed"], forum.pages["/posts"] = (lambda seen: as_json(seen.query["n"])), as_json("post")
    news.pages["/feed/huge"] = news.pages["/film"] = "x" * 5000
    news.pages["/feed/bomb"] = Reply(gzip.compress(b"x" * 10**6), headers={"Content-Encoding": "gzip"})
    sources = app_source(news.url, BRIEFLY), app_source(forum.url, BRIEFLY, capture="/posts", name="forum")

    def person():
        for url in f"{news.url}/feed?n=1", f"{forum.url}/posts", f"{news.url}/feed/bomb":
            use_the_app(url, port, authority)
        for path in "/film", "/feed/huge":
            assert len(use_the_app(news.url + path, port, authority)) == 5000
        for _ in range(2):
            use_the_app(f"{news.url}/feed?n=2", port, authority, **{"If-None-Match": '"cached"'})
        use_the_app(f"{private.url}/feed", port, authority)
        with pytest.raises(ssl.SSLError):
            use_the_app(f"{news.url}/feed", port, user_home / "origin.pem")
        use_the_app(f"{news.url}/film", port, authority)  # by its end, all before it has been told

    async def scenario():
        async with app_backend(MOLE_APP_LISTEN=str(port), MOLE_MAX_BODY="4KB") as backend:

            def poll():
                return asyncio.gather(*(backend.fetch(app_order(source)) for source in sources))

            assert list(map(type, await poll())) == [Done, Done]
            await asyncio.to_thread(person)
            assert list(map(contents, await poll())) == [["1", "2"], ["post"]]
            assert list(map(type, await poll())) == [Done, Done]

    asyncio.run(scenario())
    assert private.requests == android.calls("adb") == []
    assert not any(seen.headers["If-None-Match"] for seen in news.requests)
    for warning in (
        "app: lost 2 captured responses",
        "not a public address",
        "refused mitmproxy's certificate",
    ):
        assert warning in caplog.text


def test_what_is_captured_is_sent_in_pages_and_again_until_it_has_been_read(api, authority):
    api.pages["/feed"] = lambda seen: as_json(seen.query["n"] * 1500)
    api.pages["/other"], source = "other", app_source(api.url, BRIEFLY)
    settings = {"MOLE_APP_LISTEN": str(port := free_port()), "MOLE_MAX_BODY": "4KB"}

    async def poll(backend, lease, last_read):
        page = await backend.fetch(app_order(source, lease=lease, last_read=last_read))
        return "" if type(page) is Done else "".join(each[0] for each in contents(page))

    async def scenario():
        async with app_backend(**settings) as backend:
            await poll(backend, 1, None)
            for path in "/feed?n=a", "/feed?n=b", "/feed?n=c", "/other":
                await asyncio.to_thread(use_the_app, api.url + path, port, authority)
        async with app_backend(**settings) as backend:
            return [await poll(backend, *leases) for leases in [(2, 1), (3, 1), (4, 3), (5, 4)]]

    assert asyncio.run(scenario()) == ["ab", "ab", "c", ""]


def test_a_home_that_cannot_be_written_is_named(scratch):
    (file := scratch.parent / "file").touch()
    source = app_source("http://127.0.0.1/", BRIEFLY)
    failure = fetch(source, MOLE_APP_LISTEN=str(free_port()), MOLE_HOME=str(file))
    assert failure.reason.startswith(f"what it captures cannot be kept in {file}/heard.db (MOLE_HOME)")


def test_a_source_that_is_polled_no_more_loses_its_way_past_the_guard(origin, scratch, monkeypatch):
    port, started = free_port(), time.time()
    origin.pages["/feed"] = as_json("news")

    def person():
        with (
            suppress(OSError),
            build_opener(ProxyHandler({"http": f"127.0.0.1:{port}"})).open(origin.url + "/feed"),
        ):
            pass

    async def scenario():
        async with app_backend(MOLE_APP_LISTEN=str(port)) as backend:
            await backend.fetch(app_order(app_source(origin.url, BRIEFLY)))
            await asyncio.to_thread(person)
            monkeypatch.setattr(listener, "time", SimpleNamespace(time=lambda: started + 4000))
            for _ in range(2):
                await asyncio.to_thread(person)

    monkeypatch.setenv("no_proxy", "")
    asyncio.run(scenario())
    assert 1 <= len(origin.requests) <= 2  # the request that makes it look may pass


def test_a_listener_uses_the_sources_proxy_and_is_started_again_if_it_dies(scratch, new_origin):
    site, proxy, port = new_origin(), new_origin(), free_port()
    proxy.pages[f"{site.url}/feed"] = as_json("by proxy")
    source = app_source(site.url, BRIEFLY, proxy=proxy.url)

    async def ask():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"GET {site.url}/feed HTTP/1.0\r\n\r\n".encode())
        await reader.read()
        writer.close()

    async def scenario():
        async with app_backend(MOLE_APP_LISTEN=str(port)) as backend:
            await backend.fetch(app_order(source))
            await ask()
            ours = processes_with(f"TMPDIR={scratch}")
            os.kill(
                next(pid for pid, line in ours if "addon.py" in line and "reaper" not in line), signal.SIGKILL
            )
            while list(scratch.glob("mole-mitmdump-*")):
                await asyncio.sleep(0.05)
            assert contents(await backend.fetch(app_order(source))) == ["by proxy"]
            await ask()
            assert contents(await backend.fetch(app_order(source))) == ["by proxy"]

    asyncio.run(scenario())
    assert site.requests == []


def test_an_app_that_hangs_up_after_the_handshake_is_taken_to_pin(api, authority, caplog):
    port = free_port()

    def shake_hands(name, then=b""):
        with socket.create_connection(("127.0.0.1", port)) as plain:
            plain.sendall(f"CONNECT 127.0.0.1:{api.server_port} HTTP/1.1\r\n\r\n".encode())
            plain.recv(1000)
            trust = ssl.create_default_context(cafile=authority)
            with trust.wrap_socket(plain, server_hostname=name) as secure:
                if then:
                    secure.sendall(then)
                    secure.recv(1000)

    def person():
        shake_hands("open.test", b"GET / HTTP/1.1\r\nHost: open.test\r\n\r\n")
        shake_hands("open.test")
        shake_hands("pinned.test")
        wait_until(lambda: "refused mitmproxy's certificate for pinned.test" in caplog.text)

    async def scenario():
        async with app_backend(MOLE_APP_LISTEN=str(port)) as backend:
            await backend.fetch(app_order(app_source(api.url, BRIEFLY)))
            await asyncio.to_thread(person)

    asyncio.run(scenario())
    assert "open.test" not in caplog.text


def test_a_fetcher_hands_the_order_back_if_another_of_its_cluster_has_the_port(scratch):
    settings = {"MOLE_APP_LISTEN": str(free_port()), "MOLE_BROKER_URL": "amqp://never-asked/"}
    order = app_order(app_source("http://127.0.0.1/", BRIEFLY))

    async def scenario():
        async with app_backend(**settings) as first, app_backend(**settings) as second:
            return [type(await each.fetch(order)) for each in (first, second, first)]

    assert asyncio.run(scenario()) == [Done, Returned, Done]


def test_a_busy_port_names_the_setting():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert fetch(app_source("http://127.0.0.1/"), MOLE_APP_LISTEN=address).reason == (
            f"it cannot listen on {address}: address already in use. Set MOLE_APP_LISTEN to another address"
        )
