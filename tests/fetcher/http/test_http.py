import asyncio
import gzip
import random
import re
import socket
import ssl
import threading
import time
import zlib
from contextlib import ExitStack

import brotli
import pytest
import zstandard
from msgspec import structs

from mole import __version__
from mole.broker import Delivery
from mole.broker.memory import MemoryBroker
from mole.messages import (
    FETCH_QUEUES,
    REPORT_QUEUE,
    Failed,
    Page,
    RedirectChain,
    Redirected,
    Returned,
    Unchanged,
)
from mole.runtime.concurrency import until_first_ends
from mole.settings import Settings
from mole.spec.model import ROBOTS, Kind, Source
from mole_fetcher.service import Fetcher
from tests.support import zoo
from tests.support.fetching import PLACEHOLDER, SECRET, fetch, fetch_all, order
from tests.support.origin import Origin, Reply, redirect


def test_a_request_is_honest_and_the_next_is_conditional(origin):
    origin.pages["/"] = Reply("body", headers={"Last-Modified": "Tue, 05 Mar 2024 09:00:00 GMT"})
    page = fetch(order(origin.url + "/"))
    assert isinstance(fetch(order(origin.url + "/", validators=page.body.validators)), Unchanged)
    first, second = origin.requests
    assert first.headers["User-Agent"].startswith(f"Mole/{__version__}")
    assert (second.status, second.headers["If-Modified-Since"]) == (304, "Tue, 05 Mar 2024 09:00:00 GMT")


def test_each_of_many_sites_keeps_its_connection_between_visits():
    with ExitStack() as stack:
        origins = [stack.enter_context(Origin()) for _ in range(12)]
        fetch_all(*[order(each.url + "/") for each in origins] * 2)
    assert all(
        first.client_port == second.client_port for first, second in (each.requests for each in origins)
    )


def test_a_request_carries_nothing_over_from_the_one_before(origin):
    posting = Source("s", origin.url + "/", pages={"auto:start": Kind(body="a=1")})
    signed = Source("s", origin.url + "/", headers={"Authorization": "Bearer 1"})
    fetch_all(*(order(origin.url + "/", source) for source in (signed, None, posting, None)))
    assert [(seen.method, seen.body, seen.headers["Authorization"]) for seen in origin.requests] == [
        ("GET", b"", "Bearer 1"),
        ("GET", b"", None),
        ("POST", b"a=1", None),
        ("GET", b"", None),
    ]


def test_an_unchanged_body_is_noticed_without_validators_from_the_server(origin):
    origin.pages["/"] = Reply("body", headers={"ETag": None})
    again = order(origin.url + "/", validators=fetch(order(origin.url + "/")).body.validators)
    assert isinstance(fetch(again), Unchanged)
    origin.pages["/"] = Reply("other", headers={"ETag": None})
    assert isinstance(fetch(again), Page)


@pytest.mark.parametrize(
    ("label", "compress"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("zstd", zstandard.compress),
        ("utf-8", bytes),
    ],
)
def test_bodies_are_decompressed_within_the_limit(origin, label, compress):
    for path, size in ("/fits", 1_000_000), ("/bomb", 1_000_001):
        origin.pages[path] = Reply(compress(b"x" * size), headers={"Content-Encoding": label})
    fits, bomb = fetch_all(order(origin.url + "/fits"), order(origin.url + "/bomb"), MOLE_MAX_BODY="1MB")
    assert fits.body.content == b"x" * 1_000_000
    assert (bomb.reason, bomb.retry) == ("the body is larger than 1 MB (MOLE_MAX_BODY)", False)


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        (bytes, True),
        (lambda sent: sent + b"\n", False),
        (lambda sent: sent + gzip.compress(b""), False),
        (lambda sent: sent[:-8], False),
        (lambda sent: sent[:3] + b"\x08" + sent[4:10] + b"a file name\0" + sent[10:], False),
        (lambda sent: gzip.compress(gzip.decompress(sent), 0), False),
    ],
)
def test_gzip_is_passed_on_as_it_came_if_it_holds_only_the_page(origin, change, is_kept):
    page = b"<p>A page</p>" * 100
    sent = change(gzip.compress(page))
    origin.pages["/"] = Reply(sent, headers={"Content-Encoding": "gzip"})
    passed_on = fetch(order(origin.url + "/")).body.compressed()
    assert (passed_on.content == sent) == is_kept
    assert (passed_on.decompressed().content, passed_on.size) == (page, len(page))


def fetch_as_scheduled(url, **settings):
    outcome = fetch(order(url), **settings)
    while isinstance(outcome, Redirected):
        outcome = fetch(
            order(outcome.redirects.url, Source("s", url), redirects=outcome.redirects), **settings
        )
    return outcome


@pytest.mark.parametrize("name", zoo.SLOPPY)
def test_a_sloppy_response_is_read(origin, name):
    origin.pages["/"] = zoo.SLOPPY[name](b"<p>the body</p>")
    assert fetch_as_scheduled(origin.url + "/").body.content == b"<p>the body</p>"
    assert len(origin.requests) <= 2


@pytest.mark.parametrize("lenient", [False, True], ids=["libcurl", "lenient"])
@pytest.mark.parametrize("name", [*zoo.BAD_TO_FETCH, *zoo.CUT_SHORT])
def test_a_bad_response_fails_with_its_reason(origin, name, lenient):
    bad = (zoo.BAD_TO_FETCH | zoo.CUT_SHORT)[name]
    origin.pages["/"] = bad.reply()
    redirects = RedirectChain(origin.url + "/", 10, lenient=lenient)
    timeout = "4s" if name == "one byte a second" else "60s"
    failure = fetch(
        order(redirects.url, redirects=redirects), MOLE_FETCH_TIMEOUT=timeout, MOLE_MAX_BODY="2MB"
    )
    assert re.search(bad.reason, failure.reason)
    assert failure.may_last == (name == "one byte a second")
    assert failure.retry == (failure.may_last or name in zoo.CUT_SHORT)


def test_the_lenient_reader_sends_the_same_request_and_keeps_to_the_guard(new_origin):
    home, private = new_origin(), new_origin()
    url = home.url.replace("//", "//me:p%40ss@") + "//a%20b?q=1#part"
    source = Source("s", home.url + "/", headers={"X-Key": PLACEHOLDER})
    *_, refused = fetch_all(
        order(url, source),
        order(url, source, redirects=RedirectChain(url, 0, lenient=True)),
        order(private.url + "/", source, redirects=RedirectChain(private.url + "/", 1, lenient=True)),
    )
    strict, lenient = home.requests
    assert (lenient.path, dict(lenient.headers)) == (strict.path, {**strict.headers, "Connection": "close"})
    assert refused.refused and private.requests == []


def test_an_order_whose_time_ran_out_before_it_connected_makes_no_request(origin):
    late = order(origin.url + "/")
    for redirects in None, RedirectChain(late.url, 0, lenient=True):
        assert fetch(structs.replace(late, finish_by=time.time() - 1, redirects=redirects)).timed_out
    assert origin.requests == []


def test_a_lookup_that_hangs_counts_as_a_timeout_and_names_the_limit(origin, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait())
    url = origin.url + "/"
    failed = fetch(order(url, redirects=RedirectChain(url, 0, lenient=True)), MOLE_CONNECT_TIMEOUT="0.05s")
    released.set()
    assert failed.timed_out and failed.retry
    assert failed.reason == "could not resolve 127.0.0.1 in time (MOLE_CONNECT_TIMEOUT)"


def test_large_bodies_arrive_whole_when_they_must_wait_on_disk(origin):
    origin.pages["/"] = body = random.Random(0).randbytes(3_000_000)
    assert fetch(order(origin.url + "/"), MOLE_WINDOW_BYTES="1KB").body.content == body


@pytest.mark.parametrize(
    ("encoding", "label"), [("utf-8", ""), ("utf-8-sig", ""), ("utf-16", ""), ("gbk", "; charset=gbk")]
)
def test_robots_txt_is_decoded_as_a_page_is(origin, encoding, label):
    rules = "User-agent: *\nDisallow: /河湾"
    origin.pages["/robots.txt"] = Reply(
        rules.encode(encoding), headers={"Content-Type": "text/plain" + label}
    )
    robots = order(origin.url + "/robots.txt")
    assert fetch(structs.replace(robots, job=structs.replace(robots.job, kind=ROBOTS))).text == rules


def test_a_slow_response_names_the_limit(origin):
    origin.pages["/"] = Reply("late", delay=30)
    failure = fetch(order(origin.url + "/"), MOLE_FETCH_TIMEOUT="0.3s")
    assert failure.timed_out and failure.retry and "0.3s (MOLE_FETCH_TIMEOUT)" in failure.reason


@pytest.mark.parametrize(("status", "retry"), [(404, False), (304, False), (429, True), (503, True)])
def test_statuses(origin, status, retry):
    origin.pages["/"] = Reply(status=status, headers={"Retry-After": "7"})
    failure = fetch(order(origin.url + "/"))
    assert (failure.status, failure.retry, failure.retry_after) == (status, retry, 7)


def test_one_order_makes_one_request_even_if_a_kept_connection_is_dropped(origin):
    origin.pages |= {"/": "fine", "/drop": Reply(raw=b"")}
    _, failure = fetch_all(order(origin.url + "/"), order(origin.url + "/drop"))
    assert failure.retry and origin.paths() == ["/", "/drop"]


def test_a_redirect_is_reported_with_its_cookies_which_go_only_where_they_belong(origin):
    origin.pages["/a/start"] = redirect("next", **{"Set-Cookie": "seen=1; Path=/a"})
    redirects = fetch(order(origin.url + "/a/start")).redirects
    assert origin.paths() == ["/a/start"] and redirects.url == origin.url + "/a/next"
    fetch_all(order(redirects.url, redirects=redirects), order(origin.url + "/b", redirects=redirects))
    assert [seen.headers["Cookie"] for seen in origin.requests] == [None, "seen=1", None]


def test_redirects_are_limited_in_number_and_scheme(origin):
    origin.pages |= {"/": redirect("/"), "/file": redirect("file:///nowhere")}
    redirects = fetch(order(origin.url + "/"), MOLE_MAX_REDIRECTS="1").redirects
    assert (
        "MOLE_MAX_REDIRECTS"
        in fetch(order(redirects.url, redirects=redirects), MOLE_MAX_REDIRECTS="1").reason
    )
    assert "not an http or https URL" in fetch(order(origin.url + "/file")).reason


def test_a_private_server_is_refused_even_on_a_connection_that_another_source_opened(new_origin):
    home, private = new_origin(), new_origin()
    private.pages["/"] = "private"
    stranger = order(private.url + "/", Source("s", home.url + "/"))
    outcomes = fetch_all(stranger, order(private.url + "/"), stranger)
    assert [type(outcome) for outcome in outcomes] == [Failed, Page, Failed] and len(private.requests) == 1
    for failure in outcomes[0], outcomes[2]:
        assert f"MOLE_ALLOW_NETWORKS=127.0.0.1:{private.server_port}" in failure.reason and not failure.retry
    assert isinstance(fetch(stranger, MOLE_ALLOW_NETWORKS=f"127.0.0.1:{private.server_port}"), Page)


def test_a_proxy_is_used_only_if_mole_is_told_and_the_guard_still_holds(new_origin, monkeypatch):
    home, proxy, private = new_origin(), new_origin(), new_origin()
    home.pages["/"], proxy.pages[home.url + "/"] = "direct", "proxied"
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert fetch(order(home.url + "/")).body.content == b"direct"
    assert fetch(order(home.url + "/"), MOLE_PROXY=proxy.url).body.content == b"proxied"
    refused = fetch(order(private.url + "/", Source("s", home.url + "/")), MOLE_PROXY=proxy.url)
    assert "not a public address" in refused.reason and len(proxy.requests) == 1


def test_secrets_go_to_the_sources_origin_and_hosts_alone(new_origin):
    home, friend, stranger = origins = [new_origin() for _ in range(3)]
    headers = {"X-Key": f"Bearer {PLACEHOLDER}", "X-Plain": "1"}
    source = Source("s", home.url + "/", headers=headers, hosts=(f"127.0.0.1:{friend.server_port}",))
    fetch_all(
        *(order(f"{each.url}/?k={PLACEHOLDER}", source) for each in origins), MOLE_ALLOW_NETWORKS="127.0.0.1"
    )
    for [seen] in home.requests, friend.requests:
        assert (seen.headers["X-Key"], seen.path) == (f"Bearer {SECRET}", "/?k=s3cr3t%2Fvalue%2B1")
    [seen] = stranger.requests
    assert (seen.headers["X-Key"], seen.headers["X-Plain"], seen.path) == (None, "1", f"/?k={PLACEHOLDER}")


def test_an_echoed_secret_comes_back_as_its_placeholder(origin):
    origin.pages |= {
        "/echo": lambda seen: f"{SECRET} {seen.path}",
        "/move": lambda seen: redirect("/to" + seen.path),
    }
    page, moved = fetch_all(*(order(f"{origin.url}/{path}?k={PLACEHOLDER}") for path in ("echo", "move")))
    assert page.body.content.decode() == f"{PLACEHOLDER} /echo?k={PLACEHOLDER}"
    assert isinstance(moved, Redirected) and moved.redirects.url == f"{origin.url}/to/move?k={PLACEHOLDER}"


def test_a_missing_secret_is_named_and_nothing_is_sent(origin):
    assert "MOLE_SECRET_UNSET is not set" in fetch(order(origin.url + "/?k=${MOLE_SECRET_UNSET}")).reason
    assert origin.requests == []


def test_certificates_are_checked(certificate, monkeypatch):
    context, origin = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Origin()
    context.load_cert_chain(*certificate)
    origin.socket, origin.pages["/"] = context.wrap_socket(origin.socket, server_side=True), "secure"
    with origin:
        secure = order(origin.url.replace("http", "https") + "/")
        both_ways = secure, structs.replace(secure, redirects=RedirectChain(secure.url, 0, lenient=True))
        assert ["certificate" in failure.reason for failure in fetch_all(*both_ways)] == [True, True]
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
        assert [page.body.content for page in fetch_all(*both_ways)] == [b"secure", b"secure"]


def test_a_late_or_redelivered_order_is_not_fetched(origin):
    async def scenario():
        broker, reports = MemoryBroker(), asyncio.Queue()
        fetcher = Fetcher(Settings(), broker)
        broker.consume(REPORT_QUEUE, reports.put_nowait, 10)
        fetcher._receive(Delivery(order(origin.url + "/again"), lambda: None, redelivered=True))
        await broker.publish(FETCH_QUEUES["http"], [order(origin.url + "/late", start_in=-1)])

        async def expect_it_back():
            assert [type(report) for report in (await reports.get()).message.reports] == [Returned]
            await fetcher.drain()

        await until_first_ends(fetcher.run(), expect_it_back())

    asyncio.run(scenario())
    assert origin.requests == []


def test_a_refusal_that_is_a_bot_challenge_says_so(origin):
    origin.pages["/header"] = Reply(status=403, headers={"Cf-Mitigated": "challenge"})
    origin.pages["/body"] = Reply("<script>window._cf_chl_opt = {}</script>", status=503)
    origin.pages["/plain"] = Reply("Forbidden", status=403)
    origin.pages["/cut"] = Reply("<html><meta", status=403)
    failures = fetch_all(*(order(origin.url + path) for path in origin.pages))
    assert ["bot challenge" in failure.reason for failure in failures] == [True, True, False, False]
