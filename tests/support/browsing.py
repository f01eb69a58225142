"""The browser backend in this process, on real Chromium."""

import asyncio
import os
import time
from contextlib import suppress

import psutil
from msgspec import structs

from mole.errors import Unavailable
from mole.messages import Order, Page, PageCursor
from mole.settings import Settings
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.trial.trial import trial_job
from mole_fetcher.browser.backend import BrowserBackend
from mole_fetcher.browser.launch import find_chromium
from tests.support.confinement import missing
from tests.support.fetching import ENVIRONMENT


def chromium():
    try:
        return find_chromium(Settings(chromium=os.environ.get("MOLE_CHROMIUM")))
    except Unavailable as error:
        missing(f"a browser: {error}")


def source_of(url, kind=None, **keys):
    pages = {"pages": {"page": kind or {}}}
    return read_source(Node.of({"name": "s", "url": url, "fetch": "browser"} | pages | keys))


def order_for(source, url=None, kind=None, within=60, page=1, **rest):
    job = trial_job(source, kind or source.first_kind, url := url or source.url)
    job = structs.replace(job, page_cursor=PageCursor(page, url) if page > 1 else None)
    return Order(job, url, time.time() + within, time.time() + within, backend="browser", **rest)


def text_of(outcome):
    assert isinstance(outcome, Page), outcome
    return outcome.body.content.decode("utf-8-sig")


class Browser:
    def __init__(self, **settings):
        self._loop = asyncio.Runner()
        self.backend = BrowserBackend(
            Settings.from_environment({"MOLE_CHROMIUM": chromium()} | settings), ENVIRONMENT
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._loop:
            self._loop.run(self.backend.aclose())

    def fetch_all(self, *orders):
        async def together():
            return await asyncio.gather(*map(self.backend.fetch, orders))

        return self._loop.run(together())

    def fetch(self, order):
        return self.fetch_all(order)[0]

    def open(self, url, kind=None, **keys):
        return self.fetch(order_for(source_of(url, kind, **keys)))


def processes_in(folder):
    """Those that name a profile in this folder, and their reapers."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if f"{folder}/mole-chromium-" in " ".join(process.cmdline()):
                found.append(process)
    return found


def main_processes(scratch):
    found = [each for each in processes_in(scratch) if "reaper.py" in " ".join(each.cmdline())]
    return [
        each for reaper in found for each in reaper.children() if "--headless" in " ".join(each.cmdline())
    ]
