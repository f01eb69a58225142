"""The search for a rule that gives known items their known values of one field."""

import re
from collections.abc import Collection, Sequence
from itertools import permutations
from typing import NamedTuple, TypeVar

from msgspec import structs
from turbohtml import Element

from mole.spec.model import Value
from mole_processor.rule_search.candidates import Candidate, attribute_of, candidates, shortened
from mole_processor.rule_search.columns import Column, Sample, inherited
from mole_processor.rule_search.draft import FEWEST_ITEMS
from mole_processor.rule_search.likeness import Likeness
from mole_processor.rule_search.page import Node
from mole_processor.rule_search.page_parts import PageParts, is_an_alternate, names_an_alternate
from mole_processor.selectors.steps import ancestors_of, spread

V = TypeVar("V", bound=Value)

_FIRST_SAMPLE = 8
_FINALISTS = 6  # for each place where the value stands
_ALTERNATE = 20  # a cost
_ASIDE = 10
_IN_A_TEXT = 15
_NO_LINK = 4
_ENDS_IN_A_LINK = re.compile(r"(?:^|[ >])a(?:[.#\[][^ ]*)?$")
_NAMED = re.compile(r"[.#][^\W\d]|\[(?!\d)|:contains|contains\(")


class Found(NamedTuple):
    column: Column
    candidate: Candidate
    elements: frozenset[Element]  # its first match in each sample that has a known value
    is_an_alternate: bool  # it looks like an old price, or the date of an update
    is_aside: bool
    rivals: Sequence[Column] = ()  # they give the known values as well, from another place
    is_by_chance: bool = False  # a selector for too few items overrides that for the rest


def with_selector(rule: V, selector: Value) -> V:
    return structs.replace(rule, select=selector.select, xpath=selector.xpath)


def is_named(rule: Value) -> bool:
    """By a class, an id or an attribute. Tags and positions go on matching when their meaning has changed."""
    return bool(_NAMED.search(rule.select or rule.xpath or ""))


def search_field(old: Column, rows: Collection[Node] = (), taken: Collection[Element] = ()) -> Found | None:
    """`taken` are other fields' elements. Of two with one value, this field gets the one that is free."""
    if not (finalists := _finalists(old, rows)):
        return None
    best = finalists[0]
    if not best.elements.isdisjoint(taken):
        free = (each for each in finalists if each.elements.isdisjoint(taken) and _is_a_rival(each, best))
        best = next((each for each in free if each.column.filled >= best.column.filled), best)
    best = _with_alternative(best)
    if best.candidate.cost < 0:  # the old rule's own name still stands on it
        return best
    return best._replace(rivals=[each.column for each in finalists if _is_a_rival(each, best)])


def _finalists(old: Column, rows: Collection[Node] = ()) -> list[Found]:
    """The best first."""
    known = [sample for sample in old.samples if old.name in sample.known]
    first = spread(known, _FIRST_SAMPLE)
    without = spread([it for it in old.samples if it.known and old.name not in it.known], 3)
    tried = [
        (Column(old.name, with_selector(old.rule, each.selector), first).count(Likeness.NEAR), each)
        for each in _candidates(old, first, rows)
    ]
    least = max(1, max((count for count, _ in tried), default=0) - (len(known) > len(first)))

    def order(pair: tuple[int, Candidate]) -> tuple[float, ...]:
        count, each = pair
        return -count, Column(old.name, with_selector(old.rule, each.selector), without).filled, each.cost

    by_place: dict[object, list[Found]] = {}
    for _, each in sorted((pair for pair in tried if pair[0] >= least), key=order):
        found = _examined(old, each, first)
        place = found.elements or each.selector, attribute_of(each.selector)
        if len(alike := by_place.setdefault(place, [])) < _FINALISTS:
            alike.append(found)
    return sorted((found for alike in by_place.values() for found in alike), key=lambda it: _rank(it, old))


def out_of_place(column: Column) -> int:
    """Of a field that only some items have: how many new ones get it from where no known one does."""
    if column.known == sum(bool(it.known) for it in column.samples) or column.samples[0].page.tree is None:
        return 0
    usual, new = set(), []
    for sample, value in zip(column.samples, column.values, strict=True):
        for match in _matches(sample, column.rule)[:1] if value is not None else ():
            way = tuple(each.tag for each in (match, *ancestors_of(match, below=sample.node)[:1]))
            if sample.known:
                usual.add(way)
            else:
                new.append(way)
    return sum(way not in usual for way in new)


def _candidates(old: Column, samples: Sequence[Sample], rows: Collection[Node]) -> list[Candidate]:
    found: dict[Value, Candidate] = {}
    for page, node, known in spread(samples, 5):
        for each in candidates(page, node, old.rule, known[old.name], inherited(page, known, old.name), rows):
            if each.selector not in found or each.cost > found[each.selector].cost:
                found[each.selector] = each
    if samples and samples[0].page.tree is not None and (short := shortened(old.rule)):
        found[short] = Candidate(short, -1)
    return list(found.values())


def _examined(old: Column, candidate: Candidate, known: Sequence[Sample]) -> Found:
    column = Column(old.name, with_selector(old.rule, candidate.selector), old.samples)
    may_be_an_alternate = not names_an_alternate(f"{old.name} {old.rule}")
    if known[0].page.tree is None:
        return Found(
            column,
            candidate,
            frozenset(),
            may_be_an_alternate and names_an_alternate(str(column.rule)),
            False,
        )
    firsts = [(sample, each) for sample in known for each in _matches(sample, column.rule)[:1]]
    is_text = old.rule.type not in ("number", "date") and any(len(each.text) > 20 for _, each in firsts)
    alternates = [
        is_an_alternate(each, sample.node, is_text=is_text or old.name == "title")
        for sample, each in firsts
        if old.rule.type != "url"
    ]
    is_aside = any(
        sample.node == sample.page.root and PageParts(sample.node).is_aside(each)
        for sample, each in firsts[:1]
    )
    is_alternate = may_be_an_alternate and sum(alternates) > len(alternates) / 2
    return Found(column, candidate, frozenset(each for _, each in firsts), is_alternate, is_aside)


def _matches(sample: Sample, rule: Value) -> Sequence[Element]:
    return sample.page.select_in(sample.node, rule)


def _rank(found: Found, old: Column) -> tuple[float, ...]:
    column, rule = found.column, found.column.rule
    cost = found.candidate.cost + _ALTERNATE * found.is_an_alternate + _ASIDE * found.is_aside
    if found.elements and not rule.many:
        cost += 2 * any(len(_matches(sample, rule)) > 1 for sample in column.samples)
    if _ENDS_IN_A_LINK.search(old.rule.select or ""):  # what holds a link may also hold a mark such as "New"
        cost += _NO_LINK * any(each.tag != "a" for each in found.elements)
    both = zip(column.values, column.samples, strict=True)
    invented = sum(value is not None and bool(it.known) and column.name not in it.known for value, it in both)
    # Where other rows have no value, a loose selector would take any text. A link or a date is not any text.
    is_due = column.name in ("id", "title") or rule.type in ("date", "url")
    is_due &= all(column.name in it.known for it in column.samples if it.known)
    if rule.type in ("date", "number") and not (rule.regex or attribute_of(rule)):
        # A title may name a day too.
        cost += _IN_A_TEXT * any(each.tag == "a" and len(each.text.strip()) > 30 for each in found.elements)
    return (
        -column.agreeing,
        -column.count(Likeness.NEAR),
        -column.count(Likeness.EXACT),
        found.is_an_alternate,
        invented + column.wrong,
        -column.filled if is_due else out_of_place(column),
        cost,
    )


def _with_alternative(best: Found) -> Found:
    """A list may have rows of two designs, such as a lead story and the rest."""
    column = best.column
    known = [it for it in column.samples if column.name in it.known]
    missed = [it for it, likeness in zip(known, column.likenesses, strict=True) if likeness < Likeness.SAME]
    if not (column.rule.select and best.elements and 0 < len(missed) < len(known)):
        return best
    for other in _finalists(Column(column.name, column.rule, missed)):
        if not other.column.rule.select or other.is_an_alternate or other.is_aside:
            continue
        if len(missed) == 1 and "#" in other.column.rule.select:  # an id may be that item's alone
            continue
        for selectors in permutations((column.rule.select, other.column.rule.select)):
            both = Column(
                column.name, with_selector(column.rule, Value(", ".join(selectors))), column.samples
            )
            if both.agreeing == both.known:
                is_by_chance = column.wrong > 0 and len(missed) < FEWEST_ITEMS
                elements = best.elements | other.elements
                return best._replace(column=both, elements=elements, is_by_chance=is_by_chance)
    return best


def _is_a_rival(other: Found, best: Found) -> bool:
    mine, theirs = best.column, other.column
    if theirs is mine or theirs.agreeing < mine.agreeing or other.is_an_alternate or other.is_aside:
        return False
    if not best.elements:
        return mine.samples[0].page.tree is None
    # An element's text and its attribute are two forms of one value, of which the old rule has chosen.
    if bool(attribute_of(theirs.rule)) != bool(attribute_of(mine.rule)):
        return False
    related = {holder for each in best.elements for holder in (each, *each.ancestors)}
    return not any(each in related or not best.elements.isdisjoint(each.ancestors) for each in other.elements)
