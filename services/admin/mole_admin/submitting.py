"""Handing known pages to the scheduler, and counting which of them are new."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Literal

from sqlalchemy import Connection, select

from mole.database.batches import BATCH_SIZE, Submit, send_batch, waiting_batches
from mole.database.engine import Session
from mole.database.many_rows import chunks
from mole.database.tables import aliases, tasks
from mole.errors import BadInput
from mole.page_request import PageRequest
from mole.spec.model import Source

Counts = Counter[Literal["queued", "seen", "deleted", "repeated"]]


def submit_urls(
    session: Session, source: Source, kind: str, urls: Iterable[str], *, force: bool
) -> Iterator[Counts]:
    """Gives the counts so far after each batch. A batch is committed by itself."""
    if needs := source.needs(kind):
        raise BadInput(f'the kind "{kind}" needs "${{{needs[0]}}}" from the page that leads to it.')
    request, counts = PageRequest(source, kind), Counts()
    with closing(_KeysOnDisk()) as listed, closing(_KeysOnDisk()) as waiting:
        with session.transaction(read_only=True) as connection:
            for batch in () if force else waiting_batches(connection, source.name):
                waiting.add(batch.keys)
        for chunk in chunks(urls, BATCH_SIZE):
            by_key: dict[bytes, str] = {}
            for url in chunk:
                by_key.setdefault(request.key(url), url)
            keys = listed.add(by_key)
            with session.transaction(read_only=True) as connection:
                known = _known(connection, keys)
            deleted = sum(known.values())
            queued = (
                len(keys) - deleted if force else len(waiting.add(key for key in keys if key not in known))
            )
            if keys:  # known ones too, since another source may have found them
                with session.transaction() as connection:
                    batch = Submit(keys, [by_key[key] for key in keys], kind, force)
                    send_batch(connection, source.name, batch, queued)
            seen, repeated = len(keys) - queued - deleted, len(chunk) - len(keys)
            counts.update({"queued": queued, "seen": seen, "deleted": deleted, "repeated": repeated})
            yield counts


def _known(connection: Connection, keys: list[bytes]) -> dict[bytes, bool]:
    """The keys that a task has, and whether its document was deleted."""
    aliased = connection.scalars(select(aliases.c.key).where(aliases.c.key.in_(keys)))
    own = select(tasks.c.key, tasks.c.deleted).where(tasks.c.key.in_(keys), tasks.c.sources != "")
    return dict.fromkeys(aliased, False) | {row.key: row.deleted for row in connection.execute(own)}


class _KeysOnDisk:
    """A set that does not grow in memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE keys (key BLOB PRIMARY KEY) WITHOUT ROWID")

    def add(self, keys: Iterable[bytes]) -> list[bytes]:
        """Gives those that were not in it."""
        insert = "INSERT OR IGNORE INTO keys VALUES (?)"
        return [key for key in keys if self._database.execute(insert, [key]).rowcount]

    def close(self) -> None:
        self._database.close()
