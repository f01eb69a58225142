"""Filling the archive from an index that has the only copies, as that of Mole 0.1.0 has."""

import logging
import re

from mole.database.document_tasks import document_tasks, latest_stored
from mole.errors import Conflict
from mole.index import Contents
from mole.storage.ownership import contents_of, place_of, refuse_anothers
from mole.storage.storage import Progress, Storage

log = logging.getLogger(__name__)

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
    else:
        log.warning(
            "going on without the documents, which are not in %s. If they are in another, run this there",
            storage.index.name,
        )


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


def was_left_out_of_the_upgrade(storage: Storage) -> bool:
    """As when that was told to go on without it, though only the settings were wrong."""
    contents, state = contents_of(storage), storage.archive.state()
    if contents.owners or not contents.has_other_documents or state.index_place == place_of(storage):
        return False
    return _has_the_documents(storage, contents)


def _has_the_documents(storage: Storage, contents: Contents) -> bool:
    """Another database may have the same keys, but has not first seen them at the same times."""
    if contents.owners or not contents.has_other_documents:
        return bool(contents.owners)
    with storage.database.transaction(read_only=True) as connection:
        latest = [task.address for task in latest_stored(connection, SAMPLE)]
    held = storage.index.read(latest) if latest else []
    if any(each and (each.id, each.first_seen) in latest for each in held):
        return True
    first = {each.address for each in storage.index.entries("")[0] if is_an_id(each.address.id)}
    with storage.database.transaction(read_only=True) as connection:
        tasks = document_tasks(connection, [bytes.fromhex(address.id) for address in first])
    # With no task for any, they may all have been compacted.
    return any(task.address in first for task in tasks.values()) or not (latest or tasks)
