"""A URL on each line, perhaps with a title beside it, and no header that says which is which."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mole.errors import BadInput
from mole.spec.lists.csv_list import SEPARATORS, split_cells
from mole.spec.lists.subscription import Subscription, listed_url
from mole.urls import lacks_only_a_scheme

_URL = re.compile(r"""(?:feed:)?[A-Za-z]+:/[^\s"<>，；]+""")
_MARKDOWN = re.compile(r"\[([^\]]*)\]\((\S+)\)")
_MAY_BE_A_CELL = re.compile(r"[,;|](?=[^/=&?%]*$)")
_DECORATION = re.compile(r"^[-*•–—:：，；<>\s]+|^\d+[.)]?(?:\s+|$)|[-–—:：，；<>\s]+$")
_HEADER_HINT = 'Add a header line that names the columns, such as "name,url,tags".'


class _Row(NamedTuple):
    place: str
    before: str
    url: str
    after: str

    @property
    def is_quoted(self) -> bool:
        return self.before.endswith('"') and self.after.startswith('"')

    @property
    def runs_on(self) -> re.Match[str] | None:
        """Where another cell may start within what was taken for the URL."""
        is_a_list_of_ids = re.search(r"=[\d,]+,\d+$", self.url)
        return None if self.is_quoted or is_a_list_of_ids else _MAY_BE_A_CELL.search(self.url)


def read_url_list(lines: list[str], path: Path, warnings: list[str]) -> list[Subscription]:
    rows = list(_rows(lines, path))
    is_csv, all_run_on = path.suffix.lower() in (".csv", ".tsv"), all(row.runs_on for row in rows)
    subscriptions = []
    for row in rows:
        place, before, url, after = row
        if re.search(rf"[{SEPARATORS}]https?://", url) or _URL.search(after):
            raise BadInput(f"{place}: this line has several URLs. {_HEADER_HINT}")
        if cell := row.runs_on:
            if is_csv or before.rstrip().endswith(cell[0]) or url[-1] in SEPARATORS:
                url, after = url[: cell.start()], url[cell.start() :] + after
            elif all_run_on:
                raise BadInput(
                    f'{place}: "{cell[0]}" may be part of the URL, or start another column.'
                    " Put quotes around the URL, or name the file .csv."
                )
        title = _title(before[:-1], after[1:], place) if row.is_quoted else _title(before, after, place)
        subscriptions.append(Subscription(listed_url(url, place, warnings), place, title))
    return subscriptions


def _rows(lines: list[str], path: Path) -> Iterator[_Row]:
    has_begun = False  # above the first URL, a line is a title
    for number, line in enumerate(lines, 1):
        place, line = f"{path}:{number}", re.sub(r"\s#(?:\s.*|$)|^\s*#.*", "", line).strip()
        if found := _MARKDOWN.search(line):
            yield _Row(place, f'{found[1].replace(found[2], "")}\t"', found[2], '"')
        elif found := _URL.search(line):
            yield _Row(place, line[: found.start()], found[0], line[found.end() :])
        elif lacks_only_a_scheme(bare := _DECORATION.sub("", line.strip(f'{SEPARATORS}" '))):
            yield _Row(place, "", bare, "")
        elif has_begun and re.search(r"\w", line):
            raise BadInput(f'{place}: there is no URL in "{line[:80]}". Start a comment with "#".')
        else:
            continue
        has_begun = True


def _title(before: str, after: str, place: str) -> str:
    beside = before.rstrip(" ")[-1:] + after.lstrip(" ")[:1]
    separator = next((mark for mark in beside if mark in SEPARATORS), "\t")
    cells = (cell for side in (before, after) for cell in split_cells(side, separator))
    titles = [title for cell in cells if (title := _DECORATION.sub("", cell))]
    if len(titles) > 1:
        raise BadInput(f"{place}: this line has several cells beside the URL. {_HEADER_HINT}")
    return "".join(titles)
