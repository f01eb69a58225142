"""From a value in one row to the rule that gives its like in all of them."""

from collections.abc import Sequence

from turbohtml import Element

from mole.spec.model import Value
from mole.text import one_line
from mole_processor.content.html_text import readable_text
from mole_processor.lists.found import Place
from mole_processor.rules.values import find_matches
from mole_processor.selectors.value_candidates import candidates_for
from mole_processor.selectors.value_search import scope_for
from mole_processor.viewing.matches import value_elements

_MOST_CANDIDATES = 80
_FOUND, _MISTAKEN = 12, 20  # what it is worth, in a selector's cost, if that happens in every row
_PICTURE_ATTRIBUTES = (
    "data-src",
    "data-original",
    "data-lazy-src",
    "src",
)  # a lazy image's `src` is a stand-in


def value_rule(clicked: Place, rows: Sequence[Element]) -> Value | None:
    """The place is in the first of the rows, or beside it."""
    place = clicked._replace(attribute=_attribute_of(clicked))
    if not (wanted := _text_at(place)):
        return None
    costs = candidates_for(rows[0], place)
    ranked = sorted(costs, key=lambda rule: (costs[rule], len(str(rule)), str(rule)))
    right = [
        rule
        for rule in dict.fromkeys(ranked[:_MOST_CANDIDATES] + ranked[-8:])
        if texts_of(rule, rows[:1]) == [wanted]
    ]

    def cost(rule: Value) -> float:
        # A cell may be selected in place of the <font> in it, so others are compared with what it selects.
        own, *others = (value_elements(row, rule)[:1] for row in rows)
        if not own or not {own[0], *own[0].select("*")} & {place.element}:
            return costs[rule] + _FOUND + _MISTAKEN  # the same text stands elsewhere too
        alike = [are_alike(own[0], each[0]) for each in others if each]
        return costs[rule] + (_MISTAKEN * alike.count(False) - _FOUND * alike.count(True)) / len(rows)

    return min(right, key=cost, default=None)


def texts_of(rule: Value, rows: Sequence[Element]) -> list[str]:
    found = (map(one_line, map(str, filter(None, find_matches(scope_for(row, rule), rule)))) for row in rows)
    return [next(filter(None, texts), "") for texts in found]


def are_alike(one: Element, other: Element) -> bool:
    names, others = (set((each.attr("class") or "").split()) for each in (one, other))
    return one.tag == other.tag and (
        names == others or 2 * len(names & others) >= len(names) > 0 or _is_a_cell(one)
    )


def _is_a_cell(element: Element) -> bool:
    """Rows and cells are known by their places, and their classes often alternate."""
    return element.tag in ("td", "tr")


def _attribute_of(place: Place) -> str | None:
    element = place.element
    if element.tag == "img":
        return next(filter(element.attr, _PICTURE_ATTRIBUTES), None)
    if element.tag == "time" and element.attr("datetime") and not place.own_text:
        return "datetime"
    return "href" if element.tag == "a" and not element.text.strip() else None


def _text_at(place: Place) -> str:
    if place.attribute:
        return one_line(place.element.attr(place.attribute) or "")
    return one_line(place.own_text.data if place.own_text else readable_text(place.element))
