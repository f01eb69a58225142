"""The documents that are new or changed since a cursor, in the order in which the scheduler numbered them."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Row, select, text

from mole.database.bulk import chunks
from mole.database.engine import Session
from mole.database.tables import IS_WRITTEN, LAST_WRITTEN, tasks
from mole.documents import Document
from mole.errors import BadInput
from mole.index import Address, Filter, Index

_READ_AT_ONCE = 200
_LOOK_EVERY = 0.5
_MOST_FOR_A_PAGE = 5000  # writes to look at


class _Saved(msgspec.Struct):
    mole_cursor: int
    source: list[str] | str | None = None
    where: list[str] = []

    @property
    def sources(self) -> list[str]:
        return [self.source] if isinstance(self.source, str) else self.source or []


class CursorFile:
    def __init__(self, path: Path, sources: Iterable[str] = (), conditions: Iterable[str] = ()) -> None:
        """A file that is missing or empty starts at the beginning."""
        self._path, self._sources, self._where = path.resolve(), sorted(set(sources)), sorted(conditions)
        try:
            if self._path.exists() and not self._path.is_file():
                raise BadInput(f"--cursor: {path} is not a regular file.")
            data = self._path.read_bytes().strip() if self._path.exists() else b""
            saved = msgspec.json.decode(data, type=_Saved) if data else _Saved(0, self._sources, self._where)
            if not 0 <= saved.mole_cursor < 2**63:
                raise ValueError
            if (saved.sources, saved.where) != (self._sources, self._where):
                was = " and ".join(f"--source {name}" for name in saved.sources) or "no --source"
                if saved.where or self._where:
                    was += "".join(f" and --where '{each}'" for each in saved.where) or " and no --where"
                raise BadInput(f"--cursor: {path} was made with {was}. Use another file for each selection.")
            self.save(saved.mole_cursor)  # so that a file that cannot be written fails before any output
        except (ValueError, msgspec.DecodeError):
            raise BadInput(f"--cursor: {path} is not a cursor. Name a new file, and Mole makes it.") from None
        except OSError as error:
            raise BadInput(f"--cursor: {path}: {error.strerror}.") from None

    def save(self, position: int) -> None:
        fresh = self._path.with_name(f".{self._path.name}.new")
        with fresh.open("wb") as file:
            file.write(msgspec.json.encode(_Saved(position, self._sources, self._where)) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        fresh.replace(self._path)
        self.position = position


def changed_documents(
    session: Session,
    index: Index,
    cursor: CursorFile,
    where: Filter,
    deliver: Callable[[], None],
    *,
    follow: bool,
) -> Iterator[Document]:
    """The cursor moves only once `deliver` has seen to all that was given before."""
    while True:
        with session.transaction(read_only=True) as connection:
            newest = connection.scalar(LAST_WRITTEN) or 0
        if newest > cursor.position:
            writes = takewhile(partial(_is_up_to, newest), _writes(session, cursor.position))
            yield from _read(index, (task for task in writes if _is_wanted(task, where)), where)
            deliver()
            cursor.save(newest)
        if not follow:
            return
        time.sleep(_LOOK_EVERY)


def page_of_changes(
    session: Session, index: Index, where: Filter, after: int, limit: int
) -> tuple[list[Document], int, bool]:
    """The documents, the cursor after them, and whether there may be more. A filter can leave it short."""
    wanted: list[Row[Any]] = []
    has_more = False
    for looked_at, task in enumerate(_writes(session, after)):
        if has_more := len(wanted) == limit or looked_at == _MOST_FOR_A_PAGE:
            break
        after = task.written
        if _is_wanted(task, where):
            wanted.append(task)
    return list(_read(index, wanted, where)), after, has_more


def _writes(session: Session, after: int) -> Iterator[Row[Any]]:
    query = select(*tasks.c["written", "key", "first_seen", "sources", "deleted"])
    return session.in_pages(query.where(text(IS_WRITTEN)), tasks.c.written, after)


def _is_up_to(newest: int, task: Row[Any]) -> bool:
    # Not in the query, where a second bound makes PostgreSQL expect few rows, and sort them all.
    return bool(task.written <= newest)


def _is_wanted(task: Row[Any], where: Filter) -> bool:
    return not task.deleted and where.admits_any_of(task.sources.split("\n"))


def _read(index: Index, written: Iterable[Row[Any]], where: Filter) -> Iterator[Document]:
    # By id, since search lags behind writes.
    for addresses in chunks((Address.of_task(task.key, task.first_seen) for task in written), _READ_AT_ONCE):
        yield from filter(where.admits, filter(None, index.read(addresses)))
