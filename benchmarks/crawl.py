"""Mole beside Scrapy, crawling the same sites for the same four fields. Run it with `make bench`."""

import argparse
import sys
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from benchmarks.support.cluster import Servers, started_servers
from benchmarks.support.crawlers import Items, Job, exported_items, run_embedded, run_scrapy, run_services
from benchmarks.support.lone_scheduler import run_lone_scheduler
from benchmarks.support.measure import Cost, clean_environment, medians, temporary_folder, together
from benchmarks.support.story_sites import TRUSTED, generate, serve, take_requests

TARGETS = {"embedded": 3, "cluster": 2.5, "scheduler": 30, "tls": 1}  # times Scrapy's pages per CPU-second
FEW_SITES, MANY_SITES = 4, 200
SLOWEST, FASTEST = 0.4, 0.8  # requests a second, for one of the many sites
TASKS_FOR_EACH_STORY = 30  # as its target, so that start-up weighs about as much as it does on Scrapy


class Comparison:
    """The crawlers take turns at one job."""

    def __init__(self, title: str, job: Job, sites: Path, pages: int, scrapy_python: str) -> None:
        self._title, self._job, self._sites, self._scrapy_python = title, job, sites, scrapy_python
        self._costs: defaultdict[str, list[Cost]] = defaultdict(list)
        self._counts: defaultdict[str, int] = defaultdict(lambda: pages)
        self._shares: defaultdict[str, list[float]] = defaultdict(list)  # CPU-seconds, in the cluster
        self._expected: Items = []

    def scrapy(self) -> None:
        with temporary_folder() as scratch:
            cost, self._expected = run_scrapy(self._job, scratch, self._scrapy_python)
        self._note("Scrapy", cost)
        self._check_politeness("Scrapy")

    def embedded(self, name: str, **settings: object) -> None:
        with temporary_folder() as scratch:
            environment = clean_environment(MOLE_HOME=scratch, **settings)
            self._note(name, run_embedded(self._job, environment))
            self._check(exported_items(environment))

    def cluster(self, servers: Servers) -> None:
        with temporary_folder() as scratch, servers.fresh_environment(scratch) as environment:
            before = servers.cpu_seconds()
            costs = run_services(self._job, environment, scratch / "log")
            spent = {name: seconds - before[name] for name, seconds in servers.cpu_seconds().items()}
            self._check(exported_items(environment))
        for name, seconds in ({role: cost.cpu_seconds for role, cost in costs.items()} | spent).items():
            self._shares[name].append(seconds)
        self._note("cluster", together(costs.values()))

    def scheduler(self, servers: Servers) -> None:
        with temporary_folder() as scratch, servers.fresh_environment(scratch) as environment:
            tasks = self._job.stories * TASKS_FOR_EACH_STORY
            self._counts["scheduler"], cost = run_lone_scheduler(tasks, environment, scratch / "log")
        self._note("scheduler", cost)

    def report(self) -> bool:
        """Says whether every target is met."""
        costs = {name: medians(each) for name, each in self._costs.items()}
        speeds = {name: self._counts[name] / cost.cpu_seconds for name, cost in costs.items()}
        print(f"\n{self._title}. Medians of {len(self._costs['Scrapy'])} rounds:\n")
        print(f"{'':11}{'pages':>8}{'per CPU-s':>11}{'/ Scrapy':>10}{'target':>8}{'wall s':>8}{'peak MB':>9}")
        all_met = True
        for name, cost in costs.items():
            ratio, target = speeds[name] / speeds["Scrapy"], TARGETS.get(name)
            is_late = name == "embedded" and cost.wall_seconds >= costs["Scrapy"].wall_seconds
            is_met = ratio >= (target or 0) and not is_late
            all_met &= is_met
            print(
                f"{name:11}{self._counts[name]:8,}{speeds[name]:11,.0f}{ratio:10.2f}{target or '':>8}"
                f"{cost.wall_seconds:8.1f}{cost.peak_bytes / 1e6:9.0f}{'' if is_met else '  MISSED'}"
            )
        if self._shares:
            print("\nCPU ms a page in the cluster, where only the first three count above:")
            pages = self._counts["cluster"]
            print(
                ", ".join(f"{name} {median(each) / pages * 1000:.2f}" for name, each in self._shares.items())
            )
        return all_met

    def _note(self, name: str, cost: Cost) -> None:
        self._costs[name].append(cost)
        print(
            f"round {len(self._costs[name])}: {name} took {cost.cpu_seconds:.2f} CPU-seconds", file=sys.stderr
        )

    def _check_politeness(self, crawler: str) -> None:
        requests = take_requests(self._sites)
        for number, url in enumerate(self._job.urls):
            times, paths = zip(*requests[urlsplit(url).netloc], strict=True)
            if len(set(paths)) < len(paths) or "/robots.txt" not in paths:
                raise SystemExit(f"{crawler} asked {url} for a page twice, or not for its robots.txt")
            # Connecting makes the first request late, which a crawler need not make up for.
            if self._job.rates and times[-1] - times[0] < (len(times) - 3) / self._job.rates[number]:
                raise SystemExit(f"{crawler} went faster than the rate for {url}")

    def _check(self, ours: Items) -> None:
        self._check_politeness("Mole")
        if ours != self._expected or len(ours) != self._job.stories:
            odd = min(set(ours) ^ set(self._expected), default="none")
            raise SystemExit(
                f"Mole gave {len(ours)} items and Scrapy {len(self._expected)}. One that differs: {odd}"
            )


def _at_full_speed(options: argparse.Namespace) -> bool:
    needs_servers = {"cluster", "scheduler"} & set(options.parts)
    with temporary_folder() as folder, started_servers() if needs_servers else nullcontext() as servers:
        pages = generate(folder, FEW_SITES, options.stories)
        with serve(folder, FEW_SITES) as urls:
            title = f"Plain HTTP from {FEW_SITES} sites, at full speed"
            each = Comparison(title, Job(urls, options.stories), folder, pages, options.scrapy_python)
            for _ in range(options.rounds):
                each.scrapy()
                if "embedded" in options.parts:
                    each.embedded("embedded")
                if "cluster" in options.parts:
                    each.cluster(servers)
                if "scheduler" in options.parts:
                    each.scheduler(servers)
    return each.report()


def _at_modest_rates(options: argparse.Namespace) -> bool:
    # The rates differ, or the sites would fall due together, and make large batches.
    rates = [SLOWEST + (FASTEST - SLOWEST) * n / MANY_SITES for n in range(MANY_SITES)]
    stories = max(options.stories, MANY_SITES)
    with temporary_folder() as folder:
        pages = generate(folder, MANY_SITES, stories)
        with serve(folder, MANY_SITES, tls=True) as urls:
            title = f"TLS and gzip from {MANY_SITES} sites, each at {SLOWEST} to {FASTEST} requests a second"
            each = Comparison(title, Job(urls, stories, rates), folder, pages, options.scrapy_python)
            for _ in range(options.rounds):
                each.scrapy()
                each.embedded("tls", SSL_CERT_FILE=folder / TRUSTED)
    return each.report()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scrapy-python", required=True, help="a Python that has Scrapy")
    parser.add_argument("--stories", type=int, default=4000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=list(TARGETS), default=list(TARGETS))
    options = parser.parse_args()
    results = [_at_full_speed(options)] if set(options.parts) - {"tls"} else []
    results += [_at_modest_rates(options)] if "tls" in options.parts else []
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
