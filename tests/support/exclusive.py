"""Lets a test have the machine to itself, while the other workers wait between two tests."""

import fcntl
from contextlib import contextmanager


@contextmanager
def turn(folder, *, alone):
    with (folder / "running.lock").open("w") as running:
        # Whoever waits holds the door, or a stream of short tests would keep it waiting for ever.
        with (folder / "door.lock").open("w") as door:
            fcntl.flock(door, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        try:
            yield
        finally:
            fcntl.flock(running, fcntl.LOCK_UN)  # a forked child may hold a copy
