"""The guard proxy and its route, on real sockets. Every address in here is a server of the test's own."""

import asyncio
import socket
import ssl
from contextlib import aclosing, closing, suppress
from ipaddress import ip_address
from typing import NamedTuple

import pytest

from mole.errors import Refused
from mole.settings import Settings
from mole.urls import origin_of
from mole_fetcher.http.exchange import TimedOut
from mole_fetcher.network.guard_proxy import GuardProxy
from mole_fetcher.network.upstream import Route
from tests.fetcher.network import proxies
from tests.support.origin import Reply

pytestmark = pytest.mark.timeout(30)

SPEAKS = {"http": proxies.http, "socks5": proxies.socks5, "socks5h": proxies.socks5}
OPEN = b"HTTP/1.1 200 OK\r\n\r\n"


class Result(NamedTuple):
    response: bytes
    failures: list
    asked_of_the_proxy: list


def plain(url):
    return f"GET {url}/page?a=1 HTTP/1.1\r\nHost: {url[7:]}\r\nProxy-Connection: keep-alive\r\n\r\n".encode()


def tunnel(url):
    """The request goes with it, and waits in the guard proxy until the tunnel is open."""
    inner = f"GET /page?a=1 HTTP/1.1\r\nHost: {url[7:]}\r\nConnection: close\r\n\r\n"
    return f"CONNECT {url[7:]} HTTP/1.1\r\n\r\n{inner}".encode()


both_ways = pytest.mark.parametrize("way", [plain, tunnel])


async def send(proxy_url, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", origin_of(proxy_url + "/").port)
    with closing(writer), suppress(ConnectionError):
        writer.write(request)
        return await reader.read()
    return b""


def through(request, home, proxy=None, speak=proxies.silent, tls=None, **settings):
    """In `proxy`, {} stands for the address of a server that talks as `speak` does."""

    async def run():
        failures = []
        async with proxies.serving(speak, tls) as (address, asked):
            way_out = proxy and proxy.format(address)
            route = Route(Settings.from_environment(settings), origin_of(home + "/"), way_out)
            async with aclosing(GuardProxy(route, lambda _, error: failures.append(error))) as guard_proxy:
                return Result(await send(await guard_proxy.open(), request), failures, asked)

    return asyncio.run(run())


@pytest.fixture
def home(origin):
    origin.pages["/page"] = "hello"
    return origin


@both_ways
def test_the_sources_own_site_is_reached(home, way):
    response, failures, _ = through(way(home.url), home.url)
    assert (
        response.endswith(b"\r\n\r\nhello") and response.startswith(OPEN) == (way is tunnel) and not failures
    )
    [seen] = home.requests
    assert (seen.path, seen.headers["Connection"]) == ("/page?a=1", "close")
    assert "Proxy-Connection" not in seen.headers


@both_ways
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_refused(home, new_origin, way, host):
    private = new_origin()
    response, [failure], _ = through(way(f"http://{host}:{private.server_port}"), home.url)
    assert isinstance(failure, Refused) and "not a public address" in str(failure)
    assert (response, private.requests) == (b"", [])


@both_ways
def test_an_allowed_private_address_is_reached(home, new_origin, way):
    result = through(way(home.url), new_origin().url, MOLE_ALLOW_NETWORKS=home.url[7:])
    assert result.response.endswith(b"hello")


def test_an_upgrade_to_a_websocket_goes_through(home):
    home.pages["/page"] = Reply("", status=101, headers={"Upgrade": "websocket"})
    asking = plain(home.url)[:-2] + b"Upgrade: websocket\r\nConnection: Upgrade\r\n\r\n"

    async def run():
        async with aclosing(
            GuardProxy(Route(Settings(), origin_of(home.url + "/"), None), print)
        ) as guard_proxy:
            reader, writer = await asyncio.open_connection(
                "127.0.0.1", origin_of(await guard_proxy.open() + "/").port
            )
            with closing(writer):
                writer.write(asking)
                return await reader.readuntil(b"\r\n\r\n")

    assert b"Connection: Upgrade" in asyncio.run(run())
    assert home.requests[0].headers.get_all("Connection") == ["Upgrade"]


def test_a_body_goes_on_and_an_interim_response_does_not_keep_the_connection(home):
    raw = b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\nsaved"
    home.pages["/"] = Reply(raw=raw)
    response = through(
        f"POST {home.url} HTTP/1.1\r\nContent-Length: 3\r\n\r\na=1".encode(), home.url
    ).response
    assert response == b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nsaved"
    assert [(seen.method, seen.body) for seen in home.requests] == [("POST", b"a=1")]


GARBAGE = [
    "\r\n\r\n",
    "\x16\x03\x01\x00\xff\r\n\r\n",
    "GET /page HTTP/1.1\r\nHost: {}\r\n\r\n",
    "GET http://{}/page\r\n\r\n",
    "GET http://{}/a b HTTP/1.1\r\n\r\n",
    "GET https://{}/page HTTP/1.1\r\n\r\n",
    "GET ftp://{}/page HTTP/1.1\r\n\r\n",
    "GET http:{}/page HTTP/1.1\r\n\r\n",
    "GET http:/{}/page HTTP/1.1\r\n\r\n",
    "GET http://[/ HTTP/1.1\r\n\r\n",
    "CONNECT {}99999 HTTP/1.1\r\n\r\n",
    "CONNECT : HTTP/1.1\r\n\r\n",
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    "GET http://{}/page HTTP/1.1\r\nCookie: " + "x" * 2**21,
]


def test_garbage_gets_no_response_reaches_no_server_and_leaves_the_guard_proxy_working(home, caplog):
    async def run():
        route = Route(Settings(), origin_of(home.url + "/"), None)
        async with aclosing(GuardProxy(route, lambda _, error: pytest.fail(str(error)))) as guard_proxy:
            url = await guard_proxy.open()
            for text in GARBAGE:
                assert await send(url, text.format(home.url[7:]).encode("latin-1")) == b"", text[:60]
            return await send(url, plain(home.url))

    assert asyncio.run(run()).endswith(b"hello")
    assert home.paths() == ["/page?a=1"] and not caplog.records


@both_ways
@pytest.mark.parametrize("scheme", [None, *SPEAKS])
def test_a_server_or_proxy_that_is_down_is_tried_again(home, way, scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        url = home.url if scheme else f"http://{address}"
        response, [failure], _ = through(way(url), url, scheme and f"{scheme}://{address}")
    assert failure.retry and ("through the proxy" in str(failure)) == bool(scheme)
    assert (response, home.requests) == (b"", [])


@both_ways
@pytest.mark.parametrize("scheme", SPEAKS)
def test_a_proxy_gets_its_credentials_and_the_site_does_not(home, way, scheme):
    url = f"http://localhost:{home.server_port}"
    response, failures, [host] = through(way(url), url, f"{scheme}://{proxies.IN_A_URL}@{{}}", SPEAKS[scheme])
    assert response.endswith(b"\r\n\r\nhello") and b"Via" not in response and not failures
    assert ip_address(host).is_loopback if scheme == "socks5" else host == "localhost"
    [seen] = home.requests
    assert seen.path == "/page?a=1" and "Proxy-Authorization" not in seen.headers


@both_ways
def test_an_https_proxy_must_have_a_certificate_that_is_trusted(home, way, certificate, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    arguments = way(home.url), home.url, f"https://{proxies.IN_A_URL}@{{}}", proxies.http, tls
    assert "certificate" in str(through(*arguments).failures[0]) and not home.requests
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
    assert through(*arguments).response.endswith(b"hello")


@both_ways
@pytest.mark.parametrize("scheme", SPEAKS)
def test_the_guard_holds_behind_a_proxy(home, new_origin, way, scheme):
    proxy = f"{scheme}://{proxies.IN_A_URL}@{{}}"
    response, [failure], asked = through(way(home.url), new_origin().url, proxy, SPEAKS[scheme])
    assert isinstance(failure, Refused) and (response, asked, home.requests) == (b"", [], [])


@both_ways
@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("credentials", ["me:hunter2@", "me@", ""])
def test_wrong_credentials_are_blamed_on_the_proxy_and_not_shown(home, way, scheme, credentials):
    response, [failure], _ = through(way(home.url), home.url, f"{scheme}://{credentials}{{}}", SPEAKS[scheme])
    assert "through the proxy" in str(failure) and "hunter2" not in str(failure)
    assert ("407" if scheme == "http" else "authentication") in str(failure)
    assert (response, home.requests) == (b"", [])


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize(
    "reply", [b"", b"\5", b"SSH-2.0-x\r\n\r\n", b"HTTP/1.1 502 No\r\n\r\n", b"x" * 2**17], ids=range(5)
)
def test_a_proxy_that_opens_no_tunnel_is_blamed(home, scheme, reply):
    response, [failure], _ = through(tunnel(home.url), home.url, scheme + "://{}", proxies.answering(reply))
    assert response == b"" and failure.retry and "through the proxy" in str(failure)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_never_answers_times_out(home, scheme):
    _, [failure], _ = through(tunnel(home.url), home.url, scheme + "://{}", MOLE_CONNECT_TIMEOUT="1s")
    assert isinstance(failure, TimedOut) and "MOLE_CONNECT_TIMEOUT" in str(failure)


def test_a_bad_proxy_url_is_refused_and_not_shown():
    with pytest.raises(Refused, match="its proxy is not an http") as refusal:
        Route(Settings(), None, "socks4://me:hunter2@127.0.0.1:1")
    assert "hunter2" not in str(refusal.value)
