"""Finding documents: by what a person typed, or by their ids."""

from collections.abc import Collection, Iterator

from mole.database.bulk import chunks
from mole.database.engine import Session
from mole.documents import Document
from mole.index import Filter, Index
from mole.index.query import parse_query
from mole_admin.stores.document_tasks import document_tasks


def find_documents(index: Index, text: str, where: Filter, limit: int, offset: int = 0) -> list[Document]:
    """With no text, the newest. Text with no word in it finds nothing."""
    phrases = parse_query(text)
    return index.search(phrases, where, limit, offset) if phrases or not text.strip() else []


def matching_documents(
    session: Session, index: Index, where: Filter, ids: Collection[str]
) -> Iterator[Document]:
    if not ids:
        yield from index.scan(where)
    for keys in chunks(map(bytes.fromhex, dict.fromkeys(ids))):
        with session.transaction(read_only=True) as connection:
            tasks = document_tasks(connection, keys)
        if addresses := [task.address for task in tasks.values()]:
            yield from filter(where.admits, filter(None, index.read(addresses)))
        if compacted := [key.hex() for key in keys if key not in tasks]:
            yield from filter(where.admits, index.find(sorted(compacted)))
