"""The text of an OpenDocument text, spreadsheet or presentation, which share one vocabulary."""

from collections.abc import Iterator

from lxml import etree

from mole_processor.content.xml_and_json import Element, local_name
from mole_processor.files.office import paragraphs_and_rows

_UNSEEN = frozenset({"tracked-changes", "annotation", "note-citation", "binary-data", "desc", "title"})
_SPACES = frozenset({"s", "tab", "line-break"})
_PARAGRAPHS = frozenset({"p", "h"})
_REPEATED = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}number-columns-repeated"
_MOST_REPEATS = 50  # a sheet repeats its last cell to the edge


def open_document_text(root: Element) -> str:
    return paragraphs_and_rows(line for body in root.iterchildren("{*}body") for line in _lines(body))


def _lines(element: Element) -> Iterator[str]:
    for child in element.iterchildren(etree.Element):
        name = local_name(child)
        if name in _PARAGRAPHS:
            within: list[Element] = []
            yield "".join(_words(child, within)).replace("\t", " ")
            yield from (line for each in within for line in _lines(each))
        elif name == "table-row":
            yield "\t".join(_cells(child))
        elif name not in _UNSEEN:
            yield from _lines(child)


def _words(element: Element, within: list[Element]) -> Iterator[str]:
    """Adds to `within` the footnotes and text boxes, which would break the sentence that holds them."""
    yield element.text or ""
    for child in element:
        name = local_name(child) if isinstance(child.tag, str) else ""
        if name in _SPACES:
            yield " "
        elif name in ("note", "frame", "custom-shape"):
            within.append(child)
        elif name and name not in _UNSEEN:
            yield from _words(child, within)
        yield child.tail or ""


def _cells(row: Element) -> Iterator[str]:
    for cell in row.iterchildren(etree.Element):
        repeats = cell.get(_REPEATED, "1")[:9]
        text = " ".join(_lines(cell)).replace("\t", " ")
        yield from [text] * min(int(repeats) if repeats.isdecimal() else 1, _MOST_REPEATS)
