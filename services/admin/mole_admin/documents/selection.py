"""An export's documents: reading those that were chosen, and writing them as was asked."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import TextIO

from mole.documents import Document
from mole.errors import MoleError
from mole.index import Filter
from mole.storage.health import index_problem
from mole.storage.storage import Storage
from mole_admin.documents.export import write_csv, write_json_lines


def selected_documents(storage: Storage, where: Filter) -> Iterator[Document]:
    """The index can answer a query or a condition without reading every document."""
    with suppress(MoleError):
        if where.tests_content and not index_problem(storage):
            return storage.index.scan(where)
    return storage.archive.scan(where)


def write_documents(
    storage: Storage, form: str, distinct: bool, markdown: bool, out: TextIO, documents: Iterable[Document]
) -> None:
    more_columns = ["copies"] * distinct + ["markdown"] * markdown
    write = partial(write_csv, more_columns=more_columns) if form == "csv" else write_json_lines
    if not markdown:
        write(documents, out)
        return
    from mole_admin.documents.structured_text import with_markdown

    with closing(with_markdown(storage, documents)) as marked:
        write(marked, out)
