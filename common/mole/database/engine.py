"""Connecting to the database, with a one-line error when that fails."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from sqlalchemy import Column, Connection, Engine, Row, Select, create_engine, event, make_url
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import DatabaseError, DBAPIError, InterfaceError, OperationalError, ProgrammingError
from sqlalchemy.pool import NullPool

from mole.database.bulk import on_sqlite
from mole.database.migrations import is_up_to_date, migrate
from mole.errors import MoleError, Outage, first_line
from mole.runtime import sqlite_files
from mole.settings import Settings

# With Connection, so that code which only passes one on need not import SQLAlchemy.
__all__ = ["Connection", "Database", "Session", "lift_time_limits", "shrink_file", "sqlite_engine"]

# Without these, a connection that the network has cut would hang for many minutes.
_LIBPQ_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
    "application_name": "mole",
    "client_encoding": "UTF8",  # whatever PGCLIENTENCODING or the role says
}
_READ_ONLY = "read only"
_PAGE = 1000


class Session:
    """One connection, for long work in short transactions."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @contextmanager
    def transaction(self, *, read_only: bool = False) -> Iterator[Connection]:
        """One that is `read_only` does not hold up the scheduler's writes to SQLite."""
        self._connection.info[_READ_ONLY] = read_only
        try:
            with self._connection.begin():
                yield self._connection
        finally:
            if not self._connection.invalidated:
                self._connection.info[_READ_ONLY] = False

    def in_pages(self, query: Select[Any], order: Column[int], after: int = 0) -> Iterator[Row[Any]]:
        """The rows in that order, with no transaction open while the caller works on them."""
        while True:
            with self.transaction(read_only=True) as connection:
                rows = connection.execute(query.where(order > after).order_by(order).limit(_PAGE)).all()
            yield from rows
            if len(rows) < _PAGE:
                return
            after = getattr(rows[-1], order.name)


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings, url = settings, settings.database_url or ""
        self.path: Path | None = None
        if url.startswith("postgres"):
            self._engine = _postgresql_engine(url)
            host = self._engine.url.host or self._engine.url.query.get("host") or os.environ.get("PGHOST")
            self.name = f"PostgreSQL at {host or 'localhost'}:{self._engine.url.port or 5432}"
        else:
            self.path = Path(url.removeprefix("sqlite:///")) if url else settings.home / "state.db"
            self._engine = sqlite_engine(self.path)
            self.name = f"the database {self.path}"

    def connect(self) -> Connection:
        """A connection to a database whose tables are up to date."""
        with self.explaining_errors():
            connection = self._engine.connect()
            try:
                if not self.path:
                    self._check_encoding(connection)
                self._set_up(Session(connection))
            except BaseException:
                connection.close()
                raise
        return connection

    def _check_encoding(self, connection: Connection) -> None:
        """In any other, one character that it lacks would fail all that is written with it."""
        driver: Any = connection.connection.dbapi_connection
        if (encoding := driver.get_parameter_status("server_encoding")) != "UTF8":
            name = driver.info.dbname
            raise MoleError(
                f'the database "{name}" of {self.name} has the encoding {encoding}, and Mole needs UTF8.'
                " Make another with `createdb -E UTF8 -T template0 --locale=C NEW`, copy any data"
                f" with `pg_dump {name} | psql NEW`, and name it in MOLE_DATABASE_URL."
            )

    def _set_up(self, session: Session) -> None:
        with session.transaction(read_only=True) as connection:
            is_ready = is_up_to_date(connection)
        if not is_ready:
            migrate(connection)

    @contextmanager
    def transaction(self, *, read_only: bool = False) -> Iterator[Connection]:
        with self.session() as session, session.transaction(read_only=read_only) as connection:
            yield connection

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self.explaining_errors(), self.connect() as connection:
            yield Session(connection)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = first_line(error.orig or error).rpartition("failed: ")[2]
            if isinstance(error, ProgrammingError):  # such as a missing privilege
                raise MoleError(f"{self.name} refused a statement: {cause}") from None
            if not _is_outage(error):
                raise
            if self.path:
                raise Outage(f"cannot use {self.name}: {sqlite_files.explain(self.path, cause)}") from None
            verb = "use" if cause.startswith("FATAL:") or getattr(error.orig, "pgcode", None) else "reach"
            raise Outage(f"cannot {verb} {self.name}: {cause.removeprefix('FATAL:').strip()}") from None
        except OSError as error:
            raise Outage(f"cannot use {self.name}: {error.strerror}") from None


def shrink_file(connection: Connection) -> None:
    """Outside a transaction. PostgreSQL's autovacuum looks after its own files."""
    if connection.dialect.name == "sqlite":
        sqlite_files.shrink(cast(sqlite3.Connection, connection.connection.dbapi_connection))


def lift_time_limits(connection: Connection) -> None:
    """For this transaction in PostgreSQL, which may be long, and may wait for a slow pipe."""
    names = "'statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout'"
    connection.exec_driver_sql(f"SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN ({names})")


def _is_outage(error: DBAPIError) -> bool:
    code = getattr(error.orig, "pgcode", None) or ""
    if code.startswith("54"):  # a value that is too large, which waiting does not cure
        return False
    is_read_only = code == "25006"  # as in a failover, or when a hosted server's disk is full
    kinds = OperationalError, InterfaceError, DatabaseError
    return is_read_only or error.connection_invalidated or type(error) in kinds


@lru_cache(maxsize=8)  # an engine holds no connection, but it keeps the statements that it has compiled
def _postgresql_engine(text: str) -> Engine:
    url = make_url(text).set(drivername="postgresql+psycopg2")
    return create_engine(
        url.set(query=_LIBPQ_DEFAULTS | dict(url.query)),
        poolclass=NullPool,
        executemany_mode="values_plus_batch",
        hide_parameters=True,
    )


class _CompilerWithHints(SQLiteCompiler):
    def get_from_hint_text(self, table: Any, text: str | None) -> str | None:
        return text  # for INDEXED BY


@lru_cache(maxsize=8)
def sqlite_engine(path: Path, *, is_the_archive: bool = False) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite_files.connect(path, page_size=8192 if is_the_archive else 4096)
        if is_the_archive:
            connection.execute("PRAGMA synchronous = FULL")  # a task is done only once its document is safe
            connection.execute("PRAGMA cache_size = -4000")  # room for a bulk
            return connection
        # A power cut may undo the last commits, whose tasks then simply run again.
        connection.execute("PRAGMA synchronous = NORMAL")
        # Keys are random, so in a large table a batch of 1,000 tasks changes as many pages of their index.
        # The defaults would spill those from the cache, and sync them to the file after each batch.
        connection.execute("PRAGMA cache_size = -12000")
        connection.execute("PRAGMA wal_autocheckpoint = 10000")
        return connection

    def begin(connection: Connection) -> None:
        # A deferred transaction that reads and then writes fails at once if another process wrote between.
        on_sqlite(connection, "BEGIN" if connection.info.get(_READ_ONLY) else "BEGIN IMMEDIATE")

    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)
    engine.dialect.statement_compiler = _CompilerWithHints
    event.listen(engine, "begin", begin)
    return engine
