"""Alembic migrations, which run by themselves whenever Mole connects."""

from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, text

from mole.errors import MoleError

# Spares every command the import of Alembic. A test holds that it names the newest file in `versions/`.
HEAD = "0012"
_FIRST = "0007"  # that of Mole 0.1.0
VERSION_TABLE = "mole_version"
_ADVISORY_KEY = 0x6D6F6C65_02


def is_up_to_date(connection: Connection) -> bool:
    return _version(connection) == HEAD


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    # One transaction, so a crash leaves the old tables whole and two processes take turns.
    with connection.begin():
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_KEY)))
        if (version := _version(connection)) and version not in known:
            raise MoleError(_refusal(version))
        command.upgrade(config, HEAD)


def _refusal(version: str) -> str:
    if version > HEAD:
        return "the database was written by a newer Mole. Upgrade to open it."
    advice = "Open it with Mole 0.1.0 first." if version < _FIRST else "Restore a backup, or use a new one."
    return f"the database is at revision {version}, which no release of Mole wrote. {advice}"


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    version: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return version
