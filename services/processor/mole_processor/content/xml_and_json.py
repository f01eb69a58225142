"""Parsing XML and JSON as sites really send them. No parser here reads a file or the network."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lxml import etree

from mole.errors import PageError
from mole_processor.content.sniffing import JSONP_START, XML_ROOT
from mole_processor.content.xml_references import repair_references

Element = etree._Element

_FIRST_ELEMENT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<\?[^>]*>|<!(?:[^"'<>]|"[^"]*"|'[^']*')*+|(?P<element><[^\W\d])""", re.DOTALL
)
_JUNK_WITHIN = 65_536
PARSER_OPTIONS: dict[str, Any] = {
    "encoding": "utf-8",
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}


def parse_xml(text: str) -> Element:
    # Without its DOCTYPE, the parser knows no entity that it could fetch or multiply.
    with suppress(etree.XMLSyntaxError):
        return _parse(text[first_element(text, 0) :], recover=False)
    return recover_xml(repaired_xml(text))


def repaired_xml(text: str) -> str:
    start = _start_after_junk(text)
    return repair_references(text[start:], text[:start])


def recover_xml(text: str) -> Element:
    try:
        return _parse(text, recover=True)
    except etree.XMLSyntaxError as error:
        raise PageError(f"it is not XML: {error.msg}") from None


def local_name(element: Element) -> str:
    return _local_name(str(element.tag))


@lru_cache(maxsize=256)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2].lower()


def first_element(text: str, start: int) -> int:
    return next((found.start() for found in _FIRST_ELEMENT.finditer(text, start) if found["element"]), 0)


def _start_after_junk(text: str) -> int:
    """Scripts print their warnings, in HTML, ahead of the document."""
    start = max(0, text.find("<?xml ", 0, _JUNK_WITHIN))
    is_quoted = "<![CDATA[" in text[:start] or text.rfind("<!--", 0, start) > text.rfind("-->", 0, start)
    first = first_element(text, 0 if is_quoted else start)
    is_a_warning = re.match(r"<(?:br|b|font|p|div|pre|script)[ />]", text[first : first + 8])
    known = XML_ROOT.search(text, first, _JUNK_WITHIN) if is_a_warning else None
    return known.start() if known else first


def _parse(text: str, *, recover: bool) -> Element:
    parser = etree.XMLParser(recover=recover, **PARSER_OPTIONS)
    root: Element | None = etree.fromstring(text.encode(errors="replace"), parser)
    if root is None:
        raise PageError("it is not XML")
    # Past one of its limits the parser stops, and what it has by then would pass for the whole.
    if stopped := parser.error_log.filter_types([etree.ErrorTypes.ERR_RESOURCE_LIMIT]):
        raise PageError(f"it cannot be read as XML: {stopped[0].message.partition(',')[0]}")
    return root


def as_list(value: Any) -> list[Any]:
    """JSON often has one value, or null, where a list belongs."""
    return value if isinstance(value, list) else [] if value is None else [value]


def parse_json(text: str) -> Any:
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    try:
        if padding := JSONP_START.match(text):
            return decoder.raw_decode(text, padding.end())[0]
        return decoder.decode(text)
    except (ValueError, RecursionError) as error:
        raise PageError(f"it is not valid JSON: {error}") from None
