"""Finding documents by what a person typed."""

from typing import NamedTuple

from mole.documents import Document
from mole.errors import Outage
from mole.index import Filter, Sort
from mole.index.facets import Counting, Counts
from mole.index.query import Query
from mole.index.query_parser import parse_query, with_any_word
from mole.storage.health import index_state_problem
from mole.storage.storage import Storage


class Search(NamedTuple):
    where: Filter
    limit: int
    offset: int = 0
    sort: Sort = "relevance"
    counting: Counting | None = None  # None saves the work of a total
    distinct: bool = False  # the limit and the offset then count stories, but the total does not


class Results(NamedTuple):
    documents: list[Document]
    has_more: bool
    counts: Counts | None


def read_query(text: str, *, any_word: bool = False) -> Query:
    return with_any_word(parse_query(text)) if any_word else parse_query(text)


def find_hits(storage: Storage, search: Search) -> list[Document]:
    if not search.distinct:
        return storage.index.search(search.where, search.limit, search.offset, search.sort)
    from mole_admin.documents.distinct import search_stories

    return list(search_stories(storage, search.where, search.limit, search.offset, search.sort))


def check_index_is_whole(storage: Storage) -> None:
    if problem := index_state_problem(storage):
        raise Outage(f"{problem}. Search is back once it has been rebuilt: see `mole verify --repair`")


def find_in_a_whole_index(storage: Storage, search: Search) -> Results:
    """For those who could not be warned that hits are missing."""
    check_index_is_whole(storage)
    limit = search.limit
    hits = find_hits(storage, search._replace(limit=limit + 1)) if limit else []
    counts = storage.index.count_hits(search.where, search.counting) if search.counting else None
    return Results(hits[:limit], len(hits) > limit, counts)
