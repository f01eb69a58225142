"""`mole mcp`."""

from importlib.util import find_spec

import click

from mole.errors import Unavailable
from mole_admin.cli.shared import load_settings, open_storage


@click.command()
@click.option("--allow-writes", is_flag=True, help="Also let it try and add sources, and add alerts.")
def mcp(allow_writes: bool) -> None:
    """Let an assistant search and read, by the Model Context Protocol on stdin and stdout."""
    if not find_spec("mcp"):
        raise Unavailable("`mole mcp` needs the extra \"mcp\". Install it: pip install 'mole-crawler[mcp]'")
    from contextlib import suppress

    from mole.errors import Outage
    from mole_admin.mcp.server import build_server

    with suppress(Outage), open_storage():  # which finishes an upgrade. Each tool tells of an outage
        pass
    build_server(load_settings(), allow_writes=allow_writes).run("stdio")
