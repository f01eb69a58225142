"""XML and JSON as sites really send them. No parser here reads a file or the network."""

import json
import re
from html.entities import html5
from typing import Any

from lxml import etree

from mole.errors import PageError
from mole_processor.sniffing import JSONP_START

Element = etree._Element

_DECLARATION = re.compile(r"<\?xml\s[^>]*>")
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CDATA_OR_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,6};|\w+;)?", re.DOTALL
)


def parse_xml(text: str) -> Element:
    declaration = _DECLARATION.search(text, 0, 8192)
    text = text[declaration.end() :] if declaration else text[max(0, text.find("<")) :]
    # With a DOCTYPE, an entity that is never resolved would pass as well-formed.
    if "<!DOCTYPE" not in text[:8192]:
        try:
            return _parse(text, recover=False)
        except etree.XMLSyntaxError:
            pass
    try:
        return _parse(_CDATA_OR_AMPERSAND.sub(_mend_reference, _FORBIDDEN_IN_XML.sub("", text)), recover=True)
    except etree.XMLSyntaxError as error:
        raise PageError(f"it is not XML: {error.msg}") from None


def _parse(text: str, *, recover: bool) -> Element:
    parser = etree.XMLParser(
        encoding="utf-8",
        recover=recover,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    root: Element | None = etree.fromstring(text.encode(errors="replace"), parser)
    if root is None:
        raise PageError("it is not XML")
    return root


def _mend_reference(match: re.Match[str]) -> str:
    reference = match[1]
    if match[0].startswith("<"):
        return match[0]
    if not reference:
        return "&amp;"
    if reference.startswith("#"):
        code = int(reference[2:-1], 16) if reference[1] in "xX" else int(reference[1:-1])
        return "" if code > 0x10FFFF or _FORBIDDEN_IN_XML.match(chr(code)) else f"&#{code};"
    if reference in html5:
        return "".join(f"&#{ord(character)};" for character in html5[reference])
    return f"&amp;{reference}"


def parse_json(text: str) -> Any:
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    try:
        if padding := JSONP_START.match(text):
            return decoder.raw_decode(text, padding.end())[0]
        return decoder.decode(text)
    except (ValueError, RecursionError) as error:
        raise PageError(f"it is not valid JSON: {error}") from None
