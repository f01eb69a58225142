"""Comparing the index with the archive, document by document, and mending it. Crawling may go on."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mole.archive.versions import Record
from mole.database.clock import read_clock
from mole.database.document_tasks import document_tasks
from mole.database.lock import rebuild_lock
from mole.index import DamagedIndex, Filter, Write
from mole.storage.adoption import key_of, pages_of_entries
from mole.storage.health import settled_differences
from mole.storage.ownership import INCOMPLETE, check_index, take_index
from mole.storage.rewrite import rewrite_documents
from mole.storage.storage import Progress, Storage, alone_with_the_index
from mole.storage.unfinished_restore import settle_restore
from mole.storage.upgrade import copy_for_upgrade

_MOST_EXAMPLES = 10
_UPGRADING = "the index is being made anew, after an upgrade"


@dataclass
class Differences:
    compared: int = 0
    missing: int = 0
    changed: int = 0
    surplus: int = 0
    refused: int = 0  # of the first two, those that could not be mended
    lacking: int = 0  # of those in turn, the ones that it has in no version
    refusal: str | None = None
    examples: list[str] = field(default_factory=list)

    def note(self, id: str, what: str) -> None:
        if len(self.examples) < _MOST_EXAMPLES:
            self.examples.append(f"{id} {what}")


def finish_upgrade(storage: Storage, progress: Progress) -> None:
    """Whoever is first to need the archive fills it. The others wait for that, but not for the new index."""

    def is_pending() -> bool:
        return storage.archive.state().copied_up_to is not None

    if (state := storage.archive.state()).copied_up_to is not None:
        with alone_with_the_index(storage, is_pending) as is_needed:
            if is_needed:
                repair_index(storage, progress)
    elif state.index_problem == _UPGRADING:
        with rebuild_lock(storage.database) as is_held:
            if is_held and storage.archive.state().index_problem:
                repair_index(storage, progress)


def repair_index(storage: Storage, progress: Progress, *, may_move: bool = False) -> Differences:
    """For the holder of the lock. With `may_move`, this index takes the place of any other."""
    settle_restore(storage)
    if is_upgrading := storage.archive.state().copied_up_to is not None:
        copy_for_upgrade(storage, progress, may_be_lost=may_move)
    else:
        check_index(storage, may_move=may_move)
    take_index(storage, progress, _UPGRADING if is_upgrading else INCOMPLETE)
    rewrite_documents(storage)
    try:
        found = compare_index(storage, progress, mends=True)
    except DamagedIndex:
        take_index(storage, progress)
        found = compare_index(storage, progress, mends=True)
    storage.index.finish_rebuilding()
    storage.archive.update_state(index_problem=None, index_lacks=found.lacking)
    return found


def compare_index(storage: Storage, progress: Progress, *, mends: bool = False) -> Differences:
    found, total, held = Differences(), storage.archive.state().documents, 0
    for records in storage.archive.pages_of_records(Filter()):
        in_index = storage.index.read([record.address for record in records])
        wrong = [(each, its) for each, its in zip(records, in_index, strict=True) if each.document != its]
        held += len(records) - in_index.count(None)
        if not mends:
            wrong = settled_differences(storage, [record.key for record, _ in wrong])
        for record, its in wrong:
            found.missing, found.changed = found.missing + (not its), found.changed + bool(its)
            found.note(record.address.id, "differs" if its else "is missing")
        if mends and wrong:
            held += sum(not its for _, its in wrong) - _mend(storage, [each for each, _ in wrong], found)
        found.compared += len(records)
        progress(f"{'Rebuilding' if mends else 'Comparing'} the index: {found.compared:,} of {total:,}")
    storage.index.refresh()
    for surplus in _surplus(storage) if storage.index.count() != held else ():
        found.surplus += len(surplus)
        for each in surplus:
            found.note(each.address.id, "is not in the archive")
        if mends:
            storage.write_to_index([Write(each.address, each.revision + 1, None) for each in surplus])
    return found


def _mend(storage: Storage, records: Sequence[Record], found: Differences) -> int:
    """Counts those that the index still lacks."""
    gone = len(records) - len(records := _without_deleted(storage, records))
    storage.write_to_index([record.to_index() for record in records])
    held = storage.index.read([record.address for record in records]) if records else []
    if not (keys := [each.key for each, its in zip(records, held, strict=True) if each.document != its]):
        return gone
    # An edit or a deletion by other hands leaves a later revision behind.
    with storage.database.transaction(read_only=True) as connection:
        revision = read_clock(connection, now := time.time()).number(now)
    writes = storage.archive.amend(keys, lambda document: document, revision)
    if not (reasons := storage.write_to_index(writes)):
        return gone
    lacking = storage.index.read([each.address for each in writes if each.document]).count(None)
    found.refused, found.lacking, found.refusal = (
        found.refused + len(reasons),
        found.lacking + lacking,
        reasons[0],
    )
    return gone + lacking


def _without_deleted(storage: Storage, records: Sequence[Record]) -> list[Record]:
    """An archive that was put back from an older copy still has them, and loses them now."""
    with storage.database.transaction(read_only=True) as connection:
        tasks = document_tasks(connection, [record.key for record in records])
    if leases := {key: task.lease for key, task in tasks.items() if task.deleted}:
        storage.write_to_index(storage.archive.delete(leases, {}, time.time()))
    return [record for record in records if record.key not in leases]


def _surplus(storage: Storage) -> Iterator[list[Write]]:
    for entries, _ in pages_of_entries(storage):
        records = storage.archive.records(map(key_of, entries))
        known = {(each.key, each.first_seen[:7]) for each in records.values() if each.body}
        if surplus := [each for each in entries if (key_of(each), each.address.first_seen[:7]) not in known]:
            yield surplus
