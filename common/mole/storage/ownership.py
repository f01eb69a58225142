"""Which index is this Mole's. The archive and the index carry the same two ids."""

import secrets
from contextlib import suppress

from mole.archive.state import ArchiveState
from mole.errors import Conflict
from mole.index import Contents, DamagedIndex, Owner
from mole.storage.adoption import adopt_what_is_newer, has_the_databases_documents
from mole.storage.storage import LoggedProgress, Progress, Storage, alone_with_the_index

INCOMPLETE = "the index lacks documents that the archive has"

_BESIDE = "the file index.db beside the database"


def check_index(storage: Storage, *, may_move: bool = False) -> bool:
    """Raises Conflict unless it is this Mole's, or stands where that was. Says whether it is marked so."""
    state, index, contents = storage.archive.state(), storage.index, contents_of(storage)
    refuse_anothers(storage, state, contents)
    if is_marked(state, contents):
        return True
    if state.index_place != place_of(storage):
        is_unowned = contents.has_other_documents and not contents.owners
        if is_unowned and not (may_move and has_the_databases_documents(storage)):
            raise _not_its_own(storage)
        if state.index_place and not may_move:
            remedy = "Check MOLE_INDEX_URL and MOLE_NAMESPACE" if storage.settings.index_url else None
            raise Conflict(
                f"this Mole searches in {state.index_place}, and not in {index.name}."
                f" {remedy or 'Set MOLE_INDEX_URL, or MOLE_HOME, as for the others'}."
                " To move the index here, run `mole verify --repair`."
            )
    return False


def claim_index(storage: Storage) -> None:
    """For a writer. One that is new or lost is made, empty."""

    def is_unmarked() -> bool:
        return not is_marked(storage.archive.state(), contents_of(storage))

    # An upgrade or a move that is under way must end before the index is judged.
    with alone_with_the_index(storage, is_unmarked) as is_needed:
        check_index(storage)
        if is_needed:
            take_index(storage, LoggedProgress())
    state = storage.archive.state()
    storage.index.prepare(Owner(state.installation, state.index_id or 0))
    if state.index_place != place_of(storage):
        storage.archive.update_state(index_place=place_of(storage))


def take_index(storage: Storage, progress: Progress, problem: str = INCOMPLETE) -> None:
    """Makes it this Mole's, without the parts that cannot be used. Only the holder of the lock may."""
    state, contents = storage.archive.state(), contents_of(storage)
    # An upgrade has just copied all that it could read.
    if contents != Contents() and (state.copied_up_to is None or not contents.has_other_documents):
        with suppress(DamagedIndex):
            adopt_what_is_newer(
                storage, progress, was_never_copied=contents.is_outdated and not contents.owners
            )
        state = storage.archive.state()
    has_moved = state.index_place != place_of(storage) and not is_marked(state, contents)
    index_id = secrets.randbits(63) if has_moved or state.index_id is None else state.index_id
    storage.archive.update_state(
        index_id=index_id,
        index_place=place_of(storage),
        index_problem=state.index_problem or (problem if state.documents else None),
        copied_up_to=None,
    )
    storage.index.discard_outdated()
    storage.index.prepare(Owner(state.installation, index_id))


def is_marked(state: ArchiveState, contents: Contents) -> bool:
    return (state.installation, state.index_id) in contents.owners


def refuse_anothers(storage: Storage, state: ArchiveState, contents: Contents) -> None:
    if any(owner.installation != state.installation for owner in contents.owners):
        raise _not_its_own(storage)


def contents_of(storage: Storage) -> Contents:
    try:
        return storage.index.contents()
    except DamagedIndex:
        return Contents()


def _not_its_own(storage: Storage) -> Conflict:
    setting = "MOLE_NAMESPACE" if storage.settings.index_url else "MOLE_HOME"
    return Conflict(
        f"{storage.index.name} belongs to another database than {storage.database.name}. Check"
        f" MOLE_DATABASE_URL, or give this Mole its own {setting}. If that database is gone,"
        " delete the index."
    )


def place_of(storage: Storage) -> str:
    path, settings = storage.database.path, storage.settings
    is_beside = path and not settings.index_url and path.parent == settings.home  # so the folder may be moved
    return _BESIDE if is_beside else storage.index.place
