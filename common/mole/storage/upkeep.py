"""What is seen to before the stores are used, and from time to time while they are."""

import logging
from contextlib import suppress

from mole.database.lock import rebuild_lock
from mole.errors import MoleError
from mole.storage.health import archive_problem, index_problem
from mole.storage.index_repair import finish_upgrade, repair_index
from mole.storage.ownership import claim_index
from mole.storage.rewrite import rewrite_documents
from mole.storage.storage import LoggedProgress, Progress, Storage
from mole.units import count_of

log = logging.getLogger(__name__)


def prepare_to_read(storage: Storage, progress: Progress | None = None) -> None:
    """Afterwards the archive has all documents, and none with a password from before an upgrade."""
    finish_upgrade(storage, progress or LoggedProgress())
    with suppress(MoleError):  # a process that cannot use the index leaves it to another
        rewrite_documents(storage)


def prepare_to_write(storage: Storage) -> None:
    """Raises Conflict if the stores are not one Mole's."""
    finish_upgrade(storage, LoggedProgress())
    claim_index(storage)
    storage.archive.claim_bucket()
    rewrite_documents(storage)


def repair_if_needed(storage: Storage) -> None:
    if not (problem := index_problem(storage)):
        return
    with rebuild_lock(storage.database) as is_held:
        if is_held and (problem := index_problem(storage)):
            if archive_problem(storage):
                log.warning("%s. They are taken from the index, if it has them", archive_problem(storage))
            else:
                log.warning("%s. It is being rebuilt from the archive", problem)
            storage.archive.update_state(index_problem=problem)
            found = repair_index(storage, LoggedProgress())
            log.info("the index is in step again, with %s", count_of(found.compared, "document"))
