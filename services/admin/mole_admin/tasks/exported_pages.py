"""The pages that `mole submit --skip` leaves out, read from exports or from lists of URLs."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mole.database.bulk import chunks
from mole.errors import BadInput
from mole.keys import task_key
from mole.requests.page_request import PageRequest
from mole.secrets.url_credentials import split_login
from mole.spec.lists.csv_list import Header
from mole.urls import parse_source_url
from mole_admin.stores.keys_on_disk import KeysOnDisk
from mole_admin.tasks.url_list import numbered_entries, open_lines, read_start, url_in

_ID = re.compile(r"[0-9a-f]{32}")


class ExportedPages:
    """The pages that exports hold. A document's id finds one that was redirected, and its URL any other."""

    def __init__(self, request: PageRequest) -> None:
        self._request = request
        self._keys = KeysOnDisk()

    def read(self, path: Path) -> bool:
        """Says whether it holds any page."""
        with open_lines(path) as file:
            holds_any = False
            for keys in chunks(_keys_in(file, path)):
                self._keys.add(keys)
                holds_any = True
        return holds_any

    def has(self, url: str) -> bool:
        url = self._request.source.hide(url)
        return _url_key(url) in self._keys or self._request.key(url) in self._keys

    def close(self) -> None:
        self._keys.close()


def _keys_in(file: Iterable[str], path: Path) -> Iterator[bytes]:
    header, start, lines = read_start(file)
    first = next((line for line in start if line.strip()), "")
    if first.lstrip().startswith(("{", "[")):
        yield from _keys_of(_json_documents(lines, path))
    elif header and "id" in header.names:
        yield from _keys_of(_csv_documents(lines, header, path))
    else:
        for number, entry in numbered_entries(lines):
            try:
                yield _url_key(url_in(entry))
            except BadInput as error:
                raise _refusal(path, number, str(error)[:300]) from None


def _keys_of(documents: Iterable[tuple[object, object]]) -> Iterator[bytes]:
    """Takes each one's id and URL, either of which it may lack."""
    for document_id, url in documents:
        if isinstance(document_id, str) and _ID.fullmatch(document_id):
            yield bytes.fromhex(document_id)
        with suppress(BadInput):
            yield _url_key(parse_source_url(str(url)))


def _json_documents(lines: Iterable[str], path: Path) -> Iterator[tuple[object, object]]:
    for number, line in enumerate(lines, 1):
        if text := line.strip("\ufeff\0\x1a \t\r\n\u00a0"):
            try:
                document = json.loads(text)
            except (ValueError, RecursionError):
                document = None
            if not (isinstance(document, dict) and document.keys() & {"id", "url"}):
                raise _refusal(
                    path, number, "this is not a whole document, as `mole export` writes on each line."
                )
            yield document.get("id"), document.get("url")


def _csv_documents(lines: Iterable[str], header: Header, path: Path) -> Iterator[tuple[object, object]]:
    csv.field_size_limit(2**30)
    reader = header.reader(islice(lines, header.line + 1, None))
    columns = header.names.index("id"), header.url_columns[0]
    try:
        for cells in reader:
            document_id, url = (cells[column].strip() if column < len(cells) else None for column in columns)
            yield document_id, url
    except csv.Error as error:
        raise _refusal(path, header.line + 1 + reader.line_num, f"{error}.") from None


def _url_key(url: str) -> bytes:
    return task_key("", "", split_login(url)[0])


def _refusal(path: Path, line: int, problem: str) -> BadInput:
    return BadInput(f"--skip {path}:{line}: {problem} Nothing was changed.")
