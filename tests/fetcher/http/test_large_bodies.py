"""Huge and endless bodies hold up neither the event loop nor another site, and do not pile up in memory."""

import asyncio
import gzip
import itertools
import threading
import time
import tracemalloc
from collections import Counter
from contextlib import aclosing

import pytest
from msgspec import structs

from mole.messages import Page
from mole.runtime.concurrency import large_body_thread
from mole.settings import Settings
from mole_fetcher.http import client, curl_transfer
from mole_fetcher.http.backend import HttpBackend
from mole_fetcher.http.curl_multi import CurlMulti
from mole_fetcher.http.exchange import HttpResponse
from tests.support import zoo
from tests.support.fetching import fetch_all, order
from tests.support.origin import Reply

MIB = 2**20


def run(scenario, **settings):
    async def with_backend():
        async with aclosing(HttpBackend(Settings.from_environment(settings), {})) as backend:
            return await scenario(backend)

    return asyncio.run(with_backend())


@pytest.mark.parametrize(
    ("name", "measure", "most"),
    [("an endless body", len, 2.2 * MIB), ("endless tiny chunks", lambda _: 1, 25_000)],
    ids=["bytes", "chunks"],
)
def test_a_flood_gets_only_so_much_of_each_pass_of_the_loop(origin, monkeypatch, name, measure, most):
    origin.pages["/"] = zoo.BAD[name].reply()
    received, passes, add_body = Counter(), [0], HttpResponse.add_body

    def counted(response, chunk):
        received[id(response), passes[0]] += measure(chunk)
        add_body(response, chunk)

    async def scenario(backend):
        floods = asyncio.gather(*(backend.fetch(order(origin.url + "/")) for _ in range(3)))
        while not floods.done():
            passes[0] += 1
            await asyncio.sleep(0)
        return await floods

    monkeypatch.setattr(HttpResponse, "add_body", counted)
    failures = run(scenario, MOLE_MAX_BODY="12MB")
    assert all(zoo.BAD[name].reason in failure.reason for failure in failures)
    assert max(received.values()) <= most


@pytest.mark.parametrize("head", [b"Content-Length: %d", b"X-Until-Closed: %d"])
def test_a_body_is_whole_wherever_its_turn_ends_and_the_next_request_is_not_paused(origin, monkeypatch, head):
    monkeypatch.setattr(curl_transfer, "_BYTES_IN_A_TURN", 1)
    bodies = [bytes([size % 256]) * size for size in (1, 2**14, 2**14 + 1, 2**17 + 7, 3 * 2**17)]
    for n, body in enumerate(bodies):
        start = b"HTTP/1.1 200 OK\r\nConnection: close\r\n%s\r\n\r\n" % (head % len(body))
        origin.pages[f"/{n}"] = Reply(raw=start + body)
    pages = fetch_all(*(order(origin.url + path) for path in origin.pages))
    assert [page.body.content for page in pages] == bodies


def test_a_transfer_that_times_out_while_paused_does_not_pause_the_next(origin, monkeypatch):
    origin.pages |= {"/endless": zoo.BAD["an endless body"].reply(), "/": "fine"}
    monkeypatch.setattr(CurlMulti, "_resume_one", lambda multi: multi._paused.clear())
    brief = structs.replace(order(origin.url + "/endless"), finish_by=time.time() + 1)
    failure, page = fetch_all(brief, order(origin.url + "/"))
    assert failure.timed_out and page.body.content == b"fine"


def test_a_large_page_waits_for_one_bomb_of_another_site_and_not_for_all(new_origin, monkeypatch):
    bombs, healthy = new_origin(), new_origin()
    bombs.pages["/"], healthy.pages["/"] = zoo.BAD["a gzip bomb"].reply(), _inflating_to(2 * MIB)
    tried, decompress, all_wait = itertools.count(1), client.decompress, threading.Event()

    def counted(*arguments):
        if next(tried) == 6:  # each is first tried as a small body
            all_wait.set()
        return decompress(*arguments)

    async def scenario(backend):
        blocker = asyncio.create_task(large_body_thread().call(lambda: all_wait.wait(60)))
        fetches = [backend.fetch(order(each.url + "/")) for each in [bombs] * 5 + [healthy]]
        outcomes = [await each for each in asyncio.as_completed(fetches)]
        await blocker
        return outcomes

    monkeypatch.setattr(client, "decompress", counted)
    assert Page in map(type, run(scenario, MOLE_MAX_BODY="3MB")[:2])


def test_many_bombs_and_huge_pages_take_the_memory_of_one(new_origin):
    origins = [new_origin() for _ in range(8)]
    for origin, size in zip(origins, itertools.cycle([16 * MIB, 17 * MIB])):
        origin.pages["/"] = _inflating_to(size)

    async def scenario(backend):
        async def kind_of_outcome(origin):
            return type(await backend.fetch(order(origin.url + "/"))).__name__

        return await asyncio.gather(*map(kind_of_outcome, origins))

    tracemalloc.start()
    try:
        assert run(scenario, MOLE_MAX_BODY="16MiB") == ["Page", "Failed"] * 4
        assert tracemalloc.get_traced_memory()[1] < 2.5 * 16 * MIB  # its pieces, and the whole
    finally:
        tracemalloc.stop()


def _inflating_to(size):
    return Reply(gzip.compress(bytes(size), 1), headers={"Content-Encoding": "gzip"})
