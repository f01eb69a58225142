"""Bytes to text, as a browser reads them."""

import re
from typing import NamedTuple

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    html_to_unicode,
    http_content_type_encoding,
    resolve_encoding,
)

_META = re.compile(rb"<meta", re.IGNORECASE)
_SIGNATURE = re.compile(rb"%PDF-|PK\x03\x04|\x89PNG|\xff\xd8\xff|GIF8[79]a|\x1f\x8b|ID3[\2-\4]|OggS\0")
_MARKUP = re.compile(rb"[\s\0]*<[A-Za-z!?][ -~]{3}")
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])


class Decoded(NamedTuple):
    text: str
    encoding: str  # Python's name for it
    guessed: bool = False  # it has no label, and is not UTF-8


def decode(
    content: bytes, content_type: str = "", override: str | None = None, url: str | None = None
) -> Decoded:
    """Goes by the byte order mark, `override`, the header, the content's own label, and then a guess.

    The guess takes a hint from the top-level domain of `url`.
    """
    header = f"; charset={resolve_encoding(override)}" if override else content_type
    # w3lib misses an XML declaration after blank lines, and panics at content that ends in "<meta".
    labelled = content.lstrip()
    if not labelled.endswith((b">", b"\n")):
        labelled += b"\n"
    if "html" not in content_type.lower() and (content_type or not labelled.startswith(b"<")):
        labelled = _META.sub(b"", labelled)  # a feed or JSON only quotes one, but w3lib would believe it
    encoding, text = html_to_unicode(f"; charset={html_encoding(header, labelled, url=url)}", content)
    if (
        encoding.startswith("utf-")
        or http_content_type_encoding(header)
        or html_body_declared_encoding(labelled)
    ):
        return Decoded(text, encoding)
    # Browsers read GBK as GB18030, but Python's codec of that name lacks many of its characters.
    return Decoded(text, "gb18030" if encoding == "gbk" else encoding, guessed=True)


def is_binary(content: bytes, content_type: str = "") -> bool:
    if _SIGNATURE.match(content):
        return True
    if _MARKUP.match(content):
        return False
    start = content[:4096]
    if b"\0" in start:  # as in UTF-16
        start = decode(start, content_type).text.encode()
    return len(start) - len(start.translate(None, _CONTROLS)) > max(4, len(start) // 25)
