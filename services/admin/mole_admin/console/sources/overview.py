"""The list of sources. It reads only those that it shows, and those that may be flagged."""

from mole.database.engine import Connection
from mole_admin.console.page import Page
from mole_admin.status.sources import SourceHealth, read_health
from mole_admin.status.status import MOST_SUSPECTS, trouble
from mole_admin.stores.source_list import names_in_order, suspect_names, totals

_IN_A_PAGE = 50


class Overview(Page):
    section = "Sources"

    async def get(self) -> None:
        offset = self.query_number("offset", 0, most=10**9)
        found = await self.storage.read(_page_of, self.query_value("q"), self.query_value("state"), offset)
        self.render(
            "sources/overview.html",
            status=await self.storage.with_database(trouble),
            totals=await self.storage.read(totals),
            shown=found[:_IN_A_PAGE],
            offset=offset,
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=self.same_url(offset=offset + _IN_A_PAGE) if found[_IN_A_PAGE:] else None,
        )


def _page_of(connection: Connection, words: str, state: str, offset: int) -> list[SourceHealth]:
    """With one more, if there is one. The flagged come first."""
    end = offset + _IN_A_PAGE + 1
    suspects = read_health(connection, suspect_names(connection, words, MOST_SUSPECTS + offset))
    flagged = [each for each in suspects if each.status.problem]
    first = flagged if state in ("", "flagged") else []
    shown, but = first[offset:end], [each.status.name for each in flagged]
    if state == "flagged":
        return shown
    enabled = {"ok": True, "paused": False}.get(state)
    names = names_in_order(
        connection, words, enabled, but, max(offset - len(first), 0), end - offset - len(shown)
    )
    return shown + sorted(read_health(connection, names), key=lambda each: names.index(each.status.name))
