"""Mending a list's rules page by page, from the oldest, which shows most known items, to the newest."""

from collections.abc import Sequence
from contextlib import suppress

from mole.documents import Fields
from mole.errors import PageError
from mole.spec.model import Kind
from mole_processor.rule_search.draft import Draft, either, rule_at
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import url_key
from mole_processor.rule_search.links import content_links, links_of, mend_links
from mole_processor.rule_search.lists import mend_list
from mole_processor.rule_search.page import Page, without_required
from mole_processor.rule_search.page_parts import PageParts
from mole_processor.rule_search.row_search import line_of, signature
from mole_processor.selectors.steps import spread


def mend_over_time(
    kind: Kind, pages: Sequence[Page], before: Sequence[Page], stored: Sequence[Fields]
) -> Draft:
    """What a confirmed repair reads in one page is known in the next, so a second redesign is mended too."""
    read = [row for page in reversed(before) for row in page.read(without_required(kind)).rows]
    items = [*read, *stored]
    current: Draft | None = None
    earlier: list[tuple[Draft, Page]] = []
    for page in pages:
        known = _known(page, items, read, before)
        again = _mend(page, current.rules, known, before, items) if current else None
        fits = current and again and not again.changes and _finds_all(current, page)
        if not (current and fits and current.is_confirmed):
            fresh = _mend(page, kind, known, before, items)
            if fresh is None or not (fresh.changes or fresh.not_found):
                # An empty list says nothing, but a page that the old rules fit ends the fault.
                current = None if fresh and page is pages[-1] and not fits else current
                continue
            if not fits or (fresh.changes and fresh.is_confirmed):
                current = fresh
        if current and current.changes and current.is_confirmed:
            items = [*_items(page, current.rules), *items]
            earlier.append((current, page))
    if not current or not _fits_newest(current, pages[-1]):
        return Draft(kind)
    return _for_earlier_designs(current, earlier, pages[-1])


def _mend(
    page: Page, kind: Kind, known: Known, before: Sequence[Page], items: Sequence[Fields]
) -> Draft | None:
    draft = mend_list(page, kind, known) if kind.each else Draft(kind)
    if draft:
        mend_links(draft, page, before, items)
    return draft


def _known(page: Page, items: Sequence[Fields], read: Sequence[Fields], before: Sequence[Page]) -> Known:
    kind = page.kind
    detail = kind.detail and page.source.kind(kind.detail.kind)
    replaced = frozenset(detail.fields if detail and not read else ())
    own = {url_key(item["url"]) for item in items if isinstance(item.get("url"), str)}
    last = next((each for each in reversed(before) if each.tree is not None), None)
    rows = last.select(kind.each) if last and kind.each else ()
    was_aside = last is not None and bool(rows) and all(map(PageParts(last.root).is_aside, rows))
    sorts = {tuple(map(signature, line_of(row)[1:])) for row in spread(rows, 100)}
    others = content_links(before if read else ()) - own
    return Known(kind, items, others, replaced, was_aside, len(sorts) > 1, len(rows))


def _items(page: Page, kind: Kind) -> list[Fields]:
    if kind.each:
        return page.read(without_required(kind)).rows
    return [{"url": url} for rule in kind.follow for url in links_of(page, rule)]


def _finds_all(draft: Draft, page: Page) -> bool:
    """A field may be missing from one page's rows, but not all that were changed."""
    matches = page.read(without_required(draft.rules)).run.matches
    lists = [path for path in draft.changes if not path.startswith("fields.")]
    return all(matches[path] for path in lists) and any(matches[path] for path in draft.changes)


def _fits_newest(draft: Draft, page: Page) -> bool:
    lists = [*filter(None, [draft.rules.each]), *draft.rules.follow]
    return _finds_all(draft, page) or (
        not _items(page, draft.rules) and any(map(page.shows_an_empty_list, lists))
    )


def _for_earlier_designs(last: Draft, earlier: Sequence[tuple[Draft, Page]], newest: Page) -> Draft:
    """Selectors for both, so that a reread also finds the items that only an earlier design has listed."""
    checks = [(page, _items(page, draft.rules)) for draft, page in earlier if draft.rules != last.rules]
    if not checks or newest.tree is None:
        return last
    both = last.copy()
    for other in {id(draft): draft for draft, _ in earlier}.values():
        for path in both.changes:
            mine, theirs = rule_at(both.rules, path), rule_at(other.rules, path)
            if theirs not in (mine, rule_at(last.rules, path)) and (selector := either(mine, theirs)):
                both.widen(path, selector)
    with suppress(PageError):
        if all(
            _items(page, both.rules) == items
            for page, items in [*checks, (newest, _items(newest, last.rules))]
        ):
            return both
    return last
