"""What several commands need."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput, did_you_mean
from mole.units import parse_moment

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from mole.database.engine import Database
    from mole.settings import Settings
    from mole.spec.model import Source

FILE = click.Path(path_type=Path, readable=False)  # its reader words the errors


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
def transaction(*, read_only: bool = False) -> Iterator["Connection"]:
    with open_database().transaction(read_only=read_only) as connection:
        yield connection


def with_kind(sources: list["Source"], kind: str | None) -> list["Source"]:
    """Those that have the kind that `--page` names, of which there must be one."""
    if found := [source for source in sources if kind is None or source.has_kind(kind)]:
        return found
    kinds = [name for source in sources for name in source.pages]
    known = f" The kinds are: {', '.join(kinds)}." if kinds else " An automatic source has none."
    raise BadInput(f'--page: there is no page kind "{kind}".{did_you_mean(kind or "", kinds) or known}')


def read_moment(_context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    try:
        return None if text is None else parse_moment(text, time.time())
    except BadInput as error:
        raise BadInput(f"{option.opts[0]}: {error}") from None


source_option = click.option("--source", metavar="NAME", help="Only this source's documents.")
since_option = click.option(
    "--since",
    metavar="TIME",
    callback=read_moment,
    help="Only those first seen since: 2h, 7d or 2024-03-05.",
)
