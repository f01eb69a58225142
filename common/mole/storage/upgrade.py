"""Filling the archive from an index that has the only copies, as that of Mole 0.1.0 has."""

import logging

from mole.errors import Conflict
from mole.storage.adoption import copy_from_index, has_the_databases_documents
from mole.storage.ownership import refuse_anothers
from mole.storage.storage import Progress, Storage

log = logging.getLogger(__name__)


def copy_for_upgrade(storage: Storage, progress: Progress, *, may_be_lost: bool = False) -> None:
    """It goes on from where it was interrupted."""
    state, contents = storage.archive.state(), storage.index.contents()
    refuse_anothers(storage, state, contents)
    if contents.owners or (contents.has_other_documents and has_the_databases_documents(storage)):
        copy_from_index(storage, progress, state.copied_up_to)
    elif may_be_lost and not contents.has_other_documents:
        log.warning(
            "going on without the documents, which are not in %s. If they are in another, run this there",
            storage.index.name,
        )
    else:
        raise Conflict(
            f"the documents that {storage.database.name} counts are not in {storage.index.name}, so they"
            " cannot be copied to the archive. Set MOLE_INDEX_URL, MOLE_NAMESPACE and MOLE_HOME as they were"
            " when they were stored. If their index is lost, `mole verify --repair` goes on without them."
        )
