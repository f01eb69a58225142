"""Bytes to text, as a browser reads them, except that a label which is plainly wrong is not believed."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from functools import lru_cache
from typing import NamedTuple

from mole.decoding import legacy
from mole.decoding.labels import UTF8, encoding_named

_A = rb"[\t\n\r -~]"
_WIDE = {  # by their mark, or by the zero bytes beside ASCII
    "utf-32-le": re.compile(BOM_UTF32_LE + rb"|(?:%b\0\0\0){3}" % _A),
    "utf-32-be": re.compile(BOM_UTF32_BE + rb"|(?:\0\0\0%b){3}" % _A),
    "utf-16-le": re.compile(BOM_UTF16_LE + rb"|(?:%b\0){3}" % _A),
    "utf-16-be": re.compile(BOM_UTF16_BE + rb"|(?:\0%b){3}" % _A),
}
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_IN_PAGE = re.compile(
    rb"""<!--.*?(?:-->|\Z)|(?:<\?xml[^<>]*?encoding|<meta[^<>]*?charset)\s*=\s*["']?\s*([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_LABEL_WITHIN = 65_536  # browsers, too, start again on a late one
_SIGNATURE = re.compile(rb"%PDF-|PK\x03\x04|\x89PNG|\xff\xd8\xff|GIF8[79]a|\x1f\x8b|ID3[\2-\4]|OggS\0")
_MARKUP = re.compile(rb"[\s\0]*<[A-Za-z!?][ -~]{3}")
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])


class Decoded(NamedTuple):
    text: str
    encoding: str
    guessed: bool = False


def is_binary(content: bytes, content_type: str = "") -> bool:
    if _SIGNATURE.match(content):
        return True
    if _MARKUP.match(content) or _wide_encoding(content, _header_label(content_type)):
        return False
    start = content[:4096]
    return len(start) - len(start.translate(None, _CONTROLS)) > max(4, len(start) // 25)


def decode(content: bytes, content_type: str = "", override: str | None = None) -> Decoded:
    """Goes by the byte order mark, then `override`, the header and the page's own label."""
    marked = content.startswith(BOM_UTF8)
    if marked:
        content = content[len(BOM_UTF8) :]
    forced, in_header = (None, UTF8) if marked else (encoding_named(override), _header_label(content_type))
    if wide := _wide_encoding(content, forced or in_header):
        return Decoded(content.decode(wide, "replace").removeprefix("\ufeff"), wide)
    if forced:
        return Decoded(legacy.read(content, forced), forced)
    # ISO-2022-JP is all ASCII, and switches with escapes.
    if (in_header == UTF8 or content.isascii()) and not _has_escapes(content):
        try:
            return Decoded(content.decode(), UTF8)
        except UnicodeDecodeError:
            pass
    labels = [label for label in (in_header, _page_label(content)) if label and "utf-16" not in label]
    encoding = "iso-2022-jp" if _has_escapes(content) else legacy.choose(content, labels)
    return Decoded(legacy.read(content, encoding), encoding, encoding not in (UTF8, *labels))


def encoding_of_queries(content: bytes, content_type: str, decoded: Decoded) -> str | None:
    """None for UTF-8. A page in ASCII goes by its label, since it may hold any character as an entity."""
    encoding = decoded.encoding
    if encoding == UTF8 and content.isascii():
        encoding = _header_label(content_type) or _page_label(content) or UTF8
    return None if encoding.startswith("utf-") else encoding


def _has_escapes(content: bytes) -> bool:
    return b"\x1b" in content and content.isascii() and (b"\x1b$B" in content or b"\x1b$@" in content)


def _wide_encoding(content: bytes, label: str | None) -> str | None:
    for name, start in _WIDE.items():
        if start.match(content):
            return name
    return label if label in ("utf-16le", "utf-16be") and b"\0" in content else None


@lru_cache(maxsize=256)
def _header_label(content_type: str) -> str | None:
    label = _IN_HEADER.search(content_type)
    return encoding_named(label and label[1])


def _page_label(content: bytes) -> str | None:
    for label in _IN_PAGE.finditer(content, 0, _LABEL_WITHIN):
        if label[1] and (name := encoding_named(label[1].decode())):
            return name
    return None
