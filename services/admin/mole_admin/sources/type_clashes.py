"""Warnings of a custom field that has two types, since a range or a chart then sees only one of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mole.documents import STANDARD_FIELDS
from mole.spec.model import Source

_TYPES = {"number": "a number", "date": "a date"}
_OUTCOME = "All values are kept, but Kibana uses only those of the type that came first"


def type_clashes(saved: Sequence[Source], stored: Iterable[Source]) -> Iterator[str]:
    """`stored` has all sources as they were, since documents keep the types that they were read with."""
    if not any(next(_types(source), None) for source in saved):
        return
    users = defaultdict[str, dict[str, str]](dict)  # by field and type, the first source that has it
    for source in stored:
        for field, own in _types(source):
            users[field].setdefault(own, source.name)
    for source in saved:
        for field, own in dict.fromkeys(_types(source)):
            if clash := next(((other, user) for other, user in users[field].items() if other != own), None):
                there = "in its earlier or other rules" if clash[1] == source.name else f'in "{clash[1]}"'
                yield (
                    f'{source.name}: the field "{field}" is {own} here, and {clash[0]} {there}. {_OUTCOME}.'
                    ' Give both the same "type", or different names.'
                )
            users[field].setdefault(own, source.name)


def _types(source: Source) -> Iterator[tuple[str, str]]:
    for kind in source.pages.values():
        for field, rule in kind.fields.items():
            keeps_its_own = kind.format == "json" and not rule.type
            if field not in STANDARD_FIELDS and not keeps_its_own:
                yield field, _TYPES.get(rule.type or "", "text")
