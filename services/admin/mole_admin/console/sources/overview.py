"""The list of sources. It reads only those that it shows."""

from mole_admin.console.page import Page
from mole_admin.status.source_pages import page_of_sources
from mole_admin.status.status import trouble
from mole_admin.stores.source_list import count_sources

_IN_A_PAGE = 50


class Overview(Page):
    section = "Sources"
    readable = ("GET",)

    async def get(self) -> None:
        offset = self.query_number("offset", 0, most=10**9)
        found = await self.storage.read(
            page_of_sources, self.query_value("q"), self.query_value("state"), offset, _IN_A_PAGE
        )
        self.render(
            "sources/overview.html",
            status=await self.storage.with_database(trouble),
            total=await self.storage.read(count_sources),
            shown=found[:_IN_A_PAGE],
            offset=offset,
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=self.same_url(offset=offset + _IN_A_PAGE) if found[_IN_A_PAGE:] else None,
        )
