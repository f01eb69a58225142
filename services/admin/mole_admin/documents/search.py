"""Finding documents by what a person typed."""

from typing import NamedTuple

from mole.documents import Document
from mole.errors import Outage
from mole.index import Filter, Sort
from mole.index.facets import Counting, Counts
from mole.index.query import Query, signed_terms
from mole.index.query_parser import parse_query, with_any_word
from mole.storage.health import index_state_problem
from mole.storage.storage import Storage

MOST_COUNTED = 5000  # hits, for a page that a person waits for


class Search(NamedTuple):
    where: Filter
    limit: int
    offset: int = 0
    sort: Sort = "relevance"
    counting: Counting | None = None  # None saves the work of a total
    distinct: bool = False  # the limit and the offset then count stories, but the total does not
    seeks_copies: bool = True  # beyond the first hits too, which takes a search for each story


class Results(NamedTuple):
    documents: list[Document]
    has_more: bool
    counts: Counts | None


def read_query(text: str, *, any_word: bool = False) -> Query:
    return with_any_word(parse_query(text)) if any_word else parse_query(text)


def find_hits(storage: Storage, search: Search) -> list[Document]:
    where, limit, offset, sort, counting, *_ = search
    enough = counting.enough if counting else None  # the counts then say whether any hit was left out
    if not search.distinct:
        return storage.index.search(where, limit, offset, sort, enough)
    from mole_admin.documents.distinct import search_stories

    return list(search_stories(storage, where, limit, offset, sort, enough, seeks_copies=search.seeks_copies))


def check_index_is_whole(storage: Storage) -> None:
    if problem := index_state_problem(storage):
        raise Outage(f"{problem}. Search is back once it has been rebuilt: see `mole verify --repair`")


def find_in_a_whole_index(storage: Storage, search: Search) -> Results:
    """For those who could not be warned that hits are missing."""
    try:
        check_index_is_whole(storage)
    except Outage:
        if not (_suits_an_outdated_index(search) and storage.index.contents().has_stand_ins):
            raise
        if counting := search.counting:
            facets = tuple(each for each in counting.facets if each not in ("tag", "language"))
            search = search._replace(counting=counting._replace(facets=facets))
    limit = search.limit
    hits = find_hits(storage, search._replace(limit=limit + 1)) if limit else []
    counts = storage.index.count_hits(search.where, search.counting) if search.counting else None
    return Results(hits[:limit], len(hits) > limit, counts)


def _suits_an_outdated_index(search: Search) -> bool:
    """Whether it needs only what the mapping of Mole 0.1.0 has."""
    fields = {term.field for term, _ in signed_terms(search.where.query)}
    names = {condition.name for condition in search.where.all_conditions}
    return fields.isdisjoint({"author", "tag"}) and "changed_at" not in names and search.sort != "published"
