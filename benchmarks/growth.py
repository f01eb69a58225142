"""What a page costs in a crawl that is ten times as long: `python -m benchmarks.growth`."""

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from benchmarks.support.cluster import Servers, started_servers
from benchmarks.support.crawlers import Job, await_documents, run_embedded, run_services
from benchmarks.support.measure import Cost, clean_environment, medians, temporary_folder, together
from benchmarks.support.story_sites import generate, serve

SITES = 4
MOST_CPU_GROWTH, MOST_MEMORY_GROWTH, LARGEST_PROCESS = 1.2, 1.25, 250e6


def _embedded(job: Job) -> Cost:
    with temporary_folder() as home:
        environment = clean_environment(MOLE_HOME=home)
        cost = run_embedded(job, environment)
        await_documents(job.stories, environment, [])
        return cost


def _cluster(servers: Servers, job: Job) -> Cost:
    with temporary_folder() as home, servers.fresh_environment(home) as environment:
        return together(run_services(job, environment, home / "log").values())


def _compare(name: str, run: Callable[[Job], Cost], jobs: dict[int, Job], rounds: int) -> bool:
    """`jobs` has a tiny one, a short one and a long one, by their pages. Says whether the limits hold."""
    turns = [[run(job) for job in jobs.values()] for _ in range(rounds)]
    start_up, short, long = map(medians, zip(*turns, strict=True))
    fewest, fewer, more = jobs
    print(f"\n{name:10}{'CPU ms a page':>15}{'peak MB':>10}{'largest process':>17}")
    each = {}
    for pages, cost in (fewer, short), (more, long):
        # Without start-up, which would make the short crawl look dear.
        each[pages] = (cost.cpu_seconds - start_up.cpu_seconds) / (pages - fewest)
        megabytes = cost.peak_bytes / 1e6, cost.largest_process / 1e6
        print(f"{pages:<10,}{each[pages] * 1000:15.2f}{megabytes[0]:10.0f}{megabytes[1]:17.0f}")
    cpu, memory = each[more] / each[fewer], long.peak_bytes / short.peak_bytes
    holds = cpu <= MOST_CPU_GROWTH and memory <= MOST_MEMORY_GROWTH and long.largest_process < LARGEST_PROCESS
    print(f"{'ratio':10}{cpu:15.2f}{memory:10.2f}")
    print(f"{'limit':10}{MOST_CPU_GROWTH:15.2f}{MOST_MEMORY_GROWTH:10.2f}{LARGEST_PROCESS / 1e6:17.0f}")
    print("" if holds else "MISSED", flush=True)
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stories", type=int, default=10_000, help="in the shorter crawl")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--parts", nargs="+", choices=["embedded", "cluster"], default=["embedded", "cluster"]
    )
    options = parser.parse_args()
    if options.stories < 1000:
        parser.error("--stories must be 1,000 or more, or the noise in start-up outweighs the crawl")
    results = []
    with ExitStack() as stack:
        jobs = {}
        for stories in SITES, options.stories, options.stories * 10:
            folder = stack.enter_context(temporary_folder())
            pages = generate(folder, SITES, stories)
            jobs[pages] = Job(stack.enter_context(serve(folder, SITES)), stories)
        if "embedded" in options.parts:
            results.append(_compare("embedded", _embedded, jobs, options.rounds))
        if "cluster" in options.parts:
            run = partial(_cluster, stack.enter_context(started_servers()))
            results.append(_compare("cluster", run, jobs, options.rounds))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
