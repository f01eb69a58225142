"""Filling the archive from an index that has the only copies, as that of Mole 0.1.0 has."""

import re

from mole.database.document_tasks import document_tasks, has_deletions_waiting, latest_stored
from mole.errors import Conflict
from mole.index import Contents
from mole.storage.ownership import refuse_anothers
from mole.storage.storage import Progress, Storage

SAMPLE = 20  # of the latest documents

is_an_id = re.compile("[0-9a-f]{32}").fullmatch


def copy_for_upgrade(storage: Storage, progress: Progress, *, may_be_lost: bool = False) -> None:
    """It goes on from where it was interrupted."""
    state, contents = storage.archive.state(), storage.index.contents()
    refuse_anothers(storage, state, contents)
    if not _has_the_documents(storage, contents) and (contents.has_other_documents or not may_be_lost):
        raise Conflict(
            f"the documents that {storage.database.name} counts are not in {storage.index.name}, so they"
            " cannot be copied to the archive. Set MOLE_INDEX_URL, MOLE_NAMESPACE and MOLE_HOME as they were"
            " when they were stored. If their index is lost, `mole verify --repair` goes on without them."
        )
    if contents.owners or contents.has_other_documents:
        copy_from_index(storage, progress, state.copied_up_to)


def copy_from_index(storage: Storage, progress: Progress, position: str | None = None) -> None:
    """Given a position, it saves the next with each step."""
    after = position or ""
    while True:
        entries, after = storage.index.entries(after)
        if not entries:
            return
        by_key = [(bytes.fromhex(each.address.id), each) for each in entries if is_an_id(each.address.id)]
        with storage.database.transaction(read_only=True) as connection:
            tasks = document_tasks(connection, [key for key, _ in by_key])
        wanted = [each for key, each in by_key if not (key in tasks and tasks[key].deleted)]
        storage.archive.adopt(wanted, **({} if position is None else {"copied_up_to": after}))
        progress(f"Copied {storage.archive.state().documents:,} documents from the index to the archive")


def _has_the_documents(storage: Storage, contents: Contents) -> bool:
    if contents.owners or not contents.has_other_documents:
        return bool(contents.owners)
    with storage.database.transaction(read_only=True) as connection:
        addresses = [task.address for task in latest_stored(connection, SAMPLE)]
        may_be_gone = has_deletions_waiting(connection)
    return may_be_gone or not addresses or any(storage.index.read(addresses))
