"""The command that exports documents."""

import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from mole.errors import BadInput
from mole_admin.cli.selection import check_sources, distinct_option, selection_options
from mole_admin.cli.shared import FILE, markdown_option, open_storage

if TYPE_CHECKING:
    from mole.documents import Document
    from mole.index import Filter
    from mole.storage.storage import Storage
    from mole_admin.documents.cursor_file import CursorFile

T = TypeVar("T")


@click.command()
@click.option("--query", metavar="QUERY", help="Only those that match it, as in `mole search`.")
@selection_options
@distinct_option
@markdown_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "warc"]),
    default="jsonl",
    show_default=True,
    help="warc gives the kept responses behind them.",
)
@click.option(
    "--cursor",
    metavar="FILE",
    type=FILE,
    help="Only those new or changed since the last call with this file, which Mole makes and keeps up.",
)
@click.option("--follow", is_flag=True, help="With --cursor: go on as they come, until Ctrl-C.")
def export(
    query: str | None,
    where: "Filter",
    distinct: bool,
    markdown: bool,
    form: str,
    cursor: Path | None,
    follow: bool,
) -> None:
    """Write the documents to stdout."""
    from mole.index.query_parser import parse_query
    from mole_admin.documents.selection import selected_documents, write_documents
    from mole_admin.progress import live_line

    if follow and not cursor:
        raise click.UsageError("--follow needs --cursor FILE.")
    if distinct and form == "warc":
        raise click.UsageError("--distinct needs --format jsonl or csv: a WARC file cannot list copies.")
    if markdown and form == "warc":
        raise click.UsageError("--markdown needs --format jsonl or csv: a WARC file holds only responses.")
    if form == "warc" and sys.stdout.isatty():
        raise BadInput(
            "a WARC file is not for a terminal. Send it to a file: mole export --format warc > pages.warc"
        )
    where = where._replace(query=parse_query(query or ""))
    progress = nullcontext() if sys.stdout.isatty() else live_line()
    with open_storage() as storage, progress as show:
        write = partial(write_documents, storage, form, distinct, markdown, sys.stdout)
        position = _open_cursor(cursor, where, query or "", follow) if cursor else None
        if form == "warc":
            _export_responses(storage, position, where, follow, show)
        elif position:
            with closing(_changes(storage, position, where, follow, distinct)) as changes:
                write(_counted(changes, show, "No document is new or changed.", ()))
        else:
            documents = selected_documents(storage, where)
            if distinct:
                documents = _stories(documents, show)
            write(_counted(documents, show, "There is no document to export.", where.sources))
    sys.stdout.flush()


def _export_responses(
    storage: "Storage",
    cursor: "CursorFile | None",
    where: "Filter",
    follow: bool,
    show: Callable[[str], None] | None,
) -> None:
    from mole_admin.documents.export import deliver_stdout
    from mole_admin.documents.kept_responses import new_responses, selected_responses
    from mole_admin.documents.warc import write_warc

    check_sources(where.sources)
    if cursor:
        responses = new_responses(storage, cursor, where, deliver_stdout, follow=follow)
        if_none = "No kept response is new."
    else:
        responses = selected_responses(storage, where)
        if_none = 'There is no kept response to export. See "keep_pages".'
    write_warc(_counted(responses, show, if_none, (), "responses"), sys.stdout.buffer)


def _open_cursor(path: Path, where: "Filter", query: str, follow: bool) -> "CursorFile":
    from mole_admin.documents.cursor_file import CursorFile

    check_sources(where.sources)
    cursor = CursorFile(path, where.sources, map(str, where.conditions), query)
    for number in (signal.SIGINT, signal.SIGTERM) if follow else ():
        signal.signal(number, lambda *_: sys.exit(0))
    return cursor


def _changes(
    storage: "Storage", cursor: "CursorFile", where: "Filter", follow: bool, distinct: bool
) -> Generator["Document", None, None]:
    from mole_admin.documents.changes import changed_documents
    from mole_admin.documents.export import deliver_stdout

    def stories(changed: Iterable["Document"]) -> Iterator["Document"]:
        from mole_admin.documents.distinct import fold_copies, new_stories

        return new_stories(storage, changed, where) if cursor.position else fold_copies(changed)

    with storage.database.session() as session:
        yield from changed_documents(
            session,
            storage.archive,
            cursor,
            where,
            deliver_stdout,
            follow=follow,
            fold=stories if distinct else iter,
        )


def _stories(documents: Iterable["Document"], show: Callable[[str], None] | None) -> Iterator["Document"]:
    from mole_admin.documents.distinct import fold_copies

    if show:
        show("Looking for copies")
    return fold_copies(documents)


def _counted(
    items: Iterable[T],
    show: Callable[[str], None] | None,
    if_none: str,
    names: tuple[str, ...],
    what: str = "documents",
) -> Iterator[T]:
    count = 0
    for count, item in enumerate(items, 1):
        if show and count % 500 == 0:
            show(f"Exported {count:,} {what}")
        yield item
    if not count:
        check_sources(names)
        click.echo(if_none, err=True)
