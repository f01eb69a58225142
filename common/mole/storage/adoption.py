"""Taking from an index the documents that the archive lacks, before anything in that index is replaced."""

import re
from collections.abc import Iterator, Sequence

from mole.archive.versions import Record
from mole.database.document_tasks import (
    DocumentTask,
    document_tasks,
    has_deletions_waiting,
    has_documents,
    latest_stored,
)
from mole.documents import hash_document
from mole.index import Write
from mole.storage.storage import Progress, Storage

SAMPLE = 20  # of the latest documents

_is_an_id = re.compile("[0-9a-f]{32}").fullmatch


def key_of(entry: Write) -> bytes:
    """Empty for one that other hands have put there."""
    return bytes.fromhex(entry.address.id) if _is_an_id(entry.address.id) else b""


def pages_of_entries(storage: Storage, after: str = "") -> Iterator[tuple[list[Write], str]]:
    """Each with the position after it."""
    while (page := storage.index.entries(after))[0]:
        after = page[1]
        yield page


def copy_from_index(storage: Storage, progress: Progress, position: str | None = None) -> None:
    """Given a position, it saves the next with each step."""
    for entries, after in pages_of_entries(storage, position or ""):
        deleted = {key for key, task in _tasks(storage, entries).items() if task.deleted}
        wanted = [each for each in entries if key_of(each) and key_of(each) not in deleted]
        storage.archive.adopt(wanted, **({} if position is None else {"copied_up_to": after}))
        progress(f"Copied {storage.archive.state().documents:,} documents from the index to the archive")


def adopt_what_is_newer(storage: Storage, progress: Progress, *, was_never_copied: bool) -> None:
    """An archive may have been made anew, or put back from an older copy. The database tells."""
    count = looked_at = 0
    for entries, _ in pages_of_entries(storage):
        tasks, records = _tasks(storage, entries), storage.archive.records(map(key_of, entries))
        if newer := [
            each for each in entries if _is_newer(each, tasks.get(key_of(each)), records.get(key_of(each)))
        ]:
            storage.archive.adopt(newer)
        count, looked_at = count + len(newer), looked_at + len(entries)
        progress(f"Looked through {looked_at:,} documents in the index")
    with storage.database.transaction(read_only=True) as connection:
        is_certain = count and (was_never_copied or not has_deletions_waiting(connection))
    if is_certain:  # then it may also lack those that have no task to tell
        copy_from_index(storage, progress)


def has_the_databases_documents(storage: Storage) -> bool:
    """For an index with no owner. Another database may have the same keys, but saw them at other times."""
    with storage.database.transaction(read_only=True) as connection:
        latest = [task.address for task in latest_stored(connection, SAMPLE)]
    held = storage.index.read(latest) if latest else []
    if any(each and (each.id, each.first_seen) in latest for each in held):
        return True
    tasks = _tasks(storage, entries := storage.index.entries("")[0])
    if latest or tasks:
        return not {task.address for task in tasks.values()}.isdisjoint(each.address for each in entries)
    with storage.database.transaction(read_only=True) as connection:
        return has_documents(connection)  # which have all been compacted


def _is_newer(entry: Write, task: DocumentTask | None, record: Record | None) -> bool:
    is_stored = task and task.has_document and task.sources and not task.deleted
    if not (task and is_stored and entry.document and task.address == entry.address):
        return False
    if not record:
        return True
    is_later = bool(record.body) and record.revision < entry.revision
    return is_later and task.document_hash == hash_document(entry.document) and record.lease < task.lease


def _tasks(storage: Storage, entries: Sequence[Write]) -> dict[bytes, DocumentTask]:
    with storage.database.transaction(read_only=True) as connection:
        return document_tasks(connection, list(map(key_of, entries)))
