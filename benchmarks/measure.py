"""What a command costs, over its whole process tree."""

import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


def measure(command: Sequence[object], environment: Mapping[str, str]) -> Cost:
    started = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    root, ended = psutil.Process(process.pid), threading.Event()
    seen: set[psutil.Process] = set()
    sizes = [0]

    def sample() -> None:
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                tree = [root, *root.children(recursive=True)]
                seen.update(tree)
                sizes.append(sum(each.memory_info().rss for each in tree))

    sampler = threading.Thread(target=sample)
    sampler.start()
    # The kernel adds in the CPU time of every descendant that was waited for.
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - started
    ended.set()
    sampler.join()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed with exit code {process.returncode}")
    if any(each.is_running() for each in seen):
        raise SystemExit(f"{command[0]} left a process behind, whose CPU time was not counted")
    return Cost(usage.ru_utime + usage.ru_stime, wall, max(sizes))
