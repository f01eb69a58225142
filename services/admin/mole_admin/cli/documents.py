"""Commands that read documents."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from typing import TypeVar

import click

from mole_admin.cli.shared import load_settings, since_option, source_option, transaction

T = TypeVar("T")


@click.command()
@click.argument("query", nargs=-1, required=True)
@source_option
@since_option
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="At most this many."
)
@click.option("--json", "as_json", is_flag=True, help="One document per line.")
def search(query: tuple[str, ...], source: str | None, since: str | None, limit: int, as_json: bool) -> None:
    """Search the documents.

    All words must match. For a phrase, let the quotes reach Mole: mole search '"swing bridge"'
    """
    from mole.index import Filter, open_index
    from mole.index.query import parse_query
    from mole_admin.display import print_hits
    from mole_admin.exporting import write_json_lines

    phrases = parse_query(" ".join(query))
    with closing(open_index(load_settings())) as index:
        hits = index.search(phrases, Filter(source, since), limit)
    if as_json:
        write_json_lines(hits, sys.stdout)
    else:
        print_hits(hits, phrases)
    if not hits:
        _say_none("No document matches.", source)


@click.command()
@source_option
@since_option
@click.option("--format", "form", type=click.Choice(["jsonl", "csv"]), default="jsonl", show_default=True)
def export(source: str | None, since: str | None, form: str) -> None:
    """Write the documents to stdout."""
    from mole.index import Filter, open_index
    from mole_admin.exporting import write_csv, write_json_lines
    from mole_admin.progress import live_line

    write = write_csv if form == "csv" else write_json_lines
    progress = nullcontext() if sys.stdout.isatty() else live_line()
    with closing(open_index(load_settings())) as index, progress as show:
        write(_counted(index.scan(Filter(source, since)), show, source), sys.stdout)
    sys.stdout.flush()


def _counted(documents: Iterable[T], show: Callable[[str], None] | None, source: str | None) -> Iterator[T]:
    count = 0
    for count, document in enumerate(documents, 1):
        if show and count % 500 == 0:
            show(f"Exported {count:,} documents")
        yield document
    if not count:
        _say_none("There is no document to export.", source)


def _say_none(message: str, source: str | None) -> None:
    if source:
        from mole.database.sources import check_ever_existed

        with transaction(read_only=True) as connection:
            check_ever_existed(connection, source)
    click.echo(message, err=True)
