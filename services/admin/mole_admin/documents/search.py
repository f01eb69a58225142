"""Finding documents by what a person typed."""

from mole.documents import Document
from mole.index import Filter
from mole.index.query import parse_query
from mole.storage.ownership import check_index
from mole.storage.storage import Storage


def find_documents(storage: Storage, text: str, where: Filter, limit: int, offset: int = 0) -> list[Document]:
    """With no text, the newest. Text with no word in it finds nothing."""
    check_index(storage)
    phrases = parse_query(text)
    return storage.index.search(phrases, where, limit, offset) if phrases or not text.strip() else []
