"""The command that writes a page's rules."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput
from mole_admin.cli.shared import load_settings, open_database

if TYPE_CHECKING:
    from mole.database.sources import StoredSource


@click.command()
@click.argument("target", metavar="URL|FILE|NAME")
@click.option("--url", help="Where a saved page came from. By default, the URL that it states.")
@click.option("--name", help="What to call the source. By default, the one with this URL, or else its host.")
@click.option("--fetch", metavar="BACKEND", help="http, or browser for a site that scripts build.")
@click.option("--read-as", metavar="list", hidden=True)  # as `mole try` takes it
def suggest(target: str, url: str | None, read_as: str | None, **options: str | None) -> None:
    """Print a source in YAML, with the rules that give a list page's items.

    It reads a URL, a saved page (- is standard input) or the URL of a source, and stores nothing.
    Give its output to "mole apply".
    """
    import asyncio

    from mole.spec.files import read_bytes
    from mole_admin.sources.suggest import source_to_start_from, suggest_source, url_stated_in

    if read_as not in (None, "list"):
        raise BadInput('--read-as: only a list needs rules. For a feed or a whole page, use "mole add".')
    settings, stored, saved = load_settings(), _stored_sources(), None
    given = {key: value for key, value in options.items() if value is not None}
    if "://" in target:
        if url:
            raise BadInput("--url says where a saved page came from, and does nothing beside a URL.")
        url = target
    elif target in stored and not Path(target).is_file():
        old = stored[target].source
        if not (url := url or (old.written_url if old else None)):
            raise BadInput(f'give --url, with a list page of "{target}".')
        given.setdefault("name", target)
    elif target == "-" or Path(target).exists():
        saved = target, read_bytes(Path(target))
        url = url or asyncio.run(url_stated_in(saved, settings))
    else:
        raise BadInput(f"{target}: there is no such file or source. A URL starts with https:// or http://.")
    source = source_to_start_from(url, given, stored)
    click.echo(
        asyncio.run(suggest_source(source, saved, settings, is_stored=source.name in stored)), nl=False
    )


def _stored_sources() -> dict[str, "StoredSource"]:
    from mole.database.sources import sources_by_name

    database = open_database()
    if database.path and not database.path.exists():
        return {}
    with database.transaction(read_only=True) as connection:
        return sources_by_name(connection)
