"""Huge and endless bodies hold up neither the event loop nor another site, and do not pile up in memory."""

import asyncio
import gzip
import itertools
import threading
import tracemalloc
from collections import Counter
from contextlib import aclosing

import pytest

from mole.messages import Page
from mole.runtime.concurrency import large_body_thread
from mole.settings import Settings
from mole_fetcher.http import client
from mole_fetcher.http.backend import HttpBackend
from mole_fetcher.http.exchange import HttpResponse
from tests.support import zoo
from tests.support.fetching import order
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
        floods = asyncio.gather(*(backend.fetch(order(origin.url + "/")) for _ in range(8)))
        while not floods.done():
            passes[0] += 1
            await asyncio.sleep(0)
        return await floods

    monkeypatch.setattr(HttpResponse, "add_body", counted)
    failures = run(scenario, MOLE_MAX_BODY="12MB")
    assert all(zoo.BAD[name].reason in failure.reason for failure in failures)
    assert max(received.values()) <= most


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
