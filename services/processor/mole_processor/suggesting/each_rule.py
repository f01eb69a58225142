"""The rule `each` of a found list, and the elements within which its fields are then read."""

from collections.abc import Iterator, Sequence

from turbohtml import Document, Element

from mole.spec.model import Value
from mole_processor.lists.found import ListRow
from mole_processor.selectors.row_search import RowsFit, fit_rows
from mole_processor.selectors.steps import ancestors_of
from mole_processor.suggesting.odd_rows import split_rows, without_strays

_PLAIN = 8  # a cost above which other elements are tried in place of the rows
_WORTH_EXACTNESS = 3


def each_rules(tree: Document, rows: Sequence[ListRow]) -> Iterator[tuple[Value, Sequence[ListRow]]]:
    """The likeliest first. A front page's rows may differ, and the cards in them be alike."""
    rows = without_strays(rows)
    fits = [(_fit(tree, rows), rows)]
    if fits[0][0].mistakes and (split := split_rows(rows)):
        parts = {row.element for some in split.values() for row in some}
        whole = [row for row in rows if row.element not in parts]
        joined = [some[0]._replace(element=holder) for holder, some in split.items()]
        if not (fit := _fit(tree, [*whole, *joined])).mistakes:
            yield Value(fit.selector), whole
    if fits[0][0].mistakes or fits[0][0].cost > _PLAIN:
        cards = [row._replace(element=_around_its_values(row)) for row in rows]
        fits += [(_fit(tree, cards), cards)] if cards != list(rows) else []
    for fit, its_rows in sorted(fits, key=lambda each: each[0]):
        yield Value(fit.selector), its_rows
    if mistakes := min(fit.mistakes for fit, _ in fits):
        links = [row._replace(element=row.places["url"].element) for row in rows]
        if (fit := _fit(tree, links)).mistakes < mistakes:
            yield Value(fit.selector), links


def _fit(tree: Document, rows: Sequence[ListRow]) -> RowsFit:
    """A repeat does no harm, since the rules take a link once. But it may change the rows' order."""
    elements = [row.element for row in rows]
    exact = fit_rows(tree, elements)
    if not (repeats := set(_repeats(tree, rows))):
        return exact
    lenient = fit_rows(tree, elements, repeats)
    return min(exact, lenient._replace(cost=lenient.cost + _WORTH_EXACTNESS))


def _repeats(tree: Document, rows: Sequence[ListRow]) -> Iterator[Element]:
    """Whatever holds an item's link for a second time."""
    links = {row.places["url"].element for row in rows}
    known = {(link.attr("href"), link.text.strip()) for link in links}
    others = [
        a for a in tree.select("a[href]") if a not in links and (a.attr("href"), a.text.strip()) in known
    ]
    elements = {row.element for row in rows}
    holders = {holder for element in elements for holder in ancestors_of(element)} if others else set()
    for link in others:
        if elements.isdisjoint(line := [link, *ancestors_of(link)]):
            yield from (each for each in line if each not in holders)


def _around_its_values(row: ListRow) -> Element:
    lines = ([place.element, *ancestors_of(place.element)] for place in row.places.values())
    within = [line for line in lines if row.element in line]
    shared = (each for each in (within[0] if within else ()) if all(each in line for line in within))
    return next(shared, row.element)
