"""Locks that all the fetchers of a host share. One ends with its holder, however that ends."""

import fcntl
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from mole.errors import Unavailable
from mole.keys import fingerprint


class HostLock:
    def __init__(self, name: str) -> None:
        self._path = Path(tempfile.gettempdir(), f"mole-{fingerprint(name) % 2**64:016x}.lock")
        self._file: int | None = None

    def take(self) -> bool:
        """Whether this object has it now."""
        if self._file is None:
            file = self._open()
            with suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.path.samestat(os.fstat(file), self._path.stat()):  # its last holder removes it
                    self._file = file
                    return True
            os.close(file)
        return self._file is not None

    def release(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._path.unlink()
            os.close(self._file)
            self._file = None

    def _open(self) -> int:
        try:
            with suppress(FileNotFoundError):  # Linux refuses O_CREAT on another user's file in /tmp
                return os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW)
            return os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW | os.O_CREAT, 0o644)
        except OSError as error:
            raise Unavailable(f"the lock {self._path} cannot be opened: {error.strerror}") from None
