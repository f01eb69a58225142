"""The tools that tell what has changed."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Annotated

from pydantic import Field

from mole.diff.documents import compare_documents, format_diff, format_diff_briefly
from mole.documents import Document
from mole.index import Filter
from mole.index.facets import Counting
from mole.storage.storage import Storage
from mole.text import cut
from mole.units import count_of
from mole_admin.documents.lookup import find_document
from mole_admin.documents.search import Search, find_in_a_whole_index, read_query
from mole_admin.documents.versions import versions_to_compare
from mole_admin.mcp.shared import (
    IdOrUrl,
    Limit,
    Offset,
    Sources,
    TextOffset,
    Version,
    entry,
    known_sources,
    listing,
    page_of_text,
    read_moment,
)

_READ_AT_ONCE = 500
_MARKS = "Words are marked as [-removed-] and {+added+}."


def list_changes(
    storage: Storage,
    since: Annotated[str, Field(min_length=1, description="2h, 7d or 2024-03-05.")] = "7d",
    sources: Sources = (),
    query: Annotated[str, Field(description="Only documents with all these words.")] = "",
    limit: Limit = 10,
    offset: Offset = 0,
) -> str:
    """See what has changed lately: first the documents whose content has changed, each with its last change
    in brief, and then the new documents. The latest come first.
    """
    start = read_moment("since", since)
    chosen = Filter(known_sources(storage, sources), query=read_query(query))
    changed = list(islice(_changed(storage, chosen._replace(changed_since=start)), offset + limit + 1))
    items = [entry(each, _last_change(storage, each)) for each in changed[offset:][:limit]]
    of_new = Search(
        chosen._replace(since=start), limit - len(items), max(0, offset - len(changed)), "newest", Counting()
    )
    new, _, counts = find_in_a_whole_index(storage, of_new)
    assert counts
    if not (changed or counts.total):
        return f"Nothing is new or has changed since {start}."
    end = offset + limit
    how_many = f"more than {end:,}" if len(changed) > end else f"{len(changed):,}"
    return listing(
        f"Since {start}: {how_many} changed, and {count_of(counts.total, 'new document')}."
        + f" {_MARKS}" * bool(items),
        [*items, *(entry(each, "new") for each in new)],
        end if len(changed) + counts.total > end else None,
    )


def _changed(storage: Storage, where: Filter) -> Iterator[Document]:
    for offset in count(0, _READ_AT_ONCE):
        some = storage.archive.last_changed(_READ_AT_ONCE, offset)
        yield from where.admitted(some)
        if len(some) < _READ_AT_ONCE or (some[-1].changed_at or "") < (where.changed_since or ""):
            return


def _last_change(storage: Storage, latest: Document) -> str:
    diff = compare_documents(*versions_to_compare(storage.archive, latest, None, None))
    briefly = cut(format_diff_briefly(diff), 400)
    return f"changed at {latest.changed_at}, to version {latest.version}: {briefly}"


def show_diff(
    storage: Storage,
    id: IdOrUrl,
    from_version: Version = None,
    to_version: Version = None,
    offset: TextOffset = 0,
) -> str:
    """See all that changed in one document's fields and text, by default between its last two versions."""
    old, new = versions_to_compare(storage.archive, find_document(storage, id), from_version, to_version)
    heading = (
        f"Version {old.version} ({old.changed_at}) to version {new.version} ({new.changed_at}). {_MARKS}"
    )
    changes = format_diff(compare_documents(old, new)) or "They do not differ."
    return page_of_text(f"{new.url or new.id}\n{heading}\n\n{changes}", offset, new)
