"""Runs `mole` with small pages, and stops it after some writes: `interrupted.py HOW WRITES ARGUMENTS...`"""

import os
import signal
import sys
from contextlib import contextmanager

from mole.archive.database import ArchiveDatabase
from mole.errors import Outage
from mole.index import elasticsearch, sqlite
from mole.storage.storage import Storage
from mole_admin.cli.main import main

PAGE = 20
FAILURE = "the test has taken the archive away"


def interrupt(how, writes):
    """A kill comes right after the last write. A failure undoes the archive's next one."""
    writing, write_to_index = ArchiveDatabase.writing, Storage.write_to_index

    def count():
        nonlocal writes
        writes -= 1
        if how == "killed" and not writes:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def counted_writing(self):
        with writing(self) as connection:
            yield connection
            if writes <= 0:
                raise Outage(FAILURE)
        count()

    def counted_write_to_index(self, entries):
        refusals = write_to_index(self, entries)
        count()
        return refusals

    ArchiveDatabase.writing, Storage.write_to_index = counted_writing, counted_write_to_index


if __name__ == "__main__":
    elasticsearch._PAGE = sqlite._PAGE = PAGE
    interrupt(sys.argv.pop(1), int(sys.argv.pop(1)))
    main()
