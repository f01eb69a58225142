"""In SQLite a restore commits the archive and then the database, and may be killed between the two."""

from mole.archive.emptying import empty_archive
from mole.archive.state import update_state
from mole.database.restores import has_crawled
from mole.storage.storage import Storage

# Stands in `copied_up_to`, so that whoever needs the archive first waits for the lock, as for an upgrade.
UNFINISHED = "a restore"


def settle_restore(storage: Storage) -> None:
    """For the holder of the lock. If the database has not got its half, the archive's is undone."""
    if storage.archive.state().copied_up_to != UNFINISHED:
        return
    with storage.database.transaction(read_only=True) as connection:
        is_whole = has_crawled(connection)
    with storage.archive.database.writing() as connection:
        if not is_whole:
            empty_archive(connection, storage.archive.responses_on(connection))
        update_state(connection, copied_up_to=None)
