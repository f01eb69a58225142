import asyncio

import psutil

from mole.settings import Settings
from mole_admin.trial.trial import extraction_pool
from mole_processor.workers.protocol import Unreadable
from tests.support import zoo
from tests.support.pages import article
from tests.support.reading import job_and_body

ENDLESS = job_and_body("<p>" + "a" * 64, {"fields": {"x": {"select": "p", "regex": "(a+)+b"}}})
GOOD = job_and_body(article("fine"))
LARGE = job_and_body(article("fine") + f"<!--{'x' * 3_000_000}-->")


def children():
    return [
        child for child in psutil.Process().children() if "mole_processor.workers.child" in child.cmdline()
    ]


def test_a_page_that_overruns_fails_alone_and_no_child_is_left():
    async def scenario():
        async with extraction_pool(Settings(extract_timeout=0.5)) as pool:
            return await asyncio.gather(*(pool.extract(*page) for page in (GOOD, ENDLESS, GOOD, GOOD)))

    first, slow, *rest = asyncio.run(scenario())
    assert (slow.reason, slow.retry) == ("reading it took longer than 0.5s (MOLE_EXTRACT_TIMEOUT)", False)
    assert all("fine" in result.document.text for result in (first, *rest))
    assert children() == []


def test_a_killed_child_is_replaced_and_its_page_may_be_tried_again():
    async def scenario():
        async with extraction_pool(Settings()) as pool:
            await pool.extract(*GOOD)
            results = asyncio.gather(pool.extract(*ENDLESS), pool.extract(*GOOD))
            await asyncio.sleep(0.2)
            children()[0].kill()
            return await results

    killed, good = asyncio.run(scenario())
    assert killed.retry and "died" in killed.reason and "fine" in good.document.text


def test_a_death_is_blamed_on_the_page_in_hand_and_not_on_those_whose_results_died_with_it(monkeypatch):
    monkeypatch.setattr("mole_processor.workers.pool._LIGHT_SECONDS", 3600)

    async def scenario():
        async with extraction_pool(Settings()) as pool:
            await pool.extract(*GOOD)
            [child] = children()
            before = child.cpu_times().user
            results = asyncio.gather(*(pool.extract(*page) for page in (GOOD, GOOD, GOOD, ENDLESS, GOOD)))
            while child.cpu_times().user < before + 0.3:
                await asyncio.sleep(0.05)
            child.kill()
            return await results

    assert [isinstance(each, Unreadable) for each in asyncio.run(scenario())] == [0, 0, 0, 1, 0]


def test_a_page_that_takes_too_much_memory_fails_alone():
    async def scenario():
        async with extraction_pool(Settings(extract_memory=100 * 2**20)) as pool:
            greedy = job_and_body(zoo.BAD["a million links"].reply().body)
            return await asyncio.gather(*(pool.extract(*page) for page in (greedy, LARGE, GOOD)))

    greedy, *rest = asyncio.run(scenario())
    assert (greedy.reason, greedy.retry) == ("reading it took more than 100 MiB (MOLE_EXTRACT_MEMORY)", False)
    assert all("fine" in result.document.text for result in rest)


def test_slow_pages_in_every_child_do_not_hold_up_a_quick_one():
    async def scenario():
        async with extraction_pool(Settings(extract_timeout=3600)) as pool:
            ended = []
            for _ in range(100):
                pool.submit(*ENDLESS, lambda result, _: ended.append(result))
            return await pool.extract(*GOOD), ended

    good, ended = asyncio.run(scenario())
    assert "fine" in good.document.text and ended == []


def test_one_child_reads_all_pages_until_one_has_to_wait_long(monkeypatch):
    monkeypatch.setattr("mole_processor.workers.pool._LIGHT_SECONDS", 3600)

    async def scenario(worth_a_child, first):
        monkeypatch.setattr("mole_processor.workers.pool._WAIT_WORTH_A_CHILD", worth_a_child)
        async with extraction_pool(Settings(extract_timeout=3600)) as pool:
            pool.submit(*first, lambda *_: None)
            await asyncio.sleep(0.1)
            await asyncio.gather(*(pool.extract(*GOOD) for _ in range(100)))
            return len(children())

    assert asyncio.run(scenario(3600, GOOD)) == 1
    assert asyncio.run(scenario(0.1, ENDLESS)) > 1


def test_a_page_that_outgrows_the_light_lane_is_read_in_the_heavy_one(monkeypatch):
    monkeypatch.setattr("mole_processor.workers.pool._LIGHT_SECONDS", 0.001)

    async def scenario():
        async with extraction_pool(Settings(window_bytes=1)) as pool:
            return await pool.extract(*job_and_body(article("fine") + "<p>filler</p>" * 50_000))

    assert "fine" in asyncio.run(scenario()).document.text
