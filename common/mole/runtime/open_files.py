"""The limit on open files, which counts connections too. Docker 29 and systemd start a process with 1,024."""

import errno
import os
import resource
import time
from contextlib import suppress

_WANTED = 65_536, 10_240  # the second is all that some releases of macOS allow
_SPARE = 32
_ran_out_at = 0.0


def raise_limit() -> None:
    for wanted in _WANTED:
        with suppress(ValueError, OSError):
            _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            if soft > limit():
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
            return


def limit() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _WANTED[0] if soft == resource.RLIM_INFINITY else soft


def describe_limit() -> str:
    return f"the limit of {limit():,} open files (ulimit -n, or Docker's --ulimit nofile)"


def note_error(error: OSError) -> bool:
    """Whether it says that no more can be opened."""
    global _ran_out_at
    if is_so := error.errno in (errno.EMFILE, errno.ENFILE):
        _ran_out_at = time.monotonic()
    return is_so


def have_run_out(since: float) -> bool:
    """Or nearly so, since a library that meets the limit says only that it cannot resolve or connect."""
    try:
        is_near = len(os.listdir("/dev/fd")) > limit() - _SPARE  # noqa: PTH208 (a Path for each is slow)
    except OSError as error:
        is_near = note_error(error)
    return is_near or _ran_out_at >= since
