"""The selectors that might lead from a row, or from a page's root, to a known value."""

import re
from collections.abc import Collection, Iterator
from itertools import islice, takewhile
from typing import Any, NamedTuple

from turbohtml import Element

from mole.documents import Fields
from mole.spec.model import Value
from mole.text import one_line
from mole_processor.content.html_tree import only_elements, own_texts
from mole_processor.lists.found import Place
from mole_processor.rule_search.json_paths import paths_in
from mole_processor.rule_search.page import Node, Page
from mole_processor.rule_search.places import Spot, is_of, spots_of
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.values import read_values
from mole_processor.selectors.steps import ancestors_of, tag_of
from mole_processor.selectors.value_candidates import candidates_for

_MOST_SPOTS = 8
_MOST_FOR_A_SPOT = 30
_LOOSE = 10  # a cost
_NEAR = 6  # siblings
_LABEL = re.compile(r"[^\W\d_][^\"'\\\d]{1,30}")
_LAST_STEP = re.compile(r"[\w-]*[.#\[][^\s>+~,()]*(?:::attr\([^()]*\))?$")
_ATTRIBUTE = re.compile(r"(?:::attr\(\s*[\"']?|(?:^|/)@)([\w:-]+)[\"']?\s*\)?$")
_BESIDE = {Value(xpath=f"{axis}-sibling::text()[1]"): 12.0 for axis in ("following", "preceding")}


class Candidate(NamedTuple):
    selector: Value
    cost: float  # lower if it reads and lasts better
    spot: Spot | None = None


def candidates(
    page: Page, node: Node, rule: Value, known: Any, fields: Fields, rows: Collection[Node]
) -> Iterator[Candidate]:
    """`rows` are the list's elements, in none of which another row's value stands."""
    if page.tree is None:
        yield from _in_json(page, node, rule, known, fields)
        return
    spots = spots_of(known, node, rule, page.context, fields)
    if not spots and node != page.root:
        beside = _beside(node, rows, looks_up=bool(rule.xpath))
        spots = [spot for each in beside for spot in spots_of(known, each, rule, page.context, fields)]
        yield from (Candidate(*each) for each in _BESIDE.items())
    # A page's title stands in for a title that is missing, and so proves nothing.
    spots = [spot for spot in spots if spot.element.tag != "title"]
    spots.sort(key=lambda spot: bool(spot.attribute) != bool(attribute_of(rule)))
    # A date or a number is also found in all that holds it, but so would another be that came first.
    holders = {each for spot in spots if not spot.attribute for each in spot.element.ancestors}
    spots.sort(key=lambda spot: spot.element in holders and not spot.attribute)
    for spot in spots[:_MOST_SPOTS]:
        more = _LOOSE if spot.element in holders and not (spot.attribute or rule.many) else 0
        yield from (each._replace(cost=each.cost + more) for each in candidates_at(node, spot, rule))


def candidates_at(node: Element, spot: Spot, rule: Value) -> Iterator[Candidate]:
    element, attribute, is_own_text = spot
    costs = candidates_for(node, Place(element, attribute))
    if not (attribute or is_own_text):
        for height, wrapper in enumerate(_wrappers(element, node), 1):
            more = candidates_for(node, Place(wrapper)).items()
            costs = {selector: cost + height / 10 for selector, cost in more} | costs
        costs |= _by_label(element, node)
    costs |= _by_positions_beside(element, node, f"/@{attribute}" if attribute else "")
    if element.tag == "meta" and re.fullmatch(r"[\w:.-]+", name := _meta_name(element)[1]):
        costs = {Value(f'meta[{_meta_name(element)[0]}="{name}"]::attr({attribute})'): 2.5}
    if is_own_text:
        costs = _own_text(costs, element, node)
    ranked = sorted(costs.items(), key=lambda each: (each[1], str(each[0])))
    # To take another part of the element than the old rule did is the larger change.
    is_a_link = rule.type == "url" and attribute in ("href", "src")
    more_cost = 0 if attribute == attribute_of(rule) or is_a_link else 3
    for selector, cost in ranked[:_MOST_FOR_A_SPOT] + ranked[_MOST_FOR_A_SPOT:][-2:]:
        yield Candidate(selector if element == node else _within(selector, node), cost + more_cost, spot)


def shortened(rule: Value) -> Value | None:
    """Its last step alone, if that has a name: what held the element may be all that has changed."""
    found = _LAST_STEP.search(rule.select or "")
    return Value(found[0]) if found and found.start() and rule.select and "," not in rule.select else None


def attribute_of(rule: Value) -> str | None:
    found = _ATTRIBUTE.search(rule.select or rule.xpath or "")
    return found[1] if found else None


def _within(selector: Value, row: Element) -> Value:
    """A selector is also tried on the row itself, so `div:nth-of-type(2)` would be the second row."""
    css = selector.select or ""
    tags = re.findall(r"(?:^|[ >])([a-z][\w-]*)(?![\w.#\[-])", css)
    return (
        Value(f":scope {css}") if row.tag in tags and row.tag != "html" and ":scope" not in css else selector
    )


def _in_json(page: Page, node: Node, rule: Value, known: Any, fields: Fields) -> Iterator[Candidate]:
    bare = Value("@", None, rule.regex, rule.template, rule.type, rule.many)
    for path, found in paths_in(node):
        if any(
            is_of(known, each, rule) for each in read_values(JsonScope(found), bare, fields, page.context)
        ):
            keeps_its_name = path.rpartition(".")[2] == (rule.select or "").rpartition(".")[2]
            yield Candidate(Value(path), path.count(".") + path.count("[") + (0 if keeps_its_name else 3))


def _beside(row: Element, rows: Collection[Node], *, looks_up: bool) -> Iterator[Element]:
    """As a <dd> is to its <dt>, or a day's heading to the rows below it."""
    yield from islice(takewhile(lambda each: each not in rows, only_elements(row.next_siblings)), _NEAR)
    before = islice(only_elements(row.previous_siblings), 50)
    yield from islice((each for each in before if each not in rows), _NEAR)
    for ancestor in ancestors_of(row)[:3] if looks_up else ():
        yield from islice(only_elements(ancestor.previous_siblings), 2)


def _wrappers(element: Element, node: Element) -> Iterator[Element]:
    text = element.text.strip()
    holders = ancestors_of(element, below=node)[:3] if node in element.ancestors else []
    return takewhile(lambda each: each.text.strip() == text, holders)


def _by_label(element: Element, node: Element) -> dict[Value, float]:
    """In a table of properties, a value's label lasts better than its position."""
    for holder in element, *_wrappers(element, node):
        label = next(only_elements(holder.previous_siblings), None)
        text = "" if label is None or holder == node else label.text.strip()
        # In a row, what stands before a value is mostly another value.
        is_a_label = label is not None and (node.tag == "html" or label.tag in ("dt", "th") or ":" in text)
        if label is not None and is_a_label and _LABEL.fullmatch(text) and text == one_line(text):
            return {Value(f'{tag_of(label)}:contains("{text}") + {tag_of(holder)}'): 4.5}
    return {}


def _by_positions_beside(element: Element, row: Element, ending: str) -> dict[Value, float]:
    following, down = list(islice(only_elements(row.next_siblings), _NEAR)), ""
    for holder in element, *ancestors_of(element)[:4]:
        if holder in following and down:
            return {Value(xpath=f"following-sibling::*[{following.index(holder) + 1}]{down}{ending}"): 16}
        down = f"/*[{sum(1 for _ in islice(only_elements(holder.previous_siblings), 50)) + 1}]{down}"
    return {}


def _meta_name(element: Element) -> tuple[str, str]:
    names = ((key, element.attr(key) or "") for key in ("property", "name", "itemprop"))
    return next((each for each in names if each[1]), ("", ""))


def _own_text(costs: dict[Value, float], element: Element, node: Element) -> dict[Value, float]:
    """The first piece, or by XPath, any other."""
    pieces = {
        Value(f"{selector.select}::text")
        if selector.select
        else Value(xpath=f"{selector.xpath}/text()"): cost + 1
        for selector, cost in costs.items()
    }
    if element == node or node in element.ancestors:
        steps = [*reversed(ancestors_of(element, below=node)), element] if element != node else []
        path = "".join(f"{tag_of(each)}/" for each in steps)
        count = min(5, sum(1 for _ in own_texts(element)))
        pieces |= {Value(xpath=f"{path}text()[{n + 1}]"): 12 for n in range(1, count)}
        for label in islice(only_elements(element), 12):  # as in "<b>Judge:</b> Smith"
            if _LABEL.fullmatch(text := label.text.strip()) and text == one_line(text):
                after = f".//{tag_of(label)}[contains(., '{text}')]/following-sibling::text()[1]"
                pieces[Value(xpath=after)] = 6
    return pieces
