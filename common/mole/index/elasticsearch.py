"""The cluster's index: one index for each month of `first_seen`, all behind one alias."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from mole.documents import Document, Fields
from mole.errors import Outage
from mole.index import MOST_HITS, Address, Contents, Filter, Owner, Refusal, Sort, Write
from mole.index.bulk import BulkSender
from mole.index.facets import Counting, Counts
from mole.index.field_mappings import FieldMappings
from mole.index.mapping import FORMAT, index_template
from mole.index.months import Months
from mole.index.query import wanted_words
from mole.index.search_server import MAY_BE_EMPTY, SHARD_STARTS_WITHIN, Rejected, SearchServer, describe
from mole.index.server_documents import document_of, source_of
from mole.index.server_queries import Json, aggregations, matching
from mole.index.tiers import Tiers
from mole.settings import Settings
from mole.units import format_time

_PAGE = 500
_WHOLE_AND_STABLE = "allow_partial_search_results=false&preference=mole"
# `_seq_no` breaks ties at no cost in space. It is unique only within a shard: see `_page`.
_NEWEST_FIRST = [
    {"first_seen": "desc"},
    {"position": {"order": "asc", "unmapped_type": "integer"}},
    {"_seq_no": "desc"},
]
_OLDEST_FIRST = ["first_seen", "_seq_no"]


class ElasticIndex:
    def __init__(self, settings: Settings, timeout: float = 60) -> None:
        self._server = SearchServer(settings.index_url or "", timeout, settings.index_api_key)
        self._alias = f"{settings.namespace}-documents"
        self.name = self.place = f"the index {self._alias} on {self._server.name}".rstrip("/")
        self._meta: dict[str, Any] = {"format": FORMAT}
        self._months = Months(self._server, self._alias)
        self._fields = FieldMappings(self._server, self._months)
        self._bulks = BulkSender(self._server)
        self._tiers = Tiers(self._server, self._alias)
        self._refresh_interval = f"{math.ceil(settings.refresh_interval * 1000)}ms"
        self._shards = settings.index_shards
        self._prepared = False

    def contents(self) -> Contents:
        months = self._months.metas()
        unowned = [name for name, meta in months.items() if "owner" not in meta]
        if unowned:
            self._server.request("POST", f"/{self._months.pattern}/_refresh")
        return Contents(
            frozenset(Owner(*map(int, meta["owner"])) for meta in months.values() if "owner" in meta),
            bool(unowned and self._count(self._months.pattern, unowned)),
            any(meta.get("format") != FORMAT for meta in months.values()),
            bool(self._months.clones()),
        )

    def discard_outdated(self) -> None:
        self._put_template()
        for name, meta in self._months.metas().items():
            if meta.get("format") != FORMAT:
                self._months.replace_by_clone(name)
        self._months.start_refilling()
        self._fields.forget()

    def finish_rebuilding(self) -> None:
        self.refresh()
        self._months.finish_refilling()

    def check(self) -> None:
        """The server checks its own files."""

    def count(self) -> int:
        return self._count(self._alias, self._months.metas())

    def entries(self, after: str) -> tuple[list[Write], str]:
        order = [{"first_seen": {"unmapped_type": "date"}}, "_seq_no"]
        months = {"terms": {"_index": list(self._months.metas())}}
        body: Json = {"query": months, "size": _PAGE, "sort": order, "version": True}
        # A search would pass over them in silence.
        for name in self._months.metas("closed"):
            raise Outage(f"the index {name} on {self._server.name} is closed. Open it, or delete it")
        if after:
            body["search_after"] = msgspec.json.decode(after)
        else:
            self._server.request("POST", f"/{self._months.pattern}/_refresh")
        hits = self._page(body, self._months.pattern)
        return list(map(_entry, hits)), msgspec.json.encode(hits[-1]["sort"]).decode() if hits else after

    def prepare(self, owner: Owner | None = None) -> None:
        if owner:
            self._meta["owner"] = list(map(str, owner))  # as text, since JSON tools round long numbers
        self._put_template()
        if owner:
            self._mark_months()
        # A template reaches only the indices that are made after it.
        path = f"/{self._alias}?{MAY_BE_EMPTY}&flat_settings=true"
        wanted = {"index.refresh_interval": self._refresh_interval}
        for name, index in self._server.request("GET", path).items():
            if not wanted.items() <= index["settings"].items():
                self._server.request("PUT", f"/{name}/_settings", wanted)

    def write(self, writes: Sequence[Write]) -> list[Refusal | None]:
        if not self._prepared:
            self._put_template()
        # A server that comes back from an outage may have lost the template.
        self._prepared = False
        self._months.delete_from_clones([each.address.id for each in writes if not each.document])
        results = self._send(writes, maps_fields=True)
        # The mapping may have changed meanwhile. If that was not why, a document does without its fields'.
        for maps_fields in True, False:
            if again := [
                at for at, each in enumerate(results) if each and each.lasting and _fields(writes[at])
            ]:
                self._fields.forget()
                for at, result in zip(
                    again, self._send([writes[at] for at in again], maps_fields), strict=True
                ):
                    results[at] = result
        self._prepared = not self._bulks.lost_contact
        return results

    def read(self, addresses: Sequence[Address]) -> list[Document | None]:
        response = self._server.request("POST", "/_mget", {"docs": list(map(self._target, addresses))})
        for result in response["docs"]:
            if "error" in result and result["error"].get("type") != "index_not_found_exception":
                raise Outage(f"{self._server.name} cannot read a document: {describe(result['error'])}")
        return [document_of(result) if result.get("found") else None for result in response["docs"]]

    def refresh(self) -> None:
        self._server.request("POST", f"/{self._alias}/_refresh?{MAY_BE_EMPTY}")

    def search(
        self, where: Filter, limit: int, offset: int = 0, sort: Sort = "relevance", enough: int | None = None
    ) -> list[Document]:
        if (size := min(limit, MOST_HITS - offset)) <= 0:
            return []
        order: list[Any] = [{"published_at": "desc"}] if sort == "published" else []
        order += ["_score"] if sort == "relevance" and wanted_words(where.query) else []
        body = {
            "query": matching(where, self._ids),
            "sort": order + _NEWEST_FIRST,
            "from": offset,
            "size": size,
        }
        return list(map(document_of, self._hits(body)))

    def count_hits(self, where: Filter, counting: Counting) -> Counts:
        body = {"query": matching(where, self._ids), "aggs": aggregations(counting), "size": 0}
        found = self._search(body | {"track_total_hits": True})
        by: dict[str, dict[str, int]] = {facet: {} for facet in counting.facets}
        for facet, counted in found.get("aggregations", {}).items():
            by[facet] = {
                each.get("key_as_string", each["key"]): each["doc_count"] for each in counted["buckets"]
            }
        return Counts(found["hits"]["total"]["value"], by)

    def scan(self, where: Filter) -> Iterator[Document]:
        self.refresh()
        # A rewrite moves a document to the end of its second, so it may come twice, but is never missed.
        body = {"query": matching(where, self._ids), "size": _PAGE, "sort": _OLDEST_FIRST}
        second, given = None, set[str]()
        while hits := self._page(body):
            for document in map(document_of, hits):
                if document.first_seen != second:
                    second, given = document.first_seen, set()
                if document.id not in given:
                    given.add(document.id)
                    yield document
            body["search_after"] = hits[-1]["sort"]

    def maintain(self, ended_before: float) -> None:
        self._put_template()  # cold nodes may have joined since it was written
        self._tiers.maintain(ended_before)

    def close(self) -> None:
        self._server.close()

    def _send(self, writes: Sequence[Write], maps_fields: bool) -> list[Refusal | None]:
        months = [self._months.name(each.address.first_seen) for each in writes]
        wanted = (_fields(each) if maps_fields else {} for each in writes)
        mapped = self._fields.prepare(list(zip(months, wanted, strict=True)))
        numbers = {month: self._fields.numbers(month) for month in set(months)}
        lines: list[Json] = []
        for write, month, fields in zip(writes, months, mapped, strict=True):
            address, revision, document, _, position = write
            # `external_gte` accepts a redelivery, and answers 409 to an older version.
            target = self._target(address) | {"version": revision, "version_type": "external_gte"}
            if document:
                lines += [{"index": target}, source_of(document, position, fields, numbers[month])]
            else:
                lines.append({"delete": target})
        return self._bulks.send(lines)

    def _mark_months(self) -> None:
        """With no index yet, it makes this month's, so that another Mole finds the name taken."""
        if not (months := self._months.metas()):
            self._months.create(self._months.name(format_time(time.time())))
        for name, meta in months.items():
            if meta != self._meta and meta.get("format") == FORMAT:
                self._server.request("PUT", f"/{name}/_mapping", {"_meta": self._meta})

    def _count(self, target: str, months: Iterable[str]) -> int:
        body = {"query": {"terms": {"_index": list(months)}}}
        return int(self._server.request("POST", f"/{target}/_count?{MAY_BE_EMPTY}", body)["count"])

    def _put_template(self) -> None:
        template = index_template(self._alias, self._refresh_interval, self._shards, self._meta)
        template["template"]["settings"] |= self._tiers.hot_settings()
        self._server.request("PUT", f"/_index_template/{self._alias}", template)
        self._prepared = True

    def _target(self, address: Address) -> dict[str, Any]:
        # Ids and versions hold only within one index, so a write never goes through the alias.
        return {"_index": self._months.name(address.first_seen), "_id": address.id}

    def _ids(self, query: Json) -> set[str]:
        body = {"query": query, "size": MOST_HITS - 1, "_source": False, "sort": _OLDEST_FIRST}
        ids = set[str]()
        while hits := self._page(body):
            ids.update(hit["_id"] for hit in hits)
            body["search_after"] = hits[-1]["sort"]
        return ids

    def _page(self, body: Json, target: str = "") -> list[Json]:
        """Hits of different shards may tie, and `search_after` would skip those that a full page cut off."""
        hits = self._hits(body | {"size": body["size"] + 1}, target)
        if len(hits) <= body["size"]:
            return hits
        return [hit for hit in hits if hit["sort"] != hits[-1]["sort"]] or hits

    def _hits(self, body: Json, target: str = "") -> list[Json]:
        return list(self._search(body | {"track_total_hits": False}, target)["hits"]["hits"])

    def _search(self, body: Json, target: str = "") -> Json:
        # Replicas may score differently, so a fixed preference sends every page to the same copies.
        path = f"/{target or self._alias}/_search?{MAY_BE_EMPTY}&{_WHOLE_AND_STABLE}"
        if "_score" in body.get("sort", ()):
            path += "&search_type=dfs_query_then_fetch"  # or each month would weigh a word by its own counts
        deadline = time.monotonic() + SHARD_STARTS_WITHIN
        while True:
            try:
                return self._server.request("POST", path, body)
            except Rejected as rejected:
                # A new month's index is behind the alias a moment before its shard has started.
                lacks_a_shard = rejected.status == 503 and rejected.reason.startswith("search_phase")
                if not lacks_a_shard:
                    raise
                if time.monotonic() > deadline:
                    raise Outage(f"{rejected}{self._server.full_disks()}") from None
            time.sleep(0.2)


def _fields(write: Write) -> Fields:
    return write.document.fields if write.document else {}


def _entry(hit: dict[str, Any]) -> Write:
    document, month = document_of(hit), hit["_index"][-7:]
    first_seen = document.first_seen or ""
    return Write(
        Address(hit["_id"], first_seen if first_seen.startswith(month) else month), hit["_version"], document
    )
