"""Repairs to a feed that is not well-formed, where the parser's own recovery would lose or cut entries."""

import re
from html import escape

_CDATA = r"<!\[CDATA\[(.*?)\]\]>"
_HOLDS_HTML = re.compile(
    r"(?P<start><(?P<tag>title|description|summary|content|content:encoded|media:description|itunes:summary)"
    r"(?:\s[^<>]*)?(?<!/)>)"
    r"(?P<inside>(?:[^<]++|<!\[CDATA\[.*?\]\]>|<(?!/?(?:(?P=tag)|item|entry)[\s>]))*+)</(?P=tag)\s*>",
    re.DOTALL | re.IGNORECASE,
)
_CDATA_OR_MARKUP = re.compile(rf"{_CDATA}|<!\[CDATA\[|[<>]", re.DOTALL)
_ENTRY_TAG = re.compile(
    r"<!\[CDATA\[.*?\]\]>|<(/?)(item|entry)(?:\s[^<>]*)?(?<!/)>|</(channel|feed|rss|rdf:RDF)\s*>",
    re.DOTALL | re.IGNORECASE,
)


def mend_feed(text: str) -> str:
    return _without_cut_entry(_HOLDS_HTML.sub(_as_text, text))


def _as_text(element: re.Match[str]) -> str:
    """Raw HTML would take the elements that follow it into its unclosed tags."""
    inside = _CDATA_OR_MARKUP.sub(
        lambda found: escape(found[1] or "" if len(found[0]) > 1 else found[0]), element["inside"]
    )
    return f"{element['start']}{inside}</{element['tag']}>"


def _without_cut_entry(text: str) -> str:
    """A feed that stops in the middle of an entry may stop in the middle of its link."""
    opened = None
    for tag in _ENTRY_TAG.finditer(text):
        if tag[2] or tag[3]:
            opened = tag.start() if tag[2] and not tag[1] else None
    return text[:opened]
