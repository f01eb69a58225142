"""Rewriting documents in the index, which the scheduler cannot reach: see mole.database.rewrites."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

import msgspec

from mole.database.bulk import chunks
from mole.database.engine import Database, Session
from mole.database.rewrites import PendingRewrite, finish_rewrite, pending_rewrites
from mole.database.seen_filter import SeenFilter
from mole.documents import Document
from mole.errors import MoleError, Outage
from mole.index import Address, Filter, Index, Write, open_index
from mole.secrets.scrubbing import Scrubber
from mole.settings import Settings
from mole_admin.stores.document_tasks import document_tasks

_AT_ONCE = 200


def rewrite_if_asked(settings: Settings) -> None:
    """In a process that is set up for both the database and the index. A failure leaves it for later."""
    database = Database(settings)
    has_index = settings.index_url or not settings.broker_url
    if has_index and (not database.path or database.path.exists()):
        with suppress(MoleError), database.session() as session, closing(open_index(settings)) as index:
            rewrite_documents(session, index)


def rewrite_documents(session: Session, index: Index) -> None:
    with session.transaction(read_only=True) as connection:
        pending = pending_rewrites(connection)
    for request in pending:
        index.prepare()
        index.refresh()
        scrubber = Scrubber(request.urls)
        for found in chunks(index.scan(Filter.of_source(request.stored_as)), _AT_ONCE):
            addresses = [Address(each.id, each.first_seen or "") for each in found]
            for refusal in filter(None, index.write(_writes(session, index, addresses, request, scrubber))):
                raise Outage(refusal.reason)
        index.refresh()
        with session.transaction() as connection:
            finish_rewrite(connection, request)


def _writes(
    session: Session, index: Index, addresses: Sequence[Address], request: PendingRewrite, scrubber: Scrubber
) -> list[Write]:
    keys = [bytes.fromhex(address.id) for address in addresses]
    with session.transaction(read_only=True) as connection:
        tasks = document_tasks(connection, keys)
        compacted = SeenFilter(connection, request.source).among([key for key in keys if key not in tasks])
    writes = []
    # Read only now, so that each is no older than its task's lease. A later write then wins, by its version.
    for key, address, stored in zip(keys, addresses, index.read(addresses), strict=True):
        if not stored:
            continue
        document = msgspec.convert(scrubber.value(msgspec.to_builtins(stored)), Document)
        task = tasks.get(key)
        names = task.sources if task and task.sources else stored.sources
        document.sources = [request.source] if key in compacted else names
        document.id, document.source = stored.id, document.sources[0]
        if document != stored:
            writes.append(Write(address, task.lease if task else int(time.time() * 1e6), document))
    return writes
