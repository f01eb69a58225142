"""The settings, the database and the options that several commands use."""

import os
import time
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.errors import naming
from mole.units import parse_moment

if TYPE_CHECKING:
    from mole.database.engine import Connection, Database
    from mole.settings import Settings

FILE = click.Path(path_type=Path, readable=False)  # its reader words the errors
PORT = click.IntRange(1, 65535)


@cache
def load_settings() -> "Settings":
    from mole.settings import Settings

    return Settings.from_environment()


def open_database() -> "Database":
    from mole.database.engine import Database

    settings = load_settings()
    database = Database(settings)
    if settings.broker_url and not (settings.database_url or os.environ.get("MOLE_HOME")):
        click.echo(
            f"warning: MOLE_BROKER_URL is set but MOLE_DATABASE_URL is not, so this uses {database.name}."
            " For a cluster, run it where the scheduler runs.",
            err=True,
        )
    return database


def transaction(*, read_only: bool = False) -> AbstractContextManager["Connection"]:
    return open_database().transaction(read_only=read_only)


def read_moment(_context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    with naming(option.opts[0]):
        return None if text is None else parse_moment(text, time.time())


source_option = click.option(
    "--source",
    "sources",
    metavar="NAME",
    multiple=True,
    help="Only this source's documents. Can be repeated.",
)
since_option = click.option(
    "--since",
    metavar="TIME",
    callback=read_moment,
    help="Only those first seen since: 2h, 7d or 2024-03-05.",
)
console_port_option = click.option(
    "--port", type=PORT, metavar="PORT", help="The console's port.  [default: 8600, or a free one]"
)
