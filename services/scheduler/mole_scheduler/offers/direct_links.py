"""Of two sources' links to one page, a document has the direct one, whichever came first. No I/O."""

from msgspec import structs

from mole.rows import pack_row, unpack_row
from mole_scheduler.task import Task


def note_end_of_redirects(task: Task, key: bytes) -> None:
    if task.row and (row := unpack_row(task.row)).end_key != key:
        task.row = pack_row(structs.replace(row, end_key=key))


def add_source_with_link(task: Task, source: str, key: bytes, url: str | None) -> bool:
    """Says whether the source is new to it."""
    if (is_new := task.add_source(source)) and (row := unpack_row(task.row)).end_key == key:
        task.row = pack_row(structs.replace(row, direct_link=row.direct_link or url))
    return is_new


def with_known_end(edited: bytes, before: bytes) -> bytes:
    """An edited row whose link has stayed the same."""
    if not (old := unpack_row(before)).end_key:
        return edited
    return pack_row(structs.replace(unpack_row(edited), end_key=old.end_key, direct_link=old.direct_link))
