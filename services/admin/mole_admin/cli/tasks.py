"""Commands that queue pages again. A running scheduler takes them up at once, or else the next run."""

from typing import TYPE_CHECKING

import click

from mole.units import count_of
from mole_admin.cli.shared import open_database, since_option, transaction

if TYPE_CHECKING:
    from mole.spec.model import Source


@click.command()
@click.argument("name", metavar="[SOURCE]", required=False)
def retry(name: str | None) -> None:
    """Queue the failed tasks again: one source's, or all."""
    from mole.database.sources import read_sources
    from mole_admin.tasks.requeue import retry_failed

    with transaction(read_only=True) as connection:
        stored = [row.source for row in read_sources(connection) if row.source] if name is None else []
    sources = {source.name: source for source in (stored if name is None else [source_with_kind(name, None)])}
    with open_database().session() as session:
        counts = retry_failed(session, sources)
    click.echo(f"Queued {count_of(sum(counts.values()), 'failed task')} again.")
    for each in filter(counts.get, counts):
        warn_if_paused(sources[each])


@click.command()
@click.argument("name", metavar="SOURCE")
@click.option("--page", metavar="KIND", help="Only pages of this kind.")
@since_option
@click.option(
    "--depth", type=click.IntRange(1, 10**9), metavar="N", help='Backfill: only follow "next", for N pages.'
)
def refetch(name: str, page: str | None, since: str | None, depth: int | None) -> None:
    """Fetch finished pages again, after a fix to the rules. Their documents are rewritten in place."""
    from mole_admin.tasks.requeue import refetch_pages

    source = source_with_kind(name, page)
    with open_database().session() as session:
        count = refetch_pages(session, source, page, since, depth)
    if depth:
        click.echo(f"Queued a backfill of {count_of(count, 'list')}, up to {count_of(depth, 'page')} deep.")
    else:
        click.echo(f"Queued {count_of(count, 'page')} again.")
    warn_if_compacted(source)
    warn_if_paused(source)


def source_with_kind(name: str, kind: str | None) -> "Source":
    from mole.database.sources import usable_source
    from mole_admin.sources.kinds import with_kind

    with transaction(read_only=True) as connection:
        return with_kind([usable_source(connection, name)], kind)[0]


def warn_if_compacted(source: "Source") -> None:
    from mole.database.seen_filter import SeenFilter

    with transaction(read_only=True) as connection:
        if SeenFilter(connection, source.name):
            click.echo(
                'warning: the pages that "compact_after" has compacted are never fetched again.', err=True
            )


def warn_if_paused(source: "Source") -> None:
    if not source.enabled:
        click.echo(f"warning: {source.name} is paused, so they wait for: mole resume {source.name}", err=True)
