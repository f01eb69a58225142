"""The cluster's index: one index for each month of `first_seen`, all behind one alias."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

from mole.documents import Document
from mole.errors import Outage
from mole.index import MOST_HITS, Address, Contents, Filter, Owner, Refusal, Write, other_text
from mole.index.bulk import BulkSender
from mole.index.conditions import Condition
from mole.index.mapping import FORMAT, SEARCHED, index_template
from mole.index.placement import month_end
from mole.index.query import in_batches
from mole.index.search_server import MAY_BE_EMPTY, Rejected, SearchServer, describe
from mole.index.terms import BUILT_IN, TIMES, Span, custom_terms
from mole.index.tiers import Tiers
from mole.units import format_time

Query = dict[str, Any]

_PAGE = 500
_WHOLE_AND_STABLE = "allow_partial_search_results=false&preference=mole"
_SHARD_STARTS_WITHIN = 5
# `_seq_no` breaks ties at no cost in space: one second's documents are all in one shard.
_NEWEST_FIRST = [{"first_seen": "desc"}, {"_seq_no": "desc"}]


class ElasticIndex:
    def __init__(self, url: str, namespace: str, refresh_interval: float, timeout: float = 60) -> None:
        self._server = SearchServer(url, timeout)
        self._alias = f"{namespace}-documents"
        self._by_name = f"{self._alias}-2*"  # a month may lack the alias, and a user's copy may have it
        self.name = self.place = f"the index {self._alias} on {self._server.name}".rstrip("/")
        self._meta: dict[str, Any] = {"format": FORMAT}
        self._bulks = BulkSender(self._server)
        self._tiers = Tiers(self._server, self._alias)
        self._refresh_interval = f"{math.ceil(refresh_interval * 1000)}ms"
        self._prepared = False

    def contents(self) -> Contents:
        months = self._months()
        unowned = [name for name, meta in months.items() if "owner" not in meta]
        if unowned:
            self._server.request("POST", f"/{self._by_name}/_refresh")
        return Contents(
            frozenset(Owner(*map(int, meta["owner"])) for meta in months.values() if "owner" in meta),
            bool(unowned and self._count(self._by_name, unowned)),
            any(meta.get("format") != FORMAT for meta in months.values()),
        )

    def discard_outdated(self) -> None:
        for name, meta in self._months().items():
            if meta.get("format") != FORMAT:
                self._server.request("DELETE", f"/{name}?{MAY_BE_EMPTY}")

    def check(self) -> None:
        """The server checks its own files."""

    def count(self) -> int:
        return self._count(self._alias, self._months())

    def entries(self, after: str) -> tuple[list[Write], str]:
        order = [{"first_seen": {"unmapped_type": "date"}}, "_seq_no"]
        months = {"terms": {"_index": list(self._months())}}
        body: Query = {"query": months, "size": _PAGE, "sort": order, "version": True}
        # A search would pass over them in silence.
        for name in self._months("closed"):
            raise Outage(f"the index {name} on {self._server.name} is closed. Open it, or delete it")
        if after:
            body["search_after"] = msgspec.json.decode(after)
        else:
            self._server.request("POST", f"/{self._by_name}/_refresh")
        hits = self._hits(body, self._by_name)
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
        lines: list[dict[str, Any]] = []
        for address, revision, document, _ in writes:
            # `external_gte` accepts a redelivery, and answers 409 to an older version.
            target = self._target(address) | {"version": revision, "version_type": "external_gte"}
            if document:
                lines += [{"index": target}, _source(document)]
            else:
                lines.append({"delete": target})
        # A server that comes back from an outage may have lost the template.
        self._prepared = False
        results = self._bulks.send(lines)
        self._prepared = not self._bulks.lost_contact
        return results

    def read(self, addresses: Sequence[Address]) -> list[Document | None]:
        response = self._server.request("POST", "/_mget", {"docs": list(map(self._target, addresses))})
        for result in response["docs"]:
            if "error" in result and result["error"].get("type") != "index_not_found_exception":
                raise Outage(f"{self._server.name} cannot read a document: {describe(result['error'])}")
        return [_document(result) if result.get("found") else None for result in response["docs"]]

    def refresh(self) -> None:
        self._server.request("POST", f"/{self._alias}/_refresh?{MAY_BE_EMPTY}")

    def search(self, phrases: Sequence[str], where: Filter, limit: int, offset: int = 0) -> list[Document]:
        if (size := min(limit, MOST_HITS - offset)) <= 0:
            return []
        order = ["_score", *_NEWEST_FIRST] if phrases else _NEWEST_FIRST
        first, *rest = in_batches(phrases)
        body = {"query": _matching(first, where), "sort": order}
        if rest:
            return list(map(_document, islice(self._also_matching(body, rest), offset, offset + size)))
        return list(map(_document, self._hits(body | {"from": offset, "size": size})))

    def scan(self, where: Filter) -> Iterator[Document]:
        self.refresh()
        # A rewrite moves a document to the end of its second, so it may come twice, but is never missed.
        body = {"query": _matching([], where), "size": _PAGE, "sort": ["first_seen", "_seq_no"]}
        second, given = None, set[str]()
        while hits := self._hits(body):
            for document in map(_document, hits):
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

    def _months(self, states: str = "open,closed") -> dict[str, dict[str, Any]]:
        """Each index with its `_meta`."""
        found = self._server.request("GET", f"/{self._by_name}/_mapping?expand_wildcards={states}")
        return {
            name: index["mappings"].get("_meta", {})
            for name, index in found.items()
            if month_end(self._alias, name)
        }

    def _mark_months(self) -> None:
        """With no index yet, it makes this month's, so that another Mole finds the name taken."""
        if not (months := self._months()):
            try:
                self._server.request("PUT", f"/{self._alias}-{format_time(time.time())[:7]}")
            except Rejected as rejected:
                if not rejected.reason.startswith("resource_already_exists"):
                    raise
        for name, meta in months.items():
            if meta != self._meta and meta.get("format") == FORMAT:
                self._server.request("PUT", f"/{name}/_mapping", {"_meta": self._meta})

    def _count(self, target: str, months: Iterable[str]) -> int:
        body = {"query": {"terms": {"_index": list(months)}}}
        return int(self._server.request("POST", f"/{target}/_count?{MAY_BE_EMPTY}", body)["count"])

    def _put_template(self) -> None:
        template = index_template(self._alias, self._refresh_interval, self._meta)
        template["template"]["settings"] |= self._tiers.hot_settings()
        self._server.request("PUT", f"/_index_template/{self._alias}", template)
        self._prepared = True

    def _target(self, address: Address) -> dict[str, Any]:
        # Ids and versions hold only within one index, so a write never goes through the alias.
        return {"_index": f"{self._alias}-{address.first_seen[:7]}", "_id": address.id}

    def _also_matching(self, body: Query, batches: Sequence[Sequence[str]]) -> Iterator[dict[str, Any]]:
        """Those of the body's hits that match each further batch of phrases."""
        body = body | {"size": _PAGE}
        while hits := self._hits(body):
            body["search_after"] = hits[-1]["sort"]
            for batch in batches:
                among = {"ids": {"values": [hit["_id"] for hit in hits]}}
                query = {"bool": {"filter": [among, _matching(batch, Filter())]}}
                kept = {hit["_id"] for hit in self._hits({"query": query, "size": _PAGE, "_source": False})}
                if not (hits := [hit for hit in hits if hit["_id"] in kept]):
                    break
            yield from hits

    def _hits(self, body: dict[str, Any], target: str = "") -> list[dict[str, Any]]:
        # Replicas may score differently, so a fixed preference sends every page to the same copies.
        path = f"/{target or self._alias}/_search?{MAY_BE_EMPTY}&{_WHOLE_AND_STABLE}"
        body, deadline = body | {"track_total_hits": False}, time.monotonic() + _SHARD_STARTS_WITHIN
        while True:
            try:
                return list(self._server.request("POST", path, body)["hits"]["hits"])
            except Rejected as rejected:
                # A new month's index is behind the alias a moment before its shard has started.
                lacks_a_shard = rejected.status == 503 and rejected.reason.startswith("search_phase")
                if not lacks_a_shard or time.monotonic() > deadline:
                    raise
            time.sleep(0.2)


def _source(document: Document) -> dict[str, Any]:
    return msgspec.structs.asdict(document) | {
        "other_text": other_text(document),
        "field_terms": sorted(custom_terms(document)),
    }


def _document(hit: dict[str, Any]) -> Document:
    try:
        return msgspec.convert(hit["_source"], Document)
    except msgspec.ValidationError:  # someone else has written it, which `mole verify` must be able to see
        return Document(id=hit["_id"])


def _entry(hit: dict[str, Any]) -> Write:
    document, month = _document(hit), hit["_index"][-7:]
    first_seen = document.first_seen or ""
    return Write(
        Address(hit["_id"], first_seen if first_seen.startswith(month) else month), hit["_version"], document
    )


def _matching(phrases: Sequence[str], where: Filter) -> Query:
    must = [{"multi_match": {"query": phrase, "type": "phrase", "fields": SEARCHED}} for phrase in phrases]
    return {"bool": {"must": must, "filter": _filters(where)}}


def _filters(where: Filter) -> list[Query]:
    queries = list(map(_meeting, where.all_conditions))
    if where.sources:
        queries.append({"terms": {"sources": list(where.sources)}})
    if where.since:
        queries.append({"range": {"first_seen": {"gte": where.since}}})
    if where.before:
        queries.append({"range": {"first_seen": {"lt": where.before}}})
    return queries


def _meeting(condition: Condition) -> Query:
    if condition.name in TIMES:
        return {"range": {condition.name: condition.time_bounds()}}
    if condition.name in BUILT_IN:
        return {"term": {condition.name: condition.value}}
    return {"bool": {"should": list(map(_within, condition.spans()))}}


def _within(span: Span) -> Query:
    if span.is_one_term:
        return {"term": {"field_terms": span.low}}
    return {"range": {"field_terms": {"gte": span.low, "lt": span.high}}}
