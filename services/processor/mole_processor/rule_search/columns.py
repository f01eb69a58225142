"""One field's values in several rows or pages, beside the known ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple

from mole.documents import Fields
from mole.errors import PageError
from mole.spec.model import Value
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rule_search.likeness import Likeness, compare, key_of
from mole_processor.rule_search.page import Node, Page
from mole_processor.rules.values import read_fields


class Sample(NamedTuple):
    """A row of a list, or an item's page."""

    page: Page
    node: Node
    known: Fields  # empty for an item that is new


@dataclass
class Column:
    name: str
    rule: Value  # with the type that its name has built in
    samples: Sequence[Sample]

    @cached_property
    def values(self) -> list[Any]:
        values: list[Any] = []
        for _, group in groupby(self.samples, lambda sample: id(sample.page)):
            samples = list(group)
            try:
                values += read_in_two_passes(partial(self._read, samples), samples[0].page.context).value
            except PageError:  # a selector that only one of the two engines takes
                values += [None] * len(samples)
        return values

    @cached_property
    def likenesses(self) -> list[Likeness]:
        """For the samples whose value is known."""
        return [compare(value, known, self.rule) for value, known in self.pairs]

    @cached_property
    def pairs(self) -> list[tuple[Any, Any]]:
        both = zip(self.values, self.samples, strict=True)
        return [(value, sample.known[self.name]) for value, sample in both if self.name in sample.known]

    @property
    def known(self) -> int:
        return len(self.pairs)

    @property
    def agreeing(self) -> int:
        return self.count(Likeness.SAME)

    @property
    def wrong(self) -> int:
        """How many known items it gives another value."""
        return sum(value is not None for value, _ in self.pairs) - self.count(Likeness.NEAR)

    @property
    def filled(self) -> int:
        return sum(value is not None for value in self.values)

    @property
    def distinct(self) -> int:
        """How many different known values it gives."""
        both = zip(self.pairs, self.likenesses, strict=True)
        return len({key_of(known, self.rule) for (_, known), likeness in both if likeness >= Likeness.SAME})

    def count(self, least: Likeness) -> int:
        return sum(likeness >= least for likeness in self.likenesses)

    def contradicts(self, other: "Column") -> bool:
        return any(
            mine is not None and theirs is not None and compare(mine, theirs, self.rule) < Likeness.SAME
            for mine, theirs in zip(self.values, other.values, strict=True)
        )

    def _read(self, samples: list[Sample], context: PageContext) -> list[Any]:
        rules = {self.name: self.rule}
        return [
            read_fields(page.scope(node, self.rule), rules, inherited(page, known, self.name), context).get(
                self.name
            )
            for page, node, known in samples
        ]


def inherited(page: Page, known: Fields, name: str) -> Fields:
    """What a field's template may name."""
    return page.kept.row | {other: value for other, value in known.items() if other != name}
