"""Repairs to a feed that is not well-formed, where the parser's own recovery would lose or cut entries."""

import re
from html import escape

from mole_processor.content.xml_references import CDATA

_HOLDS_HTML = re.compile(
    r"(?P<start><(?P<tag>title|description|summary|content|content:encoded|media:description|itunes:summary)"
    r"(?:\s[^<>]*)?(?<!/)>)"
    rf"(?P<inside>(?:[^<]++|{CDATA}|<(?!/?(?:(?P=tag)|item|entry)[\s>]))*+)</(?P=tag)\s*>",
    re.IGNORECASE,
)
_CDATA_OR_MARKUP = re.compile(rf"(?P<whole>{CDATA})|(?P<half><!\[CDATA\[|\]\]>?\s*$)|[<>]")
_ENTRY_TAG = re.compile(
    rf"{CDATA}|<(/?)(item|entry)(?:\s[^<>]*)?(?<!/)>|</(channel|feed|rss|rdf:RDF)\s*>", re.IGNORECASE
)


def repair_feed(text: str) -> str:
    return _without_cut_entry(_HOLDS_HTML.sub(_as_text, text))


def _as_text(element: re.Match[str]) -> str:
    """Raw HTML would take the elements that follow it into its unclosed tags."""
    inside = element["inside"]
    if "xhtml" in element["start"] and "<![CDATA[" not in inside:
        inside = escape(inside)  # its references are the HTML's own
    else:
        inside = _CDATA_OR_MARKUP.sub(
            lambda found: found["whole"] or ("" if found["half"] else escape(found[0])), inside
        )
    return f"{element['start']}{inside}</{element['tag']}>"


def _without_cut_entry(text: str) -> str:
    """A feed that stops in the middle of an entry may stop in the middle of its link."""
    opened = None
    for tag in _ENTRY_TAG.finditer(text):
        if tag[2] or tag[3]:
            opened = tag.start() if tag[2] and not tag[1] else None
    return text[:opened]
