"""What status says of the archive and the index."""

from contextlib import closing
from typing import NamedTuple

from mole.errors import Conflict, MoleError, Outage
from mole.settings import Settings
from mole.storage.health import archive_problem, index_problem
from mole.storage.storage import Storage

_INDEX_TIMEOUT = 2
_ADVICE = "A running processor rebuilds it. Or: mole verify --repair"


class StorageProblems(NamedTuple):
    of_the_archive: str | None = None
    of_the_index: str | None = None


def storage_problems(settings: Settings) -> StorageProblems:
    with closing(Storage.of(settings, _INDEX_TIMEOUT)) as storage:
        try:
            archive = archive_problem(storage)
        except MoleError as error:
            return StorageProblems(str(error))
        return StorageProblems(
            archive and f"{archive}. Restore a backup, or take them from the index: mole verify --repair",
            _of_the_index(storage),
        )


def _of_the_index(storage: Storage) -> str | None:
    try:
        problem = index_problem(storage)
    except MoleError as error:
        # A scheduler's host need not know the search server. And an outage is flagged once work waits on it.
        is_elsewhere = isinstance(error, Conflict) and not (
            storage.settings.index_url or storage.database.path
        )
        if not (is_elsewhere or isinstance(error, Outage)):
            return str(error)
        problem = storage.archive.state().index_problem
    return problem and f"{problem}. {_ADVICE}"
