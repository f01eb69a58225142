"""A few rows that a redesign has left in the old markup, such as pinned ones, while the list has moved on."""

from collections.abc import Sequence

from mole.documents import Fields
from mole.spec.model import Kind
from mole.units import count_of
from mole_processor.rule_search.columns import Sample
from mole_processor.rule_search.draft import FEWEST_ITEMS, Draft, either, rule_at
from mole_processor.rule_search.further_rows import links_outside
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import url_key
from mole_processor.rule_search.page import Page, without_required
from mole_processor.rule_search.page_parts import PageParts
from mole_processor.rule_search.row_search import classes_of, line_of

_MANY_MORE = 2  # times as many


def are_only_a_remainder(rows: Sequence[Sample], values: Sequence[Fields], known: Known) -> bool:
    """The list was much longer, and the page has many more such links, in rows of another sort."""
    page, nodes = rows[0].page, [row.node for row in rows]
    fewest = max(FEWEST_ITEMS, _MANY_MORE * len(rows) + 1)
    if page.tree is None or (known.rows_before or len(known.items)) < fewest:
        return False
    sorts = {(node.parent, node.tag, classes_of(node)) for node in nodes}
    others = {
        key
        for link, key in links_outside(page, nodes, known, PageParts(page.root)).items()
        # The rule leaves out such siblings on purpose.
        if not any((each.parent, each.tag, classes_of(each)) in sorts for each in line_of(link))
    } - {url_key(each["url"]) for each in values if "url" in each}
    if not known.rows_before:  # then only its own items show that the rule was meant for these
        others &= {url_key(item["url"]) for item in known.items if "url" in item}
        return len(others) >= max(FEWEST_ITEMS, len(rows) + 1)
    return len(others) >= fewest


def with_the_remainder(draft: Draft, old: Kind, page: Page) -> Draft:
    """Selectors for both designs, if they give each row the values that its own rules do."""

    def read(kind: Kind) -> list[Fields]:
        return page.read(without_required(kind)).rows

    remaining, new = read(old), read(draft.rules)
    if not (lost := [row for row in remaining if row not in new]):
        return draft
    both = draft.copy()
    for path in draft.changes:
        if selector := either(rule_at(draft.rules, path), rule_at(old, path)):
            both.widen(path, selector)
    if sorted(map(repr, read(both.rules))) == sorted(map(repr, [*new, *lost])):
        return both
    draft.doubt(f"it does not give {count_of(len(lost), 'row')} as the old rules still do")
    return draft
