"""Which files Mole reads, known by their content whatever their URL and content type say."""

import re
from typing import Literal, NamedTuple

from mole.decoding import is_binary
from mole.errors import PageError

# "zip" and "ole" are containers: of today's Office and OpenDocument files, and of older Office files.
FileFormat = Literal["pdf", "zip", "ole", "rtf"]

DAMAGED = "it is an Office file that is damaged or cut short"
ENCRYPTED = "it is an Office file that is encrypted, and needs a password"

_JUNK_WITHIN = 4096
_PDF_HEADER = re.compile(rb"%PDF-\d")
_OFFICE_PART = re.compile(
    rb"\[Content_Types\]\.xml|_rels/\.rels|word/document\d?\.xml"
    rb"|application/vnd\.oasis\.opendocument|META-INF/manifest\.xml"
)
_NAMES_WITHIN = 65_536  # of either end of a zip file


class FileText(NamedTuple):
    text: str
    heading: str = ""
    # As the file's properties state them.
    title: str = ""
    author: str = ""
    created: str = ""  # in ISO 8601


class NoText(PageError):
    """The file is the item, but its text cannot be had."""


def file_format(content: bytes) -> FileFormat | None:
    if content.startswith(b"PK\x03\x04"):
        return "zip" if _OFFICE_PART.search(content[:_NAMES_WITHIN] + content[-_NAMES_WITHIN:]) else None
    if content.startswith(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
        return "ole"
    if content.startswith(b"{\\rtf"):
        return "rtf"
    return None if pdf_start(content) is None else "pdf"


def pdf_start(content: bytes) -> int | None:
    """A script that sends a PDF may print a warning first. But a page may also quote a PDF's first line."""
    if not (header := _PDF_HEADER.search(content, 0, _JUNK_WITHIN)):
        return None
    is_first = not content[: header.start()].strip(b"\xef\xbb\xbf \t\r\n")
    has_its_end = content[-64:].rstrip(b"\0 \t\r\n").endswith(b"%%EOF")
    is_one = is_first or has_its_end or is_binary(content[header.end() : header.end() + _JUNK_WITHIN])
    return header.start() if is_one else None
