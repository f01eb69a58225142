"""HTTP/2 against nginx, and against a server that only asks for HTTP/1.1."""

import asyncio
from contextlib import aclosing, suppress

import pytest
from msgspec import structs

from benchmarks.support.nginx import nginx
from mole.messages import Redirected
from mole.settings import Settings
from mole_fetcher.http.backend import HttpBackend
from tests.fetcher.network import proxies
from tests.support.authorities import Issued, SecureOrigin
from tests.support.confinement import missing
from tests.support.fetching import order
from tests.support.origin import Reply
from tests.support.programs import Unavailable, free_port, install

ROOT = Issued("root")
both_ways = pytest.mark.parametrize("by_proxy", [False, True], ids=["direct", "by proxy"])


@pytest.fixture(autouse=True)
def trusted(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(ROOT.save(tmp_path)))


def crawl(urls, by_proxy):
    """Gives each page's content, and the number of orders that it took."""

    async def fetch(backend, url):
        outcome, orders = await backend.fetch(first := order(url)), 1
        while isinstance(outcome, Redirected) and orders < 5:
            outcome = await backend.fetch(structs.replace(first, redirects=outcome.redirects))
            orders += 1
        return outcome.body.content.decode() if hasattr(outcome, "body") else outcome, orders

    async def run():
        async with proxies.serving(proxies.http) as (address, _):
            settings = Settings(proxy=f"http://{proxies.IN_A_URL}@{address}" if by_proxy else None)
            async with aclosing(HttpBackend(settings, {})) as backend:
                return [await fetch(backend, url) for url in urls]

    return asyncio.run(run())


@pytest.mark.slow
@both_ways
def test_nginx_that_passes_on_apaches_upgrade_header_is_read(tmp_path, origin, by_proxy):
    try:
        install("nginx")
    except Unavailable as error:
        missing(f"nginx: {error}")
    origin.pages["/bad"] = Reply("from Apache", headers={"Upgrade": "h2,h2c"})
    place, pem = f"127.0.0.1:{free_port()}", ROOT.for_a_server().save(tmp_path, with_key=True)
    server = f"""server {{ listen {place} ssl; http2 on; ssl_certificate {pem}; ssl_certificate_key {pem};
        location / {{ return 200 $server_protocol; }}
        location /bad {{ proxy_pass {origin.url}; add_header Upgrade $upstream_http_upgrade; }} }}"""
    with nginx(tmp_path, server, place):
        found = crawl([f"https://{place}{path}" for path in ("/", "/bad", "/bad", "/")], by_proxy)
    assert found == [("HTTP/2.0", 1), ("from Apache", 2), ("from Apache", 1), ("HTTP/1.1", 1)]
    assert len(origin.requests) == 3


HEADERS, RST_STREAM, SETTINGS, GOAWAY = 1, 3, 4, 7
HTTP_1_1_REQUIRED = (0xD).to_bytes(4)


def frame(kind, payload=b"", stream=0, flags=0):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


class AskingForHttp1(SecureOrigin):
    """Over HTTP/2 it answers its first `served` requests, and refuses the rest (RFC 9113, section 7)."""

    def __init__(self, context, refusal, served):
        context.set_alpn_protocols(["h2", "http/1.1"])
        super().__init__(context)
        self.refusal, self.served, self.refused = refusal, served, 0

    def finish_request(self, connection, address):
        if connection.selected_alpn_protocol() != "h2":
            return super().finish_request(connection, address)
        with suppress(OSError), connection.makefile("rb") as received:
            received.read(24)
            connection.sendall(frame(SETTINGS) + frame(SETTINGS, flags=1))
            while head := received.read(9):
                received.read(int.from_bytes(head[:3]))
                if head[3] == HEADERS:
                    connection.sendall(self._answer(int.from_bytes(head[5:])))
        return None

    def _answer(self, stream):
        if self.served:
            self.served -= 1
            return frame(HEADERS, b"\x88", stream, flags=4) + frame(0, b"h2", stream, flags=1)  # 200
        self.refused += 1
        if self.refusal == GOAWAY:
            return frame(GOAWAY, max(0, stream - 2).to_bytes(4) + HTTP_1_1_REQUIRED)
        return frame(RST_STREAM, HTTP_1_1_REQUIRED, stream)


@both_ways
@pytest.mark.parametrize("served", [0, 1], ids=["at once", "on a kept connection"])
@pytest.mark.parametrize("refusal", [RST_STREAM, GOAWAY], ids=["RST_STREAM", "GOAWAY"])
def test_a_server_that_requires_http_1_1_gets_it_with_one_request_for_each_order(
    tmp_path, refusal, served, by_proxy
):
    with AskingForHttp1(ROOT.for_a_server().server_context(tmp_path), refusal, served) as origin:
        found = crawl([origin.url + "/"] * (served + 2), by_proxy)
    assert found == [("h2", 1)] * served + [("secure", 2), ("secure", 1)]
    assert (origin.refused, len(origin.requests)) == (1, 2)
