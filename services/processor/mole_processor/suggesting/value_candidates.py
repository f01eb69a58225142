"""The rules that might lead from a row to one of its values, each with its cost."""

import re
from itertools import islice

from turbohtml import Element

from mole.spec.model import Value
from mole_processor.lists.found import Place
from mole_processor.suggesting.steps import (
    Costs,
    ancestors_of,
    cheapest,
    merged,
    positions_of,
    steps_for,
    tag_of,
)

_XPATH = 8  # it is harder to read, and makes the whole kind slower
_FARTHEST_SIBLING = 6


def candidates_for(scope: Element, place: Place) -> dict[Value, float]:
    element, attribute = place.element, place.attribute
    if attribute and not re.fullmatch(r"[a-z][a-z0-9_-]*", attribute):
        return {}
    if element == scope or scope in element.ancestors:
        ending = f"::attr({attribute})" if attribute else ""
        paths = {"": 0.0} if element == scope and attribute else _css_paths(scope, element)
        return {Value(path + ending): cost for path, cost in paths.items()}
    ending = f"/@{attribute}" if attribute else ""
    return {Value(xpath=path + ending): cost + _XPATH for path, cost in _xpaths(scope, element).items()}


def _css_paths(scope: Element, element: Element) -> Costs:
    if element == scope:
        return {tag_of(scope): 1, ":scope": 4}
    between, owns = ancestors_of(element, below=scope), _steps(element)
    paths = [owns, {f":scope > {own}": cost + 3 for own, cost in owns.items() if not between}]
    for height, ancestor in enumerate(between[:6]):
        for step, cost in _steps(ancestor).items():
            # Naming what holds it costs little, since a bare `a` would also take tomorrow's extra link.
            paths.append({f"{step} {own}": cost + more - 0.5 + height / 10 for own, more in owns.items()})
            if not height:
                paths.append({f"{step} > {own}": cost + more for own, more in owns.items()})
    steps = [next(iter(positions_of(each)), tag_of(each)) for each in (*reversed(between), element)]
    paths.append({" > ".join((":scope", *steps)): 8 + 2 * len(steps)})
    # A value that is not always there must not be taken from the next element that looks like it.
    return {path: cost + 1.5 * (len(scope.select(path)) > 1) for path, cost in merged(paths).items()}


def _steps(element: Element) -> Costs:
    steps = steps_for(element)
    plain = {} if element.tag in ("td", "th") else {tag_of(element): steps[tag_of(element)]}
    del steps[tag_of(element)]
    return cheapest(steps, 6) | plain | positions_of(element)


def _xpaths(scope: Element, element: Element) -> Costs:
    """To an element outside the row: one beside it, or a heading above it."""
    paths: Costs = {}
    down = ""
    for depth, holder in enumerate((element, *ancestors_of(element)[:4])):
        tests = _xpath_tests(holder)
        for height, start in enumerate((scope, *ancestors_of(scope)[:4])):
            up, cost = "../" * height, depth + height / 2
            if holder == start:
                paths[f"{up}.{down}".replace("/./", "/").removesuffix("/.")] = cost + 2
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
