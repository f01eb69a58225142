"""Scrolling or clicking again and again, for as long as the page gives more."""

from collections.abc import Awaitable, Callable

from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.snapshots import Views
from mole_fetcher.browser.tab import Tab

_TO_THE_TOP = -(10**6)


class Stopped(Exception):
    """Before its count. What has loaded is kept."""

    def __init__(self, why: str, *, by_a_limit: bool = False) -> None:
        super().__init__(why)
        self.by_a_limit = by_a_limit


class Repeat:
    def __init__(self, tab: Tab, views: Views | None) -> None:
        self._tab = tab
        self._views = views
        self._by_screens = False
        self.done = 0

    async def run(self, times: int, act: Callable[[], Awaitable[object]]) -> None:
        if self._views:
            self._views.forget_the_last()
            await self._views.look()
        most = await self._size()
        while self.done < times:
            await self._move(act)
            self.done += 1
            grown = list(map(max, most, await self._size()))
            if grown == most and self.done < times:
                raise Stopped("since the page showed nothing new")
            most = grown

    async def scroll(self) -> None:
        """To the end. A list that drops the rows which are out of view is gone through screen by screen."""
        tab, views = self._tab, self._views
        if not self._by_screens:
            kept_before = len(views.kept) if views else 0
            await tab.call(page_scripts.SCROLL)
            if not views:
                return
            await tab.settle()
            await views.look()
            if len(views.kept) == kept_before:
                return
            self._by_screens = True
            await self._move(lambda: tab.call(page_scripts.SCROLL_BY, _TO_THE_TOP))
        for _ in range(await tab.call(page_scripts.SCROLL_BY, 0)):
            await self._move(lambda: tab.call(page_scripts.SCROLL_BY, 1))

    async def _move(self, act: Callable[[], Awaitable[object]]) -> None:
        if self._tab.is_late:
            raise Stopped("near the time limit (MOLE_FETCH_TIMEOUT)", by_a_limit=True)
        if self._views and self._views.kept and self._views.is_full:
            raise Stopped("near the size limit (MOLE_MAX_BODY)", by_a_limit=True)
        self._tab.traffic.navigation.action_begins()
        await act()
        await self._tab.settle()
        if self._views:
            await self._views.look()

    async def _size(self) -> list[int]:
        captured, rows = len(self._tab.traffic.capture or ()), self._views.rows_seen if self._views else 0
        return [*await self._tab.call(page_scripts.SIZE), captured, rows]
