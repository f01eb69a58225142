"""The routes that give a whole file: an export, and a backup."""

from collections.abc import Iterable
from io import TextIOWrapper
from typing import BinaryIO

from mole.documents import Document
from mole.errors import BadInput
from mole.index import Filter
from mole.storage.storage import LoggedProgress, Storage
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.console.api.parameters import FORMATS
from mole_admin.console.api.search import FILTERS
from mole_admin.documents.selection import selected_documents, write_documents

_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "warc": "application/warc"}


class Export(Api):
    readable = ("GET",)

    @operation(
        "All the documents that match, as one file",
        f"{FILTERS} format",
        command="export",
        other_types=tuple(_TYPES.values()),
    )
    async def get(self) -> None:
        form = self.choice("format", self.query_value("format") or "jsonl", FORMATS)
        distinct, markdown = self.query_flag("distinct"), self.query_flag("markdown")
        if form == "warc" and (distinct or markdown):
            raise BadInput('a WARC file holds only responses, so it takes neither "distinct" nor "markdown".')
        where = await self.query_filter()

        def write(storage: Storage, file: BinaryIO) -> None:
            if form == "warc":
                _write_responses(storage, where, file)
                return
            documents: Iterable[Document] = selected_documents(storage, where)
            if distinct:
                from mole_admin.documents.distinct import fold_copies

                documents = fold_copies(documents)
            text = TextIOWrapper(file, "utf-8", newline="")
            write_documents(storage, form, distinct, markdown, text, documents)
            text.detach()

        await self.send_file(f"mole.{form}", _TYPES[form] + "; charset=utf-8" * (form == "csv"), write)


def _write_responses(storage: Storage, where: Filter, file: BinaryIO) -> None:
    from mole_admin.documents.kept_responses import selected_responses
    from mole_admin.documents.warc import write_warc

    write_warc(selected_responses(storage, where), file)


class Backup(Api):
    @operation(
        "All that Mole holds, credentials too, as one file",
        command="backup",
        other_types=("application/octet-stream",),
    )
    async def get(self) -> None:
        from mole.backup.dump import back_up
        from mole.backup.format import BackupWriter

        def write(storage: Storage, file: BinaryIO) -> None:
            back_up(storage, BackupWriter(file, "a temporary file"), LoggedProgress())

        await self.send_file("backup.mole", "application/octet-stream", write)
