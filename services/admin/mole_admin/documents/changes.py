"""The documents that are new or changed since a cursor.

Only the scheduler numbers writes, so the numbers become visible in order. A cursor is the last one read.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile

from mole.archive.archive import Archive
from mole.database.bulk import chunks
from mole.database.document_tasks import DocumentTask, last_written, written_after
from mole.database.engine import Session
from mole.documents import Document
from mole.index import Filter
from mole_admin.documents.cursor_file import CursorFile

_READ_AT_ONCE = 200
LOOK_EVERY = 0.5
_MOST_FOR_A_PAGE = 5000  # writes to look at


def changed_documents(
    session: Session,
    archive: Archive,
    cursor: CursorFile,
    where: Filter,
    deliver: Callable[[], None],
    *,
    follow: bool,
    fold: Callable[[Iterable[Document]], Iterable[Document]] = iter,
) -> Iterator[Document]:
    """The cursor moves only once `deliver` has seen to all that was given before."""
    while True:
        with session.transaction(read_only=True) as connection:
            newest = last_written(connection)
        if newest > cursor.position:
            writes = takewhile(partial(_is_up_to, newest), written_after(session, cursor.position))
            yield from fold(_read(archive, (task for task in writes if _is_wanted(task, where)), where))
            deliver()
            cursor.save(newest)
        if not follow:
            return
        time.sleep(LOOK_EVERY)


def page_of_changes(
    session: Session, archive: Archive, where: Filter, after: int, limit: int
) -> tuple[list[Document], int, bool]:
    """The documents, the cursor after them, and whether there may be more. A filter can leave it short."""
    wanted: list[DocumentTask] = []
    has_more = False
    for looked_at, task in enumerate(written_after(session, after)):
        if has_more := len(wanted) == limit or looked_at == _MOST_FOR_A_PAGE:
            break
        after = task.written
        if _is_wanted(task, where):
            wanted.append(task)
    return list(_read(archive, wanted, where)), after, has_more


def _is_up_to(newest: int, task: DocumentTask) -> bool:
    return task.written <= newest


def _is_wanted(task: DocumentTask, where: Filter) -> bool:
    return not task.deleted and where.admits_any_of(task.sources)


def _read(archive: Archive, written: Iterable[DocumentTask], where: Filter) -> Iterator[Document]:
    for keys in chunks((task.key for task in written), _READ_AT_ONCE):
        yield from where.admitted(archive.read(keys))
