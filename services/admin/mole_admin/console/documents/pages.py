"""Search, and one document's page."""

from itertools import islice
from typing import Any

from mole.database.sources import source_names
from mole.diff.documents import compare_documents
from mole.documents import Document
from mole.errors import BadInput, MoleError, NotFound
from mole.index.highlighting import match_pattern, snippet
from mole.index.query import NOTHING
from mole.storage.storage import Storage
from mole_admin.console.page import Page
from mole_admin.documents.search import find_in_a_whole_index
from mole_admin.documents.versions import kept_bodies, read_version, versions_to_compare, with_changes
from mole_admin.web.base_handler import status_of

_IN_A_PAGE = 20
_VERSIONS = 10
_CONTEXT = 200


class Search(Page):
    section = "Search"

    async def get(self) -> None:
        problem = None
        try:
            search = await self.query_search(_IN_A_PAGE)
            hits, has_more, _ = await self.storage.with_storage(find_in_a_whole_index, search)
            query, offset, later = search.where.query, search.offset, self.later_url(search, has_more)
        except BadInput as error:
            self.set_status(status_of(error))
            hits, query, offset, later, problem = [], NOTHING, 0, None, str(error)
        pattern = match_pattern(query)
        self.render(
            "documents/search.html",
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
        number = self.query_optional_number("version")

        def read(storage: Storage, latest: Document) -> dict[str, Any]:
            version = read_version(storage.archive, latest, number)
            try:
                parts, not_kept = len(kept_bodies(storage.archive, version)), None
            except MoleError as error:  # the document is still shown if the bucket cannot be used
                parts, not_kept = 0, "Its page is not kept." if isinstance(error, NotFound) else str(error)
            kept = {"parts": parts, "not_kept": not_kept, "is_a_row": bool(version.reading.list_scope)}
            return {"document": version.document, **kept, **_versions(storage, latest, version.document)}

        self.render("documents/document.html", **await self.with_document(read))


class Changes(Page):
    section = "Search"

    async def get(self) -> None:
        old, new = self.query_optional_number("from"), self.query_optional_number("to")

        def read(storage: Storage, latest: Document) -> dict[str, Any]:
            pair = versions_to_compare(storage.archive, latest, old, new)
            return {"diff": compare_documents(*pair, _CONTEXT), **_versions(storage, latest, *pair)}

        self.render("documents/changes.html", **await self.with_document(read))


def _versions(storage: Storage, latest: Document, *chosen: Document) -> dict[str, Any]:
    """For versions.html: those around the last that is chosen, the newest first."""
    numbers = [each.version or 1 for each in chosen]
    last = min(latest.version or 1, max(numbers[-1] + _VERSIONS // 2, _VERSIONS))
    first = max(1, last - _VERSIONS)  # one more, to tell what the next has changed
    versions = islice(storage.archive.history(bytes.fromhex(latest.id), first), last - first + 1)
    return {"latest": latest, "chosen": numbers, "versions": list(with_changes(versions))[::-1][:_VERSIONS]}
