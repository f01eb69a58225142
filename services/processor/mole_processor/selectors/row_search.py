"""The search for a selector of a list's rows.

It looks for the cheapest that is right on a sample, runs that on the page, and adds the mistakes to the
sample. So a long list costs a few runs, and not one for each candidate.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from turbohtml import Document, Element

from mole_processor.selectors.steps import (
    Costs,
    ancestors_of,
    cheapest,
    merged,
    positions_of,
    qualifiers_of,
    shared,
    spread,
    steps_for,
    tag_of,
)

_ITEMS = frozenset(("li", "tr", "article", "p", "dt", "dd"))
_SAMPLE = 12
_ROUNDS = 8
_MOST_FILTERS = 2
_MOST_ALTERNATIVES = 8
_GOOD_ENOUGH = 6  # a cost at which a comma list is not worth looking for
_UNNAMED = 2.5  # what `li` costs more than `ul.news li`, since tomorrow's page may have other lists
_MISTAKE = 100


class RowsFit(NamedTuple):
    mistakes: int  # the rows that it misses, and the other elements that it selects
    cost: float
    selector: str


def fit_rows(tree: Document, rows: Sequence[Element], harmless: Collection[Element] = ()) -> RowsFit:
    """The best selector that there is. It may select the `harmless` too, or not."""
    allowed = {*rows, *harmless}
    best = _fit_alike(tree, rows, allowed)
    tried: list[list[list[Element]]] = [[list(rows)]]
    for likeness in _own_name, _block_name, _path, _parent:
        if not best.mistakes and best.cost <= _GOOD_ENOUGH:
            break
        groups = _grouped(rows, likeness)
        if groups and groups not in tried:
            tried.append(groups)
            best = min(best, _fit_groups(tree, groups, allowed))
    return best


def _fit_groups(tree: Document, groups: list[list[Element]], allowed: set[Element]) -> RowsFit:
    fits: list[RowsFit] = []
    selected: set[Element] = set()
    for group in groups:
        if left := [row for row in group if row not in selected]:
            fits.append(_fit_alike(tree, left, allowed))
            selected.update(tree.select(fits[-1].selector))
    mistakes = len(selected - allowed) + sum(row not in selected for group in groups for row in group)
    return RowsFit(mistakes, sum(fit.cost for fit in fits), ", ".join(fit.selector for fit in fits))


def _fit_alike(tree: Document, rows: Sequence[Element], allowed: set[Element]) -> RowsFit:
    wanted: list[Element] = spread(rows, _SAMPLE)
    unwanted: list[Element] = []
    fits = []
    for _ in range(_ROUNDS):
        cost, selector = _cheapest_for(wanted, unwanted)
        selected = tree.select(selector)
        found = set(selected)
        missed, extra = [row for row in rows if row not in found], [e for e in selected if e not in allowed]
        fits.append(RowsFit(len(missed) + len(extra), cost, selector))
        new = [each for each in spread(extra, _SAMPLE) if each not in unwanted]
        if not (missed or new):
            break
        wanted += spread(missed, _SAMPLE // 2)
        unwanted += new
    return min(fits)


def _cheapest_for(wanted: list[Element], unwanted: list[Element]) -> tuple[float, str]:
    def passing(costs: Costs, form: str) -> list[tuple[str, float, int]]:
        """Those that all rows match, each with a bit for each unwanted element that it lets through."""
        return [
            (part, cost, sum(each.matches(css) << n for n, each in enumerate(unwanted)))
            for part, cost in costs.items()
            if (css := form.format(part)) and all(row.matches(css) for row in wanted)
        ]

    owns = passing(cheapest(shared(map(steps_for, wanted)), 8) or {"*": 4}, "{}")
    contexts = passing(_contexts(wanted), "{}*")
    by_effect = {mask: (part, cost) for part, cost, mask in passing(_filters(wanted, unwanted), "{}")[::-1]}
    options = []
    for own, own_cost, own_mask in owns:
        for context, context_cost, context_mask in contexts:
            selector, cost, left = context + own, own_cost + context_cost, own_mask & context_mask
            cost += 0 if any(mark in selector for mark in ".#[") else _UNNAMED
            options.append((cost, selector, left))
    results = []
    for left, (cost, selector) in {each[2]: each[:2] for each in sorted(options, reverse=True)}.items():
        for _ in range(_MOST_FILTERS):
            if not (useful := [mask for mask in by_effect if left & mask != left]):
                break
            mask = min(useful, key=lambda mask: by_effect[mask][1] / (left & ~mask).bit_count())
            selector, cost, left = selector + by_effect[mask][0], cost + by_effect[mask][1], left & mask
        results.append((cost + _MISTAKE * left.bit_count(), cost, selector))
    return min(results)[1:]


def _contexts(rows: list[Element]) -> Costs:
    """What may stand before the rows' own step, such as `#news ul > `."""
    lines = list({tuple(ancestors_of(row)): None for row in rows})
    if not all(lines):
        return {"": 0}
    common = shared(merged(map(steps_for, line)) for line in lines)
    contexts: list[Costs] = [{"": 0}]
    below: Costs = {}  # the descendant steps that are nearer to the rows
    children, children_cost = "", 0.0  # each tag from here down to the rows
    parents = cheapest(shared(steps_for(line[0]) for line in lines), 2)
    for height, ancestor in enumerate(lines[0]):
        steps = cheapest({step: cost for step, cost in steps_for(ancestor).items() if step in common}, 3)
        if len(rows) > 1 and ancestor.tag not in _ITEMS:  # the position of an item holds only today
            steps |= {step: cost + 2 for step, cost in _places_of(ancestor).items()}
        for step, own_cost in steps.items():
            cost = own_cost + height / 10
            contexts.append({f"{step} ": cost, f"{step} > {children}": cost + 0.3 + children_cost})
            contexts.append({f"{step} {near} ": cost + more for near, more in cheapest(below, 2).items()})
            if height:
                contexts.append({f"{step} {near} > ": cost + more + 0.3 for near, more in parents.items()})
        below |= steps
        children, children_cost = f"{tag_of(ancestor)} > {children}", children_cost + 1.4
    return cheapest(merged(contexts), 300)


def _places_of(block: Element) -> Costs:
    before = next((each for each in block.previous_siblings if isinstance(each, Element)), None)
    after = {} if before is None else cheapest(steps_for(before), 1)
    return positions_of(block) | {f"{step} + {tag_of(block)}": cost + 2 for step, cost in after.items()}


def _filters(wanted: list[Element], unwanted: list[Element]) -> Costs:
    """What may follow the rows' own step, the cheapest first."""
    if not unwanted:
        return {}
    filters = [
        {":not(:first-child)": 5, ":not(:last-child)": 6, ":nth-child(n+3)": 7, ":not([class])": 4.5},
        {name: cost + 0.5 for name, cost in qualifiers_of(wanted[0])},
        {f":has({step})": cost + 0.8 for step, cost in shared(map(_inside, wanted)).items()},
    ]
    for other in unwanted:
        filters.append({f":not({name})": cost + 1 for name, cost in qualifiers_of(other)})
        filters.append({f":not(:has({step}))": cost + 2.5 for step, cost in _inside(other).items()})
    # To leave out a link by its target would be to name today's items.
    lasting = {css: cost for css, cost in merged(filters).items() if not re.match(r":not.*\[href\*", css)}
    return cheapest(lasting, 200)


def _inside(row: Element) -> Costs:
    def steps() -> Iterator[Costs]:
        for element in islice((each for each in row.descendants if isinstance(each, Element)), 60):
            yield (own := steps_for(element))
            if element.parent == row:
                yield {f"> {step}": cost + 0.5 for step, cost in cheapest(own, 2).items()}
            if element.tag == "a":  # a row must have its link, so this drops no item of tomorrow's
                yield {"a": 0.8, "a[href]": 1.5}

    return merged(steps())


def _grouped(rows: Sequence[Element], likeness: Callable[[Element], Hashable]) -> list[list[Element]] | None:
    groups: defaultdict[Hashable, list[Element]] = defaultdict(list)
    for row in rows:
        groups[likeness(row)].append(row)
        if len(groups) > _MOST_ALTERNATIVES:
            return None
    return sorted(groups.values(), key=len, reverse=True)


def _own_name(element: Element) -> str:
    return next(iter(cheapest(steps_for(element), 1)))


def _block_name(row: Element) -> Hashable:
    names = (name for name in map(_own_name, ancestors_of(row)) if not name.isalnum())
    return row.tag, next(names, None)


def _path(row: Element) -> Hashable:
    return row.tag, *(each.tag for each in ancestors_of(row))


def _parent(row: Element) -> Hashable:
    return row.tag, row.parent
