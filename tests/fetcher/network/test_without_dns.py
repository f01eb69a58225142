"""Behind a proxy that alone can resolve names. For any name, it connects to the origin of the test."""

import asyncio
import socket
import time
from contextlib import aclosing
from functools import partial

import pytest

from mole.errors import MoleError, Refused
from mole.settings import Settings
from mole.spec.model import Source
from mole_fetcher.http.backend import HttpBackend
from mole_notifier.delivery.http import request
from tests.fetcher.network import proxies
from tests.fetcher.network.test_guard_proxy import SPEAKS, both_ways, through
from tests.support.fetching import order
from tests.support.origin import Reply

each_proxy = pytest.mark.parametrize("scheme", SPEAKS)
PRIVATE = [
    "localhost",
    "app.localhost",
    "wiki",
    "wiki.internal",
    "printer.local.",
    "nas.home.arpa",
    "127.0.0.1",
]


class Dns:
    """It reads an address, as the real one does with no server, and knows no name."""

    def __init__(self):
        self._real, self.delay, self.failed = socket.getaddrinfo, 0, []

    def __call__(self, host, port, family=0, type=0, proto=0, flags=0):
        try:
            return self._real(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)
        except socket.gaierror:
            self.failed.append(host)
            time.sleep(self.delay)
            raise


@pytest.fixture(autouse=True)
def dns(monkeypatch, origin):
    origin.pages["/page"] = Reply("hello", headers={"Connection": "close"})  # that proxy reads one request
    monkeypatch.setattr(socket, "getaddrinfo", dns := Dns())
    return dns


async def fetching(urls, settings):
    async with aclosing(HttpBackend(settings, {})) as backend:
        outcomes = [await backend.fetch(order(url, Source("s", "http://news.example/"))) for url in urls]
    return [getattr(each, "reason", None) or each.body.content.decode() for each in outcomes]


async def posting(urls, settings):
    def post(url):
        try:
            return request("POST", url, {}, b"{}", settings, is_named=False).body.decode()
        except MoleError as error:
            return str(error)

    return [await asyncio.to_thread(partial(post, url)) for url in urls]


def behind_a_proxy(client, origin, hosts, scheme="http", **settings):
    async def run():
        async with proxies.serving(SPEAKS[scheme]) as (address, asked):
            environment = {"MOLE_PROXY": f"{scheme}://{proxies.IN_A_URL}@{address}"} | settings
            urls = [f"http://{host}:{origin.server_port}/page" for host in hosts]
            return await client(urls, Settings.from_environment(environment)), asked

    return asyncio.run(run())


@each_proxy
@pytest.mark.parametrize("client", [fetching, posting])
def test_a_public_name_is_left_to_the_proxy(origin, scheme, client):
    assert behind_a_proxy(client, origin, ["news.example"], scheme) == (["hello"], ["news.example"])


@pytest.mark.parametrize("client", [fetching, posting])
def test_what_is_known_to_be_private_is_refused_unless_it_is_allowed(origin, client):
    reasons, asked = behind_a_proxy(client, origin, PRIVATE)
    assert not asked and all("is not a public" in each and "MOLE_ALLOW_NETWORKS" in each for each in reasons)
    allowed = f"wiki:{origin.server_port}"
    assert behind_a_proxy(client, origin, ["wiki"], MOLE_ALLOW_NETWORKS=allowed)[0] == ["hello"]


@each_proxy
@both_ways
def test_the_browsers_way_out_does_the_same(origin, scheme, way):
    proxy = f"{scheme}://{proxies.IN_A_URL}@{{}}"
    public, private = (
        through(way(f"http://{host}:{origin.server_port}"), "http://news.example", proxy, SPEAKS[scheme])
        for host in ("news.example", "wiki.internal")
    )
    assert public.response.endswith(b"hello") and public.asked_of_the_proxy == ["news.example"]
    assert isinstance(private.failures[0], Refused) and not private.asked_of_the_proxy


def test_a_dns_that_is_silent_is_waited_for_only_once(origin, dns):
    dns.delay = 3
    pages, _ = behind_a_proxy(fetching, origin, ["silent.example"] * 3, MOLE_CONNECT_TIMEOUT="2s")
    assert pages == ["hello"] * 3 and dns.failed == ["silent.example"]
