"""Noticing, in a few lookups, that the index differs from the archive, or that from the database."""

from collections.abc import Sequence
from typing import NamedTuple

from mole.archive.versions import Record
from mole.database.document_tasks import (
    count_leased,
    count_written_after,
    document_tasks,
    has_deletions_waiting,
    last_written,
    latest_stored,
)
from mole.documents import Document
from mole.index import DamagedIndex
from mole.storage.adoption import SAMPLE
from mole.storage.ownership import check_index
from mole.storage.storage import Storage
from mole.units import count_of


class _Counts(NamedTuple):
    archived: int  # without those that the index has refused
    leased: int


def index_problem(storage: Storage) -> str | None:
    """Raises Conflict if it is not this Mole's, and Outage if it cannot be reached."""
    state = storage.archive.state()
    if state.copied_up_to is not None:
        return None  # the archive is yet to be filled from it
    try:
        if (problem := index_state_problem(storage)) or not check_index(storage):
            return problem
        with storage.database.transaction(read_only=True) as connection:
            keys = [task.key for task in latest_stored(connection, SAMPLE)]
        if settled_differences(storage, keys):
            return f"{storage.index.name} lacks the latest documents, or has them in other versions"
        # Twice, since a command may be between its two deletions.
        return _wrong_count(storage) and _wrong_count(storage)
    except DamagedIndex as damage:
        return str(damage)


def index_state_problem(storage: Storage) -> str | None:
    """One that shows without a look at any document."""
    state, is_marked = storage.archive.state(), check_index(storage)
    if (contents := storage.index.contents()).is_outdated or contents.has_stand_ins:
        return f"{storage.index.name} has an older format"
    if not is_marked and state.documents:
        return f"{storage.index.name} is missing"
    return state.index_problem


def archive_problem(storage: Storage) -> str | None:
    """Raises Outage if it is missing or cannot be reached."""
    if storage.archive.state().copied_up_to is not None:
        return None
    with storage.database.transaction(read_only=True) as connection:
        tasks = [] if has_deletions_waiting(connection) else latest_stored(connection, SAMPLE)
    records = storage.archive.records([task.key for task in tasks])
    if all(task.key in records for task in tasks):
        return None
    return f"{storage.archive.database.name} lacks documents that were stored"


def settled_differences(storage: Storage, keys: Sequence[bytes]) -> list[tuple[Record, Document | None]]:
    """The records that the index does not match, with what it has. Not while a write is under way."""
    if not keys:
        return []
    with storage.database.transaction(read_only=True) as connection:
        tasks = document_tasks(connection, keys)
    records = list(storage.archive.records(keys).values())
    held = storage.index.read([record.address for record in records]) if records else []
    differing = [(record, its) for record, its in zip(records, held, strict=True) if record.document != its]
    if not differing:
        return []
    with storage.database.transaction(read_only=True) as connection:
        later = document_tasks(connection, keys)
    return [
        (record, its)
        for record, its in differing
        if record.body and (task := tasks.get(record.key)) == later.get(record.key)
        if not (task and task.is_leased)
    ]


def _wrong_count(storage: Storage) -> str | None:
    before = _counts(storage)
    if (held := storage.index.count()) == before.archived:
        return None
    if not before.leased:
        storage.index.refresh()
        held = storage.index.count()
    after = _counts(storage)
    if before.leased or after.leased or after.archived != before.archived:
        # Deletions lag too, and are not counted, so a surplus shows only when all is at rest.
        slack = max(before.leased, after.leased) + _too_recent_to_count(storage)
        if held >= min(before.archived, after.archived) - slack:
            return None
    elif held == after.archived:
        return None
    return f"{storage.index.name} holds {count_of(held, 'document')}, and the archive {after.archived:,}"


def _counts(storage: Storage) -> _Counts:
    with storage.database.transaction(read_only=True) as connection:
        leased = count_leased(connection)
    state = storage.archive.state()
    return _Counts(state.documents - state.index_lacks, leased)


def _too_recent_to_count(storage: Storage) -> int:
    lag = 2 * storage.settings.refresh_interval if storage.settings.index_url else 0
    with storage.database.transaction(read_only=True) as connection:
        return count_written_after(connection, last_written(connection) - int(lag * 1e6))
