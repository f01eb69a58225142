"""All the results of a search, as a file."""

from collections.abc import Iterable, Sequence
from io import TextIOWrapper
from typing import BinaryIO, TextIO

from msgspec.structs import asdict

from mole.documents import Document
from mole.index import Filter
from mole.index.terms import CUSTOM
from mole.storage.storage import Storage
from mole_admin.console.page import Page
from mole_admin.documents.export import write_csv, write_json_lines
from mole_admin.documents.search import check_index_is_whole

_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}


class Export(Page):
    section = "Search"
    readable = ("GET",)

    async def get(self) -> None:
        form = self.choice("format", self.query_value("format") or "csv", list(_TYPES))
        where, distinct = await self.query_filter(), self.query_flag("distinct")
        columns = self.query_values("column")

        def write(storage: Storage, file: BinaryIO) -> None:
            text = TextIOWrapper(file, "utf-8", newline="")
            _write(storage, where, distinct, form, columns, text)
            text.detach()

        await self.send_file(f"mole.{form}", _TYPES[form], write)


def _write(
    storage: Storage, where: Filter, distinct: bool, form: str, columns: Sequence[str], out: TextIO
) -> None:
    check_index_is_whole(storage)
    documents: Iterable[Document] = storage.index.scan(where)
    if distinct:
        from mole_admin.documents.distinct import fold_copies

        documents = fold_copies(documents)
    if form == "jsonl":
        write_json_lines(documents, out)
        return
    out.write("\ufeff")  # or Excel does not read it as UTF-8
    rows = (asdict(each) | {CUSTOM + name: each.fields.get(name) for name in columns} for each in documents)
    write_csv(rows, out, ["copies"] * distinct + [CUSTOM + name for name in columns])
