"""Queries, conditions and counts as a search server takes them. There is no I/O here."""

import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from mole.batching import in_batches
from mole.index import Filter
from mole.index.conditions import Condition
from mole.index.facets import Counting
from mole.index.mapping import ANALYZER, SEARCHED, number_alias
from mole.index.query import KEY_FIELDS, And, Not, Or, Query, Term, signed_terms, wanted_words
from mole.index.searched import LONGEST_KEY
from mole.index.terms import BUILT_IN, CUSTOM, TIMES, Span
from mole.index.tokens import server_tokens

Json = dict[str, Any]
IdsOf = Callable[[Json], set[str]]

# A server takes 1,024 clauses. The rest are for conditions, and for ranking a query that has more.
_MOST_CLAUSES = 600
_MOST_RANKED = 300
_FIELDS = {
    None: SEARCHED,
    "title": ["title^3"],
    "text": ["text"],
    "author": ["author.words"],
    "tag": ["tags.words"],
}
_COUNTED = {"source": "sources", "site": "site", "tag": "tags", "language": "language"}
_MOST_TERMS = 50_000
_LONGEST_PATTERN = 1000  # index.max_regex_length


def matching(where: Filter, ids_of: IdsOf) -> Json:
    """A query with too many clauses is asked in parts, by `ids_of`, and ranked by its first words."""
    filters = list(_filters(where))
    if _clauses(where.query) <= _MOST_CLAUSES:
        return _bool(must=[_whole(where.query)], filter=filters)
    ranked = next(in_batches(wanted_words(where.query), _MOST_RANKED, _clauses), [])
    return _bool(filter=[_in_parts(where.query, filters, ids_of)], should=list(map(_whole, ranked)))


def aggregations(counting: Counting) -> Json:
    def by(facet: str) -> Json:
        if facet != "day":
            size = {"size": counting.most, "shard_size": _MOST_TERMS}
            return {"terms": {"field": _COUNTED[facet], "exclude": [""], **size}}
        hours, minutes = divmod(abs(counting.utc_offset) // 60, 60)
        zone = f"{'-' if counting.utc_offset < 0 else '+'}{hours:02}:{minutes:02}"
        days = {"calendar_interval": "day", "time_zone": zone, "format": "yyyy-MM-dd", "min_doc_count": 1}
        return {"date_histogram": {"field": "first_seen", **days}}

    return {facet: by(facet) for facet in counting.facets}


def _whole(query: Query) -> Json:
    match query:
        case Term():
            return _term(query)
        case Not(part):
            return _bool(must_not=[_whole(part)])
        case Or(parts):
            return _bool(should=list(map(_whole, parts))) if parts else {"match_none": {}}
        case And(parts):
            return _bool(must=list(map(_whole, parts))) if parts else {"match_all": {}}


def _term(term: Term) -> Json:
    if term.field in KEY_FIELDS:
        return _key(term.field, term)
    # Lenient, since an outdated index that still answers cannot search `summary`.
    within = {"fields": _FIELDS[term.field], "analyzer": ANALYZER, "lenient": True}
    if term.match != "prefix":
        phrases = [{"query": form, "type": "phrase", **within} for form in term.forms]
        return _bool(should=[{"multi_match": phrase} for phrase in phrases])
    # Of one word, `phrase_prefix` would make a clause for each word that starts so.
    kind = "bool_prefix" if len(server_tokens(term.text)) == 1 else "phrase_prefix"
    # With a symbol after it, as in `C++*`, the server would take the last word for a whole one.
    text = term.text.rstrip("".join(each for each in term.text if unicodedata.category(each)[0] not in "LNM"))
    return {"multi_match": {"query": text, "type": kind, **within, "max_expansions": _MOST_TERMS}}


def _key(field: str, term: Term) -> Json:
    """What `keys_of` gives the embedded index, from the fields that the server has anyway."""
    pattern = "".join(map(_in_either_case, term.text.lower()))
    if term.match == "prefix":
        pattern += ".*"
    elif field == "language" and "-" not in term.text:
        pattern += "(-.*)?"
    pattern = r"(.*\.)?" * (field == "site") + pattern
    if len(term.text) > LONGEST_KEY or len(pattern) > _LONGEST_PATTERN:
        return {"match_none": {}}
    return {"regexp": {_COUNTED[field]: {"value": pattern, "case_insensitive": True}}}


def _in_either_case(character: str) -> str:
    """The server ignores the case of ASCII alone."""
    if character.isascii():
        return character if character.isalnum() else f"\\{character}"
    return f"[{character}{character.upper()}]" if len(character.upper()) == 1 else character


def _clauses(query: Query) -> int:
    return sum(len(term.forms) * len(SEARCHED) for term, _ in signed_terms(query))


def _in_parts(query: Query, among: list[Json], ids_of: IdsOf) -> Json:
    return {"ids": {"values": list(_ids(query, among, ids_of))}}


def _ids(query: Query, among: list[Json], ids_of: IdsOf) -> set[str]:
    if isinstance(query, Term) or _clauses(query) <= _MOST_CLAUSES:
        return ids_of(_bool(filter=[_whole(query), *among]))
    if isinstance(query, Not):
        return ids_of(_bool(filter=among, must_not=[_in_parts(query.part, among, ids_of)]))
    parts = sorted(query.parts, key=lambda part: isinstance(part, Not))
    batches = (
        each[0] if len(each) == 1 else type(query)(tuple(each))
        for each in in_batches(parts, _MOST_CLAUSES, _clauses)
    )
    if isinstance(query, Or):
        return set[str]().union(*(_ids(batch, among, ids_of) for batch in batches))
    for batch in batches:
        if not (ids := _ids(batch, among, ids_of)):
            break
        among = [{"ids": {"values": list(ids)}}]
    return ids


def _filters(where: Filter) -> Iterator[Json]:
    yield from map(_meeting, where.all_conditions)
    if where.sources:
        yield {"terms": {"sources": list(where.sources)}}
    if where.since:
        yield {"range": {"first_seen": {"gte": where.since}}}
    if where.before:
        yield {"range": {"first_seen": {"lt": where.before}}}


def _meeting(condition: Condition) -> Json:
    if condition.excluded:
        return _bool(must_not=[_meeting(condition.excluded)])
    if condition.name in TIMES:
        return {"range": {condition.name: condition.time_bounds()}}
    if condition.name in BUILT_IN:
        return {"term": {condition.name: condition.value}}
    ways = list(map(_within, condition.spans()))
    if bounds := condition.float_bounds():
        ways.append({"range": {number_alias(condition.name.removeprefix(CUSTOM)): bounds}})
    return _bool(should=ways)


def _within(span: Span) -> Json:
    if span.is_one_term:
        return {"term": {"field_terms": span.low}}
    return {"range": {"field_terms": {"gte": span.low, "lt": span.high}}}


def _bool(**clauses: list[Json]) -> Json:
    return {"bool": clauses}
