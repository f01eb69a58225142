"""Several feeds' links to one page, of which some redirect. No I/O.

Its document has the direct link, whichever came first. One that is known to redirect never replaces it.
"""

from msgspec import structs

from mole.messages import Offer
from mole.rows import Row, anchor_of, pack_row, unpack_row
from mole_scheduler.task import Task


def note_end_of_redirects(task: Task, key: bytes) -> None:
    if task.row and (row := unpack_row(task.row)).end_key != key:
        task.row = pack_row(structs.replace(row, end_key=key))


def note_further_link(task: Task, key: bytes, url: str | None, *, redirects: bool = False) -> None:
    """That of a source which is being added to the task."""
    if key == task.key or not (task.row and url):
        return
    row = unpack_row(task.row)
    if key == row.end_key and not (anchor_of(row.fields) or anchor_of({"url": url})):
        # A fragment could name another part of the page.
        task.url, row, indirect = url, structs.replace(_with_url(row, url), end_key=None), task.key
    elif redirects and key != row.end_key:
        indirect = key
    else:
        return
    task.row = pack_row(structs.replace(row, indirect_keys=(*row.indirect_keys, indirect)))


def with_direct_link(offer: Offer, task: Task) -> Offer:
    """Its hashes stay those of the feed's own entry."""
    if not (offer.row and offer.url and task.url and offer.url != task.url):
        return offer
    if offer.key not in unpack_row(task.row).indirect_keys:
        return offer
    return structs.replace(offer, url=task.url, row=pack_row(_with_url(unpack_row(offer.row), task.url)))


def with_known_redirects(edited: bytes, before: bytes) -> bytes:
    """An edited row whose link has stayed the same."""
    old = unpack_row(before)
    if not (old.end_key or old.indirect_keys):
        return edited
    return pack_row(structs.replace(unpack_row(edited), end_key=old.end_key, indirect_keys=old.indirect_keys))


def _with_url(row: Row, url: str) -> Row:
    return structs.replace(row, fields=row.fields | {"url": url})
