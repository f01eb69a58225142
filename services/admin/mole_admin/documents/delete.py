"""Deleting documents from the index at once, whether a scheduler runs or not, and keeping them deleted."""

import time
from collections.abc import Iterable

from mole.database.bulk import chunks
from mole.database.clock import read_clock
from mole.database.commands import BATCH_SIZE, Delete, send_batch
from mole.database.engine import Connection, Session
from mole.documents import Document
from mole.errors import MoleError
from mole.index import Address, Index, Write
from mole_admin.stores.document_tasks import document_tasks


def delete_documents(session: Session, index: Index, documents: Iterable[Document]) -> int:
    index.prepare()  # if the index is away, fail before anything has changed
    count = 0
    owned = ((Address(each.id, each.first_seen or ""), each.source or "") for each in documents)
    for chunk in map(dict, chunks(owned, BATCH_SIZE)):
        keys = [bytes.fromhex(address.id) for address in chunk]
        # First the scheduler is told. It deletes them again, after any write that is under way.
        with session.transaction() as connection:
            send_batch(connection, None, Delete(keys, list(chunk.values())))
            tasks = document_tasks(connection, keys)
            # Past the last lease, whose page may be delivered again, and not past the next.
            versions = {key.hex(): task.lease + 1 for key, task in tasks.items() if task.lease}
            latest = _latest_version(connection) if len(versions) < len(chunk) else 0
        writes = [Write(address, versions.get(address.id, latest), None) for address in chunk]
        for refusal in filter(None, index.write(writes)):
            raise MoleError(f"{refusal.reason}. Run this again to delete the rest.")
        count += len(chunk)
    index.refresh()
    return count


def _latest_version(connection: Connection) -> int:
    """For a document with no task, which may have been written while the clock was ahead."""
    clock = read_clock(connection, now := time.time())
    return clock.number(max(now, clock.last_read)) + 1
