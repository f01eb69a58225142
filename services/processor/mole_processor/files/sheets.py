"""The cells that office-oxide's plain text shows otherwise than a spreadsheet does."""

import re
from collections.abc import Iterator

import msgspec
from office_oxide import Document

_LONGEST_CORRECTED = 300_000  # the tree of a sheet takes some fifty times the room of its text
_TIME_OF_DAY = re.compile(r"(?i)h\]?\W{1,2}m")


class _Node(msgspec.Struct):
    """The file, a sheet, a table, a row, a cell, a paragraph or a run of text."""

    sections: "list[_Node]" = []
    elements: "list[_Node]" = []
    rows: "list[_Node]" = []
    cells: "list[_Node]" = []
    content: "list[_Node]" = []
    text: str = ""
    raw_number: float | None = None
    number_format: str | None = None


def sheets_text(document: Document) -> str:
    """The tree has each cell's format. The plain text is surer to have every cell, so it is corrected."""
    text = document.plain_text()
    if len(text) > _LONGEST_CORRECTED:
        return text
    try:
        tree = msgspec.json.decode(document.to_ir_json(), type=_Node)
    except msgspec.ValidationError:  # it holds something other than tables
        return text
    parts: list[str] = []
    done = 0
    for cells in _rows(tree):
        given = "\t".join(map(_text_of, cells)).rstrip("\t")
        if given and (start := text.find(f"\n{given}", done)) >= 0:
            parts += text[done : start + 1], "\t".join(map(_as_shown, cells)).rstrip("\t")
            done = start + 1 + len(given)
    return "".join(parts) + text[done:]


def _rows(file: _Node) -> Iterator[list[_Node]]:
    return (row.cells for sheet in file.sections for table in sheet.elements for row in table.rows)


def _text_of(node: _Node) -> str:
    return node.text + "".join(map(_text_of, node.content))


def _as_shown(cell: _Node) -> str:
    text, number, pattern = " ".join(_text_of(cell).split()), cell.raw_number, cell.number_format or ""
    if number is not None and 0 <= number < 1 and _TIME_OF_DAY.search(pattern):
        minutes, seconds = divmod(round(number * 86_400), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in pattern else "")
    return text.zfill(len(pattern)) if text.isdecimal() and not pattern.strip("0") else text
