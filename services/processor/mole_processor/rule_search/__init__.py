"""Finding replacements for rules that have stopped matching, from kept pages and known items. No I/O."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import FIELD, Body
from mole.repairs import KeptPage, Repair
from mole.spec.model import Source
from mole_processor.rule_search.documents import mend_documents
from mole_processor.rule_search.draft import Draft
from mole_processor.rule_search.history import mend_over_time
from mole_processor.rule_search.links import mend_links, mend_next
from mole_processor.rule_search.page import Page
from mole_processor.workers.protocol import Limits


def find_repair(
    source: Source,
    kind: str,
    pages: Sequence[KeptPage],
    known: Sequence[Fields],
    limits: Limits,
    before: Sequence[Body] = (),
) -> Repair | None:
    """None if the rules fit the newest page, or if nothing can replace them.

    `pages` are the kind's responses since its rules broke, the newest last. A handful is enough: of a list,
    the oldest few and the newest; of items' pages, those whose documents still have the missing values.
    `known` are the stored items of a list, each as flat fields. For `follow`, their `url` is enough.
    `before` are responses from before the rules broke. What the rules read in them is known too, and is
    better evidence than a document, in which the item's own page may have replaced the row's values.
    """
    rules = source.pages.get(kind)
    if not rules or rules.is_feed or not (opened := list(_opened(source, kind, pages, limits))):
        return None
    earlier = list(_opened(source, kind, [KeptPage(body) for body in before], limits))
    earlier.sort(key=lambda page: page.kept.body.fetched_at or 0)
    newest = opened[-1]
    try:
        if rules.each or not rules.fields:
            draft = mend_over_time(rules, opened, earlier, known)
        else:
            draft = mend_documents(rules, opened, earlier)
            mend_links(draft, newest, earlier, known)
        if not rules.each or newest.select(draft.rules.each or rules.each):
            mend_next(draft, newest, [page for page in earlier if page.url == newest.url])
        _check(draft, newest)
    except PageError:  # such as a page that has become JSON
        return None
    return draft.finished(kind)


def _opened(source: Source, kind: str, pages: Sequence[KeptPage], limits: Limits) -> Iterator[Page]:
    """Without error pages, bot challenges and whatever else cannot be read."""
    for kept in pages:
        with suppress(PageError):
            yield Page(source, kind, kept, limits)


def _check(draft: Draft, newest: Page) -> None:
    """The rules have been tried one by one. This runs them together, as a processor will."""
    if not draft.changes:
        return
    try:
        dropped = newest.read(draft.rules).run.dropped
    except PageError as error:
        draft.doubt(f"the newest page still fails: {error}")
        return
    for name in dropped:
        if FIELD + name in draft.not_found:
            draft.doubt(f"its rows are dropped, since the required {FIELD}{name} was not found")
