"""What comparing the index with the archive, or mending it, has come to."""

from contextlib import closing
from dataclasses import replace

from msgspec import Struct

from mole.archive.archive import Archive
from mole.index import DamagedIndex
from mole.settings import Settings
from mole.storage.health import archive_problem, index_state_problem
from mole.storage.index_repair import Differences, compare_index, repair_index
from mole.storage.storage import Progress, Storage, alone_with_the_index
from mole.storage.upkeep import prepare_to_read
from mole.units import count_of


class Verification(Struct):
    ok: bool  # after any repair
    problem: str | None = None
    documents: int = 0
    missing: int = 0
    different: int = 0
    surplus: int = 0
    examples: list[str] = []


def verify(settings: Settings, progress: Progress) -> Verification:
    with closing(Storage.of(settings)) as storage:
        prepare_to_read(storage)
        storage.archive.database.check()
        try:
            if problem := archive_problem(storage) or index_state_problem(storage):
                return Verification(False, problem)
            storage.index.check()
            found = compare_index(storage, progress)
        except DamagedIndex as damage:
            return Verification(False, str(damage))
    differs = found.missing or found.changed or found.surplus
    return _result(found, "the index differs from the archive" if differs else None)


def repair(settings: Settings, progress: Progress) -> Verification:
    storage = replace(Storage.of(settings), archive=Archive(settings, replaces_a_lost_one=True))
    with closing(storage), alone_with_the_index(storage):
        found = repair_index(storage, progress, may_move=True)
        lacking = archive_problem(storage)
    lacking = lacking and f"{lacking}. Restore a backup, or fetch them again with `mole refetch`"
    refused = f"{count_of(found.refused, 'document')} could not be written: {found.refusal}"
    return _result(found, lacking or (refused if found.refused else None))


def _result(found: Differences, problem: str | None) -> Verification:
    counts = found.compared, found.missing, found.changed, found.surplus
    return Verification(not problem, problem, *counts, found.examples)
