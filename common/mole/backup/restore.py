"""Filling an empty Mole from a backup: all of it, or nothing. Its services may be running."""

import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import msgpack, structs
from sqlalchemy import Column, Connection, Table, Text, cast, delete, func, insert, select
from sqlalchemy.exc import DataError, IntegrityError

from mole.archive import tables as archive_tables
from mole.archive.emptying import empty_archive
from mole.archive.responses import Response, Responses
from mole.archive.state import read_state, update_state
from mole.backup.contents import ARCHIVE_TABLES, DATABASE_TABLES, RESPONSES, Tally, Totals
from mole.backup.format import BackupReader, Rows
from mole.backup.source_rows import fitted_source
from mole.database.bulk import copy_rows, on_sqlite
from mole.database.engine import Session, lift_time_limits
from mole.database.news import has_alerts
from mole.database.restores import announce_restore, has_crawled
from mole.database.sources import source_names
from mole.database.tables import inbox, sources, tasks
from mole.errors import Conflict, MoleError, Outage, first_line
from mole.messages import RereadCursor
from mole.storage.ownership import INCOMPLETE, check_index
from mole.storage.storage import Progress, Storage
from mole.storage.unfinished_restore import UNFINISHED, settle_restore
from mole.units import count_of

_TABLES = {table.name: table for table in (*DATABASE_TABLES, *ARCHIVE_TABLES, RESPONSES)}


def restore(storage: Storage, backup: BackupReader, progress: Progress) -> Totals:
    """For the holder of the index's lock, who is to rebuild that next."""
    with storage.database.transaction(read_only=True) as database:
        _refuse_data(storage, database)
    settle_restore(storage)
    check_index(storage)
    storage.archive.claim_bucket()
    with _transaction(storage) as (database, archive):
        _refuse_data(storage, database, read_state(archive).documents)
        responses = storage.archive.responses_on(archive)
        empty_archive(archive, responses)
        for table in DATABASE_TABLES:  # of what sources that are gone have left
            database.execute(delete(table))
        tally = Tally("Restoring", backup.header.rows, progress)
        for rows in tally.counting(backup):
            with _explaining_misfits(backup, rows):
                table = _TABLES[rows.table]
                _insert(database if table in DATABASE_TABLES else archive, responses, table, rows)
        documents = archive.scalar(select(func.count()).where(archive_tables.documents.c.version > 0)) or 0
        update_state(archive, documents=documents, index_problem=INCOMPLETE, index_lacks=0)
        announce_restore(database, time.time())
        if storage.database.path:
            update_state(archive, copied_up_to=UNFINISHED)
        else:
            database.exec_driver_sql(f"ANALYZE {', '.join(_TABLES)}")  # or it plans for empty tables
    settle_restore(storage)
    if storage.database.path:
        _empty_the_logs(storage)
    return Totals.of(tally.rows, documents)


def _refuse_data(storage: Storage, database: Connection, documents: int = 0) -> None:
    if names := source_names(database):
        held = count_of(len(names), "source")
    elif documents or has_crawled(database):
        held = count_of(documents, "document") if documents else "tasks or documents"
    elif has_alerts(database):
        held = "alerts"
    else:
        return
    empty = "MOLE_HOME" if storage.database.path and not storage.settings.database_url else "database"
    raise Conflict(
        f"{storage.database.name} already holds {held}, so nothing was restored."
        f" Restore into an empty {empty}."
    )


@contextmanager
def _transaction(storage: Storage) -> Iterator[tuple[Connection, Connection]]:
    """Meanwhile no source can be added, and a scheduler waits in its turn."""
    if not storage.database.path:
        with storage.archive.database.writing() as both:
            lift_time_limits(both)
            both.exec_driver_sql("LOCK TABLE scheduler_state, sources, alerts IN EXCLUSIVE MODE")
            yield both, both
        return
    with storage.database.explaining_errors(), storage.database.connect() as connection:
        on_sqlite(connection, "PRAGMA synchronous = FULL")  # or a power cut could undo its half alone
        # The archive commits first: see `settle_restore`.
        with Session(connection).transaction() as database, storage.archive.database.writing() as archive:
            yield database, archive


def _empty_the_logs(storage: Storage) -> None:
    """They are as large as all that was restored, and would stay so while a service has the files open."""
    for database in storage.database, storage.archive.database:
        with suppress(Outage), database.explaining_errors(), database.connect() as connection:
            on_sqlite(connection, "PRAGMA wal_checkpoint(TRUNCATE)")


def _insert(connection: Connection, responses: Responses, table: Table, rows: Rows) -> None:
    """This is the place to convert the rows of an earlier revision, if a default is not enough."""
    names = table.c.keys()
    if unknown := set(rows.columns) - set(names):
        raise KeyError(min(unknown))
    given = (dict(zip(rows.columns, row, strict=True)) for row in rows.rows)
    if table is RESPONSES:
        responses.insert([Response(number=0, **row) for row in given])
        return
    defaults = {name: _default(connection, table.c[name]) for name in names if name not in rows.columns}
    records = [defaults | row for row in given]
    if connection.dialect.name == "postgresql":
        records = list(map(fitted_source, records)) if table is sources else records
        _replace_nuls(table, records)
    if table is tasks:
        _restart_rereads(records)
    if table is inbox:  # numbered anew, since the triggers on `sources` add rows too
        connection.execute(insert(inbox), [{name: row[name] for name in names[1:]} for row in records])
    else:
        copy_rows(connection, table, [tuple(map(row.__getitem__, names)) for row in records])


def _default(connection: Connection, column: Column[Any]) -> Any:
    default: Any = column.server_default
    return connection.scalar(select(cast(default.arg, column.type))) if default else None


def _replace_nuls(table: Table, records: list[dict[str, Any]]) -> None:
    for name in (column.name for column in table.c if isinstance(column.type, Text)):
        for row in records:
            if row[name] and "\0" in row[name]:
                row[name] = row[name].replace("\0", "\ufffd")


def _restart_rereads(records: list[dict[str, Any]]) -> None:
    """One that is under way holds the number of a response, and those are given anew."""
    for row in records:
        if row["reread"]:
            reread = msgpack.decode(row["reread"], type=RereadCursor)
            row["reread"] = msgpack.encode(structs.replace(reread, before=None))


@contextmanager
def _explaining_misfits(backup: BackupReader, rows: Rows) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        cause = f"this Mole knows no {error}"
    except (DataError, IntegrityError, struct.error, TypeError, ValueError) as error:
        cause = first_line(getattr(error, "orig", error))
    else:
        return
    raise MoleError(f"{backup.name}: the table {rows.table} does not fit: {cause}. Nothing was restored.")
