"""The rules that might lead from a row to one of its values, each with its cost."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from mole.spec.model import Value
from mole_processor.content.html_tree import select_from
from mole_processor.lists.found import Place
from mole_processor.selectors.steps import (
    TELLING_TAGS,
    Costs,
    ancestors_of,
    cheapest,
    merged,
    positions_of,
    steps_for,
    tag_of,
)

_XPATH = 8  # it is harder to read, and makes the whole kind slower
_ONLY_FORMATS = frozenset(("font", "b", "strong", "i", "em", "span", "small", "label", "p", "div", "center"))
_FARTHEST_SIBLING = 6
_FILLED_TEXT = "text()[normalize-space()]"


def candidates_for(scope: Element, place: Place) -> dict[Value, float]:
    element, attribute, text = place.element, place.attribute, place.own_text
    if attribute and not re.fullmatch(r"[a-z][a-z0-9_-]*", attribute):
        return {}
    paths: Costs = {}
    if element == scope or scope in element.ancestors:
        ending = f"::attr({attribute})" if attribute else "::text" if text else ""
        paths = {"": 0} if element == scope and attribute else _css_paths(scope, element)
        if not ending:
            paths = merged(
                [paths, *(_css_paths(scope, each) for each in _with_the_same_text(scope, element))]
            )
        paths = {path + ending: cost for path, cost in paths.items()}
    xpaths: Costs = {}
    if text:
        xpaths = _xpaths_to_text(scope, element, text)
    elif not paths:
        ending = f"/@{attribute}" if attribute else ""
        xpaths = {path + ending: cost for path, cost in _xpaths(scope, element).items()}
    rules = {Value(path, regex=place.regex): cost for path, cost in paths.items()}
    return rules | {Value(xpath=path, regex=place.regex): cost + _XPATH for path, cost in xpaths.items()}


def _with_the_same_text(scope: Element, element: Element) -> Iterator[Element]:
    """A person selects the cell, and not the `<font>` in it."""
    for holder in ancestors_of(element, below=scope)[:3]:
        if element.tag not in _ONLY_FORMATS or holder.text.strip() != element.text.strip():
            return
        yield (element := holder)


def _css_paths(scope: Element, element: Element) -> Costs:
    if element == scope:
        return {tag_of(scope): 1, ":scope": 4}
    between, owns = ancestors_of(element, below=scope), _steps(element)
    # A bare `a` would also take an extra link in one of tomorrow's rows.
    paths = [{own: cost + 1.5 * _is_vague(own) for own, cost in owns.items()}]
    paths += [{f":scope > {own}": cost + 3 for own, cost in owns.items() if not between}]
    for height, ancestor in enumerate(between[:6]):
        for step, cost in _steps(ancestor).items():
            nearness = height / 10 - (0 if _is_vague(step) else 0.5)
            paths.append({f"{step} {own}": cost + more + nearness for own, more in owns.items()})
            if not height:
                paths.append({f"{step} > {own}": cost + more for own, more in owns.items()})
    steps = [next(iter(positions_of(each)), tag_of(each)) for each in (*reversed(between), element)]
    paths.append({" > ".join((":scope", *steps)): 8 + 2 * len(steps)})
    return {path: cost + _doubt(select_from(scope, path), element) for path, cost in merged(paths).items()}


def _doubt(matches: list[Element], element: Element) -> float:
    """A value that is not always there must not be taken from another element that looks like it."""
    return 4 if matches[:1] != [element] else 1.5 if len(matches) > 1 else 0


def _is_vague(step: str) -> bool:
    return step.isalnum() and step not in TELLING_TAGS


def _steps(element: Element) -> Costs:
    steps = steps_for(element)
    plain = {} if element.tag in ("td", "th") else {tag_of(element): steps[tag_of(element)]}
    del steps[tag_of(element)]
    return cheapest(steps, 6) | plain | positions_of(element)


def _xpaths_to_text(scope: Element, element: Element, text: Text) -> Costs:
    """By its number among the texts of its element, or beside the row, or by the element before it."""
    steps: Costs = {}
    if element == scope.parent:
        for axis, nodes in ("following", scope.next_siblings), ("preceding", scope.previous_siblings):
            if number := _number_among(nodes, text):
                steps[f"{axis}-sibling::{_FILLED_TEXT}[{number}]"] = number
        return steps
    if number := _number_among(element.children, text):
        steps[f"{_FILLED_TEXT}[{number}]"] = 1 + number / 2
    if _number_among(text.next_siblings, None) == 0:
        steps[f"{_FILLED_TEXT}[last()]"] = 2.2
    if isinstance(before := text.previous_sibling, Element):
        steps[f"{tag_of(before)}[1]/following-sibling::{_FILLED_TEXT}[1]"] = 3
        if label := re.fullmatch(r"\s*([^\W\d][\w ]{1,30})[:：]\s*", before.text):
            steps[f"{tag_of(before)}[contains(., '{label[1]}')]/following-sibling::text()[1]"] = 1
    return {
        f"{path}/{step}".removeprefix("./"): cost + more
        for path, cost in _xpaths(scope, element).items()
        for step, more in steps.items()
    }


def _number_among(nodes: Iterable[Node], text: Text | None) -> int | None:
    """From 1, counting the texts that are not blank. 0 if there are none."""
    filled = [
        node
        for node in islice(nodes, 4 * _FARTHEST_SIBLING)
        if type(node) is Text and node.data.strip(" \t\r\n")
    ]
    return filled.index(text) + 1 if text in filled else None if filled else 0


def _xpaths(scope: Element, element: Element) -> Costs:
    """To an element outside the row: one beside it, or a heading above it."""
    # One heading for the whole page is seldom near the rows.
    paths = {
        f"//{test}": cost + 7 for test, cost in _xpath_tests(element).items() if element.tag in TELLING_TAGS
    }
    down = ""
    for depth, holder in enumerate((element, *ancestors_of(element)[:4])):
        tests = _xpath_tests(holder)
        for height, start in enumerate((scope, *ancestors_of(scope)[:4])):
            up, cost = "../" * height, depth + height / 2
            if holder == start:
                paths[(up + down[1:]).rstrip("/") or "."] = cost + 2 * bool(height)
            elif holder.parent == start.parent:
                after = islice((e for e in start.next_siblings if isinstance(e, Element)), _FARTHEST_SIBLING)
                following = list(after)
                axis = f"{up}{'following' if holder in following else 'preceding'}-sibling::"
                paths |= {f"{axis}{test}[1]{down}": cost + more + 0.5 for test, more in tests.items()}
                if holder in following:
                    paths[f"{axis}*[{following.index(holder) + 1}][self::{tag_of(holder)}]{down}"] = (
                        cost + 1.2
                    )
                else:
                    paths[f"{axis}{tag_of(holder)}[{tag_of(element)}][1]{down}"] = cost + 3
                    if depth:
                        paths[f"{axis}{tag_of(holder)}[.{down}][1]{down}"] = cost + 3.5
        test = min(tests, key=tests.__getitem__)
        if holder.tag in ("td", "th") and (position := re.search(r"\d+", " ".join(positions_of(holder)))):
            test = f"*[{position[0]}]"
        down = f"/{test}{down}"
    return paths


def _xpath_tests(element: Element) -> Costs:
    tag, steps = tag_of(element), steps_for(element)
    classes = cheapest({step[1:]: cost for step, cost in steps.items() if step.startswith(".")}, 2)
    return {tag: steps[tag]} | {f"{tag}[contains(@class, '{name}')]": cost for name, cost in classes.items()}
