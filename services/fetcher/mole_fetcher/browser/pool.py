"""The fetcher's one browser: started when first needed, and replaced when it dies or reaches a limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mole.errors import MoleError
from mole.runtime.metrics import Counter
from mole.settings import Settings
from mole_fetcher.browser.chromium import Chromium
from mole_fetcher.browser.launch import launch
from mole_fetcher.browser.protocol import BackgroundTasks

_STARTS = Counter("mole_fetcher_browser_starts", "Times that Chromium has been started.")


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._current: Chromium | None = None
        self._starting: asyncio.Task[None] | None = None
        self._background = BackgroundTasks()

    @asynccontextmanager
    async def browser(self) -> AsyncIterator[Chromium]:
        """For one page. A browser that is being replaced finishes the pages that it has."""
        while not (browser := self._current) or browser.needs_replacing:
            if not self._starting or self._starting.done():
                self._starting = asyncio.create_task(self._replace())
                self._starting.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._starting)
        browser.page_begins()
        try:
            yield browser
        finally:
            browser.open_pages -= 1
            if browser is not self._current:
                self._close_if_idle(browser)

    async def aclose(self) -> None:
        if self._starting:
            self._starting.cancel()
            with suppress(asyncio.CancelledError, MoleError):
                await self._starting
        self._retire()
        await self._background.finish()

    async def _replace(self) -> None:
        self._retire()
        self._current = Chromium(self._settings, *await launch(self._settings))
        _STARTS.inc()
        await self._current.prepare()

    def _retire(self) -> None:
        old, self._current = self._current, None
        if old:
            self._close_if_idle(old)

    def _close_if_idle(self, browser: Chromium) -> None:
        if not browser.open_pages:
            self._background.start(browser.aclose())
