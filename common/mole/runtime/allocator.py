"""Setting up memory management for a process that runs for long."""

import ctypes
import gc
import os
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_OBJECTS_AT_THE_START = 200_000
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # with Python's 700, each batch of tasks would be scanned several times


def return_large_blocks() -> None:
    """By default, once a few huge bodies have passed, glibc keeps hundreds of megabytes for the next ones."""
    with suppress(ValueError, OSError):
        if (os.confstr("CS_GNU_LIBC_VERSION") or "").startswith("glibc"):
            libc = ctypes.CDLL(None)
            libc.mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
            libc.mallopt(_M_TRIM_THRESHOLD, 8 * 2**20)


def collect_seldom() -> None:
    """While a command starts. Nearly all that its imports make is there to stay."""
    gc.set_threshold(_OBJECTS_AT_THE_START)


def end_start_up() -> None:
    """What there is by now is never scanned for garbage again, not even at exit."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
