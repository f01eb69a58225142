"""A real cap on memory, first call on the CPU, and a really small disk. All need root, on Linux."""

import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.command import wait_until
from tests.support.namespaces import unique_name


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def _cannot(what, error):
    missing(f"root, for {what}: {error}")


def _own_cgroups():
    """The folder for each controller of cgroup v1."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {
        name: Path(f"/sys/fs/cgroup/{name}{path}") for _, names, path in lines for name in names.split(",")
    }


@contextmanager
def cpu_priority():
    """Puts this process and all that it starts ahead of the machine's other work, where cgroup v1 allows."""

    def move(pids, group):
        for pid in pids:
            with suppress(ProcessLookupError):
                (group / "cgroup.procs").write_text(str(pid))

    try:
        (folder := _own_cgroups()["cpu"] / unique_name()).mkdir()
    except (KeyError, OSError):
        yield
        return
    try:
        (folder / "cpu.shares").write_text(str(2**18))
        move([os.getpid(), *(child.pid for child in psutil.Process().children(recursive=True))], folder)
        yield
    finally:
        while members := (folder / "cgroup.procs").read_text().split():
            move(members, folder.parent)
        folder.rmdir()


@contextmanager
def memory_cap(size):
    """Gives a launcher whose processes share the cap, and fails if the kernel had to kill one of them."""
    try:
        if own := _own_cgroups().get("memory"):
            folder = own / unique_name()
            limit, events = "memory.limit_in_bytes", "memory.oom_control"
            no_swap = "memory.swappiness"
        else:
            # In cgroup v2, a group that has processes cannot have capped children.
            folder = Path("/sys/fs/cgroup", unique_name())
            limit, events, no_swap = "memory.max", "memory.events", "memory.swap.max"
        folder.mkdir()
    except OSError as error:
        _cannot("a cgroup", error)
    try:
        (folder / limit).write_text(str(size))
        (folder / no_swap).write_text("0")
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', folder / "cgroup.procs"]
        assert "oom_kill 0" in (folder / events).read_text().splitlines()
    finally:
        wait_until(lambda: not (folder / "cgroup.procs").read_text())
        folder.rmdir()


@contextmanager
def small_disk(folder, size):
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
    if (mounted := subprocess.run(command, capture_output=True, text=True)).returncode:
        _cannot("a small disk", mounted.stderr)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
