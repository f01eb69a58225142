"""The routes that search, follow and delete documents."""

from collections.abc import Sequence
from itertools import islice

from mole.documents import Document
from mole.errors import BadInput, naming
from mole.index import Filter
from mole.index.facets import FACETS, Counting, parse_utc_offset
from mole.index.highlighting import match_pattern, snippet
from mole.runtime.concurrency import in_own_thread
from mole.storage.storage import Storage
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.documents.changes import page_of_changes
from mole_admin.documents.delete import check_ids, delete_matching, matching_documents
from mole_admin.documents.search import find_in_a_whole_index
from mole_admin.documents.structured_text import with_markdown

FILTERS = "q query source since before changed_since where distinct markdown"
_MOST_EXAMPLES = 100


class _WithDocuments(Api):
    readable = ("GET",)

    async def as_asked(self, documents: list[Document]) -> Sequence[object]:
        if not self.query_flag("markdown"):
            return documents
        return await self.storage.with_storage(lambda storage: list(with_markdown(storage, documents)))


class Search(_WithDocuments):
    @operation(
        "Search the documents. With no query, the newest",
        f"{FILTERS} any sort limit offset count count_by utc_offset json",
        command="search",
        answer={
            "documents": [Document],
            "snippets": dict[str, str],
            "total": int,
            "counts": dict[str, dict[str, int]],
            "next": str,
        },
    )
    async def get(self) -> None:
        limit = self.query_limit(10)
        search = await self.query_search(0 if self.query_flag("count") else limit)
        search = search._replace(counting=self._counting(limit), distinct=self.query_flag("distinct"))
        hits, has_more, counts = await self.storage.with_storage(find_in_a_whole_index, search)
        assert counts

        def snippets() -> dict[str, str]:
            pattern = match_pattern(search.where.query)
            return {hit.id: snippet(hit, pattern) for hit in hits}

        answer = {"documents": await self.as_asked(hits), "snippets": await in_own_thread(snippets)}
        self.write_json(
            answer | {"total": counts.total, "counts": counts.by}, self.later_url(search, has_more)
        )

    def _counting(self, most: int) -> Counting:
        facets = tuple(self.choice("count_by", each, FACETS) for each in self.query_values("count_by"))
        with naming("utc_offset"):
            return Counting(facets, most, parse_utc_offset(self.query_value("utc_offset") or "0"))


class Documents(_WithDocuments):
    @operation(
        "The documents that are new or have changed since a cursor",
        f"{FILTERS} after limit",
        answer={"documents": [Document], "after": int, "next": str},
    )
    async def get(self) -> None:
        where, after, limit = await self.query_filter(), self.query_number("after", 0), self.query_limit(100)
        distinct = self.query_flag("distinct")
        documents, cursor, has_more = await self.storage.with_archive(page_of_changes, where, after, limit)
        if distinct:
            documents = await self.storage.with_storage(_new_stories, documents, where)
        self.write_json(
            {"documents": await self.as_asked(documents), "after": cursor},
            self.same_url(after=cursor) if has_more else None,
        )

    @operation(
        "Delete documents, with their versions and kept responses",
        "source before id dry_run",
        command="delete",
        answer={"deleted": int, "examples": [{"id": str, "url": str | None, "title": str | None}]},
    )
    async def delete(self) -> None:
        # An empty variable in a script must not widen what is deleted.
        if empty := [
            name
            for name in self.request.query_arguments
            if "" in self.get_query_arguments(name) and name != "dry_run"
        ]:
            raise BadInput(f'"{empty[0]}" is empty. Nothing was deleted.')
        where, ids = await self.query_filter(), self.query_values("id")
        if not (where.sources or where.before or ids):
            raise BadInput('say which documents, with "source", "before" or "id".')
        check_ids(ids, "id")
        if self.query_flag("dry_run"):
            self.write_json(await self.storage.with_storage(_would_delete, where, ids))
        else:
            self.write_json({"deleted": await self.storage.with_storage(delete_matching, where, ids)})


def _would_delete(storage: Storage, where: Filter, ids: Sequence[str]) -> dict[str, object]:
    found = matching_documents(storage, where, ids)
    examples = [
        {"id": each.id, "url": each.url, "title": each.title} for each in islice(found, _MOST_EXAMPLES)
    ]
    return {"deleted": len(examples) + sum(1 for _ in found), "examples": examples}


def _new_stories(storage: Storage, changed: list[Document], where: Filter) -> list[Document]:
    from mole_admin.documents.distinct import new_stories

    return list(new_stories(storage, changed, where))
