"""What `mole demo` does and shows. What it prints of the site is what Mole has stored or sent."""

from contextlib import closing
from typing import TypeVar

import click

from mole.alerts.model import Alert
from mole.database.alerts import save_alert
from mole.database.engine import Database
from mole.database.sources import save_sources
from mole.errors import MoleError
from mole.index import Filter
from mole.index.query_parser import parse_query
from mole.settings import Settings
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.storage.storage import Storage
from mole_admin.cli.versions import print_diff
from mole_admin.display import print_hits, print_lines, print_table
from mole_admin.documents.lookup import find_document
from mole_admin.documents.versions import versions_to_compare
from mole_admin.run.demo_site import DemoSite, demo_sources
from mole_admin.run.pipeline import describe_summary, run_pipeline

_ALERT_QUERY = "dredging OR fares"
_WIDTH = 100

_T = TypeVar("_T")


def show_tour(settings: Settings, site: DemoSite, origin: str) -> bool:
    """Says whether it came to its end, which a signal prevents."""
    click.echo(f"Mole follows a small invented site at {origin}.")
    with Database(settings).transaction() as connection:
        save_sources(connection, [read_source(Node.of(source)) for source in demo_sources(origin)])
    if not _run(settings):
        return False
    with closing(Storage.of(settings)) as storage:
        _heading("A list page, read with no rules")
        click.echo(f"From {origin}/notices/, and from each item's own page:")
        notices = _needed(storage.index.search(Filter(sources=("council",)), 10, sort="newest"))
        rows = (((each.published_at or "")[:10], each.title, each.text) for each in notices)
        print_table(["DATE", "TITLE", "TEXT"], rows, within=_WIDTH)

        _heading("One search over a feed, a JSON API and Chinese pages")
        _search(storage, "swing")
        _search(storage, "大桥")

    _heading("The site adds a PDF to its list, and raises a fare")
    alert = Alert("harbour", _ALERT_QUERY, when=("new", "changed"), to=(f"{origin}/hook",))
    with Database(settings).transaction() as connection:
        save_alert(connection, alert)
    site.publish_news()
    if not _run(settings):
        return False
    with closing(Storage.of(settings)) as storage:
        _heading("A word inside the PDF")
        _search(storage, "dredging")

        _heading("What changed on a watched page")
        fares = f"{origin}/fares"
        click.echo(f"$ mole diff {fares}")
        print_diff(*versions_to_compare(storage.archive, find_document(storage, fares), None, None))

    _heading(f'What an alert for "{alert.query}" sent to its webhook')
    for event in _needed(site.events):
        document = event["document"]
        click.echo(f"{event['type']}: {document['title']}  {document['url']}")
        print_lines(filter(None, (event["diff"] or document["text"]).splitlines()), indent=3)
    return True


def _heading(text: str) -> None:
    click.secho(f"\n== {text}", fg="cyan", bold=True)


def _run(settings: Settings) -> bool:
    click.echo("$ mole run --once")
    summary, interrupted = run_pipeline(settings, once=True)
    click.echo(describe_summary(summary))
    return not interrupted


def _search(storage: Storage, words: str) -> None:
    click.echo(f"$ mole search {words}")
    query = parse_query(words)
    print_hits(_needed(storage.index.search(Filter(query=query), limit=10)), query)


def _needed(found: list[_T]) -> list[_T]:
    if not found:
        raise MoleError("the demo found nothing. The lines above say what failed.")
    return found
