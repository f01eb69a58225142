"""Embedded Mole beside Scrapy, crawling the same sites for the same four fields. Run it with `make bench`."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measure import Cost, measure
from benchmarks.story_sites import generate, serve

SITES = 4
CONCURRENCY = 16  # for each site
FIELDS = {"title": "h1", "author": "span.author", "published_at": "time::attr(datetime)", "text": "div.story"}

Items = list[tuple[str, ...]]


def mole_sources(urls: list[str]) -> list[dict[str, object]]:
    links = [
        {"select": "ul.stories a::attr(href)", "as": "story"},
        {"select": "a.older::attr(href)", "as": "list"},
    ]
    limits = {"rate": 100_000, "burst": 1000, "concurrency": CONCURRENCY}
    pages = {"list": {"follow": links}, "story": {"fields": FIELDS}}
    return [{"name": f"site-{n}", "url": url, "pages": pages, **limits} for n, url in enumerate(urls)]


def run_mole(urls: list[str], scratch: Path) -> tuple[Cost, Items]:
    mole = Path(sys.executable).with_name("mole")
    environment = _environment() | {"MOLE_HOME": str(scratch)}
    (scratch / "sources.json").write_text(json.dumps(mole_sources(urls)))
    subprocess.run(
        [mole, "apply", scratch / "sources.json"], env=environment, check=True, capture_output=True
    )
    cost = measure([mole, "run", "--once"], environment)
    return cost, _items(subprocess.check_output([mole, "export"], env=environment).splitlines())


def run_scrapy(urls: list[str], scratch: Path, python: str) -> tuple[Cost, Items]:
    spider, output = Path(__file__).with_name("scrapy_spider.py"), scratch / "items.jsonl"
    cost = measure([python, spider, output, SITES * CONCURRENCY, *urls], _environment())
    return cost, _items(output.read_bytes().splitlines())


def _environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.startswith("MOLE_")} | {
        "no_proxy": "*"
    }


def _items(lines: Iterable[bytes]) -> Items:
    return sorted(tuple(item[name] for name in ("url", *FIELDS)) for item in map(json.loads, lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scrapy-python", required=True, help="a Python that has Scrapy")
    parser.add_argument("--stories", type=int, default=4000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    costs: dict[str, list[Cost]] = {"Mole": [], "Scrapy": []}
    with TemporaryDirectory(prefix="mole-bench-") as folder:
        pages = generate(Path(folder), SITES, options.stories)
        with serve(Path(folder), SITES) as urls:
            for number in range(1, options.rounds + 1):
                with TemporaryDirectory(dir=folder) as scratch:
                    mole_cost, ours = run_mole(urls, Path(scratch))
                    scrapy_cost, theirs = run_scrapy(urls, Path(scratch), options.scrapy_python)
                if ours != theirs or len(ours) != options.stories:
                    odd = min(set(ours) ^ set(theirs), default="none")
                    raise SystemExit(
                        f"Mole gave {len(ours)} items and Scrapy {len(theirs)}. One that differs: {odd}"
                    )
                for name, cost in ("Mole", mole_cost), ("Scrapy", scrapy_cost):
                    costs[name].append(cost)
                    print(f"round {number}: {name} took {cost.cpu_seconds:.2f} CPU-seconds", file=sys.stderr)
    _report(costs, pages, options.stories)


def _report(costs: dict[str, list[Cost]], pages: int, stories: int) -> None:
    medians = {name: Cost(*map(median, zip(*runs, strict=True))) for name, runs in costs.items()}
    print(
        f"\n{pages:,} pages; both gave the same {stories:,} items. Medians of {len(costs['Mole'])} rounds:\n"
    )
    print(f"{'':14}{'pages/CPU-s':>12}{'wall s':>10}{'peak MB':>10}")
    rows = {name: (pages / cpu, wall, peak / 1e6) for name, (cpu, wall, peak) in medians.items()}
    for name, (speed, wall, peak) in rows.items():
        print(f"{name:14}{speed:12.0f}{wall:10.1f}{peak:10.0f}")
    speed, wall, peak = (ours / theirs for ours, theirs in zip(*rows.values(), strict=True))
    print(f"{'Mole / Scrapy':14}{speed:12.2f}{wall:10.2f}{peak:10.2f}")


if __name__ == "__main__":
    main()
