"""One page under one kind's rules: what they need to know, and how often each has matched."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from mole.documents import Fields
from mole.errors import PageError
from mole.spec.model import Kind, Source, Value
from mole_processor.context import Context
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import read_fields, typed_rules


@dataclass
class Reading:
    source: Source
    name: str
    kind: Kind
    inherited: Fields  # the row of the item whose page this is
    matches: Counter[str] = field(default_factory=Counter)  # by each rule's path in the kind
    dropped: Counter[str] = field(default_factory=Counter)  # rows, by the required field that they lacked

    def __post_init__(self) -> None:
        self._field_rules = typed_rules(self.kind.fields)

    def fields(self, scope: Scope, context: Context) -> Fields:
        fields = read_fields(scope, self._field_rules, self.inherited, context)
        for name in fields:
            self.matches[f"fields.{name}"] += 1
        return fields

    def rows(self, scope: Scope, context: Context) -> Iterator[Fields]:
        if not (each := self.kind.each):
            return
        items = scope.items(each)
        self.matches["each"] = len(items)
        if each.required and not items and context.page == 1:
            raise PageError(f"the required rule {describe_rule(self.name, 'each', each)} matched nothing")
        for item in items:
            row = self.fields(item, context)
            if lacking := self.lacking(row):
                self.dropped[lacking] += 1
            elif row:
                yield row

    def lacking(self, fields: Fields) -> str | None:
        """The first required field that is not among these."""
        return next(
            (name for name, rule in self.kind.fields.items() if rule.required and name not in fields), None
        )

    def missing(self, path: str, rule: Value) -> str:
        return f"the required rule {describe_rule(self.name, path, rule)} gave no {rule.type or 'value'}"

    def missing_field(self, name: str) -> str:
        return self.missing(f"fields.{name}", self.kind.fields[name])


def describe_rule(kind: str, path: str, rule: Value) -> str:
    return f'{kind}.{path} ("{rule}")'


def link_paths(kind: Kind) -> list[str]:
    return ["follow"] if len(kind.follow) == 1 else [f"follow[{n}]" for n in range(len(kind.follow))]
