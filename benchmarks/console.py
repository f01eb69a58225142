"""What each page of the console costs in a small Mole and in a large one: `python -m benchmarks.console`."""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import urllib3

from benchmarks.support.cluster import scratch_database
from benchmarks.support.large_mole import fill, key_of
from benchmarks.support.measure import MOLE, Measured, clean_environment, cpu_so_far, temporary_folder
from mole.settings import Settings
from tests.support.programs import free_port

# Each with a text that it must show.
PAGES = {
    "/sources": "s101",
    "/sources?offset=400": "401 to 450",
    "/sources?state=flagged": "s101",
    "/sources?q=s499": "s499",
    "/source?name=s0": "Story",
    "/edit?name=s0": "Edit s0",
    "/failures": "HTTP 404",
    "/status": "Scheduler",
    "/why?url=https://s0.example/1000": "Story 1000",
    "/": "Story",
    "/changed": "changed",
    "/search": "Tags",
    "/search?source=s0": "Tags",
    "/search?where=language=de&since=7d": "Tags",
    "/search?sort=published": "Story",
    "/search?q=rare": "Story",
    "/search?q=rare+absent": "some of them",
    "/search?where=price>100": "Price",
    "/search?q=story": "Story",
    "/search?q=story&distinct=true": "Show every copy",
    "/search?source=s0&sort=published": "Story",
    "/alerts": "stories",
    "/alert?name=stories": "would have matched",
    "/alert/edit?name=stories": "would have matched",
    "/alerts/new": "would have matched",
    f"/document?id={key_of(1000).hex()}": "Story 1000",
}
# All the word's matches are read to find the source's few. It is shown, but not held to MOST_GROWTH.
EXPECTED_TO_GROW = {"/search?q=story&source=s3": "Story"}
PAGES |= EXPECTED_TO_GROW
_ALERT = {"name": "stories", "query": "story", "when": ["new", "changed"]}  # every document has that word
SMALLER_BY, MOST_GROWTH = 40, 4
_RETRY = urllib3.Retry(200, backoff_factor=0.05, backoff_max=0.3)


@contextmanager
def _console(home: Path, server: str | None, sources: int, documents: int) -> Iterator[tuple[str, Measured]]:
    with ExitStack() as stack:
        database = stack.enter_context(scratch_database(server)) if server else None
        if database or not home.exists():
            home.mkdir(parents=True, exist_ok=True)
            fill(Settings(home, database), sources, documents)
        environment, port = clean_environment(MOLE_HOME=home), free_port()
        environment |= {"MOLE_DATABASE_URL": database} if database else {}
        console = stack.enter_context(Measured([MOLE, "console", "--port", port], environment, home / "log"))
        url = f"http://127.0.0.1:{port}"
        urllib3.request("PUT", f"{url}/api/alerts/stories", json=_ALERT, retries=_RETRY, timeout=120)
        yield url, console
        console.stop()


def _cost(url: str, console: Measured, path: str, requests: int) -> tuple[float, float]:
    """In ms: the console's CPU time, and the median wait, which includes a database server's time."""

    def wait() -> float:
        began = time.monotonic()
        answer = urllib3.request("GET", url + path, retries=_RETRY, timeout=120)
        if answer.status != 200 or PAGES[path] not in answer.data.decode():
            raise SystemExit(f'{path} gave HTTP {answer.status}, or lacks "{PAGES[path]}"')
        return time.monotonic() - began

    wait()
    before = cpu_so_far(console.root)
    waited = median(wait() for _ in range(requests))
    return 1000 * max(cpu_so_far(console.root) - before, 0.01) / requests, 1000 * waited


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=50_000)
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--requests", type=int, default=20, help="for each page")
    parser.add_argument("--only", default="", help="the pages whose paths start so")
    parser.add_argument("--keep", type=Path, help="a folder in which the data stays for the next run")
    parser.add_argument("--postgresql", metavar="URL", help="a server to use in place of SQLite")
    options, growths = parser.parse_args(), []
    with temporary_folder() as folder, ExitStack() as stack:
        sizes = [(options.sources // part, options.documents // part) for part in (SMALLER_BY, 1)]
        homes = [(options.keep or folder) / "{}-{}".format(*size) for size in sizes]
        consoles = [
            stack.enter_context(_console(home, options.postgresql, *size))
            for home, size in zip(homes, sizes, strict=True)
        ]
        print(f"{'CPU ms (and ms waited)':40}{'small':>14}{'large':>14}   for {SMALLER_BY} times the data")
        for path in (path for path in PAGES if path.startswith(options.only)):
            small, large = (_cost(*console, path, options.requests) for console in consoles)
            growth = large[0] / small[0]
            growths += [] if path in EXPECTED_TO_GROW else [growth]
            costs = "".join(f"{cpu:7.0f} ({waited:4.0f})" for cpu, waited in (small, large))
            print(f"{path[:40]:40}{costs}   {growth:.1f} times", flush=True)
    sys.exit(0 if max(growths, default=0) <= MOST_GROWTH else 1)


if __name__ == "__main__":
    main()
