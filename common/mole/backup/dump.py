"""Writing a backup of one moment, while Mole runs."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, func, literal_column, select

from mole.archive.database import ArchiveDatabase
from mole.archive.responses import Responses
from mole.archive.state import read_state
from mole.backup.contents import ARCHIVE_TABLES, DATABASE_TABLES, RESPONSES, Tally, Totals
from mole.backup.format import BackupWriter, Rows
from mole.database.engine import Database, lift_time_limits
from mole.database.installation import read_installation
from mole.database.tables import sources
from mole.storage.storage import Progress, Storage
from mole.units import count_of

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 100  # each may hold a whole document
_BYTES_AT_ONCE = 2**20
_RESPONSE_COLUMNS = [
    *("key", "lease", "reading", "page", "is_list", "scope"),
    *("keep_for", "fetched_at", "rules", "items", "head", "content"),
]


def back_up(storage: Storage, writer: BackupWriter, progress: Progress) -> Totals:
    with _snapshot(storage) as (database, archive):
        tables = dict.fromkeys(DATABASE_TABLES, database) | dict.fromkeys(ARCHIVE_TABLES, archive)
        expected = {}
        for table, connection in (tables | {RESPONSES: archive}).items():
            with _store_of(storage, table).explaining_errors():
                expected[str(table.name)] = connection.scalar(select(func.count()).select_from(table)) or 0
        writer.start(expected, time.time())
        tally, responses = Tally("Backing up", expected, progress), storage.archive.responses_on(archive)
        for table in *tables, RESPONSES:
            with _store_of(storage, table).explaining_errors():
                for rows in tally.counting(
                    _rows(table, tables[table]) if table in tables else _responses(responses)
                ):
                    writer.add(rows)
        writer.finish()
        if gone := expected[RESPONSES.name] - tally.rows[RESPONSES.name]:
            log.warning("the backup lacks %s that the bucket no longer had", count_of(gone, "response"))
        return Totals.of(tally.rows, read_state(archive).documents)


def _store_of(storage: Storage, table: Table) -> Database:
    """So that an error names the right file."""
    return storage.database if table in DATABASE_TABLES else storage.archive.database


@contextmanager
def _snapshot(storage: Storage) -> Iterator[tuple[Connection, Connection]]:
    """The database and the archive, as they were at one moment."""
    with ExitStack() as opened:
        archive = database = opened.enter_context(storage.archive.database.reading())
        if storage.database.path:
            database = opened.enter_context(storage.database.transaction(read_only=True))
            # A snapshot starts with its first read. Between these two, the archive cannot change.
            with closing(ArchiveDatabase(storage.settings)) as other, other.writing():
                read_installation(database)
                read_state(archive)
        else:
            archive.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            lift_time_limits(archive)
        yield database, archive


def _rows(table: Table, connection: Connection) -> Iterator[Rows]:
    columns: list[ColumnElement[Any]] = list(table.c)
    if table is sources:  # untyped, since people write it, and SQLite lets any value into any column
        columns = [
            cast(each, Text) if each is sources.c.spec else literal_column(each.name) for each in table.c
        ]
    query = select(*columns).select_from(table)
    if len(table.primary_key) == 1 and (key := table.primary_key.c[0]).name in ("id", "number"):
        query = query.order_by(key)  # the inbox is numbered anew, and SQLite fills its pages best so
    names = [str(column.name) for column in table.c]
    with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        for rows in result.partitions(_ROWS_AT_ONCE):
            yield Rows(str(table.name), names, list(map(tuple, rows)))


def _responses(responses: Responses) -> Iterator[Rows]:
    """In the order of their numbers, which a restore gives anew."""
    after, as_row = 0, attrgetter(*_RESPONSE_COLUMNS)
    rows: list[tuple[Any, ...]] = []
    while page := responses.numbers_after(after, _ROWS_AT_ONCE):
        after = page[-1].number
        for each in page:
            rows += map(as_row, filter(None, [responses.with_number(each.number)]))
            if sum(len(row[-1]) for row in rows) >= _BYTES_AT_ONCE or len(rows) >= _ROWS_AT_ONCE:
                yield Rows(str(RESPONSES.name), _RESPONSE_COLUMNS, rows)
                rows = []
    if rows:
        yield Rows(str(RESPONSES.name), _RESPONSE_COLUMNS, rows)
