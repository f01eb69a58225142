"""Finding documents by what a person typed."""

from mole.documents import Document
from mole.errors import Outage
from mole.index import Filter
from mole.index.query import parse_query
from mole.storage.health import index_state_problem
from mole.storage.storage import Storage


def find_documents(storage: Storage, text: str, where: Filter, limit: int, offset: int = 0) -> list[Document]:
    """With no text, the newest. Text with no word in it finds nothing."""
    phrases = parse_query(text)
    return storage.index.search(phrases, where, limit, offset) if phrases or not text.strip() else []


def find_in_a_whole_index(
    storage: Storage, text: str, where: Filter, limit: int, offset: int = 0
) -> list[Document]:
    """For those who could not be warned that hits are missing."""
    if problem := index_state_problem(storage):
        raise Outage(f"{problem}. Search is back once it has been rebuilt: see `mole verify --repair`")
    return find_documents(storage, text, where, limit, offset)
