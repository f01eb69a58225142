"""Scores `mole repair` on seeded redesigns of list pages, whose rules are those that `mole suggest` writes.

    python -m benchmarks.repairs LISTS [--pairs REDESIGNS] [--part tuning|held-back] [--show]

A repair is right if its rules give exactly the rows that the old rules gave before the redesign, new items
included, whatever their order and spaces. Only redesigns that change what the old rules give are counted.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from msgspec import structs
from turbohtml import Document, Element

from benchmarks.support.list_corpus import LIMITS, Item, ListPage, read_list_corpus, score_page
from benchmarks.support.redesigns import REDESIGNS, Change, add_box, earlier_link, make_earlier, serialized
from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body
from mole.repairs import KeptPage, Repair
from mole.rows import unpack_row
from mole.spec.model import Kind, Source
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.rule_search import find_repair
from mole_processor.suggesting.request import Suggestion
from mole_processor.suggesting.suggestion import suggest

_FETCHED_AT = 1.79e9
_BOXED = 5  # items in a decoy box


class Trial(NamedTuple):
    name: str
    changes: Sequence[Change]
    kept: float = 0.6  # the share of the items that are known
    has_box: bool = False


class Outcome(NamedTuple):
    repair: Repair | None
    is_right: bool
    seconds: float
    note: str = ""

    @property
    def is_confirmed(self) -> bool:
        return bool(self.repair and self.repair.is_confirmed)


SEEDED = [Trial(name, changes) for name, changes in REDESIGNS.items()]
HARDER = [
    Trial("a box of known items", REDESIGNS["classes and tags"], has_box=True),
    Trial("no item kept", REDESIGNS["classes and tags"], kept=0),
    Trial("no item kept, and a box", REDESIGNS["classes and tags"], kept=0, has_box=True),
]


def rows_of(source: Source, body: Body, rules: Kind | None = None) -> list[Fields]:
    source = structs.replace(source, pages={source.first_kind: rules}) if rules else source
    try:
        offers = extract(trial_job(source, source.first_kind, body.url), body, LIMITS).offers
    except PageError:
        return []
    return [unpack_row(offer.row).fields for offer in offers if offer.row]


def source_for(page: ListPage) -> Source | None:
    try:
        found = suggest(Source("benchmark", page.url, read_as="list"), page.body, LIMITS)
    except PageError:
        return None
    assert isinstance(found, Suggestion)
    return found.source if found.source.pages[found.source.first_kind].each else None


def try_redesign(page: ListPage, source: Source, trial: Trial, seed: int) -> Outcome | None:
    random = Random(f"{seed} {page.name} {trial.name}")
    tree, rows = _opened(page, source)
    expected = rows_of(source, _body(page, tree))
    for row in rows[: round(len(rows) * (1 - trial.kept))]:
        make_earlier(row)
    known = rows_of(source, before := _body(page, tree))
    if not trial.kept:
        known = [{name: _another(name, value) for name, value in item.items()} for item in known]
    tree, rows = _opened(page, source)
    for change in trial.changes:
        change(tree, rows, random)
    if trial.has_box:
        add_box(tree, random.sample(known, min(_BOXED, len(known))), random)
    if _plain(rows_of(source, after := _body(page, tree))) == _plain(expected):
        return None
    # Half of the sources have no page left from before.
    repair, seconds = _timed(source, after, known, [before] if random.random() < 0.5 and trial.kept else [])
    given = rows_of(source, after, repair.rules) if repair else []
    wrong = [(a, b) for a, b in zip(_plain(expected), _plain(given), strict=False) if a != b]
    differences = [{k: (a.get(k), b.get(k)) for k in a | b if a.get(k) != b.get(k)} for a, b in wrong[:3]]
    note = f"{len(given)} rows for {len(expected)}, {len(wrong)} differ: {differences!s:.300}"
    return Outcome(repair, _plain(given) == _plain(expected), seconds, note)


def try_pair(before: ListPage, after: ListPage, source: Source) -> Outcome | None:
    """A real redesign. The repair is right if its links have an F1 of 0.9."""

    def is_right(rules: Kind | None) -> bool:
        rows = [row for row in rows_of(source, after.body, rules) if "url" in row]
        return score_page(after.items, map(Item.of, rows)).f1 >= 0.9

    if is_right(None):
        return None
    repair, seconds = _timed(source, after.body, rows_of(source, before.body), [before.body])
    return Outcome(repair, bool(repair and is_right(repair.rules)), seconds)


def _timed(
    source: Source, body: Body, known: list[Fields], before: list[Body]
) -> tuple[Repair | None, float]:
    started = time.process_time()
    repair = find_repair(source, source.first_kind, [KeptPage(body)], known, LIMITS, before)
    return repair, time.process_time() - started


def _another(name: str, value: object) -> object:
    """What an item of long ago might have."""
    if not isinstance(value, str):
        return value
    if name == "published_at":
        return f"2000{value[4:]}"
    return earlier_link(value) if value.startswith("http") else f"Old {value}"


def _opened(page: ListPage, source: Source) -> tuple[Document, list[Element]]:
    tree, each = page.open().tree, source.pages[source.first_kind].each
    assert each is not None
    return tree, tree.select(str(each))


def _body(page: ListPage, tree: Document) -> Body:
    return Body(page.url, serialized(tree).encode(errors="replace"), "text/html; charset=utf-8", _FETCHED_AT)


def _plain(rows: list[Fields]) -> list[dict[str, str]]:
    plain = [{name: "".join(str(value).split()) for name, value in row.items()} for row in rows]
    return sorted(plain, key=lambda row: (row.get("url", ""), sorted(row.items())))


def _outcomes(options: argparse.Namespace) -> Iterator[tuple[str, str, Source, Outcome | None]]:
    for page in read_list_corpus(options.lists):
        is_in_part = options.part in (None, "held-back" if page.is_held_back else "tuning")
        if is_in_part and options.only in page.name and (source := source_for(page)):
            for trial in SEEDED + HARDER:
                yield trial.name, page.name, source, try_redesign(page, source, trial, options.seed)
    pages = {page.name: page for page in read_list_corpus(options.pairs)} if options.pairs else {}
    for name, page in pages.items():
        if page.group == "before" and (source := source_for(page)):
            yield "real pairs", name, source, try_pair(page, pages[name.replace("before", "after")], source)


def _show(trial: str, page: str, source: Source, outcome: Outcome) -> None:
    print(f"{'CONFIRMED ' * outcome.is_confirmed}{page}, {trial}: {outcome.note}")
    for change in outcome.repair.changes if outcome.repair else ():
        print(f"    {change.path}: {change.old} -> {change.new}: {change.evidence}")
    if not outcome.repair or outcome.repair.not_found:
        lost = outcome.repair.not_found if outcome.repair else source.pages[source.first_kind].each
        print(f"    not found: {lost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lists", metavar="LISTS", type=Path)
    parser.add_argument(
        "--pairs", metavar="REDESIGNS", type=Path, help="pages before and after real redesigns"
    )
    parser.add_argument("--part", choices=("tuning", "held-back"), help="score only these pages")
    parser.add_argument("--only", metavar="TEXT", default="", help="score only pages with this in their name")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each repair that is not right")
    options = parser.parse_args()
    by_trial: defaultdict[str, list[Outcome]] = defaultdict(list)
    for trial, page, source, outcome in _outcomes(options):
        if outcome:
            by_trial[trial].append(outcome)
            if options.show and not outcome.is_right:
                _show(trial, page, source, outcome)
    by_trial["all seeded"] = [outcome for trial in SEEDED for outcome in by_trial[trial.name]]
    print(f"{'':24} broken       right  confirmed  wrongly confirmed")
    for name in (
        *(trial.name for trial in SEEDED),
        "all seeded",
        *(each.name for each in HARDER),
        "real pairs",
    ):
        if outcomes := by_trial[name]:
            right = sum(each.is_right for each in outcomes)
            confirmed = [each.is_right for each in outcomes if each.is_confirmed]
            print(
                f"{name:24} {len(outcomes):6} {right:4} {right / len(outcomes):6.1%} {len(confirmed):10}"
                f" {confirmed.count(False):18}"
            )
    times = [outcome.seconds for outcome in by_trial["all seeded"]] or [0]
    print(f"CPU for a repair: median {median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    main()
