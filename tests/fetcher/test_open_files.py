import asyncio
import os
import resource
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from mole.broker.memory import MemoryBroker
from mole.messages import Failed, Page, RedirectChain, Returned
from mole.settings import Settings
from mole_fetcher import consumer
from mole_fetcher.http.backend import HttpBackend
from tests.support.command import wait_until
from tests.support.fetching import order
from tests.support.origin import Reply
from tests.support.programs import free_port


def limited(soft, hard):
    return ["/bin/sh", "-c", f'ulimit -Sn {soft}; ulimit -Hn {hard}; exec "$@"', "-"]


@contextmanager
def files_left(count):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, before)
        resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 100, before[1]))
        taken = []
        with suppress(OSError):
            while True:
                taken.append(os.open(os.devnull, os.O_RDONLY))
        for file in taken[:count]:
            os.close(file)
        for file in taken[count:]:
            stack.callback(os.close, file)
        yield


@pytest.mark.parametrize("left", [0, 1])
@pytest.mark.parametrize("lenient", [False, True], ids=["libcurl", "lenient"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_order_goes_back_when_files_run_out(origin, caplog, monkeypatch, left, lenient, host):
    monkeypatch.setattr(consumer, "_WAIT_FOR_FILES", 0)
    origin.pages["/"] = "fine"
    url, closed = f"http://{host}:{origin.server_port}/", f"http://127.0.0.1:{free_port()}/"

    async def run():
        fetcher = consumer.Consumer("http", HttpBackend(Settings(), {}), MemoryBroker(), print)
        await fetcher.refresh()
        with files_left(left):
            short = await fetcher.fetch(
                order(closed.replace("127.0.0.1", host), redirects=RedirectChain(closed, 0, lenient=lenient))
            )
        outcomes = short, await fetcher.fetch(order(url)), await fetcher.fetch(order(closed))
        await fetcher.close()
        return outcomes

    assert [type(each) for each in asyncio.run(run())] == [Returned, Page, Failed]
    assert "open files (ulimit -n" in caplog.text


@pytest.mark.skipif(not psutil.LINUX, reason="it reads another process's limit")
def test_the_soft_limit_is_raised_as_far_as_the_hard_one(embedded):
    embedded.launcher = limited(256, 1000)
    service = embedded.start("console", "--port", str(free_port()))
    wait_until(lambda: "http://" in service.log)
    assert psutil.Process(service.process.pid).rlimit(psutil.RLIMIT_NOFILE) == (1000, 1000)


@pytest.mark.slow
def test_more_requests_than_the_hard_limit_allows_are_made_in_turn(embedded, origin):
    paths = [f"/{n}" for n in range(200)]
    origin.pages = {path: Reply(f"<h1>Page {path}</h1>", delay=0.3) for path in paths}
    origin.pages["/"] = "".join(f'<a href="{path}"></a>' for path in paths)
    pages = {
        "list": {"follow": {"select": "a::attr(href)", "as": "page"}},
        "page": {"fields": {"title": "h1"}},
    }
    embedded.apply({"name": "s", "url": origin.url, "pages": pages, "burst": 200, "concurrency": 200})
    embedded.launcher = limited(160, 160)
    service = embedded.start("run", "--once")
    assert service.process.wait(120) == 0 and "at most 20 requests are made at once" in service.log
    assert len(embedded.documents()) == 200 and len(origin.requests) == 202
    assert "202 requests" in service.log and "WARNING" not in service.log
