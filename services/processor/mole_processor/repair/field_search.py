"""The search for a rule that gives known items their known values of one field."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

from msgspec import structs
from turbohtml import Element

from mole.spec.model import Value
from mole_processor.repair.candidates import Candidate, attribute_of, candidates, shortened
from mole_processor.repair.columns import Column, Sample, inherited
from mole_processor.repair.likeness import Likeness
from mole_processor.repair.page import Node
from mole_processor.repair.page_parts import PageParts, is_a_twin, names_a_twin
from mole_processor.suggesting.steps import spread

V = TypeVar("V", bound=Value)

_FIRST_SAMPLE = 8
_FINALISTS = 6  # for each place where the value stands
_TWIN = 20  # a cost
_ASIDE = 10
_IN_A_TEXT = 15
_NAMED = re.compile(r"[.#][^\W\d]|\[(?!\d)|:contains|contains\(")


class Found(NamedTuple):
    column: Column
    candidate: Candidate
    elements: frozenset[Element]  # its first match in each sample that has a known value
    is_a_twin: bool  # it looks like an old price, or the date of an update
    is_aside: bool
    rivals: Sequence[Column] = ()  # they give the known values as well, from another place


def with_selector(rule: V, selector: Value) -> V:
    return structs.replace(rule, select=selector.select, xpath=selector.xpath)


def is_named(rule: Value) -> bool:
    """By a class, an id or an attribute. Tags and positions go on matching when their meaning has changed."""
    return bool(_NAMED.search(rule.select or rule.xpath or ""))


def search_field(old: Column, rows: Collection[Node] = (), taken: Collection[Element] = ()) -> Found | None:
    """`taken` are other fields' elements. Of two with one value, this field gets the one that is free."""
    known = [sample for sample in old.samples if old.name in sample.known]
    first = spread(known, _FIRST_SAMPLE)
    tried = [
        (Column(old.name, with_selector(old.rule, each.selector), first).count(Likeness.NEAR), each)
        for each in _candidates(old, first, rows)
    ]
    if not (most := max((count for count, _ in tried), default=0)):
        return None
    by_place: dict[object, list[Found]] = {}
    for count, each in sorted(tried, key=lambda each: (-each[0], each[1].cost)):
        if count >= most - (len(known) > len(first)) and count:
            found = _examined(old, each, first)
            place = found.elements or each.selector, attribute_of(each.selector)
            if len(alike := by_place.setdefault(place, [])) < _FINALISTS:
                alike.append(found)
    finalists = sorted((found for alike in by_place.values() for found in alike), key=_rank)
    best = finalists[0]
    if not best.elements.isdisjoint(taken):
        free = (each for each in finalists if each.elements.isdisjoint(taken) and _is_a_rival(each, best))
        best = next((each for each in free if each.column.filled >= best.column.filled), best)
    best = _with_alternative(best)
    if best.candidate.cost < 0:  # the old rule's own name still stands on it
        return best
    return best._replace(rivals=[each.column for each in finalists if _is_a_rival(each, best)])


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
    may_be_a_twin = not names_a_twin(f"{old.name} {old.rule}")
    if known[0].page.tree is None:
        return Found(column, candidate, frozenset(), may_be_a_twin and names_a_twin(str(column.rule)), False)
    firsts = [(sample, each) for sample in known for each in _matches(sample, column.rule)[:1]]
    is_text = old.rule.type not in ("number", "date") and any(len(each.text) > 20 for _, each in firsts)
    twins = [
        is_a_twin(each, sample.node, is_text=is_text or old.name == "title")
        for sample, each in firsts
        if old.rule.type != "url"
    ]
    is_aside = any(
        sample.node == sample.page.root and PageParts(sample.node).is_aside(each)
        for sample, each in firsts[:1]
    )
    is_twin = may_be_a_twin and sum(twins) > len(twins) / 2
    return Found(column, candidate, frozenset(each for _, each in firsts), is_twin, is_aside)


def _matches(sample: Sample, rule: Value) -> Sequence[Element]:
    return sample.page.select_in(sample.node, rule)


def _rank(found: Found) -> tuple[float, ...]:
    column, rule = found.column, found.column.rule
    cost = found.candidate.cost + _TWIN * found.is_a_twin + _ASIDE * found.is_aside
    if found.elements and not rule.many:
        cost += 2 * any(len(_matches(sample, rule)) > 1 for sample in column.samples)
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
        found.is_a_twin,
        invented,
        -column.filled if is_due else 0,
        cost,
    )


def _with_alternative(best: Found) -> Found:
    """A list may have rows of two designs, such as a lead story and the rest."""
    column = best.column
    missed = [it for it, value in zip(column.samples, column.values, strict=True) if value is None]
    rest = Column(column.name, column.rule, missed)
    if not (column.rule.select and best.elements and rest.known):
        return best
    other = search_field(rest) if rest.known < column.known else None
    if not (other and other.column.rule.select) or other.is_a_twin or other.is_aside:
        return best
    selector = Value(f"{column.rule.select}, {other.column.rule.select}")
    both = Column(column.name, with_selector(column.rule, selector), column.samples)
    is_better = both.agreeing == column.agreeing + rest.known
    return best._replace(column=both, elements=best.elements | other.elements) if is_better else best


def _is_a_rival(other: Found, best: Found) -> bool:
    mine, theirs = best.column, other.column
    if theirs is mine or theirs.agreeing < mine.agreeing or other.is_a_twin or other.is_aside:
        return False
    if not best.elements:
        return mine.samples[0].page.tree is None
    # An element's text and its attribute are two forms of one value, of which the old rule has chosen.
    if bool(attribute_of(theirs.rule)) != bool(attribute_of(mine.rule)):
        return False
    related = {holder for each in best.elements for holder in (each, *each.ancestors)}
    return not any(each in related or not best.elements.isdisjoint(each.ancestors) for each in other.elements)
