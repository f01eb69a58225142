"""From what a selector matched to a field's value: the regex, then the type."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from mole.documents import LIST_FIELDS, STANDARD_FIELDS, Fields
from mole.spec.model import Value, type_of
from mole.text import one_line, printable
from mole_processor.context import Context
from mole_processor.html_text import html_to_text
from mole_processor.rules.scope import Scope

_NUMBER = re.compile(
    r"(?:(?<!\w)[-\u2212])?(?:\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*"
)
_LARGEST_EXACT = 2**63 - 1


class Missing(Exception):
    """A required value was not found. The argument is the field's name."""


def read_fields(scope: Scope, rules: dict[str, Value], context: Context) -> Fields:
    fields = {}
    for name, rule in rules.items():
        if name in STANDARD_FIELDS:
            rule = structs.replace(rule, type=type_of(name, rule), many=rule.many or name in LIST_FIELDS)
        values = read_values(scope, rule, context)
        value = (list(values) or None) if rule.many else next(values, None)
        if value is None and rule.required:
            raise Missing(name)
        if value is not None:
            fields[name] = _fit(name, value) if name in STANDARD_FIELDS else value
    return fields


def read_values(scope: Scope, rule: Value, context: Context) -> Iterator[Any]:
    """Lazily, since most rules need only the first."""
    for match in scope.matches(rule):
        for found in _search(rule.regex, match) if rule.regex else [match]:
            if found is not None and (value := _convert(found, rule.type, context)) not in (None, "", []):
                yield value


def _fit(name: str, value: Any) -> Any:
    if name in LIST_FIELDS:
        return list(dict.fromkeys(map(one_line, value)))
    if name == "published_at":
        return value[0] if isinstance(value, list) else value
    if name in ("text", "summary"):
        return "\n\n".join(value) if isinstance(value, list) else value
    return one_line((", " if name == "author" else " ").join(value) if isinstance(value, list) else value)


def _search(regex: str, match: Any) -> Iterator[str | None]:
    for found in re.finditer(regex, _as_text(match)) if match is not None else ():
        yield found[1 if found.re.groups else 0]


def _convert(found: Any, value_type: str | None, context: Context) -> Any:
    if value_type is None:
        return _storable(found)
    if value_type == "number":
        return _storable(found) if type(found) in (int, float) else parse_number(_as_text(found))
    text = _as_text(found)
    if value_type == "url":
        return context.url(printable(text))
    if value_type == "date":
        return context.date(text)
    return html_to_text(printable(text)) if value_type == "html" else printable(text).strip()


def parse_number(text: str) -> int | float | None:
    """The first number. A lone comma before three digits groups thousands; a lone point never does."""
    if not (match := _NUMBER.search(text)):
        return None
    digits = re.sub(r"[^\d.,-]", "", match[0].replace("\u2212", "-"))
    marks = re.findall(r"[.,]", digits)
    whole, fraction = digits, ""
    if marks:
        before, _, after = digits.rpartition(marks[-1])
        groups = marks.count(marks[-1]) > 1 or (marks == [","] and len(after) == 3 and before.strip("-0"))
        whole, fraction = (digits, "") if groups else (before, after)
    whole = re.sub(r"[.,]", "", whole)
    number = float(f"{whole}.{fraction or 0}")
    if not fraction and abs(number) < _LARGEST_EXACT:
        return int(whole)
    return number if math.isfinite(number) else None


def _as_text(found: Any) -> str:
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)


def _storable(found: Any) -> Any:
    """JSON's own value, within what every message and index can hold."""
    if isinstance(found, str):
        return printable(found).strip()
    if isinstance(found, list):
        return list(map(_storable, found))
    if isinstance(found, dict):
        return {printable(key): _storable(value) for key, value in found.items()}
    if isinstance(found, float) and not math.isfinite(found):
        return None
    return str(found) if isinstance(found, int) and abs(found) > _LARGEST_EXACT else found
