"""What a huge frontier costs: `python -m benchmarks.frontier [--postgresql URL]`.

One site gets each number of queued URLs, in a database of its own. The sizes are then measured in turn,
several times over, with the real commands against a local origin. It fails if a ratio to the smallest size
passes its limit. It needs Linux.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import psutil
from sqlalchemy import select

from benchmarks.support.cluster import scratch_database
from benchmarks.support.fresh_site import FreshSite
from benchmarks.support.measure import MOLE, clean_environment, measure
from mole.database.commands import BATCH
from mole.database.engine import Database
from mole.database.tables import inbox
from mole.settings import Settings

ROUNDS, FRESH_ITEMS = 5, 15
MOST_SUBMIT_MB = 300
LIMITS = {  # on the ratio to the smallest size
    "mole submit, µs a URL": 1.5,
    "mole submit, MB": None,
    "submitting with the scheduler's intake, µs a URL": 1.5,
    "mole status before the intake, ms": 2,
    "scheduler during the intake, MB": 1.25,
    "start-up, ms": 2,
    "dispatch of a fresh item, ms": 2,
    "mole status, ms": 2,
    "scheduler, MB": 1.25,
}


class Frontier:
    def __init__(self, size: int, folder: Path, database_url: str | None, site: FreshSite) -> None:
        self.size, self._folder, self._site = size, folder, site
        self._environment = clean_environment(MOLE_HOME=folder, MOLE_DATABASE_URL=database_url or "")
        self.figures: defaultdict[str, list[float]] = defaultdict(list)

    def fill(self) -> None:
        self._subscribe(rate=0.01, burst=1)
        listed = self._folder / "urls.txt"
        listed.touch()
        submit = [MOLE, "submit", "site", "--file", listed]
        fixed = min(measure(submit, self._environment).wall_seconds for _ in range(3))
        with listed.open("w") as file:
            file.writelines(
                f"{self._site.url}/archive/{number}/a-page-with-a-name\n" for number in range(self.size)
            )
        cost = measure(submit, self._environment)
        listed.unlink()
        for _ in range(ROUNDS):
            self._time_status("mole status before the intake, ms")
        with self._running("scheduler during the intake, MB"):
            _wait_until(lambda: self._site.first_request_at is not None)
            intake = self._await_intake()
        seconds = cost.wall_seconds - fixed  # or starting the command would flatter the larger sizes
        self.figures["mole submit, µs a URL"].append(seconds / self.size * 1e6)
        self.figures["mole submit, MB"].append(cost.peak_bytes / 1e6)
        self.figures["submitting with the scheduler's intake, µs a URL"].append(
            (seconds + intake) / self.size * 1e6
        )
        status = subprocess.check_output([MOLE, "status", "--json"], env=self._environment)
        if (pending := json.loads(status)["sources"][0]["pending"]) < self.size * 0.99:
            raise SystemExit(f"only {pending:,} of {self.size:,} URLs are queued")
        self._subscribe(rate=200, burst=5, every="0.3s")

    def visit(self) -> None:
        with self._running("scheduler, MB") as started:
            _wait_until(lambda: len(self._site.item_waits) >= FRESH_ITEMS)
            self.figures["start-up, ms"].append(((self._site.first_request_at or 0) - started) * 1000)
            self.figures["dispatch of a fresh item, ms"] += [wait * 1000 for wait in self._site.item_waits]
        self._time_status("mole status, ms")

    def _subscribe(self, **keys: object) -> None:
        source = json.dumps({"name": "site", "url": f"{self._site.url}/feed", **keys})
        subprocess.run(
            [MOLE, "apply", "-"],
            input=source.encode(),
            env=self._environment,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def _time_status(self, figure: str) -> None:
        self.figures[figure].append(measure([MOLE, "status"], self._environment).wall_seconds * 1000)

    def _await_intake(self) -> float:
        started, waiting = time.monotonic(), select(inbox.c.id).where(inbox.c.action == BATCH).limit(1)
        with Database(Settings.from_environment(self._environment)).session() as session:
            while True:
                with session.transaction(read_only=True) as connection:
                    if connection.scalar(waiting) is None:
                        return time.monotonic() - started
                time.sleep(0.1)

    @contextmanager
    def _running(self, figure: str) -> Iterator[float]:
        """The figure is the peak memory of the process that the scheduler is in."""
        self._site.reset()
        started = time.monotonic()
        with (self._folder / "log").open("a") as log:
            process = psutil.Popen([MOLE, "run"], env=self._environment, stdout=log, stderr=log)
        try:
            yield started
            peak = next(
                line
                for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
                if "VmHWM" in line
            )
            self.figures[figure].append(int(peak.split()[1]) * 1024 / 1e6)
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the origin was not asked for what was due")
        time.sleep(0.01)


def _report(frontiers: list[Frontier]) -> bool:
    """Says whether all is within its limit."""
    print(f"{'queued URLs':50}" + "".join(f"{each.size:>20,}" for each in frontiers))
    is_within = True
    for figure, limit in LIMITS.items():
        values = [median(each.figures[figure]) for each in frontiers]
        holds = max(values) <= values[0] * limit if limit else max(values) < MOST_SUBMIT_MB
        cells = "".join(f"{value:12.1f} ({value / values[0]:.2f}x)" for value in values)
        print(f"{figure:50}{cells}{'' if holds else '  OVER ITS LIMIT'}", flush=True)
        is_within &= holds
    return is_within


def _run(sizes: list[int], server: str | None) -> bool:
    with ExitStack() as stack:
        site, frontiers = stack.enter_context(FreshSite()), []
        for size in sizes:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mole-frontier-")))
            frontiers.append(
                Frontier(
                    size, folder, stack.enter_context(scratch_database(server)) if server else None, site
                )
            )
            frontiers[-1].fill()
            print(f"queued {size:,}", file=sys.stderr)
        for frontier in frontiers * ROUNDS:
            frontier.visit()
        print("PostgreSQL" if server else "SQLite")
        return _report(frontiers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000, 10_000_000])
    parser.add_argument("--postgresql", metavar="URL", help="a server on which it may create databases")
    parser.add_argument("--no-sqlite", action="store_true")
    options = parser.parse_args()
    if not options.postgresql:
        print("PostgreSQL is left out, since --postgresql names no server.", file=sys.stderr)
    servers = [None] * (not options.no_sqlite) + [options.postgresql] * bool(options.postgresql)
    results = [_run(options.sizes, server) for server in servers]
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
