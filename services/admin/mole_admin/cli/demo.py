"""`mole demo`."""

import threading
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from mole.errors import MoleError
from mole_admin.cli.shared import console_port_option, load_settings

_QUERIES = ("bridge", "大桥")
_SITE_PORT = 8601


@click.command()
@click.option("--serve", is_flag=True, help="Then stay up with the console, until Ctrl-C.")
@click.option(
    "--site", is_flag=True, help=f"Only serve the site, for the tutorial, on port {_SITE_PORT} or --port."
)
@console_port_option
def demo(serve: bool, site: bool, port: int | None) -> None:
    """Crawl a small bundled site, and search it."""
    from mole.database.engine import Database
    from mole.database.sources import save_sources
    from mole.index import Filter, open_index
    from mole.index.query_parser import parse_query
    from mole.settings import Settings
    from mole.spec.node import Node
    from mole.spec.reader import read_source
    from mole_admin.display import print_hits
    from mole_admin.run.demo_site import demo_sources, serve_demo_site
    from mole_admin.run.pipeline import describe_summary, run_pipeline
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
    with serve_demo_site() as origin, TemporaryDirectory(prefix="mole-demo-") as home:
        # Not from the environment, which may name real servers.
        settings = Settings(home=Path(home), token=load_settings().token if serve else None)
        click.echo(f"Crawling a demo site at {origin}: a feed, list pages, a JSON API and Chinese pages.")
        with Database(settings).transaction() as connection:
            save_sources(connection, [read_source(Node.of(source)) for source in demo_sources(origin)])
        summary, interrupted = run_pipeline(settings, once=True)
        click.echo(describe_summary(summary))
        if interrupted:
            return
        with closing(open_index(settings)) as index:
            for query in _QUERIES:
                click.echo(f"\n$ mole search {query}")
                if not (hits := index.search(Filter(query=parse_query(query)), limit=10)):
                    raise MoleError("the demo found nothing. The lines above say what failed.")
                print_hits(hits, parse_query(query))
        if console:
            click.echo(f"\nOpen {console.url} in a browser. Ctrl-C ends the demo.")
            run_pipeline(settings, once=False, console=console)
    click.echo("\nThe demo kept nothing. For a site of your own: mole add URL, then mole run --once")
