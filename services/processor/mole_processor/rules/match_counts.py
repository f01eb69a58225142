"""How much each rule has matched on a page, for the scheduler to notice when one stops."""

from mole.keys import fingerprint
from mole.messages import ENTRIES, FIELD, GUESSED_FIELDS, NEXT, Matches
from mole.spec.model import AUTO_FEED
from mole_processor.content.content import Content
from mole_processor.page_reader import PageResult
from mole_processor.rules.rule_run import RuleRun


def count_matches(page: Content, run: RuleRun, result: PageResult) -> Matches:
    values = {} if page.is_binary else _values_by_rule(run, result)  # a podcast's file has no fields
    return Matches(fingerprint(run.job.rules), values, tuple(run.empty))


def _values_by_rule(run: RuleRun, result: PageResult) -> dict[str, float]:
    """Rows and links as counts, and fields as the share of the rows, or of the one page, that has them."""
    kind, matches = run.kind, run.matches
    values: dict[str, float] = {"unwrap": matches["unwrap"]} if kind.unwrap else {}
    if kind.unwrap and not matches["unwrap"]:
        return values
    if kind.next and kind.next.reads_the_page and (result.offers or result.fields):
        values[NEXT] = int(result.for_next is not None)
    if kind.is_feed:
        only_names_its_feed = len(result.offers) == 1 and result.offers[0].kind == AUTO_FEED
        return values if only_names_its_feed else values | {ENTRIES: len(result.offers)}
    if kind.each:
        values["each"] = matches["each"]
    values |= {path: matches[path] for path in kind.link_paths}
    if rows := matches["each"] if kind.each else 1:
        values |= {FIELD + name: matches[FIELD + name] / rows for name in kind.fields}
    if kind.format == "article" and result.fields:
        for name in GUESSED_FIELDS:
            # A page need not repeat its row's date, which has its own rule. A row's text may be a teaser.
            if name in result.fields.guessed or name == "text" or name not in run.row.fields:
                values.setdefault(FIELD + name, int(name in result.fields.guessed))
    return values
