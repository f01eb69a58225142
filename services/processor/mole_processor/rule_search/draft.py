"""A repair in the making."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from mole.messages import FIELD, NEXT
from mole.repairs import Repair, RuleChange
from mole.requests.templates import as_text
from mole.spec.model import Kind, Value
from mole.text import one_line

FEWEST_ITEMS = 3  # that can confirm a rule
_EXAMPLES = 3
_LONGEST_EXAMPLE = 100


@dataclass
class Draft:
    rules: Kind
    changes: dict[str, RuleChange] = field(default_factory=dict)  # by path
    not_found: list[str] = field(default_factory=list)

    @property
    def is_confirmed(self) -> bool:
        return all(change.is_confirmed for change in self.changes.values())

    def change(self, path: str, selector: Value, evidence: str, examples: Iterable[Any] = ()) -> None:
        """All of the rule but its selector stays."""
        old = rule_at(self.rules, path)
        new = structs.replace(old, select=selector.select, xpath=selector.xpath)
        self.rules = _with_rule(self.rules, path, new)
        lines = dict.fromkeys(one_line(as_text(each))[:_LONGEST_EXAMPLE] for each in examples if each)
        self.changes[path] = RuleChange(path, _plain(old), _plain(new), True, evidence, (*lines,)[:_EXAMPLES])

    def doubt(self, reason: str, path: str | None = None) -> None:
        """With no path, the reason is about the whole, and goes with the first change."""
        if change := self.changes.get(path or next(iter(self.changes), "")):
            word = "but" if change.is_confirmed else "and"
            evidence = f"{change.evidence}, {word} {reason}"
            self.changes[change.path] = structs.replace(change, is_confirmed=False, evidence=evidence)

    def propose(self, path: str, selector: Value, evidence: str, examples: Iterable[Any] = ()) -> None:
        """A change that no known item has a say in."""
        self.change(path, selector, evidence, examples)
        self.changes[path] = structs.replace(self.changes[path], is_confirmed=False)

    def widen(self, path: str, selector: Value) -> None:
        change = self.changes[path]
        new = structs.replace(rule_at(self.rules, path), select=selector.select, xpath=selector.xpath)
        self.rules = _with_rule(self.rules, path, new)
        self.changes[path] = structs.replace(change, new=_plain(new))

    def copy(self) -> "Draft":
        return Draft(self.rules, dict(self.changes), list(self.not_found))

    def finished(self, kind: str) -> Repair | None:
        changes = tuple(self.changes.values())
        return Repair(kind, self.rules, changes, tuple(self.not_found)) if changes else None


def rule_at(kind: Kind, path: str) -> Value:
    if path.startswith(FIELD):
        return kind.fields[path.removeprefix(FIELD)]
    rule = kind.each if path == "each" else kind.next if path == NEXT else kind.follow[_number(path)]
    assert rule is not None
    return rule


def either(first: Value, second: Value) -> Value | None:
    """For HTML."""
    if first.select and second.select:
        return Value(f"{first.select}, {second.select}")
    return Value(xpath=f"{first.xpath} | {second.xpath}") if first.xpath and second.xpath else None


def alternatives(rule: Value) -> list[Value]:
    """Of CSS with commas."""
    parts = re.split(r""",\s*(?![^(]*\)|[^[]*\])""", rule.select or "")
    return [Value(part) for part in parts] if len(parts) > 1 else [rule]


def _with_rule(kind: Kind, path: str, rule: Value) -> Kind:
    if path.startswith(FIELD):
        return structs.replace(kind, fields=kind.fields | {path.removeprefix(FIELD): rule})
    if path in ("each", NEXT):
        return structs.replace(kind, **{path: rule})
    n = _number(path)
    return structs.replace(kind, follow=(*kind.follow[:n], rule, *kind.follow[n + 1 :]))


def _number(path: str) -> int:
    return int(re.sub(r"\D", "", path) or 0)


def _plain(rule: Value) -> Value:
    """Without the keys of a link or a next page, as it will be after it has been stored."""
    return Value(*structs.astuple(rule)[: len(Value.__struct_fields__)])
