"""Choosing the kept pages and the known items in which a kind's repair is looked for."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mole.archive.responses import KeptSummary
from mole.database.repairs import ItemTask, items_with_keys, latest_items
from mole.documents import STANDARD_FIELDS, Document, Fields
from mole.messages import Body
from mole.repairs import KeptPage
from mole.requests.page_request import poll_key
from mole.rows import unpack_row
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_processor.repairs.breaks import shrank_at
from mole_processor.repairs.search import RepairSearch

_MOST_LOOKED_AT = 2000  # responses, and known items
_OLDEST, _BETWEEN = 3, 4  # of the responses of one URL
_MOST_PENDING, _MOST_ITEM_PAGES = 200, 8
_MOST_COUNTED = 30  # lists, for the items that a repair would bring
_MOST_BYTES = 32 * 2**20


class KeptKind(NamedTuple):
    pages: list[KeptSummary]  # the newest first. Lists are all those of one URL
    tasks: Mapping[bytes, ItemTask]


def kept_by_kind(storage: Storage, source: Source) -> dict[str, KeptKind]:
    scope, polled = source.own_scope, poll_key(source)
    with storage.archive.responses() as responses:
        # The polled page may have had no news while many others came.
        own = responses.first_pages(scope, _MOST_LOOKED_AT, polled) if polled else []
        others = [each for each in responses.first_pages(scope, _MOST_LOOKED_AT) if each.key != polled]
    with storage.database.transaction(read_only=True) as connection:
        tasks = items_with_keys(connection, {each.key for each in (*own, *others)})
    by_kind: defaultdict[str, list[KeptSummary]] = defaultdict(list)
    for page in (*own, *others):
        if task := tasks.get(page.key):
            pages = by_kind[source.current_kind(task.kind)]
            if not (pages and pages[0].is_list and pages[0].key != page.key):
                pages.append(page)
    return {kind: KeptKind(pages, tasks) for kind, pages in by_kind.items()}


def search_in(
    storage: Storage, source: Source, kind: str, kept: KeptKind, since: float
) -> RepairSearch | None:
    """`since` is when its rules last worked. None if no page is left to search."""
    newest, known, lists = kept.pages[0], [], []
    if newest.is_list:
        since = min(since, shrank_at(kept.pages))
    since = min(since, newest.fetched_at)
    broken = [page for page in kept.pages if page.is_pending or page.fetched_at >= since]
    earlier = [page for page in kept.pages if not page.is_pending and page.fetched_at < since]
    if all(page.key == newest.key for page in broken):
        # The oldest show most known items, and those between may be of further designs.
        between = broken[1:-_OLDEST]
        chosen = {newest, *between[:: len(between) // _BETWEEN + 1], *broken[-_OLDEST:]}
    else:
        # An item that had its page before has a document with the values that are missing.
        stored = storage.archive.read([page.key for page in broken if page.is_pending][:_MOST_PENDING])
        read_before = {bytes.fromhex(each.id) for each in stored if each.fetched_at}
        chosen = {newest, *sorted(broken, key=lambda page: page.key not in read_before)[:_MOST_ITEM_PAGES]}
    keys = {page.key for page in chosen}
    before = list(_bodies(storage, [page for page in earlier if page.key in keys][: len(keys) + 1]).values())
    if newest.is_list:
        counted = [page for place, page in enumerate(broken) if place < _MOST_COUNTED or page in chosen]
        lists = list(_bodies(storage, counted).values())
        # What a broken rule has stored may be no items at all, such as a menu.
        known = _known_items(storage, source, kind, broken[-1].fetched_at if since else time.time())
    in_order = [page for page in kept.pages if page in chosen]
    bodies = _bodies(storage, in_order)
    documents = {each.id: each for each in storage.archive.read(list(keys))}
    pages = [
        KeptPage(body, fields_of(documents.get(page.key.hex())), _row_of(kept.tasks[page.key]))
        for page in reversed(in_order)
        if (body := bodies.get(page.number))
    ]
    return RepairSearch(source.pack(), kind, pages, known, before, lists) if pages else None


def fields_of(document: Document | None) -> Fields:
    if not document:
        return {}
    return {name: value for name in STANDARD_FIELDS if (value := getattr(document, name))} | document.fields


def _bodies(storage: Storage, pages: Iterable[KeptSummary]) -> dict[int, Body]:
    """By number, as far as there is room. One may have expired meanwhile."""
    bodies, size = {}, 0
    with storage.archive.responses() as responses:
        for page in pages:
            if size < _MOST_BYTES and (response := responses.with_number(page.number)):
                bodies[page.number] = response.body
                size += response.body.size
    return bodies


def _known_items(storage: Storage, source: Source, name: str, seen_before: float) -> list[Fields]:
    """Their rows, since in a document the item's own page may have replaced what the list said."""
    kind = source.pages[name]
    listed = {name, kind.detail.kind if kind.detail else name}
    followed = {link.kind or name for link in kind.follow}
    with storage.database.transaction(read_only=True) as connection:
        tasks: Sequence[ItemTask] = latest_items(connection, source.name, seen_before, _MOST_LOOKED_AT)
    rows = [_row_of(task) for task in tasks if task.row and task.kind in listed]
    return rows + [{"url": task.url} for task in tasks if task.url and not task.row and task.kind in followed]


def _row_of(task: ItemTask) -> Fields:
    """Without times such as "3 hours ago", which read otherwise at each fetch."""
    row = unpack_row(task.row)
    return {name: value for name, value in row.fields.items() if name not in row.relative}
