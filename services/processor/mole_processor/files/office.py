"""Word, Excel and PowerPoint files, old and new, through office-oxide."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

import msgspec
from office_oxide import Document, OfficeOxideError

from mole.text import one_line
from mole_processor.files.formats import DAMAGED, ENCRYPTED, FileText, NoText
from mole_processor.files.sheets import sheets_text

OfficeFormat = Literal["docx", "xlsx", "pptx", "doc", "xls", "ppt"]

_STREAMS: dict[str, OfficeFormat] = {"WordDocument": "doc", "Workbook": "xls", "PowerPoint Document": "ppt"}
_ADDED_BY_THE_LIBRARY = ("---", "[Notes]")  # between slides, and before their notes
_LOCKED = re.compile(r"(?i)encrypt|password")
_LARGEST_AS_A_TREE = 2 * 2**20  # properties and cells' formats come only with a tree of the whole file


class _Properties(msgspec.Struct):
    title: str | None = None
    author: str | None = None
    created: str | None = None


class _Tree(msgspec.Struct):
    metadata: _Properties


def office_text(content: bytes, office_format: OfficeFormat) -> str:
    return _text_of(_open(content, office_format), len(content))


def read_old_office(content: bytes) -> FileText:
    """An encrypted file of today's formats has the same container."""
    if _place_of("EncryptedPackage", content) >= 0:
        raise NoText(ENCRYPTED)
    places = {each: place for name, each in _STREAMS.items() if (place := _place_of(name, content)) >= 0}
    if not places:
        raise NoText("it is an Office file that is damaged, or of a sort that Mole does not read")
    office_format = min(places, key=places.__getitem__)  # any others are embedded in it
    document = _open(content, office_format)
    text, stated = _text_of(document, len(content)), _Properties()
    if len(content) <= _LARGEST_AS_A_TREE:
        stated = msgspec.json.decode(document.to_ir_json(), type=_Tree).metadata
    # Where there is no title, the library gives the first heading or the name of the first sheet.
    title = "" if not stated.title or stated.title in text.split("\n") else stated.title
    heading = "" if office_format == "xls" else text.partition("\n")[0]
    return FileText(text, heading, title, stated.author or "", stated.created or "")


def paragraphs_and_rows(lines: Iterator[str]) -> str:
    """The rows of a table, whose cells are apart by tabs, stay together."""
    cells = ([one_line(cell) for cell in line.split("\t")] for line in lines)
    runs = groupby((row for row in cells if any(row)), lambda row: len(row) > 1)
    return "\n\n".join(
        ("\n" if is_a_table else "\n\n").join("\t".join(row).rstrip() for row in rows)
        for is_a_table, rows in runs
    ).strip()


def _open(content: bytes, office_format: OfficeFormat) -> Document:
    try:
        return Document.from_bytes(content, office_format)
    except OfficeOxideError as error:
        raise NoText(ENCRYPTED if _LOCKED.search(str(error)) else DAMAGED) from None


def _text_of(document: Document, size: int) -> str:
    added = _ADDED_BY_THE_LIBRARY if document.format.startswith("ppt") else ()
    has_sheets = document.format.startswith("xls") and size <= _LARGEST_AS_A_TREE
    text = sheets_text(document) if has_sheets else document.plain_text()
    return paragraphs_and_rows(line for line in text.split("\n") if line not in added)


def _place_of(stream: str, content: bytes) -> int:
    """In the container's directory, where a name is padded with zeros."""
    return content.find(stream.encode("utf-16-le") + b"\0\0")
