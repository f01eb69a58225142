"""The locks of the one scheduler and the one notifier, and those for rebuilding and for repairing rules."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from sqlalchemy import Connection, func, select, text

from mole.database.engine import Database
from mole.runtime.sqlite_files import make_folder

_ADVISORY_KEY = 0x6D6F6C65_01  # "mole", and the lock's number
_REBUILD_KEY = 0x6D6F6C65_03
_REPAIR_KEY = 0x6D6F6C65_10
_NOTIFIER_KEY = 0x6D6F6C65_11

# The server must notice a scheduler that has vanished, or its lock would stay for hours. Keepalives miss
# one that is frozen or behind a proxy, but a live one takes a turn every second, and so is never idle.
_KEEPALIVES = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25s",
}
_SESSION_SETTINGS = _KEEPALIVES | {
    "idle_in_transaction_session_timeout": "25s",
    "idle_session_timeout": "25s",  # since PostgreSQL 14
}
_SET_IF_KNOWN = text("SELECT set_config(name, :value, false) FROM pg_settings WHERE name = :name")


class LockedConnection(NamedTuple):
    """A leader's connection. In PostgreSQL the lock lives on it, so no write can outlive the lock."""

    connection: Connection
    close: Callable[[], None]


def try_lock(database: Database) -> LockedConnection | None:
    """None if another scheduler holds the lock."""
    return _try_lock(database, "lock", _ADVISORY_KEY)


def try_notifier_lock(database: Database) -> LockedConnection | None:
    return _try_lock(database, "notifier.lock", _NOTIFIER_KEY)


def _try_lock(database: Database, suffix: str, key: int) -> LockedConnection | None:
    with ExitStack() as opened, database.explaining_errors():
        connection = opened.enter_context(database.connect())
        if database.path:
            held = _lock_file(opened.enter_context(Path(f"{database.path}.{suffix}").open("ab")))
        else:
            with connection.begin():
                held = _lock_session(connection, key, _SESSION_SETTINGS)
        return LockedConnection(connection, opened.pop_all().close) if held else None


def rebuild_lock(database: Database) -> AbstractContextManager[bool]:
    return _job_lock(database, "rebuild", _REBUILD_KEY)


def repair_lock(database: Database) -> AbstractContextManager[bool]:
    return _job_lock(database, "repair", _REPAIR_KEY)


@contextmanager
def _job_lock(database: Database, name: str, key: int) -> Iterator[bool]:
    """Gives False if another process holds it."""
    if database.path:
        with database.explaining_errors():
            make_folder(database.path)
        with Path(f"{database.path}.{name}.lock").open("ab") as file:
            yield _lock_file(file)
        return
    with database.session() as session:
        with session.transaction() as connection:
            is_held = _lock_session(connection, key, _KEEPALIVES)
        yield is_held


def _lock_file(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _lock_session(connection: Connection, key: int, settings: dict[str, str]) -> bool:
    if held := bool(connection.scalar(select(func.pg_try_advisory_lock(key)))):
        for name, value in settings.items():
            connection.execute(_SET_IF_KNOWN, {"name": name, "value": value})
    return held
