"""CSV with a header, as spreadsheets save it: any separator, a title above, empty rows and columns."""

import _csv
import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from mole.errors import BadInput, did_you_mean
from mole.spec.lists.subscription import Subscription, listed_url
from mole.spec.names import name_from
from mole.spec.node import Node
from mole.text import one_line
from mole.urls import lacks_only_a_scheme

SEPARATORS = ",;\t|"
_URL_COLUMNS = (  # of several, the first
    *("xml_url", "xmlurl", "feed_url", "feedurl", "rss_url", "feed_link", "rss", "feed"),
    *("url", "urls", "link", "address", "website", "网址"),
)
_KEYS = (
    "every",
    "rate",
    "burst",
    "concurrency",
    "site",
    "enabled",
    "read_as",
    "full_text",
    "attachments",
    "match",
    "timezone",
    "encoding",
    "robots",
    "proxy",
    "fetch",
)
_COLUMNS = {
    **{key: key for key in ("name", "title", *_KEYS)},
    **dict.fromkeys(("tags", "tag", "category", "categories", "folder", "分类"), "tags"),
    "interval": "every",
    "time_zone": "timezone",
    "feed_name": "name",
    "feed_title": "title",
    "名称": "title",
}
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?:\d\d?|\d{4,})")


class Header(NamedTuple):
    line: int  # from 0
    separator: str
    cells: list[str]

    @property
    def names(self) -> list[str]:
        return list(map(_column_name, self.cells))

    @property
    def url_columns(self) -> list[int]:
        """The places of the columns that are named like one of URLs, the likeliest first."""
        names = self.names
        return [names.index(name) for name in _URL_COLUMNS if name in names]

    def reader(self, lines: Iterable[str]) -> "_csv.Reader":
        # With one column, a comma is part of the URL.
        separator = self.separator if len(self.cells) > 1 else "\t"
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def find_header(lines: list[str]) -> Header | None:
    """The last line above the first URL that names a column of URLs. Any before it are a title."""
    header = None
    for number, line in enumerate(lines):
        splits = [(split_cells(line, each), each) for each in SEPARATORS]
        if header and any(_is_url(cell) for cells, _ in splits for cell in cells):
            break
        if _is_url(line) and not header and " " not in line.strip():
            return None
        if naming := [(cells, each) for cells, each in splits if Header(number, each, cells).url_columns]:
            cells, separator = max(naming, key=lambda split: len(split[0]))
            header = Header(number, separator, cells)
    return header


def read_table(lines: list[str], header: Header, path: Path, warnings: list[str]) -> list[Subscription]:
    titles = [cell.strip() for cell in header.cells]
    rows = [(place, cells) for place, cells in _rows(lines, header, path, warnings) if cells != titles]
    columns = _columns(header, [cells for _, cells in rows], f"{path}:{header.line + 1}", warnings)
    return [_subscription(place, cells, columns, warnings) for place, cells in rows]


def _rows(
    lines: list[str], header: Header, path: Path, warnings: list[str]
) -> Iterator[tuple[str, list[str]]]:
    reader = header.reader(StringIO("\n".join(lines[header.line + 1 :])))
    separator = reader.dialect.delimiter
    while True:
        place = f"{path}:{header.line + reader.line_num + 2}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise BadInput(f"{place}: this row cannot be read: {error}.") from None
        if any(
            re.search(rf"\n(?:.*{re.escape(separator)})?\s*\"?https?://.*", cell) and separator in cell
            for cell in cells
        ):
            raise BadInput(f"{place}: a quote that is opened here is not closed, and takes in the next rows.")
        if not re.search(r"\w", "".join(cells)):
            continue
        if re.match(r"#(?!\d)", cells[0]):
            if any(map(_is_url, cells[1:])):
                warnings.append(f'{place}: this row starts with "#", so it is left out as a comment.')
            continue
        if any(cells[len(header.cells) :]):
            raise BadInput(
                f"{place}: this row has more cells than the header."
                f' Put quotes around a cell that holds "{separator}".'
            )
        yield place, (cells + [""] * len(header.cells))[: len(header.cells)]


def _columns(header: Header, rows: list[list[str]], place: str, warnings: list[str]) -> list[str | None]:
    names = header.names
    with_urls = {at for at in range(len(names)) if any(_is_url(cells[at]) for cells in rows)}
    # A column called "Feed" may hold the feeds' names.
    url = next((at for at in header.url_columns if at in with_urls), header.url_columns[0])
    columns: list[str | None] = []
    for at, name in enumerate(names):
        column = "url" if at == url else _COLUMNS.get(name)
        if not column and any(cells[at] for cells in rows):
            if name in ("feed", "website") and at not in with_urls and "title" not in names:
                column = "title"
            elif name != names[url]:
                called = f'"{one_line(header.cells[at])}"' if name else f"{at + 1}, which has no name,"
                hint = "" if name in _URL_COLUMNS else did_you_mean(name, _COLUMNS)
                warnings.append(f"{place}: the column {called} is ignored.{hint}")
        if (column in columns and column not in (None, "tags")) or (at != url and name == names[url]):
            raise BadInput(f'{place}: two columns are called "{column or name}". Rename or remove one.')
        columns.append(column)
    return columns


def _subscription(
    place: str, cells: list[str], columns: list[str | None], warnings: list[str]
) -> Subscription:
    filled = [(column, cell) for column, cell in zip(columns, cells, strict=True) if column and cell]
    row = dict(filled)
    if "url" not in row:
        raise BadInput(f'{place}: this row has no URL. Fill it in, or start the row with "#".')
    if _DECIMAL_COMMA.fullmatch(row.get("rate", "")):
        row["rate"] = row["rate"].replace(",", ".")
    tags = (tag for column, cell in filled if column == "tags" for tag in re.split(r"[,;|\n，；]", cell))
    return Subscription(
        listed_url(row["url"], place, warnings),
        place,
        row.get("title", ""),
        name_from(row.get("name", "")) or None,
        list(filter(None, map(one_line, tags))),
        {key: Node(row[key], key, place) for key in _KEYS if key in row},
    )


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def _is_url(cell: str) -> bool:
    cell = cell.strip()
    return bool(re.match(r"\w+://", cell)) or lacks_only_a_scheme(cell)
