"""The search for a rule that gives each row its value. Like that for rows, it works on a growing sample."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from turbohtml import Element

from mole.spec.model import Value
from mole_processor.lists.found import Place
from mole_processor.rules.html_scope import CssScope, XPathScope
from mole_processor.rules.scope import Scope
from mole_processor.selectors.steps import spread
from mole_processor.selectors.value_candidates import candidates_for

Places = Sequence[tuple[Element, Place | None]]
Check = Callable[[Value, int], bool]  # whether a rule gives the right value in the row of that number

_ONE_STEP = re.compile(r"[^ ,:]+")
# turbohtml walks a whole axis, whatever `[1]` says, so such a rule's time grows with the square of the rows.
_LEAVES_THE_ROW, _MOST_ROWS_TO_LEAVE = re.compile(r"\.\.|//|\w+-sibling::"), 3000
_SAMPLE = 8
_ROUNDS = 5
_MOST_CANDIDATES = 150
_MOST_ALTERNATIVES = 5


class ValueFit(NamedTuple):
    rule: Value
    wrong: list[int]  # the rows in which it is


def fit_value(places: Places, is_right: Check) -> ValueFit | None:
    placed = [n for n, (_, place) in enumerate(places) if place]
    sample = spread(placed, _SAMPLE) + spread([n for n, (_, place) in enumerate(places) if not place], 3)
    costs: dict[Value, float] = {}
    fits: list[ValueFit] = []
    new = sample
    for _ in range(_ROUNDS):
        for scope, place in (places[n] for n in new):
            for rule, cost in candidates_for(scope, place).items() if place else ():
                if len(places) <= _MOST_ROWS_TO_LEAVE or not _LEAVES_THE_ROW.match(rule.xpath or ""):
                    costs[rule] = max(costs.get(rule, 0), cost)
        if not (best := _best_on(sample, places, costs, is_right)) or any(best == fit.rule for fit in fits):
            break
        fits.append(ValueFit(best, [n for n in range(len(places)) if not is_right(best, n)]))
        if not (new := spread([n for n in fits[-1].wrong if n not in sample], _SAMPLE // 2)):
            break
        sample = sample + new
    return min(fits, key=lambda fit: _harm(fit.wrong, places), default=None)


def scope_for(element: Element, rule: Value, *, as_xpath: bool = False) -> Scope:
    return XPathScope(element) if as_xpath or rule.uses_xpath else CssScope(element)


def _best_on(sample: list[int], places: Places, costs: dict[Value, float], is_right: Check) -> Value | None:
    def mistakes(rule: Value) -> list[int]:
        return [n for n in sample if not is_right(rule, n)]

    ranked = sorted(costs, key=lambda rule: (costs[rule], len(str(rule)), str(rule)))
    wrong: dict[Value, list[int]] = {}
    for rule in dict.fromkeys(ranked[:_MOST_CANDIDATES] + ranked[-_SAMPLE:]):
        wrong[rule] = mistakes(rule)
        if not wrong[rule]:
            return rule
    useful = [rule for rule in wrong if any(places[n][1] and n not in wrong[rule] for n in sample)]
    if not useful:
        return None
    best = min(useful, key=lambda rule: _harm(wrong[rule], places))
    for _ in range(_MOST_ALTERNATIVES - 1):
        helping = [rule for rule in useful if any(places[n][1] and n not in wrong[rule] for n in wrong[best])]
        longer = [both for rule in helping[:40] for both in _together(best, rule)]
        wrong |= {both: mistakes(both) for both in longer}
        if best == (best := min([best, *longer], key=lambda rule: _harm(wrong[rule], places))):
            break
    return best


def _harm(wrong: list[int], places: Places) -> tuple[int, int]:
    """To miss a value is worse than to find one where none was known."""
    return sum(places[n][1] is not None for n in wrong), len(wrong)


def _together(first: Value, second: Value) -> Iterator[Value]:
    """In both orders, since alternatives with different endings are tried in turn."""
    regex = first.regex or second.regex
    if first.select and second.select:
        yield Value(f"{first.select}, {second.select}", regex=regex)
        yield Value(f"{second.select}, {first.select}", regex=regex)
        # Of a link and the heading in it, the link would always be the first match.
        for inner, outer in permutations((first.select, second.select)):
            if _ONE_STEP.fullmatch(inner) and _ONE_STEP.fullmatch(outer):
                yield Value(f"{inner}, {outer}:not(:has({inner}))", regex=regex)
    elif first.xpath and second.xpath:
        yield Value(xpath=f"{first.xpath} | {second.xpath}", regex=regex)
