"""One document for each story: the earliest, with its copies."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from mole.database.bulk import chunks
from mole.documents import Document
from mole.duplicates.groups import Groups, Story, age
from mole.duplicates.lookup import find_copies
from mole.index import MOST_HITS, Filter, Sort
from mole.storage.storage import Storage
from mole_admin.documents.search import check_index_is_whole

_FIRST_HITS = 100
_CHANGES_AT_ONCE = 2000


def fold_copies(documents: Iterable[Document]) -> Iterator[Story]:
    """Among these alone, in their order. It reads them all before it gives the first."""
    with closing(Groups()) as groups:
        groups.add(documents)
        yield from groups.read()


def copies_of(storage: Storage, document: Document, most: int = 100) -> list[Document]:
    """The earliest first."""
    return sorted(find_copies(storage.index, document, Filter(), most), key=age)


def search_stories(
    storage: Storage,
    where: Filter,
    limit: int,
    offset: int,
    sort: Sort,
    enough: int | None = None,
    *,
    seeks_copies: bool = True,
) -> list[Story]:
    """Each stands where its best hit does.

    Every page groups the same batches of hits from the first on, so no story moves from one page to another.
    """
    with closing(Groups()) as groups:
        count, has_more = 0, True
        while has_more and len(groups) < offset + limit:
            size = max(_FIRST_HITS, count)
            hits = storage.index.search(where, size, count, sort, enough) if count < MOST_HITS else []
            groups.add(hits, _stored_order(storage, hits))
            count, has_more = count + len(hits), len(hits) == size
        if seeks_copies and (has_more or count == MOST_HITS):
            for story in list(groups.read(offset, limit)):
                copies = find_copies(storage.index, story, where)
                groups.add_if_copies(copies, _stored_order(storage, copies))
        return list(groups.read(offset, limit))


def new_stories(storage: Storage, changed: Iterable[Document], where: Filter) -> Iterator[Story]:
    """For a cursor, which remembers no stories.

    A story is due with the copy that was stored first, since one that comes later may bear an earlier date.
    It is due again when its earliest changes.
    """
    for batch in chunks(changed, _CHANGES_AT_ONCE):
        check_index_is_whole(storage)
        storage.index.refresh()  # the copy that came a moment ago must be found
        documents = _with_copies(storage, batch, where)
        order = _stored_order(storage, documents)
        ids = {document.id for document in batch}
        with closing(Groups()) as groups:
            groups.add(documents, order)
            for story in groups.read():
                members = [story.id, *(copy.id for copy in story.copies)]
                first = min(members, key=lambda key: order.get(key, 0))
                if first in ids or (story.id in ids and (story.version or 1) > 1):
                    yield story


def _with_copies(storage: Storage, documents: Sequence[Document], where: Filter) -> list[Document]:
    related: dict[str, Document] = {}
    for document in documents:
        if document.id not in related:
            found = [document, *find_copies(storage.index, document, where)]
            if (earliest := min(found, key=age)) is not document:  # two copies of it may be less alike
                found += find_copies(storage.index, earliest, where)
            related |= {each.id: each for each in found}
    return [*documents, *related.values()]


def _stored_order(storage: Storage, documents: Iterable[Document]) -> dict[str, int]:
    records = storage.archive.records(bytes.fromhex(document.id) for document in documents)
    return {key.hex(): record.number for key, record in records.items()}
