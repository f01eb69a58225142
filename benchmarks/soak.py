"""Whether memory, open files, threads and the disk stay level while sources change and `keep` deletes.

python -m benchmarks.soak [--minutes 60] [--sources 2000]

The run has six periods. In each, a source is polled twice and changes once, and `keep` is half a period.
The first two are the warm-up. The table has each period's medians. Sizes rise between clean-ups and fall
at each, so the verdict compares each figure's lowest value in the third period with that in the last.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks.support.changing_sites import ROWS, ChangingSites, kind_of
from benchmarks.support.measure import MOLE, Measured, clean_environment, cpu_so_far, temporary_folder
from tests.support.programs import free_port

_PERIODS, _FIRST_STEADY, _SAMPLES = 6, 2, 30
_GRACE = 1 / 3  # of the interval, for a poll, a fetch, an alert or a deletion that is due
_CONCURRENCY = 2

# By how much each may rise: a share of itself, and an amount.
_LEVEL = {
    "main memory": (0.05, 0),
    "workers' memory": (0.05, 0),
    "other files": (0, 5),
    "threads": (0, 1),
    "level tables": (0.05, 0),
}
_EACH_TABLE = 0.10, 64 * 1024
# These come and go, so each has a ceiling. SQLite reuses each of its three logs once it has so many pages.
_CEILINGS = {"logs": 1.2 * (4096 * (10_000 + 8000) + 8192 * 1000), "free pages": 1000 * (2 * 4096 + 8192)}
# What must grow for longer than the run, with the most bytes for each item that is deleted.
_GROWING = {
    "state.seen_filters": (150, "the keys of deleted items, for ever"),
    "archive.archive_documents": (250, "beside the documents, a record of each deletion for an hour"),
    "index.deleted": (160, "a record of each deletion for an hour"),
    "archive.archive_lists": (40, "hashes of each list's last 1,000 rows"),
}
_TABLE_SIZES = """SELECT coalesce(tbl_name, name), sum(pgsize)
    FROM dbstat('main', 1) LEFT JOIN sqlite_schema USING (name) GROUP BY 1"""
_COLUMNS = {
    "main memory": 1e6,
    "workers' memory": 1e6,
    "connections": 1,
    "other files": 1,
    "threads": 1,
    "documents": 1,
    "level tables": 1e6,
    "growing tables": 1e6,
    "free pages": 1e6,
    "logs": 1e6,
    "MOLE_HOME": 1e6,
}

Figures = Counter[str]


def mole(home: Path, *arguments: str, given: object = None) -> subprocess.CompletedProcess[str]:
    environment = clean_environment(MOLE_HOME=home)
    command = [str(MOLE), *arguments]
    return subprocess.run(command, env=environment, input=json.dumps(given), text=True, capture_output=True)


def set_up(home: Path, sites: ChangingSites, count: int, interval: int) -> str:
    """Gives the path of an alert's feed."""
    shared = {"every": f"{interval}s", "keep": f"{interval}s", "rate": 20, "concurrency": _CONCURRENCY}
    sources = [
        {"name": f"source-{n}", "url": sites.url(n), **shared}
        | ({"read_as": "page"} if kind_of(n) == "page" else {})
        for n in range(count)
    ]
    alerts = [
        {"name": "feed", "query": "ticket OR ba*", "when": ["new", "changed"]},
        {"name": "webhook", "when": ["new", "changed", "problem"], "to": [sites.webhook]},
    ]
    if (applied := mole(home, "apply", "-", given={"sources": sources, "alerts": alerts})).returncode:
        raise SystemExit(applied.stderr)
    return str(json.loads(mole(home, "alerts", "--json").stdout.splitlines()[0])["feed"])


def sample(root: psutil.Process, home: Path, sites: ChangingSites) -> Figures:
    found: Figures = Counter()
    for process in root, *root.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found["main memory" if process == root else "workers' memory"] += process.memory_info().rss
            found["connections"] += (connections := len(process.net_connections("tcp")))
            found["other files"] += process.num_fds() - connections
            found["threads"] += process.num_threads()
    for path in home.rglob("*"):
        with suppress(FileNotFoundError):
            found["MOLE_HOME"] += (size := path.stat().st_size)
            if path.name.endswith(("-wal", "-shm")):
                found["logs"] += size
            elif path.suffix == ".db":
                found.update(_contents(path))
            else:
                found["home.other files"] += size  # judged like a table
    found["deleted"] = len(sites.fetches) - found["documents"]
    return found


def _contents(path: Path) -> Figures:
    found: Figures = Counter()
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as db:
        for table, size in db.execute(_TABLE_SIZES):
            found[name := f"{path.stem}.{table}"] = size
            found["growing tables" if name in _GROWING else "level tables"] += size
        query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        found["free pages"] = db.execute(query).fetchone()[0]
        if "index.documents" in found:
            found["documents"] = db.execute("SELECT count(*) FROM documents").fetchone()[0]
    return found


def each_figure(summary: Callable[[Iterable[int]], float], samples: Sequence[Figures]) -> Figures:
    names = set[str]().union(*samples)
    return Counter({name: round(summary(each[name] for each in samples)) for name in names})


def print_row(first: str, figures: Figures, cpu: float) -> None:
    cells = (f"{figures[name] / unit:{len(name)},.{int(unit > 1)}f}" for name, unit in _COLUMNS.items())
    print(f"{first:>7}", *cells, f"{cpu:4.0%}", sep="  ", flush=True)


def faults_of_the_moment(home: Path, feed_url: str) -> Iterator[str]:
    if (status := mole(home, "status", "--check")).returncode:
        flags = [line for line in status.stdout.splitlines() if line.startswith("!")]
        yield f"`mole status --check` failed: {flags[:3]} {status.stderr}"
    try:
        with build_opener(ProxyHandler({})).open(feed_url, timeout=60) as answer:
            if b"<entry>" not in answer.read():
                yield "the alert's feed is empty"
    except OSError as error:
        yield f"the alert's feed cannot be read: {error}"


def faults_of_the_work(sites: ChangingSites, count: int, interval: int, ended: float) -> Iterator[str]:
    yield from sites.wrong[:3]
    due = [change for change, at in sites.shown.items() if at < ended - _GRACE * interval]
    items = [change for change in due if kind_of(change[0]) != "page"]
    news = [change for change in due if sites.shown[change] > sites.polls[change[0]][0]]
    waits = {
        n: max(b - a for a, b in pairwise([*sites.polls[n], ended])) for n in range(count) if sites.polls[n]
    }
    wrong = {
        "sources were polled late": [
            n for n in range(count) if waits.get(n, ended) > interval * (1 + _GRACE)
        ],
        "items were not fetched": [change for change in items if not sites.fetches[change]],
        "items were fetched twice": [change for change, times in sites.fetches.items() if times > 1],
        "changes were not told": [change for change in news if not sites.told[change]],
        "changes were told twice": [change for change, times in sites.told.items() if times > 1],
        "first polls were not summed up": [n for n in range(count) if sites.summed_up[n] != ROWS[kind_of(n)]],
    }
    yield from (f"{len(found):,} {what}, such as {found[0]}" for what, found in wrong.items() if found)


def faults_of_the_store(home: Path, sites: ChangingSites, keep: int, ended: float) -> Iterator[str]:
    stored = {json.loads(line)["url"] for line in mole(home, "export").stdout.splitlines()}
    ages = {
        sites.url(n) + f"story-{number}": ended - at
        for (n, number), at in sites.shown.items()
        if kind_of(n) != "page"
    }
    wanted = {url for url, age in ages.items() if _GRACE < age / keep < 1 - _GRACE}
    wanted |= {sites.url(n) for n in sites.polls if kind_of(n) == "page"}
    if missing := wanted - stored:
        yield f"{len(missing):,} documents are missing, such as {min(missing)}"
    if old := [url for url in stored if ages.get(url, 0) > keep * (1 + _GRACE)]:
        yield f"{len(old):,} documents have outlasted `keep`, such as {min(old)}"


def faults_of_growth(periods: Sequence[Sequence[Figures]], sites: int) -> Iterator[str]:
    """It prints what it compares."""
    early, late = each_figure(min, periods[_FIRST_STEADY]), each_figure(min, periods[-1])
    print(f"\nFrom the lowest in period {_FIRST_STEADY + 1} to the lowest in period {_PERIODS}:")
    tables = sorted(name for name in late if "." in name and name not in _GROWING)
    for lowest in early, late:  # since each table has its own moment
        lowest["level tables"] = sum(lowest[name] for name in tables)
    for name, (share, amount) in (_LEVEL | dict.fromkeys(tables, _EACH_TABLE)).items():
        rise, most = late[name] - early[name], early[name] * share + amount
        line = f"{name}: {early[name]:,} to {late[name]:,}, {rise / max(early[name], 1):+.1%}"
        if name in _LEVEL or late[name] > 1e6:
            print(f"  {line} (at most {most / early[name]:+.1%})")
        if rise > most:
            yield f"not level: {line}"
    # Idle connections are kept for a while. A few more serve the console and the webhook.
    for name, ceiling in (_CEILINGS | {"connections": sites * _CONCURRENCY + 10}).items():
        highest = max(each_figure(median, samples)[name] for samples in periods[_FIRST_STEADY:])
        print(f"  {name}: medians of up to {highest:,} (at most {ceiling:,.0f})")
        if highest > ceiling:
            yield f"{name}: {highest:,} is above the ceiling"
    deleted = late["deleted"] - early["deleted"]
    print(f"Growing by design, in bytes for each of the {deleted:,} items that were deleted meanwhile:")
    for name, (most, why) in _GROWING.items():
        each = (late[name] - early[name]) / max(deleted, 1)
        print(f"  {name}: {each:.0f} (at most {most}), to {late[name] / 1e6:.1f} MB: {why}")
        if each > most:
            yield f"{name} grew by {each:.0f} bytes for each deleted item"


def soak(folder: Path, count: int, interval: int) -> list[str]:
    home, log, port, period = folder / "home", folder / "log", free_port(), 2 * interval
    sites, periods, faults = ChangingSites(count, period), list[list[Figures]](), list[str]()
    feed_url = f"http://127.0.0.1:{port}{set_up(home, sites, count, interval)}"
    print(f"{count:,} sources on {sites.sites} sites. `every` and `keep`: {interval} s. Sizes are in MB.")
    print("minutes", *_COLUMNS, " CPU", sep="  ", flush=True)
    environment = clean_environment(MOLE_HOME=home)
    with sites.serving(), Measured([MOLE, "run", "--port", port], environment, log) as running:
        started, cpu = time.monotonic(), 0.0
        for number in range(_PERIODS):
            samples = []
            for step in range(1, _SAMPLES + 1):
                time.sleep(max(0, started + (number + step / _SAMPLES) * period - time.monotonic()))
                running.insist_on_running()
                samples.append(sample(running.root, home, sites))
            periods.append(samples)
            cpu, before = cpu_so_far(running.root), cpu
            print_row(
                f"{(number + 1) * period / 60:.3g}", each_figure(median, samples), (cpu - before) / period
            )
            faults += faults_of_the_moment(home, feed_url)
        ended = time.time()
        running.stop()
    polls, told = sum(map(len, sites.polls.values())), sites.told.total()
    print(f"{polls:,} polls, {sites.fetches.total():,} items fetched, and {told:,} items and changes told.")
    faults += faults_of_growth(periods, sites.sites)
    faults += faults_of_the_work(sites, count, interval, ended)
    faults += faults_of_the_store(home, sites, interval, ended)
    complaints = [line for line in log.read_text().splitlines() if "WARNING" in line or "ERROR" in line]
    return faults + [f"the log has: {line}" for line in complaints[:3]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--sources", type=int, default=2000)
    options = parser.parse_args()
    if options.minutes < 3 or options.sources < 5:
        parser.error("it needs at least 3 minutes and 5 sources")
    with temporary_folder() as folder:
        faults = soak(folder, options.sources, round(options.minutes * 60 / _PERIODS / 2))
    print(
        "\n" + ("\n".join(f"FAILED: {fault}" for fault in faults) or "All is level, and the work was done.")
    )
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
