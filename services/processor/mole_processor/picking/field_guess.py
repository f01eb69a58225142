"""A name and a type for a value that was picked. A person can change both."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count

from msgspec import structs
from turbohtml import Element

from mole.documents import STANDARD_FIELDS
from mole.spec.model import Kind, Value, ValueType
from mole_processor.content.html_tree import only_elements
from mole_processor.lists.found import Place
from mole_processor.normalizing.page_context import PageContext
from mole_processor.selectors.names import kind_of_name
from mole_processor.selectors.steps import ancestors_of

# With a sign of a currency before it or a unit after it. A leading zero makes it a code.
_AMOUNT = re.compile(
    r"(?:[A-Z]{0,3} ?[$€£¥₹] ?)?-?(?:0|[1-9]\d*)(?:[., ]\d{3})*(?:[.,]\d\d?)?(?: ?[$€£¥₹%元]| [^\W\d]{3,12})?"
)
_LONGEST_DATE, _LONGEST_CLASS = 40, 20  # a longer class is no name that a person would give
_FIT_BY_NAME = "author", "summary", "tags"  # other standard names would replace what Mole finds by itself


def guess_field(
    place: Place, rule: Value, texts: Sequence[str], kind: Kind, context: PageContext
) -> tuple[str, Value]:
    """`texts` are what the rule gives in some rows."""
    value_type = _type_of(place.element, rule, list(filter(None, texts)), context)
    standard = "image" if place.element.tag == "img" else "published_at" if value_type == "date" else None
    if standard and standard not in kind.fields and kind.each:
        return standard, rule
    reserved = {"id", "page", "value", *STANDARD_FIELDS} - set(() if value_type else _FIT_BY_NAME)
    names = (
        re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", name).lower().strip("_")[:30]
        for name in _names_of(place.element)
    )
    name = next((each for each in names if each and each not in reserved), value_type or "field")
    numbered = chain([name], (f"{name}_{number}" for number in count(2)))
    free = next(each for each in numbered if each not in kind.fields and each not in reserved)
    return free, structs.replace(rule, type=value_type)


def _type_of(element: Element, rule: Value, texts: list[str], context: PageContext) -> ValueType | None:
    if element.tag == "img" or str(rule).endswith(("(href)", "@href")):
        return "url"
    if all(len(text) <= _LONGEST_DATE and not text.isdecimal() and context.date(text) for text in texts):
        return "date"
    return "number" if all(map(_AMOUNT.fullmatch, texts)) else None


def _names_of(element: Element) -> Iterator[str]:
    line = [element, *ancestors_of(element)[:2]]
    for each in line:
        if each.tag == "td" and (table := each.closest("table")):
            column = sum(1 for _ in only_elements(each.previous_siblings)) + 1
            yield from (header.text for header in table.select(f"th:nth-child({column})")[:1])
    for each in line:
        if each == element or each.text.strip() == element.text.strip():
            names = (
                f"{each.attr('itemprop') or ''} {each.attr('class') or ''} {each.attr('id') or ''}".split()
            )
            yield from (name.rpartition("__")[2] for name in names if _is_a_name(name))


def _is_a_name(name: str) -> bool:
    return kind_of_name(name) == "meaningful" and len(name.rpartition("__")[2]) <= _LONGEST_CLASS
