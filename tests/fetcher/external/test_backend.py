"""The external backend in this process, with the test as its worker."""

import asyncio
import gzip
import time
from base64 import b64encode

import msgspec
import pytest

from mole.broker.memory import MemoryBroker
from mole.decoding import decode
from mole.messages import FETCH_QUEUES, HEARTBEAT_QUEUE, REPORT_QUEUE, Redirected, Returned
from mole.settings import Settings
from mole.spec.model import Source
from mole_fetcher.external import presence
from mole_fetcher.external.backend import ExternalBackend
from mole_fetcher.external.formats import read_results
from mole_fetcher.service import Fetcher
from tests.support.fetching import ENVIRONMENT, PLACEHOLDER, SECRET, order

URL = "http://127.0.0.1:9/page"  # nothing is ever sent there
SIGNED = Source("s", URL, headers={"X-Key": PLACEHOLDER})


def result(task, **fields):
    return read_results(msgspec.json.encode({"lease": task.lease, **fields}))[0]


def exchange(one, answer, environment=(), **settings):
    """The task, and what its order comes to. `answer` is a result's fields, or gives them for the task."""

    async def run():
        external = ExternalBackend(Settings.from_environment(settings), dict(environment))
        fetching = asyncio.create_task(external.fetch(one))
        [task] = await external.lease(5, 10)
        assert external.accept(result(task, **(answer(task) if callable(answer) else answer)))
        return task, await fetching

    return asyncio.run(run())


def test_a_redirect_goes_back_to_the_scheduler_with_its_cookies():
    headers = {"location": "/新", "Set-Cookie": ["a=1", "b=2\r\nX-Added: 1"]}
    _, outcome = exchange(order(URL), {"status": 302, "headers": headers})
    assert isinstance(outcome, Redirected) and outcome.redirects.url == "http://127.0.0.1:9/%E6%96%B0"
    assert [value for _, value in outcome.redirects.cookies] == ["a=1", "b=2  X-Added: 1"]


def test_retry_after_is_obeyed_even_if_the_error_page_is_too_large():
    answer = {"status": 429, "headers": {"Retry-After": "90"}, "body": "x" * 2000}
    _, outcome = exchange(order(URL), answer, MOLE_MAX_BODY="1000")
    assert (outcome.status, outcome.retry, outcome.retry_after) == (429, True, 90)


@pytest.mark.parametrize("body", [b"x" * 1001, gzip.compress(b"x" * 1001, mtime=0)], ids=["plain", "gzip"])
def test_a_body_past_the_limit_fails_the_task(body):
    answer = {"status": 200, "headers": {"Content-Encoding": "gzip"}, "body_base64": b64encode(body).decode()}
    task, outcome = exchange(order(URL), answer, MOLE_MAX_BODY="1000")
    assert task.max_body == 1000 and "MOLE_MAX_BODY" in outcome.reason and not outcome.retry


def test_text_is_not_decoded_a_second_time():
    answer = {"status": 200, "headers": {"Content-Type": "text/html; charset=gbk"}, "body": "<p>新闻"}
    body = exchange(order(URL), answer)[1].body
    assert decode(body.content, body.content_type, "gbk").text == "<p>新闻"


def test_a_workers_error_is_tried_again():
    _, outcome = exchange(order(URL), {"error": "too\0\nslow", "timed_out": True})
    assert (outcome.reason, outcome.retry, outcome.timed_out) == ("the worker reports: too slow", True, True)


def test_a_secret_goes_out_as_a_word_and_its_echoes_are_masked():
    def echo(task):
        return {"status": 200, "body": f"{task.headers['X-Key']} {SECRET}"}

    task, outcome = exchange(order(URL, SIGNED), echo, ENVIRONMENT)
    assert task.secrets == {"MOLE_SECRET_KEY": task.headers["X-Key"]} and SECRET not in repr(task)
    assert decode(outcome.body.content).text == f"{PLACEHOLDER} {PLACEHOLDER}"
    assert outcome.body.secrets == ("MOLE_SECRET_KEY",)


def test_another_origin_gets_no_secret():
    elsewhere = order(f"http://127.0.0.1:10/?key={PLACEHOLDER}", SIGNED)
    task, _ = exchange(elsewhere, {"status": 200}, MOLE_ALLOW_NETWORKS="127.0.0.1:10")
    assert not task.secrets and "X-Key" not in task.headers


def test_a_link_to_a_private_address_never_reaches_a_worker(origin):
    link = order(f"http://localhost:{origin.server_port}/", Source("s", URL))
    outcome = asyncio.run(ExternalBackend(Settings()).fetch(link))
    assert outcome.refused and "is not a public address" in outcome.reason


def test_an_order_that_nobody_takes_in_time_is_returned():
    async def run():
        external = ExternalBackend(Settings())
        assert isinstance(await external.fetch(order(URL, start_in=0.05)), Returned)
        assert await external.lease(1, 0) == []

    asyncio.run(run())


def test_a_task_with_no_result_times_out_and_its_lease_goes_stale():
    async def run():
        external = ExternalBackend(Settings())
        fetching = asyncio.create_task(
            external.fetch(msgspec.structs.replace(order(URL), finish_by=time.time() + 1))
        )
        [task] = await external.lease(1, 10)
        outcome = await fetching
        assert outcome.timed_out and outcome.retry and "MOLE_FETCH_TIMEOUT" in outcome.reason
        assert not external.accept(result(task, status=200))

    asyncio.run(run())


class Bench:
    """A fetcher with that backend alone, and what the scheduler would get from it."""

    async def __aenter__(self):
        self.broker, self.external = MemoryBroker(), ExternalBackend(Settings())
        self.fetcher = Fetcher(Settings(), self.broker, (), self.external)
        self.reports, self.slots = [], []
        self.broker.consume(REPORT_QUEUE, lambda each: self.reports.extend(each.message.reports), 100)
        self.broker.consume(HEARTBEAT_QUEUE, lambda each: self.slots.append(each.message.slots), 100)
        self._running = asyncio.create_task(self.fetcher.run())
        await self.until(lambda: self.slots)
        return self

    async def __aexit__(self, *_):
        self._running.cancel()
        await self.fetcher.close()

    async def send(self, *numbers):
        one = order(URL, start_in=60, backend="external")
        jobs = [msgspec.structs.replace(one.job, task=number) for number in numbers]
        await self.broker.publish(
            FETCH_QUEUES["external"], [msgspec.structs.replace(one, job=job) for job in jobs]
        )

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                await asyncio.sleep(0.01)


def test_slots_are_offered_only_while_there_is_a_worker(monkeypatch):
    monkeypatch.setattr(presence, "_GONE_AFTER", 1)

    async def run():
        async with Bench() as bench:
            assert bench.slots == [{}]
            await bench.external.lease(1, 0)
            await bench.until(lambda: bench.slots[-1].get("external"))
            await bench.send(1)
            await bench.until(lambda: bench.reports and not bench.slots[-1])
            assert [type(each) for each in bench.reports] == [Returned]

    asyncio.run(run())


def test_stopping_does_not_free_the_slot_of_a_request_that_a_worker_may_be_making():
    async def run():
        async with Bench() as bench:
            await bench.send(1, 2)
            await bench.external.lease(1, 10)
            waiting = {1, 2} - bench.external.leased_tasks()
            await bench.fetcher.drain()
            assert len(waiting) == 1 and [each.task for each in bench.reports] == list(waiting)

    asyncio.run(run())
