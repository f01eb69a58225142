"""Keeping the page as it was before it dropped rows, as a pager or a virtualised list does."""

from contextlib import suppress
from typing import NamedTuple

from mole.spec.model import Kind
from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.protocol import ProtocolError
from mole_fetcher.browser.tab import Tab


class Snapshot(NamedTuple):
    address: str
    markup: str
    rows: frozenset[str] = frozenset()


class Snapshots:
    def __init__(self, tab: Tab, kind: Kind, most_bytes: int) -> None:
        each = None if kind.capture or kind.unwrap else kind.each
        self._tab = tab
        self._selector = each and (
            page_scripts.selector(each.select) if each.select else each.xpath and {"xpath": each.xpath}
        )
        self._most_bytes = most_bytes
        self._last = Snapshot("", "")
        self._kept_rows: set[str] = set()
        self._kept_bytes = 0
        self.kept: list[Snapshot] = []

    @property
    def rows_seen(self) -> int:
        return len(self._kept_rows | self._last.rows)

    @property
    def is_full(self) -> bool:
        """It leaves room for the last snapshot and the one before."""
        return self._kept_bytes + 3 * len(self._last.markup.encode(errors="replace")) > self._most_bytes

    def forget_the_last(self) -> None:
        """Rows that go between two repeated actions, as by a filter, are meant to go."""
        self._last = Snapshot("", "")

    async def update(self) -> None:
        if not self._selector:
            return
        with suppress(ProtocolError):  # between two pages
            address, markup = await self._tab.call(page_scripts.MARKUP, self._most_bytes)
            rows = frozenset(await self._tab.call(page_scripts.ROWS, self._selector))
            if self._last.rows - rows - self._kept_rows:
                self.kept.append(self._last)
                self._kept_rows |= self._last.rows
                self._kept_bytes += len(self._last.markup.encode(errors="replace"))
            self._last = Snapshot(address, markup or "", rows)
