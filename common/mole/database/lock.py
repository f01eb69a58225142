"""The lock that only one scheduler holds."""

import fcntl
from typing import IO

from sqlalchemy import Connection, func, select, text

from mole.database.engine import Database

_ADVISORY_KEY = 0x6D6F6C65_01  # "mole", and the lock's number

# The server must notice a scheduler that has vanished, or its lock would stay for hours. Keepalives miss
# one that is frozen or behind a proxy, but a live one takes a turn every second, and so is never idle.
_SESSION_SETTINGS = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25s",
    "idle_in_transaction_session_timeout": "25s",
    "idle_session_timeout": "25s",  # since PostgreSQL 14
}
_SET_IF_KNOWN = text("SELECT set_config(name, :value, false) FROM pg_settings WHERE name = :name")


class LockedConnection:
    """The scheduler's connection. In PostgreSQL the lock lives on it, so no write can outlive the lock."""

    def __init__(self, connection: Connection, lock_file: IO[bytes] | None) -> None:
        self.connection = connection
        self._lock_file = lock_file

    def close(self) -> None:
        try:
            self.connection.close()
        finally:
            if self._lock_file:
                self._lock_file.close()


def try_lock(database: Database) -> LockedConnection | None:
    """None if another scheduler holds the lock."""
    connection = database.connect()
    lock_file = None
    held = False
    try:
        with database.explaining_errors():
            if database.path:
                lock_file = database.path.with_name(database.path.name + ".lock").open("ab")
                held = _lock_file(lock_file)
            else:
                held = _lock_session(connection)
    finally:
        locked = LockedConnection(connection, lock_file)
        if not held:
            locked.close()
    return locked if held else None


def _lock_file(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _lock_session(connection: Connection) -> bool:
    with connection.begin():
        if held := bool(connection.scalar(select(func.pg_try_advisory_lock(_ADVISORY_KEY)))):
            for name, value in _SESSION_SETTINGS.items():
                connection.execute(_SET_IF_KNOWN, {"name": name, "value": value})
        return held
