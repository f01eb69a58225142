"""Selectors for elements that have been pointed out, written as a person would write them."""

import re
from collections.abc import Sequence

from turbohtml import Document, Element

from mole.spec.model import Value
from mole.text import one_line
from mole_processor.content.html_text import readable_text
from mole_processor.lists.found import Place
from mole_processor.rules.values import find_matches
from mole_processor.selectors.row_search import fit_rows
from mole_processor.selectors.value_search import Places, fit_value, scope_for


def rows_selector(tree: Document, rows: Sequence[Element]) -> Value | None:
    """It selects exactly these. None if only their positions or generated names tell them from others."""
    fit = fit_rows(tree, rows) if rows else None
    return Value(fit.selector) if fit and not fit.mistakes else None


def value_selector(places: Places) -> Value | None:
    """In each scope that has a place, its first match gives the text or the attribute that stands there.

    In the others it matches nothing, where that can be had: a column also has cells that hold no date.
    """
    expected = [_text_at(place) if place else "" for _, place in places]

    def is_right(rule: Value, n: int) -> bool:
        texts = map(one_line, find_matches(scope_for(places[n][0], rule), rule))
        return next(filter(None, texts), "") == expected[n]

    fit = fit_value(places, is_right)
    return fit.rule if fit and not any(places[n][1] for n in fit.wrong) else None


def _text_at(place: Place) -> str:
    if place.attribute:
        text = place.element.attr(place.attribute) or ""
    else:
        text = place.own_text.data if place.own_text else readable_text(place.element)
    found = re.search(place.regex, text) if place.regex else None
    return one_line(found[1] if found else text)
