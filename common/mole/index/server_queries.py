"""Phrases and filters in the search server's query language."""

from collections.abc import Sequence
from typing import Any

from mole.index import Filter
from mole.index.conditions import Condition
from mole.index.mapping import SEARCHED
from mole.index.terms import BUILT_IN, Span

Query = dict[str, Any]


def matching(phrases: Sequence[str], where: Filter) -> Query:
    must = [{"multi_match": {"query": phrase, "type": "phrase", "fields": SEARCHED}} for phrase in phrases]
    return {"bool": {"must": must, "filter": filters(where)}}


def filters(where: Filter) -> list[Query]:
    queries = list(map(_meeting, where.conditions))
    if where.sources:
        queries.append({"terms": {"sources": list(where.sources)}})
    if where.since:
        queries.append({"range": {"first_seen": {"gte": where.since}}})
    if where.before:
        queries.append({"range": {"first_seen": {"lt": where.before}}})
    return queries


def _meeting(condition: Condition) -> Query:
    if condition.name == "published_at":
        return {"range": {condition.name: condition.time_bounds()}}
    if condition.name in BUILT_IN:
        return {"term": {condition.name: condition.value}}
    return {"bool": {"should": list(map(_within, condition.spans()))}}


def _within(span: Span) -> Query:
    if span.is_one_term:
        return {"term": {"field_terms": span.low}}
    return {"range": {"field_terms": {"gte": span.low, "lt": span.high}}}
