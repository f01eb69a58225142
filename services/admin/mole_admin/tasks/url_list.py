"""A list of pages to submit. It is read a line at a time, since it may hold millions."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from mole.decoding import decode, is_binary
from mole.errors import BadInput
from mole.secrets.url_credentials import printable_url
from mole.spec.files import not_text
from mole.spec.lists.csv_list import SEPARATORS, Header, find_header
from mole.text import INVISIBLE
from mole.urls import parse_source_url

_START = 2**16
_HEADER_WITHIN = 20
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SEVERAL = re.compile(rf"\s|[{SEPARATORS}]https?://")
_AROUND_A_URL = f'{SEPARATORS}"<> \0\x1a\u00a0\u3000\n'


def open_lines(path: Path) -> io.TextIOWrapper:
    try:
        stream = io.BufferedReader(io.FileIO(sys.stdin.fileno() if str(path) == "-" else path), _START)
        start = stream.peek(_START)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if is_binary(start):
        stream.close()
        raise not_text(path)
    encoding = decode(start[: start.rfind(b"\n") + 1] or start).encoding
    return io.TextIOWrapper(stream, encoding, errors="replace")


def read_start(file: Iterable[str]) -> tuple[Header | None, list[str], Iterator[str]]:
    """Its header if it is a table, its first lines, and all its lines."""
    lines = (INVISIBLE.sub("", line) for line in file)
    first = list(islice(lines, _HEADER_WITHIN))
    return find_header([line.rstrip("\n") for line in first]), first, chain(first, lines)


def numbered_entries(file: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each line that says anything, or its cell in the column that a header calls a URL's."""
    header, _, lines = read_start(file)
    if header:
        yield from _cells(islice(lines, header.line + 1, None), header)
        return
    for number, line in enumerate(lines, 1):
        if text := _COMMENT.sub("", line).strip(_AROUND_A_URL):
            cells = [cell for cell in text.split("\t") if "://" in cell]
            yield number, cells[0].strip(_AROUND_A_URL) if len(cells) == 1 else text


def url_in(entry: str) -> str:
    if "\ufffd" in entry:
        raise BadInput("it is in another encoding than the lines before it. Save the file as UTF-8.")
    if not entry:
        raise BadInput("this row has no URL.")
    url = parse_source_url(entry)
    if _SEVERAL.search(entry):
        raise BadInput(
            f'"{printable_url(entry)[:200]}" holds more than a URL.'
            " Write a space in one as %20, or add a header."
        )
    return url


def _cells(lines: Iterable[str], header: Header) -> Iterator[tuple[int, str]]:
    csv.field_size_limit(2**30)  # an export has whole texts in its cells
    reader, column, number = header.reader(lines), header.url_columns[0], header.line + 2
    for cells in reader:
        if "".join(cells).strip(_AROUND_A_URL) and not cells[0].startswith("#") and cells != header.cells:
            yield number, cells[column].strip(_AROUND_A_URL) if column < len(cells) else ""
        number = header.line + 2 + reader.line_num
