"""Scrolling or clicking again and again, for as long as the page gives more."""

from collections.abc import Awaitable, Callable

from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.snapshots import Snapshots
from mole_fetcher.browser.tab import Tab

_TO_THE_TOP = -(10**6)


class Stopped(Exception):
    """Before its count. What has loaded is kept."""

    def __init__(self, why: str, *, by_a_limit: bool = False) -> None:
        super().__init__(why)
        self.by_a_limit = by_a_limit


class Repeat:
    def __init__(self, tab: Tab, snapshots: Snapshots | None) -> None:
        self._tab = tab
        self._snapshots = snapshots
        self._by_screens = False
        self.done = 0

    async def run(self, times: int, act: Callable[[], Awaitable[object]]) -> None:
        if self._snapshots:
            self._snapshots.forget_the_last()
            await self._snapshots.update()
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
        tab, snapshots = self._tab, self._snapshots
        if not self._by_screens:
            kept_before = len(snapshots.kept) if snapshots else 0
            await tab.call(page_scripts.SCROLL)
            if not snapshots:
                return
            await tab.settle()
            await snapshots.update()
            if len(snapshots.kept) == kept_before:
                return
            self._by_screens = True
            await self._move(lambda: tab.call(page_scripts.SCROLL_BY, _TO_THE_TOP))
        for _ in range(await tab.call(page_scripts.SCROLL_BY, 0)):
            await self._move(lambda: tab.call(page_scripts.SCROLL_BY, 1))

    async def _move(self, act: Callable[[], Awaitable[object]]) -> None:
        if self._tab.is_late:
            raise Stopped("near the time limit (MOLE_FETCH_TIMEOUT)", by_a_limit=True)
        if self._snapshots and self._snapshots.kept and self._snapshots.is_full:
            raise Stopped("near the size limit (MOLE_MAX_BODY)", by_a_limit=True)
        self._tab.interceptor.navigation.action_begins()
        await act()
        await self._tab.settle()
        if self._snapshots:
            await self._snapshots.update()

    async def _size(self) -> list[int]:
        captured = len(self._tab.interceptor.capture or ())
        rows = self._snapshots.rows_seen if self._snapshots else 0
        return [*await self._tab.call(page_scripts.SIZE), captured, rows]
