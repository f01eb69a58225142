"""A table's other columns, as fields that are named after their headers."""

import re
import unicodedata
from collections.abc import Iterator

from mole.documents import Document
from mole.rows import CUT_MARK
from mole_processor.lists.fields.date_columns import DateColumn
from mole_processor.lists.fields.parts import Column, Grid, Part, holds_for_most
from mole_processor.lists.fields.titles import is_a_date
from mole_processor.lists.fields.volatile import is_volatile, without_badges
from mole_processor.lists.fields.wording import is_an_action
from mole_processor.lists.found import Place
from mole_processor.rules.values import marked_if_relative

_RESERVED = frozenset({*Document.__struct_fields__, "tag", "page", "value", CUT_MARK})
_READ_OTHERWISE_IN_YAML = frozenset({"yes", "on", "off", "null", "true", "false"})
_REMARK = re.compile(r"(?<=\S) ?[(（].*|\bsort(?:ed)? (?:by|asc|desc).*", re.IGNORECASE)
_MOST_FIELDS, _LONGEST_NAME = 12, 40


def custom_fields(
    grid: Grid, taken: list[list[Part]], date_columns: list[DateColumn]
) -> Iterator[tuple[int, str, str | None, Place]]:
    """Each with its row and name. `taken` has the parts of each row that other fields were read from.

    A date is left as it is written.
    """
    of_dates = _cells_of(date_columns)
    for name, column in _named_columns(grid, taken, of_dates):
        for row, part in column.parts.items():
            if column in of_dates:
                yield row, name, part.text, part.place._replace(is_a_date=True)
            elif any(map(str.isalnum, (part := without_badges(part)).text)):
                yield row, name, marked_if_relative(part.lines), part.place


def _named_columns(
    grid: Grid, taken: list[list[Part]], of_dates: set[Column]
) -> Iterator[tuple[str, Column]]:
    names: dict[str, str] = {}  # by header
    for column in grid.columns:
        if not (column.is_a_cell and column.sample and (name := field_name(column.header))):
            continue
        if column.header not in names and len(names) == _MOST_FIELDS:
            continue
        if _is_said_already(column, taken) or is_volatile(column, holds_dates=column in of_dates):
            continue
        if column.header not in names:
            names[column.header] = f"{name}_{len(names) + 1}" if name in names.values() else name
        yield names[column.header], column


def field_name(header: str) -> str:
    """For "Case No." it is `case_no`, which needs no quotes in a shell, a condition or YAML."""
    text = unicodedata.normalize("NFKC", _REMARK.sub("", header[: 4 * _LONGEST_NAME])).lower()
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in text.replace("#", " number "))
    name = "_".join("".join(kept).split())[:_LONGEST_NAME].rstrip("_")
    if name == "no":
        return "number"
    return f"column_{name}" if name in _RESERVED | _READ_OTHERWISE_IN_YAML or name[:1].isdigit() else name


def _is_said_already(column: Column, taken: list[list[Part]]) -> bool:
    return holds_for_most(
        lambda row: any(map(column.parts[row].overlaps, taken[row])) or _is_a_control(column.parts[row]),
        column.sample,
    )


def _is_a_control(part: Part) -> bool:
    if part.is_inline and not part.children:
        return False
    if part.element.select_one("button, audio, video, input, a[href='#']"):
        return True
    return bool(part.element.select_one("a[href]")) and is_an_action(part.text)


def _cells_of(date_columns: list[DateColumn]) -> set[Column]:
    """The cells that show a date and no more."""
    cells = set()
    for dates in date_columns:
        cell = dates.column
        while cell.parent and not cell.is_a_cell:
            cell = cell.parent
        if cell.is_a_cell and holds_for_most(is_a_date, cell.texts):
            cells.add(cell)
    return cells
