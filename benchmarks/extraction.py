"""Article extraction beside trafilatura's: the F1 of the main text, and CPU time for each page."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import trafilatura
import trafilatura.meta

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, Source
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits

sys.path.insert(0, str(Path(__file__).parents[1]))  # so that it also runs by its path
from benchmarks.support.corpus import Page, read_corpus, score

_LIMITS = Limits.of(Settings())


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


def _timed(extractor: Callable[[Page], str], pages: list[Page]) -> float:
    trafilatura.meta.reset_caches()  # a crawl never sees a page twice
    started = time.process_time()
    for page in pages:
        extractor(page)
    return (time.process_time() - started) / len(pages)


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

    extractors = {"Mole": with_mole, f"trafilatura {trafilatura.__version__}": with_trafilatura}
    texts = {name: list(map(extractor, pages)) for name, extractor in extractors.items()}  # also the warm-up
    rounds = [[_timed(each, pages) for each in extractors.values()] for _ in range(arguments.rounds)]
    seconds = [median(column) for column in zip(*rounds, strict=True)]

    print(f"{len(pages)} pages\n{'':20} {'F1':>6} {'precision':>10} {'recall':>7} {'CPU ms a page':>14}")
    for (name, found), spent in zip(texts.items(), seconds, strict=True):
        total = score([page.text for page in pages], found)
        print(f"{name:20} {total.f1:6.3f} {total.precision:10.3f} {total.recall:7.3f} {spent * 1000:14.2f}")
    print(f"Mole takes {seconds[0] / seconds[1]:.3f} of trafilatura's CPU time.")
    by_page = [
        [score([page.text], [text]) for page, text in zip(pages, found, strict=True)]
        for found in texts.values()
    ]
    for page, own, peer in sorted(zip(pages, *by_page, strict=True), key=lambda row: row[1].f1)[
        : arguments.worst
    ]:
        print(
            f"{page.name[:24]:24} precision {own.precision:.2f}, recall {own.recall:.2f}; trafilatura's F1"
            f" {peer.f1:.2f}"
        )


if __name__ == "__main__":
    main()
