"""Rewriting documents that no task would write again: see mole.database.rewrites."""

from collections.abc import Sequence

import msgspec

from mole.database.bulk import chunks
from mole.database.document_tasks import document_tasks
from mole.database.rewrites import PendingRewrite, finish_rewrite, pending_rewrites
from mole.database.seen_filter import SeenFilter
from mole.documents import Document
from mole.index import Filter, Write
from mole.secrets.scrubbing import Scrubber
from mole.storage.ownership import claim_index
from mole.storage.storage import Storage

_AT_ONCE = 200


def rewrite_documents(storage: Storage) -> None:
    with storage.database.transaction(read_only=True) as connection:
        pending = pending_rewrites(connection)
    for request in pending:
        claim_index(storage)
        for documents in chunks(storage.archive.scan(Filter.of_source(request.stored_as)), _AT_ONCE):
            storage.write_to_index(_amend(storage, documents, request))
        storage.index.refresh()
        with storage.database.transaction() as connection:
            finish_rewrite(connection, request)


def _amend(storage: Storage, documents: Sequence[Document], request: PendingRewrite) -> list[Write]:
    keys, scrubber = [bytes.fromhex(document.id) for document in documents], Scrubber(request.urls)
    with storage.database.transaction(read_only=True) as connection:
        tasks = document_tasks(connection, keys)
        compacted = SeenFilter(connection, request.source).among([key for key in keys if key not in tasks])

    def amended(stored: Document) -> Document:
        document = msgspec.convert(scrubber.value(msgspec.to_builtins(stored)), Document)
        task = tasks.get(key := bytes.fromhex(stored.id))
        names = task.sources if task and task.sources else stored.sources
        document.sources = [request.source] if key in compacted else names
        document.id, document.source = stored.id, document.sources[0]
        return document

    outdated = [key for key, document in zip(keys, documents, strict=True) if amended(document) != document]
    return storage.archive.amend(outdated, amended) if outdated else []
