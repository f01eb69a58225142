"""Commands that queue pages. A running scheduler takes them up at once, and otherwise the next run does."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput
from mole.text import one_line
from mole.units import count_of
from mole_admin.cli.shared import FILE, open_database, since_option, transaction

if TYPE_CHECKING:
    from mole.spec.model import Source


@click.command()
@click.argument("name", metavar="SOURCE")
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option(
    "--file", "path", metavar="FILE", type=FILE, help="A URL on each line, or CSV. - is standard input."
)
@click.option("--page", metavar="KIND", help="The kind that reads them. By default, the first.")
@click.option("--force", is_flag=True, help="Also fetch those that are already seen.")
def submit(name: str, urls: tuple[str, ...], path: Path | None, page: str | None, force: bool) -> None:
    """Queue pages whose URLs you know.

    A bad line is reported, the others are queued, and the exit code is 2.
    """
    from mole_admin.kinds import kind_to_submit
    from mole_admin.progress import live_line
    from mole_admin.submitting import Counts, submit_urls
    from mole_admin.url_lines import numbered_entries, open_lines

    if not (urls or path):
        raise click.UsageError("Give some URLs, or --file.")
    for url in urls:
        if "://" not in url and os.path.isfile(url):  # noqa: PTH113 (Path raises on a long name)
            raise BadInput(f'"{url}" is a file. To submit the URLs in it: --file {url}')
    source = _source(name, page)
    kind, counts, good = kind_to_submit(source, page), Counts(), _GoodUrls()
    with (
        open_lines(path) if path else nullcontext() as file,
        open_database().session() as session,
        live_line() as show,
    ):
        listed = good.among(numbered_entries(file), f"{path}:") if file else ()
        given = chain(good.among(enumerate(urls, 1), "URL "), listed)
        for counts in submit_urls(session, source, kind, given, force=force):
            if show:
                show(f"Read {counts.total():,} URLs")
    others = {
        "already seen": counts["seen"],
        "deleted earlier": counts["deleted"],
        "repeated": counts["repeated"],
        "bad": good.refused,
    }
    queued = f"Queued {count_of(counts['queued'], 'page')}" + (f' as "{kind}"' if source.pages else "")
    click.echo(", ".join([queued, *(f"{count:,} {label}" for label, count in others.items() if count)]) + ".")
    _say_if_paused(source)
    sys.exit(BadInput.exit_code if good.refused else 0)


class _GoodUrls:
    refused = 0

    def among(self, entries: Iterable[tuple[int, str]], place: str) -> Iterator[str]:
        from mole_admin.url_lines import url_in

        for number, entry in entries:
            try:
                yield url_in(entry)
            except BadInput as error:
                self.refused += 1
                click.echo(one_line(f"mole: {place}{number}: {error}")[:500], err=True)


@click.command()
@click.argument("name", metavar="[SOURCE]", required=False)
def retry(name: str | None) -> None:
    """Queue the failed tasks again: one source's, or all."""
    from mole.database.sources import read_sources
    from mole_admin.requeuing import retry_failed

    with transaction(read_only=True) as connection:
        stored = [row.source for row in read_sources(connection) if row.source] if name is None else []
    sources = {source.name: source for source in (stored if name is None else [_source(name, None)])}
    with open_database().session() as session:
        counts = retry_failed(session, sources)
    click.echo(f"Queued {count_of(sum(counts.values()), 'failed task')} again.")
    for each in filter(counts.get, counts):
        _say_if_paused(sources[each])


@click.command()
@click.argument("name", metavar="SOURCE")
@click.option("--page", metavar="KIND", help="Only pages of this kind.")
@since_option
@click.option(
    "--depth", type=click.IntRange(1, 10**9), metavar="N", help='Backfill: only follow "next", for N pages.'
)
def refetch(name: str, page: str | None, since: str | None, depth: int | None) -> None:
    """Fetch finished pages again, after a fix to the rules. Their documents are rewritten in place."""
    from mole_admin import requeuing

    source = _source(name, page)
    with open_database().session() as session:
        count = requeuing.refetch(session, source, page, since, depth)
    if depth:
        click.echo(f"Queued a backfill of {count_of(count, 'list')}, up to {count_of(depth, 'page')} deep.")
    else:
        click.echo(f"Queued {count_of(count, 'page')} again.")
    _say_if_paused(source)


def _source(name: str, kind: str | None) -> "Source":
    from mole.database.sources import usable_source
    from mole_admin.kinds import with_kind

    with transaction(read_only=True) as connection:
        return with_kind([usable_source(connection, name)], kind)[0]


def _say_if_paused(source: "Source") -> None:
    if not source.enabled:
        click.echo(f"warning: {source.name} is paused, so they wait for: mole resume {source.name}", err=True)
