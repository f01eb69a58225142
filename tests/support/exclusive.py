"""Lets a test have the machine to itself, while the other workers wait between two tests."""

import fcntl
from contextlib import contextmanager


@contextmanager
def machine_lock(folder, *, exclusive):
    with (folder / "running.lock").open("w") as running:
        # Whoever waits holds this second lock, or a stream of short tests would starve it.
        with (folder / "waiting.lock").open("w") as waiting:
            fcntl.flock(waiting, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        try:
            yield
        finally:
            fcntl.flock(running, fcntl.LOCK_UN)  # a forked child may hold a copy
