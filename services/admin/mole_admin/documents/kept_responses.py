"""The kept responses that an export selects, in the order in which they were kept."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from mole.archive.archive import Archive
from mole.archive.list_rows import listed_documents
from mole.archive.responses import Response
from mole.database.sources import sources_by_name
from mole.index import Filter
from mole.keys import fingerprint
from mole.storage.storage import Storage
from mole.units import format_time
from mole_admin.documents.changes import LOOK_EVERY
from mole_admin.documents.cursor_file import CursorFile, Marker

_AT_ONCE = 50


def selected_responses(storage: Storage, where: Filter) -> Iterator[Response]:
    selection = _Selection(storage, where)
    for rows in _rows_after(storage.archive, 0):
        yield from selection.read(rows)


def new_responses(
    storage: Storage, cursor: CursorFile, where: Filter, deliver: Callable[[], None], *, follow: bool
) -> Iterator[Response]:
    """The cursor moves only once `deliver` has seen to all that was given before."""
    selection = _Selection(storage, where, is_for_a_cursor=True)
    while True:
        markers = _still_valid(storage.archive, cursor.markers)
        for rows in _rows_after(storage.archive, markers[-1][0] if markers else 0):
            yield from selection.read(rows)
            markers = _thinned([*markers, *map(_marker, rows)])
        if markers != cursor.markers:
            deliver()
            cursor.save_markers(markers)
        if not follow:
            return
        time.sleep(LOOK_EVERY)


class _Selection:
    def __init__(self, storage: Storage, where: Filter, *, is_for_a_cursor: bool = False) -> None:
        self._archive, self._where = storage.archive, where
        # A list is kept before its rows are stored, and a cursor does not come back to it.
        self._takes_any_list = is_for_a_cursor or not where.tests_content
        with storage.database.transaction(read_only=True) as connection:
            sources = {name: row.source for name, row in sources_by_name(connection).items()}
        self._scopes = {source.own_scope if (source := sources.get(name)) else name for name in where.sources}

    def read(self, rows: list[Any]) -> Iterator[Response]:
        for row in rows if self._where == Filter() else filter(self._admits, rows):
            with self._archive.responses() as responses:
                response = responses.with_number(row.number)
            if response and _marker(response) == _marker(row):
                yield response

    def _admits(self, row: Any) -> bool:
        where = self._where
        if not row.is_list and (documents := self._archive.read([bytes(row.key)])):
            is_whole = row.reading is not None
            if (is_admitted := where.admits(documents[0])) or is_whole:
                return is_admitted
        if self._scopes and row.scope not in self._scopes:
            return False
        is_recent = format_time(row.fetched_at) >= max(where.since or "", where.changed_since or "")
        is_recent = is_recent and format_time(row.fetched_at) < (where.before or "~")
        if is_recent and self._takes_any_list:
            return True
        return bool(where.admitted(listed_documents(self._archive, bytes(row._mapping["items"]))))


def _rows_after(archive: Archive, number: int) -> Iterator[list[Any]]:
    while True:
        with archive.responses() as responses:
            rows = responses.numbers_after(number, _AT_ONCE)
        if not rows:
            return
        yield rows
        number = rows[-1].number


def _marker(row: Any) -> Marker:
    return row.number, fingerprint(f"{row.key.hex()} {row.lease} {row.page}")


def _still_valid(archive: Archive, markers: list[Marker]) -> list[Marker]:
    """When the last responses are deleted, their numbers are used again, but only above one that stays."""
    markers = list(markers)
    with archive.responses() as responses:
        while markers and markers[-1:] != list(map(_marker, responses.numbers_after(markers[-1][0] - 1, 1))):
            markers.pop()
    return markers


def _thinned(markers: list[Marker]) -> list[Marker]:
    """The last, and one for each power of two before it."""
    last = markers[-1][0]
    return sorted({(last - marker[0]).bit_length(): marker for marker in reversed(markers)}.values())
