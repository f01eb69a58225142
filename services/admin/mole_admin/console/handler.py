"""The base of the console's pages and its API: the query parameters that both read."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO, TypeVar, get_args
from urllib.parse import urlencode

from tornado.iostream import StreamClosedError

from mole.archive.archive import Archive
from mole.database.engine import Session
from mole.database.sources import check_ever_existed
from mole.documents import Document
from mole.errors import BadInput, naming
from mole.index import MOST_HITS, Filter, Sort
from mole.index.conditions import parse_conditions
from mole.runtime.concurrency import in_own_thread
from mole.spec.node import Node
from mole.storage.storage import Storage
from mole.units import parse_moment
from mole_admin.console.async_storage import AsyncStorage
from mole_admin.documents.lookup import find_document
from mole_admin.documents.search import Search, read_query
from mole_admin.status.status import StageStatus
from mole_admin.tasks.why import UrlReport, explain_url
from mole_admin.web.base_handler import BaseHandler

T = TypeVar("T")
_CHUNK = 2**18


class ConsoleHandler(BaseHandler):
    @property
    def storage(self) -> AsyncStorage:
        storage: AsyncStorage = self.settings["storage"]
        return storage

    def problem_of(self, stage: StageStatus) -> str | None:
        return stage.problem if self.may_write else stage.problem_for_readers

    def same_url(self, **changes: object) -> str:
        """This request's path and query, with some parameters changed. None leaves one out."""
        query = {name: self.get_query_arguments(name) for name in self.request.query_arguments}
        query |= {name: [] if value is None else [str(value)] for name, value in changes.items()}
        pairs = [(name, value) for name, values in query.items() for value in values if value]
        return f"{self.request.path}?{urlencode(pairs)}".removesuffix("?")

    def earlier_url(self, offset: int, size: int) -> str | None:
        return self.same_url(offset=max(offset - size, 0) or None) if offset else None

    def query_values(self, name: str) -> tuple[str, ...]:
        """The values of a parameter that can be repeated."""
        return tuple(dict.fromkeys(filter(None, self.get_query_arguments(name))))

    def query_flag(self, name: str) -> bool:
        return name in self.request.query_arguments and Node(self.query_value(name) or "true", name).flag()

    def choice(self, name: str, given: str, choices: Sequence[T]) -> T:
        for choice in choices:
            if choice == given:
                return choice
        raise BadInput(f'"{name}" must be one of {", ".join(map(str, choices))}, not "{given[:40]}".')

    def query_moment(self, name: str) -> str | None:
        with naming(name):
            return parse_moment(text, time.time()) if (text := self.query_value(name)) else None

    def query_optional_number(self, name: str) -> int | None:
        return self.query_number(name, 0) if self.query_value(name) else None

    async def with_document(self, use: Callable[[Storage, Document], T]) -> T:
        """With the one that the query names."""
        named = [*self.query_values("id"), *self.query_values("url")]
        if len(named) != 1:
            raise BadInput('name one document, with either "id" or "url".')
        return await self.storage.with_storage(lambda storage: use(storage, find_document(storage, named[0])))

    async def send_file(
        self, name: str, content_type: str, write: Callable[[Storage, BinaryIO], None]
    ) -> None:
        """By way of a temporary file, so that an outage gives an error, not a file that looks whole."""
        with TemporaryFile() as file, suppress(StreamClosedError):
            await self.storage.with_storage(write, file)
            self.set_header("Content-Type", content_type)
            self.set_header("Content-Disposition", f'attachment; filename="{name}"')
            self.set_header("Content-Length", file.tell())
            file.seek(0)
            while chunk := file.read(_CHUNK):
                self.write(chunk)
                await self.flush()

    async def query_filter(self) -> Filter:
        if sources := self.query_values("source"):
            await self.storage.read(check_ever_existed, *sources)
        since, changed_since = self.query_moment("since"), self.query_moment("changed_since")
        with naming("where"):
            conditions = parse_conditions(self.query_values("where"))
        text = " ".join([*self.query_values("q"), *self.query_values("query")])
        query = await in_own_thread(partial(read_query, text, any_word=self.query_flag("any")))
        return Filter(sources, since, self.query_moment("before"), conditions, changed_since, query)

    async def query_search(self, limit: int) -> Search:
        sort = self.choice("sort", self.query_value("sort") or "relevance", get_args(Sort))
        offset = self.query_number("offset", 0, most=MOST_HITS - 1)
        return Search(await self.query_filter(), limit, offset, sort)

    def later_url(self, search: Search, has_more: bool) -> str | None:
        return self.same_url(offset=search.offset + search.limit) if has_more else None

    async def url_report(self, *, only_its_site: bool = False) -> UrlReport:
        url, user_agent = self.query_value("url"), self.storage.settings.user_agent

        def explain(session: Session, archive: Archive) -> UrlReport:
            with session.transaction(read_only=True) as connection:
                return explain_url(
                    connection, archive, url, user_agent, time.time(), only_its_site=only_its_site
                )

        if not url:
            raise BadInput('"url" is missing: /api/why?url=https://example.com/page')
        return await self.storage.with_archive(explain)
