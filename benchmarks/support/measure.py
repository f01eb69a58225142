"""What a command costs, over its whole process tree."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

MOLE = Path(sys.executable).with_name("mole")


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int
    largest_process: int  # in bytes, at its own peak, as the kernel has noted it


def clean_environment(**settings: object) -> dict[str, str]:
    """The caller's own settings and proxy must not reach what is measured."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
    return inherited | {"no_proxy": "*"} | {name: str(value) for name, value in settings.items()}


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="mole-bench-") as folder:
        yield Path(folder)


class Measured:
    """A command that runs until it ends, or is stopped."""

    def __init__(
        self, command: Sequence[object], environment: Mapping[str, str], log: Path | None = None
    ) -> None:
        self._name, self._log = " ".join(map(str, command[:2])), log
        self._started = time.monotonic()
        with log.open("a") if log else open(2, "w", closefd=False) as errors:
            self._process = subprocess.Popen(
                list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=errors
            )
        self.root = psutil.Process(self._process.pid)
        self._seen: set[psutil.Process] = set()
        self._peak = self._largest = 0
        self._ended = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()

    def __enter__(self) -> "Measured":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.returncode is None:
            self._process.kill()
            self._process.wait()

    def insist_on_running(self) -> None:
        if self.root.status() == psutil.STATUS_ZOMBIE:
            self.wait()
            raise SystemExit(f"{self._name} ended early")

    def stop(self) -> Cost:
        os.kill(self._process.pid, signal.SIGTERM)
        return self.wait()

    def wait(self) -> Cost:
        # The kernel adds in the CPU time of every descendant that was waited for.
        _, status, usage = os.wait4(self._process.pid, 0)
        wall = time.monotonic() - self._started
        self._ended.set()
        self._sampler.join()
        self._process.returncode = code = os.waitstatus_to_exitcode(status)
        if code:
            said = f":\n{self._log.read_text()[-2000:]}" if self._log else ""
            raise SystemExit(f"{self._name} failed with exit code {code}{said}")
        if any(each.is_running() for each in self._seen):
            raise SystemExit(f"{self._name} left a process behind, whose CPU time was not counted")
        return Cost(usage.ru_utime + usage.ru_stime, wall, self._peak, self._largest)

    def _sample(self) -> None:
        while not self._ended.wait(0.1):
            with suppress(psutil.Error, OSError):
                tree = _tree(self.root)
                self._seen.update(tree)
                self._peak = max(self._peak, sum(each.memory_info().rss for each in tree))
                self._largest = max(self._largest, *map(_peak_so_far, tree))


def _tree(root: psutil.Process) -> list[psutil.Process]:
    """psutil would read all of /proc to find the children, which disturbs what is measured."""
    if not (lists := list(Path(f"/proc/{root.pid}/task").glob("*/children"))):
        return [root, *root.children(recursive=True)]
    children = [psutil.Process(int(pid)) for each in lists for pid in each.read_text().split()]
    return [root, *(process for child in children for process in _tree(child))]


def _peak_so_far(process: psutil.Process) -> int:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(found[1]) * 1024
    return int(process.memory_info().rss)


def measure(command: Sequence[object], environment: Mapping[str, str]) -> Cost:
    with Measured(command, environment) as running:
        return running.wait()


def cpu_so_far(root: psutil.Process) -> float:
    """Of a process that is still running, with all that it has started."""
    seconds = 0.0
    for process in root, *root.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def together(costs: Iterable[Cost]) -> Cost:
    """Of commands that ran side by side."""
    cpu, wall, peak, largest = zip(*costs, strict=True)
    return Cost(sum(cpu), max(wall), sum(peak), max(largest))


def medians(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))
