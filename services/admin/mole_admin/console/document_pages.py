"""Search, and one document's page."""

import re

from mole.database.sources import source_names
from mole.errors import BadInput, NotFound
from mole.index.query import match_pattern, parse_query, snippet
from mole_admin.console.page import Page
from mole_admin.web.base_handler import status_of

_IN_A_PAGE = 20


class Search(Page):
    section = "Search"

    async def get(self) -> None:
        problem = None
        try:
            hits, offset, later = await self.search_hits(_IN_A_PAGE)
        except BadInput as error:
            self.set_status(status_of(error))
            hits, offset, later, problem = [], 0, None, str(error)
        pattern = match_pattern(parse_query(self.query_value("q")))
        self.render(
            "search.html",
            names=await self.storage.read(source_names),
            chosen=self.query_values("source"),
            conditions=self.query_values("where"),
            hits=[(hit, snippet(hit, pattern)) for hit in hits],
            pattern=pattern,
            problem=problem,
            offset=offset,
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=later,
        )


class OneDocument(Page):
    section = "Search"

    async def get(self) -> None:
        wanted, found = self.query_value("id"), []
        if re.fullmatch(r"[0-9a-f]{32}", wanted):
            found = await self.storage.with_storage(
                lambda storage: storage.archive.read([bytes.fromhex(wanted)])
            )
        if not found:
            raise NotFound("there is no document with this id. It may have been deleted.")
        self.render("document.html", document=found[0])
