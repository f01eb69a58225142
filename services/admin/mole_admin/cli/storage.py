"""Commands that work on the archive as a whole."""

import sys

import click

from mole.text import one_line
from mole.units import count_of
from mole_admin.cli.shared import load_settings, open_database, open_storage, read_moment, transaction


@click.command()
@click.argument("name", metavar="SOURCE")
@click.option(
    "--since", metavar="TIME", callback=read_moment, help="Only those fetched since: 2h, 7d or 2024-03-05."
)
@click.option("--dry-run", is_flag=True, help="Count them, and queue nothing.")
def reread(name: str, since: str | None, dry_run: bool) -> None:
    """Read a source's kept pages and lists again, by today's rules.

    No known item is fetched again. `mole run` does the work.
    """
    from mole.database.sources import usable_source
    from mole_admin.tasks.reread import describe_reread, reread_source

    with transaction(read_only=True) as connection:
        source = usable_source(connection, name)
    with open_storage() as storage:
        queued = reread_source(storage, source, since, dry_run=dry_run)
    click.echo(describe_reread(name, queued, dry_run=dry_run))


@click.command()
@click.option("--repair", is_flag=True, help="Mend the index, or build it here, from the archive.")
def verify(repair: bool) -> None:
    """Compare the index with the archive, and exit 1 if they differ."""
    from mole_admin.progress import progress_line
    from mole_admin.status import verification

    open_database()  # for its warning, if this may be the wrong one
    with progress_line() as progress:
        found = (verification.repair if repair else verification.verify)(load_settings(), progress)
    counts = {"missing": found.missing, "different": found.different, "too many": found.surplus}
    if summary := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        for example in [] if repair else found.examples:
            click.echo(one_line(example))
        click.echo(f"Documents {'that were mended ' * repair}in the index: {summary}.")
    if not found.problem:
        click.echo(f"The index matches the archive: {count_of(found.documents, 'document')}.")
        return
    advice = "" if repair else " To mend it: mole verify --repair"
    click.echo(f"{found.problem[0].upper()}{found.problem[1:]}.{advice}")
    sys.exit(1)
