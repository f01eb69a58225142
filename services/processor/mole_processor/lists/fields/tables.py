"""The header that each cell of a table stands under."""

from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Element

from mole.text import one_line, visible
from mole_processor.content.html_text import readable_text
from mole_processor.content.html_tree import parent_of
from mole_processor.lists.found import ListedItem

_WIDEST, _DEEPEST_LINK = 40, 10
_LONGEST_HEADER = 60
_Line = list[Element | None]  # a cell stands in each column that it spans


class Tables:
    """For one list. Each table is read once."""

    def __init__(self, items: Sequence[ListedItem]) -> None:
        self._of_items = {each for item in items for each in islice(item.link.ancestors, _DEEPEST_LINK)}
        self._cells: dict[Element, list[tuple[Element, str]]] = {}
        self._last_headers: list[str] = []

    def cells_of(self, row: Element) -> list[tuple[Element, str]]:
        """With those that reach down from a row above. A header may be empty, but no two are the same."""
        if row not in self._cells:
            self._cells[row] = []
            if table := row.closest("table"):
                self._read(table)
        return self._cells[row]

    def _read(self, table: Element) -> None:
        headers: list[str] = []
        has_begun = follows_a_header = False
        for row, line in _lines(table):
            is_an_item = row in self._of_items
            found = None if is_an_item else _headers_in(row, line, may_be_plain=not (has_begun or headers))
            if found:
                headers = _merged(headers, found) if follows_a_header else found
            elif is_an_item and not headers and len(line) == len(self._last_headers):
                headers = self._last_headers  # a long list may go on in further tables
            has_begun, follows_a_header = has_begun or is_an_item, bool(found)
            fits = not found and len(headers) >= len(line) - 1
            named: dict[Element, str] = {}
            for number, cell in enumerate(line):
                header = headers[number] if fits and number < len(headers) else ""
                if cell and not named.get(cell):
                    named[cell] = f"{header} {number + 1}" if header and header in named.values() else header
            self._cells[row] = list(named.items())
        self._last_headers = headers or self._last_headers


def _lines(table: Element) -> Iterator[tuple[Element, _Line]]:
    for section in _children(table, "thead", "tbody", "tfoot"):
        reaching: dict[int, tuple[Element, int]] = {}  # by column: a cell, and the last row that it spans
        for number, row in enumerate(_children(section, "tr")):
            taken = {column: cell for column, (cell, last) in reaching.items() if last >= number}
            cells, column = _children(row, "td", "th"), 0
            if not (taken or any(cell.attr("rowspan") or cell.attr("colspan") for cell in cells)):
                yield row, list(cells[:_WIDEST])
                continue
            for cell in cells:
                while column in taken:
                    column += 1
                down = _span(cell.attr("rowspan"))
                for each in range(column, min(_WIDEST, column + _span(cell.attr("colspan")))):
                    taken[each] = cell
                    if down > 1:
                        reaching[each] = cell, number + down - 1
            yield row, [taken.get(each) for each in range(max(taken, default=-1) + 1)]


def _headers_in(row: Element, line: _Line, *, may_be_plain: bool) -> list[str] | None:
    """Old pages write headers in plain cells, which then hold a few words and no number."""
    cells = {cell for cell in line if cell}
    section = parent_of(row)
    is_marked = bool(section and section.tag == "thead") or all(cell.tag == "th" for cell in cells)
    if len(cells) < 2 or not (is_marked or may_be_plain):
        return None
    texts = [visible(one_line(readable_text(cell))) if cell else "" for cell in line]
    words = {text for text in texts if any(map(str.isalpha, text))}
    is_plain = all(len(text) <= _LONGEST_HEADER and not any(map(str.isdigit, text)) for text in texts)
    return texts if len(words) > 1 and (is_marked or is_plain) else None


def _merged(upper: list[str], lower: list[str]) -> list[str]:
    if len(upper) != len(lower):
        return lower
    return [" ".join(dict.fromkeys(filter(None, pair))) for pair in zip(upper, lower, strict=True)]


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if type(child) is Element and child.tag in tags]


def _span(written: str | None) -> int:
    digits = (written or "").strip()[:6]
    return max(1, int(digits)) if digits.isdecimal() else 1
