"""Commands that queue pages. A running scheduler takes them up at once, or else the next run."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import chain, islice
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
@click.option("--shard", metavar="I/N", help="Keep only the share of machine I, of N that get the same list.")
@click.option("--salt", metavar="TEXT", help="Reshuffles the shares. All N machines must be given the same.")
@click.option("--replace", is_flag=True, help="First drop what was submitted and is yet to be fetched.")
@click.option(
    "--skip",
    "exports",
    metavar="EXPORT",
    type=FILE,
    multiple=True,
    help="Leave out the pages in this file, from `mole export`. Can be repeated.",
)
def submit(
    name: str,
    urls: tuple[str, ...],
    path: Path | None,
    page: str | None,
    force: bool,
    shard: str | None,
    salt: str | None,
    replace: bool,
    exports: tuple[Path, ...],
) -> None:
    """Queue pages whose URLs you know.

    A bad line is reported, the others are queued, and the exit code is 2.
    """
    from mole.database.commands import withdraw_submissions
    from mole.requests.page_request import PageRequest
    from mole_admin.progress import live_line
    from mole_admin.sources.kinds import kind_to_submit
    from mole_admin.tasks.exported_pages import ExportedPages
    from mole_admin.tasks.shards import Shard
    from mole_admin.tasks.submit import Counts, check_submittable, submit_urls
    from mole_admin.tasks.url_list import numbered_entries, open_lines, url_in

    if not (urls or path or replace):
        raise click.UsageError("Give some URLs, or --file.")
    if salt is not None and shard is None:
        raise click.UsageError("--salt needs --shard I/N.")
    if [path, *exports].count(Path("-")) > 1:
        raise click.UsageError("Only one of the files can be standard input.")
    for url in urls:
        if "://" not in url and os.path.isfile(url):  # noqa: PTH113 (Path raises on a long name)
            if exports:
                raise BadInput(f'"{url}" is a file. Give each export its own option: --skip {url}')
            raise BadInput(f'"{url}" is a file. To submit the URLs in it: --file {url}')
    share = None if shard is None else Shard.parse(shard, salt or "")
    source = _source_with_kind(name, page)
    kind, counts = kind_to_submit(source, page), Counts()
    check_submittable(source, kind)
    left_out = Counter(dict.fromkeys(("in other shards", "skipped", "bad"), 0))

    def good_urls(entries: Iterable[tuple[int, str]], place: str) -> Iterator[str]:
        for number, entry in entries:
            try:
                url = url_in(entry)
            except BadInput as error:
                left_out["bad"] += 1
                click.echo(one_line(f"mole: {place}{number}: {error}")[:500], err=True)
                continue
            if share and not share.has(url):
                left_out["in other shards"] += 1
            elif exports and exported.has(url):
                left_out["skipped"] += 1
            else:
                yield url

    with (
        open_lines(path) if path else nullcontext() as file,
        closing(ExportedPages(PageRequest(source, kind))) as exported,
        open_database().session() as session,
        live_line() as show,
    ):
        for export in exports:
            if not exported.read(export):
                click.echo(f"warning: --skip {export} holds no page.", err=True)
        listed = good_urls(numbered_entries(file), f"{path}:") if file else ()
        given = chain(good_urls(enumerate(urls, 1), "URL "), listed)
        first = list(islice(given, 1))
        if replace and not first and 0 < left_out["bad"] == left_out.total():
            raise BadInput("the list holds no good URL, so nothing was dropped.")
        if replace:
            click.echo(f"Dropped {count_of(withdraw_submissions(session, source.name), 'queued page')}.")
        for counts in submit_urls(session, source, kind, chain(first, given), force=force):
            if show:
                show(f"Read {counts.total() + left_out.total():,} URLs")
    others = {
        "already seen": counts["seen"],
        "deleted earlier": counts["deleted"],
        "repeated": counts["repeated"],
    }
    queued = f"Queued {count_of(counts['queued'], 'page')}" + (f' as "{kind}"' if source.pages else "")
    labelled = (f"{count:,} {label}" for label, count in (others | left_out).items() if count)
    if urls or path:
        click.echo(", ".join([queued, *labelled]) + ".")
        _warn_if_paused(source)
    if force and counts["seen"]:
        _warn_if_compacted(source)
    sys.exit(BadInput.exit_code if left_out["bad"] else 0)


@click.command()
@click.argument("name", metavar="[SOURCE]", required=False)
def retry(name: str | None) -> None:
    """Queue the failed tasks again: one source's, or all."""
    from mole.database.sources import read_sources
    from mole_admin.tasks.requeue import retry_failed

    if name is None:
        with transaction(read_only=True) as connection:
            sources = {row.name: row.source for row in read_sources(connection) if row.source}
    else:
        sources = {name: _source_with_kind(name, None)}
    with open_database().session() as session:
        counts = retry_failed(session, sources)
    click.echo(f"Queued {count_of(sum(counts.values()), 'failed task')} again.")
    for each in filter(counts.get, counts):
        _warn_if_paused(sources[each])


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

    source = _source_with_kind(name, page)
    with open_database().session() as session:
        count = refetch_pages(session, source, page, since, depth)
    if depth:
        click.echo(f"Queued a backfill of {count_of(count, 'list')}, up to {count_of(depth, 'page')} deep.")
    else:
        click.echo(f"Queued {count_of(count, 'page')} again.")
    _warn_if_compacted(source)
    _warn_if_paused(source)


def _source_with_kind(name: str, kind: str | None) -> "Source":
    from mole.database.sources import usable_source
    from mole_admin.sources.kinds import with_kind

    with transaction(read_only=True) as connection:
        return with_kind([usable_source(connection, name)], kind)[0]


def _warn_if_compacted(source: "Source") -> None:
    from mole.database.seen_filter import SeenFilter

    with transaction(read_only=True) as connection:
        if SeenFilter(connection, source.name):
            click.echo(
                'warning: the pages that "compact_after" has compacted are never fetched again.', err=True
            )


def _warn_if_paused(source: "Source") -> None:
    if not source.enabled:
        click.echo(f"warning: {source.name} is paused, so they wait for: mole resume {source.name}", err=True)
