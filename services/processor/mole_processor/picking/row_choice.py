"""From a part of one row to all the rows of its list, and their rules."""

from collections.abc import Sequence

from msgspec import structs
from turbohtml import Element

from mole.errors import PageError
from mole.spec.model import Kind, Next, Value
from mole.text import one_line
from mole_processor.content.html_tree import only_elements, parent_of
from mole_processor.lists.fields import RowReader
from mole_processor.lists.found import ListedItem, Place
from mole_processor.lists.next_page import find_next_page
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.picking.value_rule import are_alike, texts_of, value_rule
from mole_processor.selectors.row_search import fit_rows
from mole_processor.selectors.steps import ancestors_of, spread
from mole_processor.suggesting.each_rule import each_rules
from mole_processor.suggesting.field_rules import field_rules
from mole_processor.suggesting.next_rule import next_rule
from mole_processor.viewing.matches import elements_of
from mole_processor.viewing.numbered_page import NumberedPage

_TITLE = 40  # letters. More text makes an element no likelier to be a row
_ENOUGH_ROWS = 5
_MOST_IN_A_LINE = 4  # of a grid
_SAMPLE = 24


def rows_like(element: Element) -> list[Element]:
    """Of the repeated elements around it, the innermost that is as much like a list as any."""
    options = [_alike(each) for each in (element, *ancestors_of(element)) if each.tag not in ("td", "th")]
    return max((rows for rows in options if len(rows) > 1), key=_score, default=[])


def list_rules(
    page: NumberedPage, kind: Kind, rows: list[Element], clicked: Place, former: Sequence[Element]
) -> Kind:
    """What else the kind says stays, with those of its fields that these rows have too."""
    context = page.content.context
    items = [item for row in rows if (item := _item_of(row, context))]
    each, fields = (
        _with_links(page, items) if 2 * len(items) > len(rows) else _without_links(page, rows, clicked)
    )
    sample = spread(elements_of(page.root, each), _SAMPLE)
    given = [texts_of(rule, sample) for rule in fields.values()]
    for name, rule in kind.fields.items() if kind.each else ():
        texts = texts_of(rule, sample)
        if name not in fields and name != "url" and any(texts) and texts not in given:
            fields[name] = rule
    return structs.replace(
        kind,
        format=None,
        each=each,
        fields=fields,
        detail=kind.detail if "url" in fields else None,
        next=_next_page(page, kind, rows, former),
    )


def _alike(element: Element) -> list[Element]:
    """Among its siblings, and in a grid, among those in the other lines."""
    if (parent := parent_of(element)) is None:
        return []
    lines, siblings = [parent], list(only_elements(parent))
    is_a_line = len(siblings) <= _MOST_IN_A_LINE and all(are_alike(element, each) for each in siblings)
    if is_a_line and element.tag in ("div", "article") and element.attr("class") and parent.parent:
        lines = [each for each in only_elements(parent.parent) if are_alike(parent, each)]
    return [
        each
        for line in lines
        for each in only_elements(line)
        if (are_alike(element, each) or each.tag == element.tag in ("li", "article"))
        and each.text.strip()
        and (each.tag != "tr" or each.select_one("td"))
    ]


def _score(rows: list[Element]) -> float:
    sample = spread(rows, _SAMPLE)
    linked = sum(each.tag == "a" or bool(each.select_one("a[href]")) for each in sample) / len(sample)
    letters = sum(min(len(one_line(each.text)), _TITLE) for each in sample) / len(sample)
    # The sections of a page are repeated too, but each holds a list.
    holds_lists = all(len(each.select("li, tr, article")) > _MOST_IN_A_LINE for each in sample[:2])
    return min(len(rows), _ENOUGH_ROWS) * letters * (0.3 + linked) * (0.1 if holds_lists else 1)


def _item_of(row: Element, context: PageContext) -> ListedItem | None:
    def rank(link: Element) -> tuple[bool, int]:
        is_a_heading = link.closest("h1, h2, h3, h4, h5") or link.select_one("h1, h2, h3, h4, h5")
        return bool(is_a_heading), len(one_line(link.text))

    links = [row] if row.tag == "a" else row.select("a[href]:not([href^='#'])")
    for link in sorted(links, key=rank, reverse=True):
        if url := context.url(link.attr("href")):
            return ListedItem(row, link, url)
    return None


def _with_links(page: NumberedPage, items: list[ListedItem]) -> tuple[Value, dict[str, Value]]:
    read = read_in_two_passes(RowReader(items).read, page.content.context)
    for each, rows in each_rules(page.tree, read.value):
        if "url" in (fields := field_rules(rows, read.context, None, as_xpath=False)):
            return each, fields
    raise PageError("no selector leads from those rows to their links")


def _without_links(page: NumberedPage, rows: list[Element], clicked: Place) -> tuple[Value, dict[str, Value]]:
    own = next(each for each in (clicked.element, *clicked.element.ancestors) if each in rows)
    assert isinstance(own, Element)
    if not (title := value_rule(clicked, [own, *spread(rows, _SAMPLE)])):
        raise PageError("those rows have no links. Pick the text that is to be their title")
    return Value(fit_rows(page.tree, rows).selector), {"title": title}


def _next_page(page: NumberedPage, kind: Kind, rows: list[Element], former: Sequence[Element]) -> Next | None:
    """A pager belongs to the list that is nearest to it."""
    if not (link := find_next_page(page.tree, page.content.context, page.content.url)):
        return kind.next

    def distance(row: Element) -> int:
        holders = set(row.ancestors)
        return next(n for n, each in enumerate(link.element.ancestors) if each in holders)

    if former and distance(former[-1]) < distance(rows[-1]):
        return None
    return kind.next or next_rule(page.tree, link.element)
