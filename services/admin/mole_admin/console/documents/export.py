"""All the results of a search, as a file."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import TextIO

from msgspec.structs import asdict
from tornado.iostream import StreamClosedError

from mole.documents import Document
from mole.index import Filter
from mole.index.terms import CUSTOM
from mole.storage.storage import Storage
from mole_admin.console.page import Page
from mole_admin.documents.export import write_csv, write_json_lines
from mole_admin.documents.search import check_index_is_whole

_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}
_CHUNK = 2**18


class Export(Page):
    section = "Search"

    async def get(self) -> None:
        form = self.choice("format", self.query_value("format") or "csv", list(_TYPES))
        where, distinct = await self.query_filter(), self.query_flag("distinct")
        columns = self.query_values("column")
        # By way of a file, so that an outage gives an error and not a download that looks whole.
        with TemporaryFile("w+", encoding="utf-8", newline="") as file:
            await self.storage.with_storage(_write, where, distinct, form, columns, file)
            self.set_header("Content-Type", _TYPES[form])
            self.set_header("Content-Disposition", f'attachment; filename="mole.{form}"')
            file.seek(0)
            with suppress(StreamClosedError):
                while chunk := file.read(_CHUNK):
                    self.write(chunk)
                    await self.flush()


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
