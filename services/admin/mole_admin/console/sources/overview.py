"""The list of sources. It reads only those that it shows."""

from itertools import chain, islice

from mole.database.engine import Connection
from mole_admin.console.page import Page
from mole_admin.status.sources import SourceHealth, health_in_turn
from mole_admin.status.status import trouble
from mole_admin.stores.source_list import count_sources, other_names, suspect_names

_IN_A_PAGE = 50


class Overview(Page):
    section = "Sources"

    async def get(self) -> None:
        offset = self.query_number("offset", 0, most=10**9)
        found = await self.storage.read(_page_of, self.query_value("q"), self.query_value("state"), offset)
        self.render(
            "sources/overview.html",
            status=await self.storage.with_database(trouble),
            total=await self.storage.read(count_sources),
            shown=found[:_IN_A_PAGE],
            offset=offset,
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=self.same_url(offset=offset + _IN_A_PAGE) if found[_IN_A_PAGE:] else None,
        )


def _page_of(connection: Connection, words: str, state: str, offset: int) -> list[SourceHealth]:
    """With one more, if there is one. The flagged come first."""
    suspects = suspect_names(connection, words) if state != "paused" else ()
    others = other_names(connection, words, only_paused=state == "paused") if state != "flagged" else ()
    groups = (others, suspects) if state == "ok" else (suspects, others)
    unread = offset if state in ("", "paused") else 0  # the other states are known only by reading
    health = health_in_turn(connection, islice(chain(*groups), unread, None), _IN_A_PAGE + 1)
    matching = (each for each in health if state in ("", each.status.state))
    return list(islice(matching, offset - unread, offset - unread + _IN_A_PAGE + 1))
