"""The first page: what is new and what has changed, across all sources."""

import time
from typing import Any, NamedTuple

from mole.diff.documents import Diff, compare_documents
from mole.documents import Document
from mole.errors import MoleError
from mole.index import MOST_HITS, Filter
from mole.index.highlighting import match_pattern
from mole.index.query import NOTHING
from mole.storage.storage import Storage
from mole.units import format_time
from mole_admin.console.documents.base import ReaderPage
from mole_admin.console.documents.last_visit import LastVisit, Place
from mole_admin.console.page import COOKIE_OPTIONS
from mole_admin.documents.search import Search, find_in_a_whole_index
from mole_admin.status.status import trouble
from mole_admin.stores.source_list import count_sources

_IN_A_PAGE, _CHANGES_BESIDE = 25, 5
_CONTEXT = 40
_REMEMBERED_DAYS = 365


class Arrival(NamedTuple):
    story: Document
    first: int  # the archive's numbers of its first copy and its last
    last: int


class _SinceLastVisit(ReaderPage):
    section = "New"

    @property
    def _cookie(self) -> str:
        return self.session_cookie.replace("session", "visit")

    @property
    def visit(self) -> LastVisit | None:
        return LastVisit.parse(self.get_cookie(self._cookie) or "", time.time())

    def remember(self, visit: LastVisit) -> None:
        self.set_cookie(self._cookie, str(visit), expires_days=_REMEMBERED_DAYS, **COOKIE_OPTIONS)

    def get_template_namespace(self) -> dict[str, Any]:
        left_at = format_time(visit.mark.time) if (visit := self.visit) else None
        return super().get_template_namespace() | {"left_at": left_at, "pattern": match_pattern(NOTHING)}


class New(_SinceLastVisit):
    async def get(self) -> None:
        offset, visit = self.query_number("offset", 0, most=MOST_HITS - 1), self.visit
        status, problem = await self.storage.with_database(trouble), None
        try:
            arrivals, has_more = await self.storage.with_storage(_arrivals, offset)
            changes = await self.storage.with_storage(_changes, _CHANGES_BESIDE, 0)
        except MoleError as error:  # the trouble at the top is most needed now
            arrivals, has_more, changes, problem = [], False, [], str(error)
        if not (offset or problem):
            place = Place(max((each.last for each in arrivals), default=0), int(time.time()))
            self.remember(visit.having_shown(place) if visit else LastVisit(place, place))
        mark = visit.mark.number if visit else None
        fresh = [n for n, each in enumerate(arrivals, 1) if mark is not None and each.last > mark]
        self.render(
            "documents/new.html",
            status=status,
            problem=problem,
            has_sources=bool(arrivals or await self.storage.read(count_sources)),
            stories=[(each.story, mark is not None and each.first > mark) for each in arrivals],
            above_the_mark=max(fresh, default=0),
            changes=changes,
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=self.same_url(offset=offset + _IN_A_PAGE) if has_more else None,
        )


class MarkRead(_SinceLastVisit):
    readable = ("POST",)  # it only sets a cookie

    def post(self) -> None:
        if visit := self.visit:
            self.remember(visit.all_read())
        self.redirect_to("/")


class Changed(_SinceLastVisit):
    async def get(self) -> None:
        offset = self.query_number("offset", 0, most=MOST_HITS - 1)
        changes = await self.storage.with_storage(_changes, _IN_A_PAGE + 1, offset)
        self.render(
            "documents/changed.html",
            changes=changes[:_IN_A_PAGE],
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=self.same_url(offset=offset + _IN_A_PAGE) if changes[_IN_A_PAGE:] else None,
        )


def _arrivals(storage: Storage, offset: int) -> tuple[list[Arrival], bool]:
    search = Search(Filter(), _IN_A_PAGE, offset, "newest", distinct=True, seeks_copies=False)
    stories, has_more, _ = find_in_a_whole_index(storage, search)
    groups = [[bytes.fromhex(each.id) for each in (one, *getattr(one, "copies", ()))] for one in stories]
    records = storage.archive.records(key for keys in groups for key in keys)
    numbers = [[records[key].number for key in keys if key in records] or [0] for keys in groups]
    return [Arrival(one, min(own), max(own)) for one, own in zip(stories, numbers, strict=True)], has_more


def _changes(storage: Storage, most: int, offset: int) -> list[tuple[Document, Diff]]:
    return [
        (latest, compare_documents(before.document, latest, _CONTEXT))
        for latest in storage.archive.last_changed(most, offset)
        if (
            before := next(storage.archive.history(bytes.fromhex(latest.id), (latest.version or 2) - 1), None)
        )
    ]
