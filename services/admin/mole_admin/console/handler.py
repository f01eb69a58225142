"""What the console's pages and its API both ask of a request."""

import time
from urllib.parse import urlencode

from mole.database.engine import Connection, Session
from mole.database.sources import check_ever_existed
from mole.documents import Document
from mole.errors import BadInput, naming
from mole.index import MOST_HITS, Filter, Index
from mole.index.conditions import parse_conditions
from mole.units import parse_moment
from mole_admin.console.async_storage import Stores
from mole_admin.documents.search import find_documents
from mole_admin.tasks.why import UrlReport, explain_url
from mole_admin.web.base_handler import Guarded


class Handler(Guarded):
    @property
    def stores(self) -> Stores:
        stores: Stores = self.settings["stores"]
        return stores

    def same_url(self, **changes: object) -> str:
        """This request's path and query, with some parameters changed. None leaves one out."""
        query = {name: self.get_query_arguments(name) for name in self.request.query_arguments}
        query |= {name: [] if value is None else [str(value)] for name, value in changes.items()}
        pairs = [(name, value) for name, values in query.items() for value in values if value]
        return f"{self.request.path}?{urlencode(pairs)}".removesuffix("?")

    def earlier_url(self, offset: int, size: int) -> str | None:
        return self.same_url(offset=max(offset - size, 0) or None) if offset else None

    def asked_all(self, name: str) -> tuple[str, ...]:
        """The values of a parameter that can be repeated."""
        return tuple(dict.fromkeys(filter(None, self.get_query_arguments(name))))

    async def asked_filter(self) -> Filter:
        sources, since = self.asked_all("source"), self.asked("since")

        def check(connection: Connection) -> None:
            for name in sources:
                check_ever_existed(connection, name)

        if sources:
            await self.stores.read(check)
        with naming("since"):
            start = parse_moment(since, time.time()) if since else None
        with naming("where"):
            conditions = parse_conditions(self.asked_all("where"))
        return Filter(sources, start, conditions=conditions)

    async def asked_hits(self, limit: int) -> tuple[list[Document], int, str | None]:
        """A page of hits, its offset, and the URL of the next page."""
        text, where = self.asked("q"), await self.asked_filter()
        offset = self.asked_number("offset", 0, most=MOST_HITS - 1)
        hits = await self.stores.with_index(
            lambda index: find_documents(index, text, where, limit + 1, offset)
        )
        return hits[:limit], offset, self.same_url(offset=offset + limit) if len(hits) > limit else None

    async def asked_story(self) -> UrlReport:
        url, user_agent = self.asked("url"), self.stores.settings.user_agent

        def tell(session: Session, index: Index) -> UrlReport:
            with session.transaction(read_only=True) as connection:
                return explain_url(connection, index, url, user_agent, time.time())

        if not url:
            raise BadInput('"url" is missing: /api/why?url=https://example.com/page')
        return await self.stores.with_both(tell)
