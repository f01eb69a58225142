"""One job, as Mole and its peers each do it: crawling some sites for four fields."""

import json
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import func, select

from benchmarks.support.captured_sites import FEED
from benchmarks.support.measure import MOLE, Cost, Measured, clean_environment, measure, temporary_folder
from benchmarks.support.story_sites import FIRST_LIST
from mole.database.engine import Database
from mole.database.tables import source_stats
from mole.settings import Settings

CONCURRENCY = 16  # for each site, where there is no rate to keep to
FIELDS = {"title": "h1", "author": "span.author", "published_at": "time::attr(datetime)", "text": "div.story"}
_STALLED_AFTER = 120

Items = dict[str, dict[str, str | None]]  # FIELDS, by URL


class Job(NamedTuple):
    sites: list[str]
    stories: int
    rates: list[float] | None = None  # requests a second, for each site. None is as fast as it can go
    has_rules: bool = True  # if not, each site has a feed

    @property
    def urls(self) -> list[str]:
        return [f"{site}/{FIRST_LIST if self.has_rules else FEED}" for site in self.sites]


def subscribe(job: Job, environment: Mapping[str, str]) -> None:
    links = [
        {"select": "ul.stories a::attr(href)", "as": "story"},
        {"select": "a.older::attr(href)", "as": "list"},
    ]
    rules = {"pages": {"list": {"follow": links}, "story": {"fields": FIELDS}}} if job.has_rules else {}
    unlimited = {"rate": 100_000, "burst": 1000, "concurrency": CONCURRENCY}
    sources = [
        {"name": f"site-{n}", "url": url, "every": "1d"}
        | rules
        | ({"rate": job.rates[n], "burst": 1} if job.rates else unlimited)
        for n, url in enumerate(job.urls)
    ]
    apply(sources, environment)


def apply(sources: Sequence[object], environment: Mapping[str, str]) -> None:
    command = [MOLE, "apply", "-"]
    subprocess.run(
        command, input=json.dumps(sources).encode(), env=environment, check=True, capture_output=True
    )


def run_embedded(job: Job, environment: Mapping[str, str]) -> Cost:
    subscribe(job, environment)
    return measure([MOLE, "run", "--once"], environment)


def run_services(job: Job, environment: Mapping[str, str], log: Path) -> dict[str, Cost]:
    """One of each, from their start until every story is stored."""
    subscribe(job, environment)
    with ExitStack() as stack:
        services = {
            role: stack.enter_context(Measured([MOLE, role], environment, log))
            for role in ("fetcher", "processor", "scheduler")
        }
        await_documents(job.stories, environment, list(services.values()))
        return {role: service.stop() for role, service in services.items()}


def await_documents(count: int, environment: Mapping[str, str], services: Sequence[Measured]) -> None:
    stored, grew_at = 0, time.monotonic()
    with Database(Settings.from_environment(environment)).session() as session:
        while stored < count:
            time.sleep(0.2)
            for service in services:
                service.insist_on_running()
            with session.transaction(read_only=True) as connection:
                now_stored = connection.scalar(select(func.sum(source_stats.c.documents))) or 0
            if now_stored > stored:
                stored, grew_at = now_stored, time.monotonic()
            elif time.monotonic() > grew_at + _STALLED_AFTER:
                raise SystemExit(f"the crawl has stalled at {stored:,} of {count:,} documents")


def exported_items(environment: Mapping[str, str]) -> Items:
    return _items(subprocess.check_output([MOLE, "export"], env=environment).splitlines())


def run_scrapy(job: Job, python: str) -> tuple[Cost, Items]:
    # Sites that differ only in their ports count as one domain.
    most = CONCURRENCY * len(job.urls)
    settings: dict[str, object] = {"CONCURRENT_REQUESTS": most, "CONCURRENT_REQUESTS_PER_DOMAIN": most}
    if job.rates:
        delays = zip(job.urls, job.rates, strict=True)
        slots = {urlsplit(url).hostname: {"concurrency": 1, "delay": 1 / rate} for url, rate in delays}
        settings |= {"DOWNLOAD_SLOTS": slots, "DOWNLOAD_DELAY_JITTER": 0}
    return _run_peer(python, "scrapy_spider.py", json.dumps(settings), *job.urls)


def run_scrapling(job: Job, python: str) -> tuple[Cost, Items]:
    return _run_peer(python, "scrapling_spider.py", CONCURRENCY * len(job.urls), *job.urls)


def _run_peer(python: str, spider: str, *arguments: object) -> tuple[Cost, Items]:
    with temporary_folder() as scratch:
        output, environment = scratch / "items.jsonl", clean_environment(PYTHONWARNINGS="ignore")
        cost = measure([python, Path(__file__).with_name(spider), output, *arguments], environment)
        return cost, _items(output.read_bytes().splitlines())


def _items(lines: Iterable[bytes]) -> Items:
    items = list(map(json.loads, lines))
    by_url = {item["url"]: {name: item[name] for name in FIELDS} for item in items}
    if len(by_url) < len(items):
        raise SystemExit("an item was stored twice")
    return by_url
