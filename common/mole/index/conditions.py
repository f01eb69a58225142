"""A condition on one of a document's values, such as `price>=10`."""

import math
import re
import sys
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from mole.documents import Document
from mole.errors import BadInput
from mole.index import terms
from mole.index.terms import BUILT_IN, CUSTOM, TIMES, Span
from mole.text import one_line

_MOST_CONDITIONS = 20
_LONGEST_BUILT_IN = 1000  # the server does not index much longer ones
_CONDITION = re.compile(r'\s*+(?:"([^"]*)"\s*|([^<>=]+?))([<>!]?=|[<>])(.*)', re.DOTALL)
_NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


class Condition(NamedTuple):
    name: str  # one of BUILT_IN, or `fields.` and the name of a custom field
    operator: str
    value: str

    def __str__(self) -> str:
        name = f'"{self.name}"' if re.search(r"[<>=]|[!\s]\Z", self.name) else self.name
        return f"{name}{self.operator}{self.value}"

    @property
    def excluded(self) -> "Condition | None":
        """With `!=`, what a document must not meet. So one that lacks the field passes."""
        return self._replace(operator="=") if self.operator == "!=" else None

    def holds(self, held: Collection[str]) -> bool:
        """Whether a document with these terms meets it."""
        if self.excluded:
            return not self.excluded.holds(held)
        return any(low <= term < high for low, high in self.spans() for term in held)

    def spans(self) -> list[Span]:
        """The value is read in every way that it can be, since a field's type may differ by document."""
        spans = [Span.only(terms.text_term(self.name, self.value))] if self.operator == "=" else []
        if _NUMBER.fullmatch(self.value):
            number = terms.sortable(Decimal(self.value))
            spans.append(self._span(terms.NUMBER, self._bounds(number, number)))
        if bounds := self.time_bounds():
            spans.append(self._span(terms.TIME, bounds))
        return spans

    def float_bounds(self) -> dict[str, float] | None:
        """The floats that meet it, if there are any. The value may lie between two, or beyond them all."""
        if not _NUMBER.fullmatch(self.value):
            return None
        largest = sys.float_info.max
        low = high = min(max(float(self.value), -largest), largest) + 0.0  # to a server, -0.0 is below 0.0
        if not self.holds([terms.number_term(self.name, low)]):
            low, high = math.nextafter(low, math.inf), math.nextafter(high, -math.inf)
        low, high = -largest if "<" in self.operator else low, largest if ">" in self.operator else high
        return {"gte": low, "lte": high} if low <= high else None

    def time_bounds(self) -> dict[str, str] | None:
        """None unless the value is a time, or a date, which stands for its whole day in UTC."""
        if not _DAY.match(self.value):
            return None
        try:
            moment = datetime.fromisoformat(self.value)
            moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            return None
        first = moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
        return self._bounds(first, f"{self.value}T23:59:59Z" if _DAY.fullmatch(self.value) else first)

    def _bounds(self, first: str, last: str) -> dict[str, str]:
        return {
            "=": {"gte": first, "lte": last},
            ">=": {"gte": first},
            ">": {"gt": last},
            "<=": {"lte": last},
            "<": {"lt": first},
        }[self.operator]

    def _span(self, kind: str, bounds: dict[str, str]) -> Span:
        low = terms.just_after(bounds["gt"]) if "gt" in bounds else bounds.get("gte", "")
        high = terms.just_after(bounds["lte"]) if "lte" in bounds else bounds.get("lt", "~")
        start = terms.prefix(self.name, kind)
        return Span(start + low, start + high)


def parse_conditions(texts: Iterable[str]) -> tuple[Condition, ...]:
    conditions = tuple(dict.fromkeys(map(parse_condition, texts)))
    if len(conditions) > _MOST_CONDITIONS:
        raise BadInput(f"there can be at most {_MOST_CONDITIONS} conditions.")
    return conditions


def parse_condition(text: str) -> Condition:
    shown = f'"{one_line(text)[:100]}"'
    if re.search("[\ud800-\udfff]", text):
        raise BadInput(f"{shown} is not valid UTF-8.")
    match = _CONDITION.fullmatch(text)
    if not match or not match[4].strip() or match[4].startswith("=") or (match[2] or "").endswith("!"):
        raise BadInput(
            f"{shown} is not a condition. Write a name, one of = != < <= > >=, and a value: price>=10."
        )
    name = match[2].strip() if match[2] else match[1]
    condition = Condition(_full_name(name), match[3], match[4].strip())
    tested = condition.excluded or condition
    if condition.name in TIMES:
        if not tested.time_bounds():
            raise BadInput(f"{shown} needs a date or a time, such as {condition.name}>=2024-03-05.")
    elif condition.name in BUILT_IN:
        if tested.operator != "=":
            raise BadInput(f"{shown}: {name} is text, which only = and != can compare.")
        if len(condition.value) > _LONGEST_BUILT_IN:
            raise BadInput(f"{shown}: the value is longer than {_LONGEST_BUILT_IN:,} characters.")
    elif not tested.spans():
        raise BadInput(f"{shown}: {condition.operator} needs a number (9.5) or a date (2024-03-05).")
    return condition


def _full_name(name: str) -> str:
    if name == "tag":
        return "tags"
    if name in BUILT_IN or name.startswith(CUSTOM):
        return name
    if name in Document.__struct_fields__:
        raise BadInput(
            f"a condition cannot be on {name}, only on {', '.join(BUILT_IN)} or a custom field (fields.NAME)."
        )
    return CUSTOM + name
