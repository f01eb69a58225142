"""Crawlers taking turns at one job: what each costs, and whether it did the job."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from benchmarks.support.cluster import Servers
from benchmarks.support.crawlers import Items, Job, exported_items, run_embedded, run_services
from benchmarks.support.lone_scheduler import run_lone_scheduler
from benchmarks.support.measure import Cost, clean_environment, medians, temporary_folder, together
from benchmarks.support.story_sites import take_requests

Targets = Mapping[tuple[str, str], float]  # the first's pages per CPU-second, over the second's

_TASKS_FOR_EACH_STORY = 30  # so that start-up weighs about as much on the lone scheduler as on Scrapy


class Comparison:
    def __init__(self, title: str, job: Job, sites: Path, pages: int, check: Callable[[str, Items], None]):
        """`check` is handed each crawler's name and items."""
        self._title, self._job, self._sites, self._check = title, job, sites, check
        self._costs: defaultdict[str, list[Cost]] = defaultdict(list)
        self._counts: defaultdict[str, int] = defaultdict(lambda: pages)
        self._shares: defaultdict[str, list[float]] = defaultdict(list)  # CPU-seconds, in the cluster

    def peer(self, name: str, run: Callable[[Job], tuple[Cost, Items]]) -> None:
        self._note_crawl(name, *run(self._job))

    def embedded(self, **settings: object) -> None:
        with temporary_folder() as scratch:
            environment = clean_environment(MOLE_HOME=scratch, **settings)
            self._note_crawl("embedded", run_embedded(self._job, environment), exported_items(environment))

    def services(self, servers: Servers) -> None:
        with temporary_folder() as scratch, servers.fresh_environment(scratch) as environment:
            before = servers.cpu_seconds()
            costs = run_services(self._job, environment, scratch / "log")
            spent = {name: seconds - before[name] for name, seconds in servers.cpu_seconds().items()}
            self._note_crawl("services", together(costs.values()), exported_items(environment))
        for name, seconds in ({role: cost.cpu_seconds for role, cost in costs.items()} | spent).items():
            self._shares[name].append(seconds)

    def scheduler(self, servers: Servers) -> None:
        with temporary_folder() as scratch, servers.fresh_environment(scratch) as environment:
            tasks = self._job.stories * _TASKS_FOR_EACH_STORY
            self._counts["scheduler"], cost = run_lone_scheduler(tasks, environment, scratch / "log")
        self._note("scheduler", cost)

    def report(self, targets: Targets) -> bool:
        """Says whether every target is met."""
        print(f"\n{self._title}. Medians of {max(map(len, self._costs.values()))} rounds:\n")
        print(f"{'':11}{'pages':>8}{'CPU ms a page':>15}{'wall s':>8}{'peak MB':>9}")
        for name, each in self._costs.items():
            cost, pages = medians(each), self._counts[name]
            print(
                f"{name:11}{pages:8,}{cost.cpu_seconds / pages * 1000:15.2f}"
                f"{cost.wall_seconds:8.1f}{cost.peak_bytes / 1e6:9.0f}"
            )
        if self._shares:
            pages = self._counts["services"]
            shares = (f"{name} {median(each) / pages * 1000:.2f}" for name, each in self._shares.items())
            print(f"\nCPU ms a page in the cluster, of which the first three count: {', '.join(shares)}")
        print(f"\n{'Pages per CPU-second':24}{'median':>8}{'range':>16}{'target':>8}")
        met = [self._report_ratio(*pair, targets[pair]) for pair in targets if pair[0] in self._costs]
        return all(met)

    def ends_sooner(self, ours: str, peer: str) -> bool:
        """So that CPU time is not saved by being slow. True if `ours` has not run."""
        if (
            ours in self._costs
            and medians(self._costs[ours]).wall_seconds >= medians(self._costs[peer]).wall_seconds
        ):
            print(f"MISSED: {ours} took longer than {peer}")
            return False
        return True

    def _report_ratio(self, ours: str, peer: str, target: float) -> bool:
        """Of each round by itself, since a machine's speed changes from minute to minute."""
        ratios = [
            self._counts[ours] / own.cpu_seconds / (self._counts[peer] / other.cpu_seconds)
            for own, other in zip(self._costs[ours], self._costs[peer], strict=True)
        ]
        is_met, spread = median(ratios) >= target, f"{min(ratios):.2f} to {max(ratios):.2f}"
        name, verdict = f"{ours} / {peer}", "" if is_met else "  MISSED"
        print(f"{name:24}{median(ratios):8.2f}{spread:>16}{target:8}{verdict}", flush=True)
        return is_met

    def _note(self, name: str, cost: Cost) -> None:
        self._costs[name].append(cost)
        print(
            f"round {len(self._costs[name])}: {name} took {cost.cpu_seconds:.2f} CPU-seconds", file=sys.stderr
        )

    def _note_crawl(self, name: str, cost: Cost, items: Items) -> None:
        self._note(name, cost)
        if len(items) != self._job.stories:
            raise SystemExit(f"{name} gave {len(items):,} items of {self._job.stories:,}")
        self._check(name, items)
        requests = take_requests(self._sites)
        for number, site in enumerate(self._job.sites):
            times, paths = zip(*requests[urlsplit(site).netloc], strict=True)
            if len(set(paths)) < len(paths) or "/robots.txt" not in paths:
                raise SystemExit(f"{name} asked {site} for a page twice, or not for its robots.txt")
            # Connecting makes the first request late, which a crawler need not make up for.
            if self._job.rates and times[-1] - times[0] < (len(times) - 3) / self._job.rates[number]:
                raise SystemExit(f"{name} went faster than the rate for {site}")
