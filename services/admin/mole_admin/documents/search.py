"""What a person typed, as a search of the index."""

from mole.documents import Document
from mole.index import Filter, Index
from mole.index.query import parse_query


def find_documents(index: Index, text: str, where: Filter, limit: int, offset: int = 0) -> list[Document]:
    """With no text, the newest. Text with no word in it finds nothing."""
    phrases = parse_query(text)
    return index.search(phrases, where, limit, offset) if phrases or not text.strip() else []
