"""Mole beside Scrapy and Scrapling, crawling the same sites for the same fields. Run it with `make bench`."""

import argparse
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.support import captured_sites
from benchmarks.support.cluster import started_servers
from benchmarks.support.comparison import Comparison
from benchmarks.support.corpus import read_corpus, score
from benchmarks.support.crawlers import Items, Job, run_scrapling, run_scrapy
from benchmarks.support.measure import temporary_folder
from benchmarks.support.story_sites import TRUSTED, answering_after, generate, serve

FEW_SITES, MANY_SITES = 4, 200
SLOWEST, FASTEST = 0.4, 0.8  # requests a second, for one of the many sites
DELAY_MS = 50
LEAST_F1 = 0.9
AT_FULL_SPEED = {"embedded", "services", "scheduler"}
PARTS = ["embedded", "services", "scheduler", "slow", "tls", "real", "gzipped"]


def _same_as_the_first(first: Items, crawler: str, items: Items) -> None:
    first |= {} if first else items
    for url in (url for url in first if first[url] != items.get(url)):
        raise SystemExit(f"{crawler} gave {items.get(url)} for {url}, and the first crawler {first[url]}")


def _has_the_texts(true: dict[str, str], crawler: str, items: Items) -> None:
    f1 = score(list(true.values()), [items.get(url, {}).get("text") or "" for url in true]).f1
    if f1 < LEAST_F1:
        raise SystemExit(f"the texts that {crawler} gave have an F1 of only {f1:.3f}")


def _at_full_speed(options: argparse.Namespace) -> bool:
    needs_servers = {"services", "scheduler"} & set(options.parts)
    with temporary_folder() as folder, started_servers() if needs_servers else nullcontext() as servers:
        pages = generate(folder, FEW_SITES, options.stories)
        with serve(folder, FEW_SITES) as sites:
            title = f"Rules, on {FEW_SITES} sites at full speed"
            each = Comparison(
                title, Job(sites, options.stories), folder, pages, partial(_same_as_the_first, {})
            )
            for _ in range(options.rounds):
                each.peer("Scrapy", partial(run_scrapy, python=options.peers_python))
                if "embedded" in options.parts:
                    each.embedded()
                    each.peer("Scrapling", partial(run_scrapling, python=options.peers_python))
                if "services" in options.parts:
                    each.services(servers)
                if "scheduler" in options.parts:
                    each.scheduler(servers)
    targets = {
        ("embedded", "Scrapy"): 3.3,
        ("embedded", "Scrapling"): 2,
        ("services", "Scrapy"): 3,
        ("scheduler", "Scrapy"): 30,
    }
    return each.report(targets) & each.ends_sooner("embedded", "Scrapy")


def _from_a_slow_origin(options: argparse.Namespace) -> bool:
    with temporary_folder() as folder:
        pages = generate(folder, FEW_SITES, options.stories)
        with serve(folder, FEW_SITES, directives=answering_after(DELAY_MS)) as sites:
            title = f"Rules, on {FEW_SITES} sites that take {DELAY_MS} ms to answer"
            each = Comparison(
                title, Job(sites, options.stories), folder, pages, partial(_same_as_the_first, {})
            )
            for _ in range(options.rounds):
                each.peer("Scrapy", partial(run_scrapy, python=options.peers_python))
                each.embedded()
    return each.report({("embedded", "Scrapy"): 3})


def _at_modest_rates(options: argparse.Namespace) -> bool:
    # The rates differ, or the sites would fall due together, and make large batches.
    rates = [SLOWEST + (FASTEST - SLOWEST) * n / MANY_SITES for n in range(MANY_SITES)]
    stories = max(options.stories, MANY_SITES)
    with temporary_folder() as folder:
        pages = generate(folder, MANY_SITES, stories)
        with serve(folder, MANY_SITES, tls=True) as sites:
            title = (
                f"Rules, on {MANY_SITES} sites with TLS and gzip, at {SLOWEST} to {FASTEST} requests a second"
            )
            each = Comparison(
                title, Job(sites, stories, rates), folder, pages, partial(_same_as_the_first, {})
            )
            for _ in range(options.rounds):
                each.peer("Scrapy", partial(run_scrapy, python=options.peers_python))
                each.embedded(SSL_CERT_FILE=folder / TRUSTED)
    return each.report({("embedded", "Scrapy"): 1})


def _on_real_pages(options: argparse.Namespace, *, gzipped: bool) -> bool:
    count, directives = options.stories // 2, "add_header Content-Encoding gzip;" * gzipped
    with temporary_folder() as folder, serve(folder, FEW_SITES, directives=directives) as sites:
        texts = captured_sites.generate(folder, sites, read_corpus(options.pages), count, gzipped=gzipped)
        title = f"No rules, on captured pages behind {FEW_SITES} feeds{', gzipped' * gzipped}"
        job = Job(sites, count, has_rules=False)
        each = Comparison(title, job, folder, count + FEW_SITES, partial(_has_the_texts, texts))
        for _ in range(options.rounds):
            each.peer("Scrapling", partial(run_scrapling, python=options.peers_python))
            each.embedded()
    return each.report({("embedded", "Scrapling"): 6})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers-python", required=True, help="a Python with Scrapy, Scrapling and trafilatura"
    )
    parser.add_argument("--pages", type=Path, help="a corpus of articles, for the parts real and gzipped")
    parser.add_argument("--stories", type=int, default=4000, help="real and gzipped have half as many")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--parts", nargs="+", choices=PARTS)
    options = parser.parse_args()
    options.parts = options.parts or (PARTS if options.pages else PARTS[:-2])
    if {"real", "gzipped"} & set(options.parts) and not (
        options.pages and (options.pages / "truth.json").is_file()
    ):
        parser.error("real pages need --pages, a folder with a truth.json: see benchmarks/README.md")
    jobs = [
        (AT_FULL_SPEED, _at_full_speed),
        ({"slow"}, _from_a_slow_origin),
        ({"tls"}, _at_modest_rates),
        ({"real"}, partial(_on_real_pages, gzipped=False)),
        ({"gzipped"}, partial(_on_real_pages, gzipped=True)),
    ]
    results = [run(options) for parts, run in jobs if parts & set(options.parts)]
    if not options.pages:
        print("\nReal pages were left out. Name a corpus with ARGS='--pages DIR': see benchmarks/README.md")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
