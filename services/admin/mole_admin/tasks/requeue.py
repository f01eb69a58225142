"""Choosing the tasks that `retry` and `refetch` queue again."""

from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime

from mole.database.bulk import chunks
from mole.database.commands import BATCH_SIZE, Batch, Refetch, Retry, Submit, send_batch
from mole.database.engine import Session
from mole.errors import BadInput
from mole.requests.page_request import poll_key
from mole.spec.model import AUTO_START, Source
from mole_admin.stores.source_stats import names_with_failures
from mole_admin.stores.task_keys import PageTask, attempted_since, failed_keys, seen_before


def retry_failed(session: Session, names: Collection[str]) -> dict[str, int]:
    """Counts by source. Tasks that wait for their next attempt get it now."""
    with session.transaction(read_only=True) as connection:
        names = sorted(names_with_failures(connection).intersection(names))
    return {name: _send(session, name, failed_keys(session, name), Retry) for name in names}


def refetch_pages(
    session: Session, source: Source, kind: str | None, since: str | None, depth: int | None
) -> int:
    """Counts the pages. With `depth`, they are the first pages of the lists to backfill."""
    if depth:
        kind = _kind_to_backfill(source, kind)
    keys = _finished_pages(session, source, kind, since)
    own = poll_key(source) if depth and kind == source.first_kind else None
    if own and source.url:
        with session.transaction() as connection:  # it may never have been polled
            send_batch(
                connection, source.name, Submit([own], [source.url], source.first_kind, force=False), 0
            )
            send_batch(connection, source.name, Refetch([own], depth))
    others = (key for key in keys if key != own)
    return bool(own) + _send(session, source.name, others, lambda keys: Refetch(keys, depth))


def _kind_to_backfill(source: Source, kind: str | None) -> str:
    if source.first_kind == AUTO_START and source.read_as != "page":
        return AUTO_START
    for name, rules in source.pages.items():
        if rules.next and kind in (None, name):
            return name
    whose = f'the kind "{kind}"' if kind else source.name
    raise BadInput(f'--depth: {whose} has no "next" to follow.')


def _finished_pages(session: Session, source: Source, kind: str | None, since: str | None) -> Iterator[bytes]:
    """Those first seen since then, and the older ones whose rows were."""
    start = datetime.fromisoformat(since).timestamp() if since else 0

    def is_wanted(task: PageTask) -> bool:
        return bool(task.url and not task.deleted and kind in (None, task.kind) and source.kind(task.kind))

    lists: set[int] = set()
    for task in attempted_since(session, source.name, start):
        if is_wanted(task):
            yield task.key
        if since and task.row_hash is not None and task.parent:
            lists.add(task.parent)
    yield from (task.key for task in seen_before(session, source.name, start, lists) if is_wanted(task))


def _send(session: Session, source: str, keys: Iterable[bytes], batch: Callable[[list[bytes]], Batch]) -> int:
    count = 0
    for chunk in chunks(keys, BATCH_SIZE):
        with session.transaction() as connection:
            send_batch(connection, source, batch(chunk))
        count += len(chunk)
    return count
