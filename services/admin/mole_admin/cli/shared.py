"""The settings, the database and the options that several commands use."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.errors import naming
from mole.units import parse_moment

if TYPE_CHECKING:
    from mole.database.engine import Connection, Database
    from mole.settings import Settings
    from mole.storage.storage import Storage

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


@contextmanager
def open_storage() -> Iterator["Storage"]:
    from mole.storage.storage import Storage
    from mole.storage.upkeep import prepare_to_read

    open_database()  # for its warning, if this may be the wrong one
    with closing(Storage.of(load_settings())) as storage:
        prepare_to_read(storage)
        yield storage


def transaction(*, read_only: bool = False) -> AbstractContextManager["Connection"]:
    return open_database().transaction(read_only=read_only)


def read_moment(_context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    with naming(option.opts[0]):
        return None if text is None else parse_moment(text, time.time())


markdown_option = click.option(
    "--markdown",
    is_flag=True,
    help="Also give the text as Markdown, with its headings, lists, tables and links.",
)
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
changed_since_option = click.option(
    "--changed-since",
    metavar="TIME",
    callback=read_moment,
    help="Only those that are new or have changed since: 2h, 7d or 2024-03-05.",
)
console_port_option = click.option(
    "--port", type=PORT, metavar="PORT", help="The console's port.  [default: 8600, or a free one]"
)
