"""Scores `mole suggest`: on how many list pages its rules give the same rows as automatic mode.

    python -m benchmarks.suggestions DIR... [--part tuning|held-back] [--show]

Each suggestion is written as YAML and read back as by `mole apply`. Both sources then read the page.
"""

import argparse
import time
from pathlib import Path
from statistics import median

from msgspec import structs

from benchmarks.support.list_corpus import LIMITS, ListPage, read_list_corpus
from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body
from mole.rows import unpack_row
from mole.spec.files import source_nodes
from mole.spec.model import Source
from mole.spec.reader import read_source
from mole_admin.sources.as_yaml import as_yaml
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.suggesting.request import Suggestion
from mole_processor.suggesting.suggestion import suggest

_OUTCOMES = ("same rows", "all fields", "next page", "no XPath")


def rows_and_next_page(source: Source, body: Body) -> tuple[list[Fields], str | None]:
    page = extract(trial_job(source, source.first_kind, body.url), body, LIMITS)
    return [unpack_row(offer.row).fields for offer in page.offers], page.next and page.next.url


def score(page: ListPage) -> tuple[tuple[bool, ...], str, float]:
    """The outcomes, the YAML, and the CPU time of suggesting. A page that gets no rules fails them all."""
    automatic, started = Source("benchmark", page.url, read_as="list"), time.process_time()
    body = structs.replace(page.body, fetched_at=time.time())  # one time for all relative dates
    try:
        found = suggest(automatic, body, LIMITS)
    except PageError as error:
        return (False,) * len(_OUTCOMES), f"{error}\n", time.process_time() - started
    seconds = time.process_time() - started
    assert isinstance(found, Suggestion)
    text = as_yaml(found.source.to_public_data())
    ruled = read_source(source_nodes(text, Path(page.name)).nodes[0])
    (wanted, wanted_next), (given, given_next) = (
        rows_and_next_page(each, body) for each in (automatic, ruled)
    )
    outcomes = (
        _main_fields(wanted) == _main_fields(given),
        wanted == given,
        wanted_next == given_next,
        not ruled.pages[ruled.first_kind].uses_xpath,
    )
    return outcomes, f"# {found.comparison}\n{text}", seconds


def _main_fields(rows: list[Fields]) -> list[tuple[object, ...]]:
    return [tuple(map(row.get, ("url", "title", "published_at"))) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", metavar="DIR", nargs="+", type=Path)
    parser.add_argument("--part", choices=("tuning", "held-back"), help="score only these pages")
    parser.add_argument("--show", action="store_true", help="print each page's rules")
    options = parser.parse_args()
    for folder in options.folders:
        pages = read_list_corpus(folder)
        pages = [
            page for page in pages if options.part in (None, "held-back" if page.is_held_back else "tuning")
        ]
        results = [score(page) for page in pages]
        for page, (_, text, _) in zip(pages, results, strict=True) if options.show else ():
            print(f"--- {page.name}\n{text}")
        counts = map(sum, zip(*(outcomes for outcomes, _, _ in results), strict=True))
        shares = (
            f"{name} {count} ({count / len(pages):.0%})"
            for name, count in zip(_OUTCOMES, counts, strict=True)
        )
        times = [seconds for _, _, seconds in results]
        print(f"{folder.name}: {len(pages)} pages, {', '.join(shares)}")
        print(f"  CPU for a page: median {median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    main()
