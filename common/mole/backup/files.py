"""Writing a backup's file, so that it replaces only another backup, and only once it is whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from mole.backup.format import LABEL, BackupReader, naming_file
from mole.database.tables import sources, tasks
from mole.errors import BadInput, Conflict


@contextmanager
def new_backup_file(path: Path, *, is_empty: bool) -> Iterator[IO[bytes]]:
    """Only its owner can read it, since it holds the sources' credentials."""
    name = str(path)
    with naming_file(name, BadInput):
        is_a_file = path.is_file() or not path.exists()  # and not a pipe or a device
        if is_a_file:
            path = path.resolve()
            _refuse_to_replace(path, name, is_empty=is_empty)
            number, part = tempfile.mkstemp(".part", f"{path.name}.", path.parent)
        file = os.fdopen(number, "wb") if is_a_file else path.open("wb")
    try:
        yield file
        if is_a_file:
            with naming_file(name):
                os.fsync(file.fileno())
                Path(part).replace(path)
                _sync_folder(path.parent)
    finally:
        with suppress(OSError):  # it fails again on a full disk
            file.close()
        if is_a_file:
            Path(part).unlink(missing_ok=True)


def _refuse_to_replace(path: Path, name: str, *, is_empty: bool) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        if not LABEL.startswith(file.read(len(LABEL))):
            raise Conflict(f"{name} exists and is not a backup, so it is left as it is. Name another file.")
        file.seek(0)
        if is_empty and _holds_data(file):  # as when cron lacks Mole's settings
            raise Conflict(
                f"this Mole holds nothing, so the backup in {name} is left as it is."
                " Check MOLE_HOME and MOLE_DATABASE_URL, or name another file."
            )


def _holds_data(file: IO[bytes]) -> bool:
    try:
        rows = BackupReader(file, "").header.rows
    except BadInput:
        return False
    return bool(rows.get(sources.name) or rows.get(tasks.name))


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # not every file system can
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
