"""The tools that search and read."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from mole.documents import Document
from mole.errors import naming
from mole.index import Filter, Sort
from mole.index.conditions import parse_conditions
from mole.index.facets import Counting
from mole.index.highlighting import match_pattern, snippet
from mole.index.query import signed_terms
from mole.storage.storage import Storage
from mole.units import count_of
from mole_admin.documents.formats import as_markdown
from mole_admin.documents.lookup import find_document
from mole_admin.documents.search import Search, find_in_a_whole_index, read_query
from mole_admin.documents.structured_text import structured_text
from mole_admin.documents.versions import read_version
from mole_admin.mcp.shared import (
    IdOrUrl,
    Limit,
    Offset,
    Sources,
    TextOffset,
    Version,
    Where,
    entry,
    known_sources,
    listing,
    page_of_text,
    read_moment,
)


def search(
    storage: Storage,
    query: Annotated[str, Field(description="A question, or some words. Empty gives the newest.")] = "",
    sources: Sources = (),
    since: Annotated[str, Field(description="Only those first seen since: 2h, 7d or 2024-03-05.")] = "",
    before: Annotated[str, Field(description="Only those first seen before then.")] = "",
    where: Where = (),
    sort: Sort = "relevance",
    distinct: Annotated[bool, Field(description="Give near-copies of one story as one.")] = False,
    limit: Limit = 10,
    offset: Offset = 0,
) -> str:
    """Search the documents that Mole has collected. A whole question works, and the best matches come first.
    It matches words, not meanings, so try other words if it finds nothing. A query may have "a phrase", OR,
    -excluded, prefix* and title:word. Each hit has its title, URL, id and a snippet.
    """
    with naming("where"):
        conditions = parse_conditions(where)
    times = read_moment("since", since), read_moment("before", before)
    chosen = Filter(known_sources(storage, sources), *times, conditions)
    for any_word in _ways_to_match(query):
        chosen = chosen._replace(query=read_query(query, any_word=any_word))
        hits, has_more, counts = find_in_a_whole_index(
            storage, Search(chosen, limit, offset, sort, Counting(), distinct)
        )
        assert counts
        if counts.total:
            pattern = match_pattern(chosen.query)
            return listing(
                f"Found {count_of(counts.total, 'document')}{' with some of the words' * any_word}.",
                (entry(hit, _copies(hit), snippet(hit, pattern)) for hit in hits),
                offset + limit if has_more else None,
            )
    return "No document matches. Try other words, or see what Mole follows with list_sources."


def _ways_to_match(text: str) -> Iterator[bool]:
    """Whether some of the words are enough. The answer to a question seldom has all of its words."""
    every, some = read_query(text), read_query(text, any_word=True)
    has_stop_words = len(list(signed_terms(some))) < len(list(signed_terms(every)))
    if every == some or not (has_stop_words or text.rstrip().endswith(("?", "？"))):
        yield False
    if every != some:
        yield True


def _copies(hit: Document) -> str:
    return (
        f"and {len(copies):,} more of this story elsewhere" if (copies := getattr(hit, "copies", ())) else ""
    )


def read_document(storage: Storage, id: IdOrUrl, version: Version = None, offset: TextOffset = 0) -> str:
    """Read one stored document as Markdown, by default its latest version. A long one comes in parts."""
    latest = find_document(storage, id)
    document = read_version(storage.archive, latest, version).document
    text = as_markdown(document, structured_text(storage, document))
    if (latest.version or 1) > 1:
        text = f"[Version {document.version} of {latest.version}, from {document.changed_at}]\n\n{text}"
    return page_of_text(text, offset, document)
