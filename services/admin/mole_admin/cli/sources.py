"""Commands that manage sources."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.units import count_of
from mole_admin.cli.shared import FILE, open_storage, transaction
from mole_admin.cli.trials import show_findings

if TYPE_CHECKING:
    from mole.database.sources import StoredSource
    from mole.spec.model import Source
    from mole_admin.sources.apply import Change

_MOST_REASONS = 1000


@click.command()
@click.argument("url")
@click.option("--name", help="What to call it. By default, its host.")
@click.option("--every", metavar="DURATION", help="How often to poll it, or auto.  [default: 30m]")
@click.option("--rate", metavar="NUMBER", help="The site's requests per second.  [default: 1]")
@click.option("--burst", metavar="NUMBER", help="Requests that may come at once after a pause.  [default: 5]")
@click.option("--concurrency", metavar="NUMBER", help="The site's requests in flight.  [default: 4]")
@click.option(
    "--fetch",
    metavar="BACKEND",
    help="http, browser for a site that scripts build, or external.  [default: http]",
)
@click.option(
    "--read-as",
    metavar="feed|list|page",
    help="page watches the page itself for changes.  [default: what the URL turns out to be]",
)
def add(url: str, **options: str | None) -> None:
    """Subscribe to a feed, a sitemap, or any page that lists items. Or watch one page.

    On a terminal, it then fetches the URL and says what it found.
    """
    from mole_admin.sources.add import check_options, subscribe

    given = {key: value for key, value in options.items() if value is not None}
    wanted = check_options(url, given)
    with transaction() as connection:
        source, outcome = subscribe(connection, wanted, given)
    verb = {"created": "Added", "updated": "Updated", "unchanged": "Already subscribed as"}[outcome]
    click.echo(f"{verb} {source.name}: {source.url}" + ("" if source.enabled is not False else " (paused)"))
    if sys.stdout.isatty() and source.enabled is not False:
        show_findings(source)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option(
    "--prune", is_flag=True, help="Pause the sources, and remove the alerts, that the files do not name."
)
def apply(files: tuple[Path, ...], dry_run: bool, prune: bool) -> None:
    """Create or update sources and alerts from YAML or JSON, or sources from OPML, CSV or a list of URLs.

    The file - is standard input. If anything in any file is wrong, nothing is changed.
    """
    from mole.alerts.reader import read_alerts
    from mole.spec.files import SourceFiles
    from mole_admin.sources.apply_files import apply_files

    given = SourceFiles(files, or_alerts=True)
    alerts = read_alerts(given.alerts or [])
    with transaction(read_only=dry_run) as connection:
        changes, warnings = apply_files(connection, given, alerts, prune=prune, dry_run=dry_run)
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    totals = [_print_changes(noun, own, dry_run) for noun, own in changes.items() if own]
    click.echo(" ".join(totals or ["No alerts."]) + (" Nothing was changed." if dry_run else ""))


def _print_changes(noun: str, changes: list["Change"], dry_run: bool) -> str:
    """Gives a sentence with their totals."""
    would = "would be " if dry_run else ""
    for name, outcome, keys in changes:
        if outcome != "unchanged":
            name = name if noun == "source" else f"{noun} {name}"
            line = f"{name} would be {outcome}" if dry_run else f"{outcome} {name}"
            click.echo(f"{line}: {', '.join(keys)}" if keys else line)
    counts = sorted(Counter(change.outcome for change in changes).items())
    summary = ", ".join(
        f"{count:,} {would if outcome != 'unchanged' else ''}{outcome}" for outcome, count in counts
    )
    return f"{count_of(len(changes), noun)}: {summary}."


@click.command("sources")
@click.option("--json", "as_json", is_flag=True, help="One source per line, as `mole apply` reads it.")
@click.option(
    "--opml", "as_opml", is_flag=True, help="Names, URLs and tags, for a feed reader or `mole apply`."
)
def list_sources(as_json: bool, as_opml: bool) -> None:
    """List the sources."""
    from mole.database.sources import read_sources
    from mole_admin.display import print_table
    from mole_admin.documents.export import write_json_lines
    from mole_admin.status.sources import read_health

    if as_json and as_opml:
        raise click.UsageError("Give --json or --opml, not both.")
    with transaction(read_only=True) as connection:
        rows = read_sources(connection)
        paused = read_health(connection, [row.name for row in rows if not row.enabled][:_MOST_REASONS])
    if as_json:
        write_json_lines((row.to_data() for row in rows), sys.stdout)
    elif as_opml:
        _print_opml([row.source for row in rows if row.source])
    elif rows:
        print_table(("NAME", "STATE", "EVERY", "MODE", "URL"), map(_table_row, rows))
    else:
        click.echo("No sources yet. Add one: mole add URL", err=True)
    for row in rows:
        if row.problem:
            click.echo(f"{row.name}: {row.problem}", err=True)
    for each in (each for each in paused if each.history.polls.gone):
        click.echo(f"{each.stored.name}: paused, since {each.history.polls.gone}", err=True)


def _table_row(row: "StoredSource") -> tuple[str, ...]:
    if not (source := row.source):
        return row.name, "invalid" if row.enabled else "paused", "-", "-", row.url or "-"
    mode = "crawl" if source.crawling else "rules" if source.pages else "automatic"
    return row.name, "active" if row.enabled else "paused", source.how_often, mode, row.url or "-"


def _print_opml(sources: list["Source"]) -> None:
    from mole.spec.lists.opml_writer import fits_opml, write_opml

    fitting = []
    for source in sources:
        if not fits_opml(source):
            why = "its URL holds a secret" if source.url else "it has no URL"
            click.echo(f"warning: {source.name} is left out, since {why}.", err=True)
            continue
        if source.pages or source.crawling:
            click.echo(f"warning: OPML cannot hold the rules of {source.name}. --json can.", err=True)
        fitting.append(source)
    sys.stdout.writelines(f"{line}\n" for line in write_opml(fitting))


@click.command()
@click.argument("name")
def pause(name: str) -> None:
    """Stop fetching for a source. Its queued tasks wait."""
    _set_enabled(name, False)
    click.echo(f"Paused {name}.")


@click.command()
@click.argument("name")
def resume(name: str) -> None:
    """Go on with a paused source."""
    _set_enabled(name, True)
    click.echo(f"Resumed {name}.")


def _set_enabled(name: str, enabled: bool) -> None:
    from mole.database.sources import set_enabled

    with transaction() as connection:
        set_enabled(connection, name, enabled)


@click.command()
@click.argument("name")
@click.option("--purge", is_flag=True, help="Also delete its documents, and forget what it has seen.")
def remove(name: str, purge: bool) -> None:
    """Remove a source. Its documents stay, unless --purge is given."""
    from mole_admin.sources.edit import unsubscribe

    with open_storage() as storage:
        click.echo(unsubscribe(storage, name, purge=purge))
