"""Where in a page a value stands, if it is read with a rule's regex, template and type."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from turbohtml import Element, Text

from mole.documents import Fields
from mole.spec.model import Value
from mole_processor.content.html_text import readable_text
from mole_processor.content.html_tree import markup_of, only_elements, own_texts
from mole_processor.normalizing.page_context import PageContext
from mole_processor.rule_search.likeness import compare, key_of
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.values import read_values

_SLACK = 300  # characters around a value, for a regex or a type to drop
_NO_VALUES = frozenset({"class", "style", "srcset", "sizes", "width", "height", "d", "rel", "target"})
_LOOKS_LIKE_A_LINK = re.compile(r"[^\s]*[/?][^\s]*")


class Spot(NamedTuple):
    element: Element
    attribute: str | None = None
    is_own_text: bool = False  # a piece of text beside its children


def values_in(
    holder: Element, rule: Value, longest: int, context: PageContext, fields: Fields
) -> Iterator[tuple[Spot, Any]]:
    """All that the rule could give in this element. Of wrappers around one text, only the innermost."""
    bare = Value("@", None, rule.regex, rule.template, rule.type)
    is_a_link = rule.type == "url" and not (rule.regex or rule.template)
    for spot, text in _links(holder) if is_a_link else _texts(holder, rule, longest + _SLACK):
        for value in read_values(JsonScope(text), bare, fields, context):
            yield spot, value
            if not rule.many:
                break


def spots_of(known: Any, holder: Element, rule: Value, context: PageContext, fields: Fields) -> list[Spot]:
    """For a rule with `many`, also where a part of the value stands."""
    values = values_in(holder, rule, len(str(known)) * 5 // 4, context, fields)
    return list(dict.fromkeys(spot for spot, value in values if is_of(known, value, rule)))


def is_of(known: Any, value: Any, rule: Value) -> bool:
    if isinstance(known, list) and not isinstance(value, list):
        return any(compare(value, each, rule) for each in known[:3])
    if rule.many and isinstance(known, str) and len(part := key_of(value, rule)) > 2:
        return key_of(known[: 2 * len(str(value))], rule).startswith(part)
    return bool(compare(value, known, rule))


def elements_in(holder: Element) -> list[Element]:
    return [holder, *holder.select("*")]


def _links(holder: Element) -> Iterator[tuple[Spot, str]]:
    for element in elements_in(holder):
        for name in element.attrs:
            value = element.attr(name) or ""
            if name in ("href", "src") or _LOOKS_LIKE_A_LINK.fullmatch(value):
                yield Spot(element, name), value


def _texts(holder: Element, rule: Value, longest: int) -> Iterator[tuple[Spot, str]]:
    elements = elements_in(holder)
    lengths: dict[Element, int] = {}
    for element in reversed(elements):
        lengths[element] = sum(
            len("".join(child.data.split())) if isinstance(child, Text) else lengths[child]
            for child in element
            if isinstance(child, Text)
            or (isinstance(child, Element) and child.tag not in ("script", "style"))
        )
    for element in elements:
        for name in element.attrs:
            if name not in _NO_VALUES and (value := element.attr(name)):
                yield Spot(element, name), value
        if element.tag == "script" and rule.regex:
            yield Spot(element), element.text
        if element.tag in ("script", "style") or not (length := lengths[element]):
            continue
        inner = [lengths[child] for child in only_elements(element)]
        if length <= longest and length not in inner:
            yield Spot(element), markup_of(element) if rule.type == "html" else readable_text(element)
        if inner and length > sum(inner):
            yield from ((Spot(element, None, True), text) for text in own_texts(element) if text.strip())
