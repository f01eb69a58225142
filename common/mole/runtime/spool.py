"""Bodies that wait: in memory while a shared budget lasts, and then in unnamed temporary files."""

import tempfile
from contextlib import suppress
from io import BytesIO
from typing import IO

from mole.errors import PageError

# Ordinary pages never touch the disk, whatever else is going on. The window bounds their number.
_ALWAYS_IN_MEMORY = 256 * 1024
LARGE_BODY = 2**20


class Budget:
    def __init__(self, size: int) -> None:
        self.left = size
        self._kept_for_ordinary = size * 3 // 4

    def is_spent_for(self, body_size: int) -> bool:
        return self.left < (self._kept_for_ordinary if body_size > LARGE_BODY else 0)


class Spool:
    __slots__ = ("_budget", "_file", "_memory", "size")

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._memory = BytesIO()  # not a list of chunks, each of which would cost 50 bytes more
        self._file: IO[bytes] | None = None
        self.size = 0

    def add(self, chunk: bytes) -> None:
        """Raises PageError if there is no room anywhere."""
        self.size += len(chunk)
        self._budget.left -= len(chunk)
        if self._memory.tell():
            self._memory.write(chunk)
        else:
            self._memory = BytesIO(chunk)  # which, like `getvalue`, copies nothing
            self._memory.seek(len(chunk))
        if self._memory.tell() > _ALWAYS_IN_MEMORY and (self._file or self._budget.is_spent_for(self.size)):
            try:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                self._file.write(self._memory.getvalue())
                self._file.flush()
            except OSError as error:
                reason = f"its body could not be kept in a temporary file (TMPDIR): {error.strerror}"
                raise PageError(reason, retry=True) from None
            self._free_memory()

    def read(self) -> bytes:
        if not self._file:
            return self._memory.getvalue()
        self._file.seek(0)
        return self._file.read() + self._memory.getvalue()

    def close(self) -> None:
        self._free_memory()
        if self._file:
            with suppress(OSError):  # it tries once more to write what a full disk refused
                self._file.close()

    def _free_memory(self) -> None:
        self._budget.left += self._memory.tell()
        self._memory = BytesIO()
