"""The command that sets up Kibana."""

import click

from mole.errors import naming
from mole.units import parse_duration
from mole_admin.cli.shared import load_settings


@click.command()
@click.argument("url")
@click.option(
    "--wait", default="1m", show_default=True, metavar="DURATION", help="For a Kibana that is starting."
)
def kibana(url: str, wait: str) -> None:
    """Import a data view, a saved search and a dashboard into Kibana.

    URL may hold a user, a base path and a space: https://USER:PASSWORD@HOST/kibana/s/SPACE.
    It replaces the objects of an earlier import.
    """
    import asyncio

    from mole_admin.kibana import Kibana

    with naming("--wait"):
        seconds = parse_duration(wait)
    dashboard = asyncio.run(Kibana(url).import_objects(load_settings().namespace, seconds))
    click.echo(f"Imported a data view, a saved search and the dashboard: {dashboard}")
