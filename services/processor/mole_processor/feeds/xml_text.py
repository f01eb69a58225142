"""The text of a feed's element, which may be plain, HTML, XHTML or Base64, and escaped once too often."""

import re
from base64 import b64decode
from contextlib import suppress
from html import escape, unescape

from lxml import etree

from mole.text import WINDOWS_CHARACTERS, one_line, printable
from mole_processor.content.html_text import html_to_text
from mole_processor.content.xml_and_json import Element

_INLINE_MARKUP = re.compile(
    r"</(?:a|b|i|u|em|strong|span|font|p|div|sup|sub|code|cite|small)>|<br\s*/?>", re.IGNORECASE
)
_ALL_MARKUP = re.compile(r"<(p|div|img|a|span|table|h\d)[ >].*>", re.DOTALL)
_ENTITY = re.compile(r"&#?\w+;")
_PREFIX = re.compile(r"(</?)[\w.-]+:")
_BLANK_LINE = re.compile(r"\n\s*\n")
_WESTERN_BYTES = {ord(meant): ord(control) for control, meant in WINDOWS_CHARACTERS.items() if meant}
_MISREAD = re.compile(f"[\xc2-\xf4][\x80-\xbf{''.join(WINDOWS_CHARACTERS.values())}]")


def plain(element: Element) -> str:
    return printable(_raw_text(element)).strip()


def readable(element: Element, default_type: str) -> str:
    media_type = (element.get("type") or default_type).lower()
    if len(element):
        inner = "".join(etree.tostring(child, encoding="unicode") for child in element)
        return html_to_text(escape(element.text or "") + _as_html(inner))
    text = _raw_text(element)
    if not re.search("text|html|plain", media_type):
        return ""  # such as a picture, in Base64
    if element.get("mode") == "base64":
        with suppress(ValueError):
            text = b64decode(text).decode(errors="replace")
    if "html" not in media_type:
        return "\n".join(map(one_line, _BLANK_LINE.sub("\n\n", text).split("\n"))).strip()
    if "<" in text:
        return html_to_text(_as_html(text) if "xhtml" in media_type else text)
    text = "\n\n".join(filter(None, map(one_line, _BLANK_LINE.split(unescape(text)))))
    return html_to_text(text) if _ALL_MARKUP.fullmatch(text) else text


def untyped_title(element: Element) -> str:
    """RSS does not say whether a title is HTML, and many are."""
    title = plain(element)
    if _INLINE_MARKUP.search(title):
        return one_line(html_to_text(title))
    return without_entities(title)


def without_entities(text: str) -> str:
    return one_line(_ENTITY.sub(lambda entity: unescape(entity[0]), text))


def _raw_text(element: Element) -> str:
    text = "".join(element.itertext()) if len(element) else element.text or ""
    if not text.isascii() and _MISREAD.search(text):
        # UTF-8 that the publisher took for Western text, and encoded again.
        with suppress(UnicodeError):
            return text.translate(_WESTERN_BYTES).encode("latin-1").decode()
    return text


def _as_html(xhtml: str) -> str:
    """HTML knows no prefixes, and takes `<script/>` for a start tag."""
    return re.sub(r"<(?!br\b)(\w+)([^<>]*)/>", r"<\1\2></\1>", _PREFIX.sub(r"\1", xhtml))
