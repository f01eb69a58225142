"""From what a selector matched to a value: the regex, then the template, then the type."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from msgspec import structs

from mole.documents import LIST_FIELDS, STANDARD_FIELDS, Fields, RelativeTime
from mole.requests.templates import VALUE, TemplateValues, as_text, fill_url, fill_value, names_in
from mole.spec.model import Value
from mole.text import one_line, printable
from mole.urls import SECRET, resolve, with_no_secret_but
from mole_processor.content.html_text import html_to_text
from mole_processor.dates.relative import is_only_a_relative_time
from mole_processor.normalizing.numbers import LARGEST_EXACT
from mole_processor.normalizing.page_context import PageContext
from mole_processor.rules.scope import Scope

_FOR_PROGRAMS = re.compile(r"::attr|@|script")
DAYS_AHEAD = 120  # how far off a deadline or an event may be, if it is given with no year
_NOTHING: tuple[object, ...] = None, "", []


def read_fields(scope: Scope, rules: Mapping[str, Value], inherited: Fields, context: PageContext) -> Fields:
    """Takes a kind's `typed_fields`."""
    fields: Fields = {}
    for name, rule in rules.items():
        may_be_to_come = rule.type == "date" and name != "published_at"
        its_context = structs.replace(context, days_ahead=DAYS_AHEAD) if may_be_to_come else context
        values = read_values(scope, rule, inherited | fields if rule.template else fields, its_context)
        value = (list(values) or None) if rule.many else next(values, None)
        if value is not None:
            fields[name] = _fit(name, value) if name in STANDARD_FIELDS else marked_if_relative(value)
    return fields


def read_values(scope: Scope, rule: Value, fields: Fields, context: PageContext) -> Iterator[Any]:
    """Lazily, since most rules need only the first."""
    for found in find_matches(scope, rule):
        if (value := value_of(found, rule, fields, context)) not in _NOTHING:
            yield value


def find_matches(scope: Scope, rule: Value) -> Iterator[Any]:
    """What the selector and the regex give. For a template that stands alone, one None."""
    if not rule.reads_the_page:
        yield None
        return
    for match in scope.matches(rule):
        for found in _search(rule.regex, match) if rule.regex else [match]:
            if found is not None:
                yield found


def value_of(found: Any, rule: Value, fields: Fields, context: PageContext) -> Any:
    if rule.template:
        values = with_value(fields, found)
        if found is not None and values[VALUE] in _NOTHING:
            return None
        if rule.type == "url":
            return filled_url(rule.template, values, context)
        if not has_all(names_in(rule.template), values):
            return None
        found = fill_value(rule.template, TemplateValues(context.page, values))
    return _convert(found, rule, context)


def with_value(fields: Fields, found: Any) -> Fields:
    return fields if found is None else fields | {VALUE: _storable(found)}


def has_all(names: tuple[str, ...], values: Fields) -> bool:
    return all(values.get(name) is not None for name in names)


def filled_url(template: str, values: Fields, context: PageContext) -> str | None:
    if not has_all(names_in(template), values):
        return None
    href = fill_url(
        template, TemplateValues(context.page, values), partial(with_no_secret_but, context.secrets)
    )
    # A page's `<base>` is for the links that the page wrote.
    base = context.base if template.startswith("${") else context.page_url
    secrets = (*context.secrets, *SECRET.findall(template))
    literal = resolve(href, base, secrets) if href else None
    return context.normalize_url(literal, href, base, secrets, template) if href and literal else None


def marked_if_relative(value: Any) -> Any:
    return RelativeTime(value) if type(value) is str and is_only_a_relative_time(value) else value


def _fit(name: str, value: Any) -> Any:
    if name in LIST_FIELDS:
        return list(dict.fromkeys(map(one_line, value)))
    if name == "published_at":
        return value[0] if isinstance(value, list) else value
    if name in ("text", "summary"):
        return "\n\n".join(value) if isinstance(value, list) else value
    return one_line((", " if name == "author" else " ").join(value) if isinstance(value, list) else value)


def _search(regex: str, match: Any) -> Iterator[str | None]:
    for found in re.finditer(regex, as_text(match)) if match is not None else ():
        yield found[1 if found.re.groups else 0]


def _convert(found: Any, rule: Value, context: PageContext) -> Any:
    if (value_type := rule.type) is None:
        return _storable(found)
    if isinstance(found, dict):  # as when an API has wrapped a value. Its first number may be any
        return None
    if value_type == "number":
        if type(found) in (int, float):
            return _storable(found)
        # An attribute or a script is written for programs, whatever the page's language.
        selector = rule.select or rule.xpath
        is_for_people = bool(selector and not _FOR_PROGRAMS.search(selector))
        return context.number(as_text(found), str(rule), is_for_people=is_for_people)
    text = as_text(found)
    if value_type == "url":
        return context.url(printable(text))
    if value_type == "date":
        return context.date(text, str(rule))
    return html_to_text(printable(text)) if value_type == "html" else printable(text).strip()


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
    return str(found) if isinstance(found, int) and abs(found) > LARGEST_EXACT else found
