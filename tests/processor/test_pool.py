import asyncio

import psutil

from mole.settings import Settings
from mole_admin.trial import extraction_pool
from tests.support.pages import article
from tests.support.reading import job_and_body

ENDLESS = job_and_body("<p>" + "a" * 64, {"fields": {"x": {"select": "p", "regex": "(a+)+b"}}})
GOOD = job_and_body(article("fine"))


def children():
    return [child for child in psutil.Process().children() if "mole_processor.child" in child.cmdline()]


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
