"""The cluster's index: one index for each month of `first_seen`, all behind one alias."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from mole.documents import Document
from mole.errors import Outage
from mole.index import Address, Filter, Refusal, Write, other_text
from mole.index.bulk import BulkSender
from mole.index.mapping import index_template
from mole.index.search_server import SearchServer, describe
from mole.index.tiers import Tiers

_PAGE = 500
_MAY_BE_EMPTY = "ignore_unavailable=true"


class ElasticIndex:
    def __init__(self, url: str, namespace: str) -> None:
        self._server = SearchServer(url)
        self._alias = f"{namespace}-documents"
        self._bulks = BulkSender(self._server)
        self._tiers = Tiers(self._server, self._alias)
        self._prepared = False

    def prepare(self) -> None:
        template = self._tiers.keep_off_cold_nodes(index_template(self._alias))
        self._server.request("PUT", f"/_index_template/{self._alias}", template)
        self._prepared = True

    def write(self, writes: Sequence[Write]) -> list[Refusal | None]:
        if not self._prepared:
            self.prepare()
        lines: list[dict[str, Any]] = []
        for address, version, document in writes:
            # `external_gte` accepts a redelivery, and answers 409 to an older version.
            target = self._target(address) | {"version": version, "version_type": "external_gte"}
            if document:
                extra = {"other_text": other_text(document), "source_count": len(document.sources)}
                lines += [{"index": target}, msgspec.structs.asdict(document) | extra]
            else:
                lines.append({"delete": target})
        # A server that comes back from an outage may have lost the template.
        self._prepared = False
        results = self._bulks.send(lines)
        self._prepared = not self._bulks.lost_contact
        return results

    def read(self, addresses: Sequence[Address]) -> list[Document | None]:
        answer = self._server.request("POST", "/_mget", {"docs": list(map(self._target, addresses))})
        for result in answer["docs"]:
            if "error" in result and result["error"].get("type") != "index_not_found_exception":
                raise Outage(f"{self._server.name} cannot read a document: {describe(result['error'])}")
        return [_document(result) if result.get("found") else None for result in answer["docs"]]

    def refresh(self) -> None:
        self._server.request("POST", f"/{self._alias}/_refresh?{_MAY_BE_EMPTY}")

    def search(self, phrases: Sequence[str], where: Filter, limit: int) -> list[Document]:
        fields = ["title^3", "text", "other_text"]
        must = [{"multi_match": {"query": phrase, "type": "phrase", "fields": fields}} for phrase in phrases]
        query = {"bool": {"must": must, "filter": _filters(where)}}
        return [_document(hit) for hit in self._hits({"query": query, "size": limit})]

    def scan(self, where: Filter) -> Iterator[Document]:
        self.refresh()
        # Neither sort key ever changes, so paging by them misses nothing while writes go on.
        body = {"query": {"bool": {"filter": _filters(where)}}, "size": _PAGE, "sort": ["first_seen", "id"]}
        while hits := self._hits(body):
            yield from map(_document, hits)
            body["search_after"] = hits[-1]["sort"]

    def purge(self, source: str) -> int:
        self.refresh()
        query = {"bool": {"filter": [*_filters(Filter(source)), {"term": {"source_count": 1}}]}}
        path = f"/{self._alias}/_delete_by_query?{_MAY_BE_EMPTY}&conflicts=proceed&refresh=true"
        return int(self._server.request("POST", path, {"query": query}, timeout=3600)["deleted"])

    def tend(self, ended_before: float) -> None:
        self.prepare()  # cold nodes may have joined since the template was written
        self._tiers.tend(ended_before)

    def close(self) -> None:
        self._server.close()

    def _target(self, address: Address) -> dict[str, Any]:
        # Ids and versions hold only within one index, so a write never goes through the alias.
        return {"_index": f"{self._alias}-{address.first_seen[:7]}", "_id": address.id}

    def _hits(self, body: dict[str, Any]) -> list[dict[str, Any]]:
        path = f"/{self._alias}/_search?{_MAY_BE_EMPTY}&allow_partial_search_results=false"
        return list(self._server.request("POST", path, body | {"track_total_hits": False})["hits"]["hits"])


def _filters(where: Filter) -> list[dict[str, Any]]:
    filters: list[dict[str, Any]] = []
    if where.source:
        filters.append({"term": {"sources": where.source}})
    if where.since:
        filters.append({"range": {"first_seen": {"gte": where.since}}})
    if where.before:
        filters.append({"range": {"first_seen": {"lt": where.before}}})
    return filters


def _document(hit: dict[str, Any]) -> Document:
    return msgspec.convert(hit["_source"], Document)
