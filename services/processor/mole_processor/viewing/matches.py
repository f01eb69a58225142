"""The elements from which rules read their values."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from cssselect import SelectorError
from turbohtml import Element

from mole.spec.css import css_to_xpath, needs_translation, parse_css
from mole.spec.model import AUTO_START, Kind, Source, Value
from mole_processor.content.html_tree import only_elements, select_from
from mole_processor.lists import find_list
from mole_processor.lists.found import FoundList, NoList
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rules.html_scope import CssScope
from mole_processor.viewing.numbered_page import NumberedPage
from mole_processor.viewing.request import Matches, PartId

_MOST_ROWS = 500


def elements_of(scope: Element, rule: Value) -> list[Element]:
    """For an attribute or a text, the element that has it. None for a rule that computes its value."""
    select = rule.select or ""
    with suppress(ValueError, TypeError, SelectorError):  # the reading itself names a bad selector
        if rule.uses_xpath or needs_translation(select):
            found = scope.xpath(f"({rule.xpath or css_to_xpath(select)})/ancestor-or-self::*[1]")
            return list(only_elements(found)) if isinstance(found, list) else []
        queries = parse_css(select) if select else ()
        return [
            each for query in queries for each in (select_from(scope, query.css) if query.css else [scope])
        ]
    return []


def value_elements(scope: Element, rule: Value) -> list[Element]:
    found = elements_of(scope, rule)
    return found if rule.many else [each for each in found if each.text.strip()][:1] or found[:1]


def scopes_of(page: NumberedPage, kind: Kind) -> list[Element]:
    """Its rows, or the whole page. What the kind removes is then gone from the tree."""
    for selector in kind.remove:
        CssScope(page.root).remove(selector)
    return elements_of(page.root, kind.each) if kind.each else [page.root]


def automatic_list(page: NumberedPage, source: Source) -> FoundList | NoList:
    url, is_a_list = page.content.url, source.read_as == "list"
    read = partial(find_list, page.tree, url=url, match=source.match, is_a_list=is_a_list)
    return read_in_two_passes(read, page.content.context).value


def find_matches(page: NumberedPage, source: Source, name: str) -> Matches:
    kind, fields = source.kind(name) or Kind(), defaultdict[str, list[PartId]](list)
    if name == AUTO_START and kind.is_feed:
        found = automatic_list(page, source)
        rows = found.rows[:_MOST_ROWS] if isinstance(found, FoundList) else ()
        for field, place in (each for row in rows for each in row.places.items()):
            fields[field].append(page.id_of(place.element, place.own_text))
        return Matches([page.id_of(row.element) for row in rows], dict(fields))
    scopes = scopes_of(page, kind)[:_MOST_ROWS]
    for field, rule in kind.typed_fields.items():
        fields[field] = [page.id_of(each) for scope in scopes for each in value_elements(scope, rule)]
    return Matches([page.id_of(scope) for scope in scopes if kind.each], dict(fields))


def classes_by_part(page: NumberedPage, marked: Iterable[tuple[str, Kind, Value]]) -> dict[PartId, list[str]]:
    classes: defaultdict[PartId, list[str]] = defaultdict(list)
    for name, kind, rule in marked:
        if rule in kind.fields.values():
            scopes = elements_of(page.root, kind.each)[:_MOST_ROWS] if kind.each else [page.root]
            found = [each for scope in scopes for each in value_elements(scope, rule)]
        else:
            found = elements_of(page.root, rule)
        for element in found:
            classes[page.id_of(element)].append(name)
    return classes
