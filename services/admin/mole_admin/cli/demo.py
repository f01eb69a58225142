"""`mole demo`."""

import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from mole_admin.cli.shared import console_port_option, load_settings

_SITE_PORT = 8601


@click.command()
@click.option("--serve", is_flag=True, help="Then stay up with the console, until Ctrl-C.")
@click.option(
    "--site", is_flag=True, help=f"Only serve the site, for the tutorial, on port {_SITE_PORT} or --port."
)
@console_port_option
def demo(serve: bool, site: bool, port: int | None) -> None:
    """Follow a small bundled site: a list, a search, a PDF, a diff and an alert."""
    from mole.settings import Settings
    from mole_admin.cli.demo_tour import show_tour
    from mole_admin.run.demo_site import DemoSite, serve_demo_site
    from mole_admin.run.pipeline import run_pipeline
    from mole_admin.web.listening import listen

    if site and serve:
        raise click.UsageError("Give --site or --serve, not both.")
    if site:
        with serve_demo_site(port or _SITE_PORT) as origin, suppress(KeyboardInterrupt):
            click.echo(f"A page with no feed: {origin}/notices/\nA feed: {origin}/feed.xml\nCtrl-C ends it.")
            threading.Event().wait()
        return
    if port and not serve:
        raise click.UsageError("--port needs --serve or --site.")
    console = listen("127.0.0.1", port) if serve else None
    demo_site = DemoSite()
    with serve_demo_site(site=demo_site) as origin, TemporaryDirectory(prefix="mole-demo-") as home:
        # Not from the environment, which may name real servers.
        settings = Settings(home=Path(home), token=load_settings().token if serve else None)
        if not show_tour(settings, demo_site, origin):
            return
        if console:
            click.echo(f"\nOpen {console.url} in a browser. Ctrl-C ends the demo.")
            run_pipeline(settings, once=False, console=console)
    click.echo("\nThe demo kept nothing. For a site of your own: mole add URL, then mole run --once")
