"""Connecting to the archive: making it if it is new, and refusing one that is missing or another Mole's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, LargeBinary, func, insert, inspect, select
from sqlalchemy.exc import OperationalError

from mole.archive import tables
from mole.archive.state import ArchiveState, lock_state, read_state
from mole.database.document_tasks import has_documents
from mole.database.engine import Database, Session, shrink_file, sqlite_engine
from mole.database.installation import note_archive, read_installation
from mole.errors import Conflict, MoleError, Outage
from mole.runtime.sqlite_files import file_id
from mole.settings import Settings

log = logging.getLogger(__name__)

_ADVISORY_KEY = 0x6D6F6C65_04
# A writer that has frozen or been cut off must not hold up the others for long.
_WRITER_TIMEOUTS = "SET LOCAL idle_in_transaction_session_timeout = '25s'; SET LOCAL lock_timeout = '2s'"
# One that is lost in mid-COPY is not idle, and no statement timeout ends the server's wait for its data.
_END_SILENT_WRITER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = '{tables.state.name}'::regclass AND mode = 'RowShareLock'
    AND datname = current_database() AND usename = session_user
    AND wait_event_type = 'Client' AND query_start < now() - interval '25s'
"""
_REPAIR = "`mole verify --repair` makes a new one from the index, without earlier versions and responses"
_IF_DAMAGED = f"Restore a backup. Failing that, move the file away, and {_REPAIR}"
_LOCK_NOT_AVAILABLE = "55P03"


class ArchiveDatabase(Database):
    """It keeps one connection open, and makes another after an error."""

    def __init__(self, settings: Settings, *, replaces_a_lost_one: bool = False) -> None:
        super().__init__(settings)
        self._main = Database(settings)
        self._replaces_a_lost_one = replaces_a_lost_one
        self._connection: Connection | None = None
        self._file: int | None = None
        if self.path:
            prefix = "" if self.path.name == "state.db" else f"{self.path.name}-"
            self.path = self.path.with_name(f"{prefix}archive.db")
            self._engine = sqlite_engine(self.path, is_the_archive=True)
        self.name = f"the archive {self.path}" if self.path else self.name

    def connect(self) -> Connection:
        with self._main.transaction(read_only=True) as connection:
            self._installation = read_installation(connection)
            self._has_documents = has_documents(connection)
        if self.path and file_id(self.path) is None:
            self._refuse_if_lost()  # before a file is made in its place
        return super().connect()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._session() as session, session.transaction(read_only=True) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._session() as session:
            while True:
                with session.transaction() as connection:
                    if self.path or _gets_the_lock(connection):
                        yield connection
                        return
                with session.transaction() as connection:
                    connection.exec_driver_sql(_END_SILENT_WRITER)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            with super().explaining_errors():
                yield
        except Outage as outage:
            if self.name in str(outage) and str(outage).endswith(("is malformed", "is not a database")):
                raise Outage(f"{outage}. {_IF_DAMAGED}") from None
            raise

    def check(self) -> None:
        """Raises Outage if its file is damaged. It reads all of it."""
        if self.path:
            with self.reading() as connection:
                if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                    raise Outage(f"{self.name} is damaged. {_IF_DAMAGED}")

    def ping(self) -> None:
        """Raises Outage unless its server takes a new connection. Any thread may call it."""
        if not self.path:
            with self.explaining_errors():
                self._engine.connect().close()

    def release_space(self) -> None:
        if self._connection:
            shrink_file(self._connection)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(Outage), self.explaining_errors():
                connection.close()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with self.explaining_errors():
                if self.path and file_id(self.path) != self._file:
                    self.close()
                if not self._connection:
                    self._connection = self.connect()
                    self._file = file_id(self.path) if self.path else None
                yield Session(self._connection)
        except Outage:
            self.close()
            raise

    def _set_up(self, session: Session) -> None:
        with session.transaction(read_only=True) as connection:
            state = _state_if_any(connection)
        if not state:
            self._refuse_if_lost()
            with session.transaction() as connection:
                state = self._create(connection)
        if state.format > tables.FORMAT:
            raise MoleError(f"{self.name} was written by a newer Mole. Upgrade to open it.")
        if state.installation != self._installation.id:
            raise Conflict(
                f"{self.name} belongs to another database than {self._main.name}. If its own was deleted or"
                " replaced, put that back. Or restore a backup, or start afresh, in an empty MOLE_HOME."
            )
        if not self._installation.has_archive:
            with self._main.transaction() as connection:
                note_archive(connection)

    def _refuse_if_lost(self) -> None:
        if self._installation.has_archive and self._has_documents and not self._replaces_a_lost_one:
            name = self.name if self.path else f"the archive in {self.name}"
            raise Outage(f"{name} is missing. Put it back, or restore a backup. Failing that, {_REPAIR}")

    def _create(self, connection: Connection) -> ArchiveState:
        if not self.path:
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_KEY)))
        if state := _state_if_any(connection):  # another process was first
            return state
        tables.metadata.create_all(connection)
        for index in tables.DELETIONS_INDEX, tables.CHANGES_INDEX, tables.OBJECTS_INDEX:
            connection.exec_driver_sql(index)
        for table in () if self.path else tables.metadata.tables.values():
            for column in (each for each in table.c if isinstance(each.type, LargeBinary)):
                # PostgreSQL would try to compress them again.
                connection.exec_driver_sql(f"ALTER TABLE {table} ALTER {column.name} SET STORAGE EXTERNAL")
        if self._installation.has_archive and self._has_documents:
            log.warning("the archive is made anew from the index, without earlier versions and responses")
        copied_up_to = "" if self._has_documents else None
        state = ArchiveState(tables.FORMAT, self._installation.id, copied_up_to=copied_up_to)
        connection.execute(insert(tables.state), state._asdict())
        return state


def _gets_the_lock(connection: Connection) -> bool:
    """If not, the transaction is spent."""
    connection.exec_driver_sql(_WRITER_TIMEOUTS)
    try:
        lock_state(connection)
    except OperationalError as error:
        if getattr(error.orig, "pgcode", None) != _LOCK_NOT_AVAILABLE:
            raise
        return False
    connection.exec_driver_sql("SET LOCAL lock_timeout = DEFAULT")
    return True


def _state_if_any(connection: Connection) -> ArchiveState | None:
    return read_state(connection) if inspect(connection).has_table(tables.state.name) else None
