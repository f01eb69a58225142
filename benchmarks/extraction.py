"""Extraction beside trafilatura's: the F1 of the main text, by type of page, and CPU time for each page."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median

import trafilatura
import trafilatura.meta

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, Source
from mole_admin.trial.trial import trial_job
from mole_processor.article.main_text.boilerplate import named_as
from mole_processor.article.roles import role_named
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits

sys.path.insert(0, str(Path(__file__).parents[1]))  # so that it also runs by its path
from benchmarks.support.corpus import Page, Score, read_corpus, score, word_score

_LIMITS = Limits.of(Settings())
_WARM_UP = 40  # pages


def with_mole(page: Page) -> str:
    """From bytes to a whole document, as in a processor."""
    job = trial_job(Source("benchmark", page.url), AUTO_ARTICLE, page.url)
    try:
        document = extract(job, Body(page.url, page.content, "text/html; charset=utf-8"), _LIMITS).document
    except PageError:
        return ""
    return document.text or "" if document else ""


def with_trafilatura(page: Page) -> str:
    document = trafilatura.bare_extraction(
        page.content.decode(errors="replace"),
        url=page.url,
        fast=True,
        include_comments=False,
        with_metadata=True,
    )
    return document.text or "" if document else ""


def with_trafilaturas_defaults(page: Page) -> str:
    """These keep comments, and so a forum's replies."""
    return trafilatura.extract(page.content.decode(errors="replace"), url=page.url) or ""


def _read(extractor: Callable[[Page], str], pages: list[Page]) -> tuple[list[str], float]:
    """The texts, and the CPU time for a page."""
    trafilatura.meta.reset_caches()  # a crawl never sees a page twice
    role_named.cache_clear()
    named_as.cache_clear()
    started = time.process_time()
    texts = list(map(extractor, pages))
    return texts, (time.process_time() - started) / len(pages)


def _print_totals(pages: list[Page], texts: dict[str, list[str]]) -> None:
    print(f"{'':20} {'F1':>6} {'precision':>10} {'recall':>7}")
    for name, found in texts.items():
        total = score([page.text for page in pages], found)
        print(f"{name:20} {total.f1:6.3f} {total.precision:10.3f} {total.recall:7.3f}")


def _print_types(pages: list[Page], scores: list[list[Score]]) -> None:
    parts = {"all": list(range(len(pages)))}
    for number, page in enumerate(pages):
        parts.setdefault(page.type, []).append(number)
    print(f"{'F1':14} {'pages':>5} {'Mole':>6} {'trafilatura':>11}   held back: pages, Mole, trafilatura")
    for name, numbers in sorted(parts.items()):
        held_back = [number for number in numbers if pages[number].is_held_back]
        print(f"{name:14}", *(_means(part, scores) for part in (numbers, held_back) if part))


def _means(numbers: list[int], scores: list[list[Score]]) -> str:
    own, peer = (fmean(each[number].f1 for number in numbers) for each in scores)
    return f"{len(numbers):5} {own:6.3f} {peer:11.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of ID.html.gz files and their truth.json")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--worst", type=int, default=0, metavar="N", help="also list Mole's N worst pages")
    arguments = parser.parse_args()
    try:
        pages = read_corpus(arguments.corpus)
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{arguments.corpus} is not a corpus: {error}")

    has_types = any(page.type for page in pages)
    peer = with_trafilaturas_defaults if has_types else with_trafilatura
    extractors = {"Mole": with_mole, f"trafilatura {trafilatura.__version__}": peer}
    for extractor in extractors.values():
        _read(extractor, pages[:_WARM_UP])
    rounds = [[_read(each, pages) for each in extractors.values()] for _ in range(arguments.rounds)]
    texts = {name: found for name, (found, _) in zip(extractors, rounds[0], strict=True)}
    own_time, peer_time = (median(spent for _, spent in column) for column in zip(*rounds, strict=True))
    scores = [
        [
            word_score(page.text, text) if has_types else score([page.text], [text])
            for page, text in zip(pages, found, strict=True)
        ]
        for found in texts.values()
    ]

    print(f"{len(pages)} pages")
    if has_types:
        _print_types(pages, scores)
    else:
        _print_totals(pages, texts)
    print(
        f"Mole takes {own_time * 1000:.2f} ms a page, {own_time / peer_time:.3f} of trafilatura's CPU time."
    )
    rows = [row for row in zip(pages, *scores, strict=True) if not (has_types and row[0].is_held_back)]
    for page, own, other in sorted(rows, key=lambda row: row[1].f1)[: arguments.worst]:
        print(
            f"{page.name[:24]:24} precision {own.precision:.2f}, recall {own.recall:.2f}; trafilatura's F1"
            f" {other.f1:.2f}"
        )


if __name__ == "__main__":
    main()
