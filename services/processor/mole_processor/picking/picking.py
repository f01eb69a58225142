"""What a click means: one more field, or another list."""

from collections.abc import Sequence
from itertools import islice

from msgspec import structs
from turbohtml import Element

from mole.errors import PageError
from mole.spec.model import Kind, Source
from mole_processor.content.html_tree import only_elements
from mole_processor.lists.found import FoundList, Place
from mole_processor.picking.field_guess import guess_field
from mole_processor.picking.request import Picked
from mole_processor.picking.row_choice import list_rules, rows_like
from mole_processor.picking.value_rule import texts_of, value_rule
from mole_processor.selectors.steps import ancestors_of, spread
from mole_processor.viewing.matches import automatic_list, scopes_of
from mole_processor.viewing.numbered_page import NumberedPage

_SAMPLE = 24
_FARTHEST_SIBLING = 3


def pick(page: NumberedPage, kind: Kind, place: Place, *, as_row: bool) -> Picked:
    """Raises PageError, with the reason, if no rule can be written."""
    scopes = scopes_of(page, kind)
    row = None if as_row else _row_of(place, scopes) if kind.each else page.root
    if row is not None and (row != place.element or place.own_text or not row.select_one("*")):
        sample = list(dict.fromkeys([row, *spread(scopes, _SAMPLE)]))
        rule = value_rule(place, sample)
        texts = texts_of(rule, sample) if rule else []
        is_inside = row == place.element or row in place.element.ancestors
        # What stands beside only one row, such as the pager, is none of its values.
        if rule and (is_inside or sum(map(bool, texts)) > len(sample) / 2):
            name, rule = guess_field(place, rule, texts, kind, page.content.context)
            for known, other in kind.fields.items():
                if texts_of(other, sample) == texts:
                    raise PageError(f'that is already the field "{known}"')
            return Picked(structs.replace(kind, fields=kind.fields | {name: rule}), name)
        if is_inside:
            raise PageError("no rule gives that value. Pick a part that has text, or an image")
    elif row is not None:
        raise PageError("that is a whole row. Pick one of its values")
    is_in_a_row = kind.each and not set(scopes).isdisjoint(_line_of(place))
    if not (rows := (not is_in_a_row and _found_rows(page, place)) or rows_like(place.element)):
        raise PageError("that is in no row of a list. Pick a part of one that is repeated")
    return Picked(list_rules(page, kind, rows, place, scopes if kind.each else ()))


def _found_rows(page: NumberedPage, place: Place) -> list[Element]:
    """The list that automatic mode finds, if the place is in it. That may have several blocks."""
    found = automatic_list(page, Source("", read_as="list"))
    rows = [row.element for row in found.rows] if isinstance(found, FoundList) else []
    return [] if set(rows).isdisjoint(_line_of(place)) else rows


def _line_of(place: Place) -> list[Element]:
    return [place.element, *ancestors_of(place.element)]


def _row_of(place: Place, rows: Sequence[Element]) -> Element | None:
    """The row that holds it, or else one beside it, as a `<dt>` is beside its `<dd>`."""
    line, known = _line_of(place), set(rows)
    if holder := next((each for each in line if each in known), None):
        return holder
    for node in filter(None, (place.own_text, *line[:5])):
        if isinstance(node, Element) and (inner := [each for each in node.select("*") if each in known]):
            return inner[0] if len(inner) == 1 < len(rows) else None
        for other in islice(only_elements(node.previous_siblings), _FARTHEST_SIBLING):
            if other in known:
                return other
    return None
