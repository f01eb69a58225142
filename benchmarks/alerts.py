"""How soon an alert leaves, and what alerts cost beside the crawl.

python -m benchmarks.alerts [--documents 2000] [--alerts 1000] [--runs 3] [--cluster]
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.support.cluster import started_servers
from benchmarks.support.fresh_site import FreshSite
from benchmarks.support.measure import MOLE, Measured, clean_environment, cpu_so_far, temporary_folder
from benchmarks.support.story_sites import Writer
from mole.archive.archive import Archive
from mole.database.engine import Database
from mole.database.news import count_news
from mole.index import Filter
from mole.settings import Settings
from tests.support.origin import Origin, Seen
from tests.support.programs import free_port

_MOST_DELAY = 2
_AT_REST_FOR = 10


def mole(environment: Mapping[str, str], *arguments: str, given: object = None) -> None:
    command = [str(MOLE), *arguments]
    subprocess.run(
        command, env=environment, input=json.dumps(given), text=True, check=True, capture_output=True
    )


def delays(environment: Mapping[str, str], count: int, log: Path) -> list[float]:
    """From when another process can first read each document in the archive, until its webhook arrives."""
    stored: dict[str, float] = {}
    arrived: dict[str, float] = {}

    def receive(seen: Seen) -> str:
        arrived.update({each["document"]["id"]: seen.at for each in json.loads(seen.body)["events"]})
        return "ok"

    settings = Settings(
        home=Path(environment["MOLE_HOME"]), database_url=environment.get("MOLE_DATABASE_URL")
    )
    with FreshSite() as site, Origin() as receiver, closing(Archive(settings)) as archive:
        receiver.pages["/"] = receive
        source = {"name": "fresh", "url": f"{site.url}/feed", "every": "1s", "rate": 100}
        mole(
            environment,
            "apply",
            "-",
            given={"sources": [source], "alerts": [{"name": "all", "to": [receiver.url]}]},
        )
        mole(environment, "run", "--once")  # the first poll
        arrived.clear()
        with Measured([MOLE, "run", "--port", free_port()], environment, log) as running:
            while len(arrived) < count:
                running.insist_on_running()
                now = time.monotonic()
                for document in archive.scan(Filter()):
                    stored.setdefault(document.id, now)
                time.sleep(0.05)
            running.stop()
    return [at - stored[key] for key, at in arrived.items() if key in stored]


def made_up_alerts(count: int, texts: list[str], url: str) -> list[dict[str, Any]]:
    """Of the usual forms, from words that few stories have. A few also have a condition."""
    chance, words = random.Random(1), [set(text.lower().split()) for text in texts]
    rare = sorted(word for word in set[str]().union(*words) if word.isalpha() and len(word) > 6)
    rare = [
        word
        for word in chance.sample(rare, min(len(rare), 6 * count))
        if sum(word in each for each in words) <= 2
    ]
    forms = "{0}", "{0} OR {1} -{2}", '"{0} {1}"', "{0} {1}", "title:{0}", "{0}*", "({0} OR {1}) {2}"
    return [
        {
            "name": f"alert-{number}",
            "query": forms[number % len(forms)].format(*chance.sample(rare, 3)),
            "when": ["new", "changed"],
            "to": [f"{url}/hook?n={number}"],
            **({"where": ["published_at>=2024-03-01"]} if number % 10 == 0 else {}),
        }
        for number in range(count)
    ]


@contextmanager
def news_site(documents: int) -> Iterator[tuple[Origin, list[str]]]:
    writer = Writer()
    menu, footer = writer.boilerplate(100), writer.boilerplate(65)
    pages = [writer.story(number, menu, footer, "") for number in range(documents)]
    with Origin() as origin:
        origin.pages |= {f"/{number}": page for number, page in enumerate(pages)} | {"/hook": "ok"}
        yield origin, pages


def _feed(count: int) -> str:
    items = "".join(f"<item><title>{n}</title><link>/{n}</link></item>" for n in range(count))
    return f"<rss><channel>{items}</channel></rss>"


def cpu_seconds(
    home: Path, origin: Origin, documents: int, alerts: list[dict[str, Any]]
) -> tuple[float, int]:
    """Of a whole `mole run --once` in which all the documents are news, and the events that it delivers."""
    environment = clean_environment(MOLE_HOME=home)
    source = {"name": "news", "url": f"{origin.url}/feed", "rate": 5000, "burst": 100, "concurrency": 8}
    origin.pages["/feed"] = _feed(1)
    mole(environment, "apply", "-", given={"sources": [source]})
    mole(environment, "run", "--once")
    if alerts:
        mole(environment, "apply", "-", given={"alerts": alerts})
    origin.pages["/feed"] = _feed(documents)
    origin.take_requests()
    with Measured([MOLE, "run", "--once"], environment, home / "log") as running:
        cost = running.wait()
    with Database(Settings(home=home)).transaction(read_only=True) as connection:
        if count_news(connection):
            raise SystemExit("some documents were left unmatched")
    posts = [json.loads(seen.body) for seen in origin.take_requests() if seen.method == "POST"]
    return cost.cpu_seconds, sum(len(post["events"]) for post in posts)


def at_rest(home: Path) -> float:
    """The share of a core that a notifier takes while nothing is stored."""
    with Measured([MOLE, "notifier"], clean_environment(MOLE_HOME=home), home / "log") as running:
        before = -1.0
        while (now := cpu_so_far(running.root)) > before + 0.05:  # until it has started
            before = now
            time.sleep(2)
        time.sleep(_AT_REST_FOR)
        spent = cpu_so_far(running.root) - now
        running.stop()
    return spent / _AT_REST_FOR


def report_delays(folder: Path, count: int, *, cluster: bool) -> bool:
    with ExitStack() as stack:
        environment = clean_environment(MOLE_HOME=folder / "delays")
        if cluster:
            servers = stack.enter_context(started_servers())
            environment = stack.enter_context(servers.fresh_environment(folder / "delays"))
        found = delays(environment, count, folder / "log")
    print(f"Stored to delivered, {len(found)} times: median {median(found):.2f} s, most {max(found):.2f} s")
    return max(found) < _MOST_DELAY


def report_costs(folder: Path, documents: int, alerts: int, runs: int) -> bool:
    with news_site(documents) as (origin, pages):
        made = made_up_alerts(alerts, pages, origin.url)
        cases = {"start": (1, []), "none": (documents, []), "load": (1, made), "many": (documents, made)}
        seconds: dict[str, list[float]] = {name: [] for name in cases}
        for _ in range(runs):
            for name, case in cases.items():
                shutil.rmtree(folder / name, ignore_errors=True)
                spent, events = cpu_seconds(folder / name, origin, *case)
                seconds[name].append(spent)
        start, none, load, many = (median(each) for each in seconds.values())
        crawl = (none - start) / documents
        more = (many - load) / documents - crawl
        print(f"CPU at start-up: {start:.2f} s, and {load - start:.2f} s more to load the alerts")
        print(f"CPU for each of {documents:,} documents: {crawl * 1000:.2f} ms to crawl it")
        print(f"{alerts:,} alerts, {events:,} events: {more * 1000:.2f} ms more, {more / crawl:.2f} of that")
        idle = at_rest(folder / "none"), at_rest(folder / "many")
        print(f"At rest: {idle[0]:.1%} of a core with no alert, and {idle[1]:.1%} with {alerts:,}")
    return events > 0 and more < crawl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=2000, help="0 leaves out the costs")
    parser.add_argument("--alerts", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--delays", type=int, default=30, help="how many to time")
    parser.add_argument("--cluster", action="store_true", help="time the delays over the servers")
    options = parser.parse_args()
    with temporary_folder() as folder:
        is_quick = not options.delays or report_delays(folder, options.delays, cluster=options.cluster)
        is_cheap = not options.documents or report_costs(
            folder, options.documents, options.alerts, options.runs
        )
    sys.exit(0 if is_quick and is_cheap else 1)


if __name__ == "__main__":
    main()
