"""Choosing the tasks whose kept responses `mole reread` has read again."""

from collections.abc import Iterator
from datetime import datetime
from shlex import quote
from typing import NamedTuple

from mole.archive.responses import KeptTask
from mole.database.bulk import chunks
from mole.database.commands import BATCH_SIZE, Reread, send_batch
from mole.database.document_tasks import document_tasks
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole.units import count_of


class Queued(NamedTuple):
    lists: int = 0  # responses
    pages: int = 0  # of items, each of which is read as it was last kept
    compacted: int = 0  # whose tasks are gone, so they cannot be


def reread_source(storage: Storage, source: Source, since: str | None, *, dry_run: bool = False) -> Queued:
    start = datetime.fromisoformat(since).timestamp() if since else 0
    lists = pages = compacted = 0
    with storage.database.session() as session:
        for kept in _kept_tasks(storage, source, start):
            with session.transaction(read_only=dry_run) as connection:
                tasks = document_tasks(connection, [each.key for each in kept])
                wanted = [each for each in kept if each.key in tasks and not tasks[each.key].deleted]
                if wanted and not dry_run:
                    send_batch(connection, source.name, Reread([each.key for each in wanted], start))
            lists += sum(each.responses for each in wanted if each.is_list)
            pages += sum(not each.is_list for each in wanted)
            compacted += sum(each.key not in tasks for each in kept) if source.compact_after else 0
    return Queued(lists, pages, compacted)


def describe_reread(name: str, queued: Queued, *, dry_run: bool = False) -> str:
    counts = {"kept list": queued.lists, "kept page": queued.pages}
    what = " and ".join(count_of(count, noun) for noun, count in counts.items() if count)
    if not what:
        text = f'{name} has no kept page to read. See "keep_pages", or fetch them: mole refetch {quote(name)}'
    elif dry_run:
        text = f"Would read {what} again. Nothing was changed."
    else:
        text = f"Queued {what} to be read again."
    return text + (f" Left out {count_of(queued.compacted, 'compacted item')}." if queued.compacted else "")


def _kept_tasks(storage: Storage, source: Source, since: float) -> Iterator[list[KeptTask]]:
    with storage.archive.responses() as responses:
        yield from chunks(responses.tasks_of(source.own_scope, since), BATCH_SIZE)
