"""Automatic mode on list pages: the links, titles and dates that a poll finds, and its CPU time."""

import argparse
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from mole.errors import PageError
from mole.runtime.allocator import end_start_up
from mole.spec.model import AUTO_ARTICLE, AUTO_START, Source
from mole_admin.trial.trial import documents_of, trial_job
from mole_processor.extraction import extract

sys.path.insert(0, str(Path(__file__).parents[1]))  # so that it also runs by its path
from benchmarks.support.list_corpus import LIMITS, Item, ListPage, read_list_corpus, score_page, total_of
from tests.support.large_list_pages import LARGE_PAGES

_LIST_CORPORA = ("lists", "redesigns")
_OTHER_CORPORA = ("articles", "varied", "chinese", "metadata", "pages")
_SIZES = (12_500, 50_000)


def polled_items(page: ListPage) -> list[Item]:
    """From bytes to rows, as in a processor. A feed that the page names gives no row here."""
    job = trial_job(Source("benchmark", page.url), AUTO_START, page.url)
    try:
        documents = [document for document, _ in documents_of(job, extract(job, page.body, LIMITS))]
    except PageError:
        return []
    return [Item(each.url or "", each.title, each.published_at) for each in documents]


def _seconds(pages: list[ListPage], kind: str) -> float:
    """Of CPU, for each page. As in a poll, since a trial also gathers notes."""
    trials = [trial_job(Source("benchmark", page.url), kind, page.url) for page in pages]
    jobs = [structs.replace(job, is_trial=False) for job in trials]
    started = time.process_time()
    for job, page in zip(jobs, pages, strict=True):
        with suppress(PageError):
            extract(job, page.body, LIMITS)
    return (time.process_time() - started) / len(pages)


def _print_scores(name: str, pages: list[ListPage], worst: int) -> None:
    scored = [(page, score_page(page.items, polled_items(page))) for page in pages]
    parts = {
        "all": scored,
        "tuning": [each for each in scored if not each[0].is_held_back],
        "held back": [each for each in scored if each[0].is_held_back],
    }
    for part, its in parts.items():
        if its and (part == "all" or len(its) < len(scored)):
            links, titles, dates = total_of([score for _, score in its])
            print(f"{f'{name}, {part}':22} {len(its):6} {links:8.3f} {titles:7.3f} {dates:6.3f}")
    for page, score in sorted(scored, key=lambda each: each[1].f1)[:worst]:
        print(
            f"  {page.name:30} precision {score.precision:.2f}, recall {score.recall:.2f},"
            f" titles {sum(score.titles)}/{len(score.titles)}, dates {sum(score.dates)}/{len(score.dates)}"
        )


def _print_cpu(pages: list[ListPage], rounds: int) -> None:
    _seconds(pages, AUTO_ARTICLE)  # the warm-up
    turns = [(_seconds(pages, AUTO_START), _seconds(pages, AUTO_ARTICLE)) for _ in range(rounds)]
    as_lists, as_articles = map(min, zip(*turns, strict=True))  # other work can only add to a time
    print(
        f"\nCPU for a page: {as_lists * 1000:.1f} ms as a list and {as_articles * 1000:.1f} ms as an article,"
        f" or {as_lists / as_articles:.2f} times as much."
    )


def _print_taken_for_lists(folder: Path) -> None:
    print("\nTaken for lists:")
    for name in _OTHER_CORPORA:
        by_type: defaultdict[str, Counter[bool]] = defaultdict(Counter)
        for page in read_list_corpus(folder / name):
            by_type[page.group][bool(polled_items(page))] += 1
        for group, counts in sorted(by_type.items()):
            label = f"{name}, {group}" if len(by_type) > 1 else name
            print(f"{label:22} {counts[True]:3} of {counts.total():3} {counts[True] / counts.total():7.1%}")


def _print_large_pages() -> None:
    print(f"\n{'CPU seconds, by links':22}", *(f"{size:7,}" for size in _SIZES), "  ratio")
    for shape, build in LARGE_PAGES.items():
        pages = [
            ListPage(shape, "https://example.com/", build(size).encode(), "text/html", "", [])
            for size in _SIZES
        ]
        small, large = (_seconds([page], AUTO_START) for page in pages)
        print(f"{shape:22} {small:7.2f} {large:7.2f} {large / small:7.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with lists/, redesigns/ and articles/")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--worst", type=int, default=0, metavar="N", help="also list the N worst pages")
    parser.add_argument("--tuning", action="store_true", help="leave out the pages that are held back")
    parser.add_argument("--large", action="store_true", help="also time pages of up to 50,000 links")
    arguments = parser.parse_args()
    try:
        corpora = {name: read_list_corpus(arguments.corpora / name) for name in _LIST_CORPORA}
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{arguments.corpora} does not hold the corpora: {error}")
    if not corpora["lists"]:
        parser.error(f"{arguments.corpora / 'lists'} has no ID.html.gz files")
    if arguments.tuning:
        corpora = {name: [page for page in pages if not page.is_held_back] for name, pages in corpora.items()}

    end_start_up()  # garbage is collected as in a processor
    print(f"{'':22} {'pages':>6} {'link F1':>8} {'titles':>7} {'dates':>6}")
    for name, pages in corpora.items():
        _print_scores(name, pages, arguments.worst)
    _print_cpu(corpora["lists"], arguments.rounds)
    _print_taken_for_lists(arguments.corpora)
    if arguments.large:
        _print_large_pages()


if __name__ == "__main__":
    main()
