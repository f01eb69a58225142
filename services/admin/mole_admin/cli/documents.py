"""Commands that read or delete documents."""

import re
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from mole.errors import BadInput, MoleError, naming
from mole.units import count_of
from mole_admin.cli.shared import (
    FILE,
    changed_since_option,
    open_storage,
    read_moment,
    since_option,
    source_option,
    transaction,
)

if TYPE_CHECKING:
    from mole.documents import Document
    from mole.index import Filter
    from mole.index.conditions import Condition
    from mole.storage.storage import Storage
    from mole_admin.documents.cursor_file import CursorFile

T = TypeVar("T")


def _read_conditions(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> tuple["Condition", ...]:
    from mole.index.conditions import parse_conditions

    with naming("--where"):
        return parse_conditions(texts)


_where_option = click.option(
    "--where",
    "conditions",
    metavar="CONDITION",
    multiple=True,
    callback=_read_conditions,
    help="Only those with such a value: 'price>=10' or tag=news. Can be repeated.",
)


@click.command()
@click.argument("query", nargs=-1)
@source_option
@since_option
@changed_since_option
@_where_option
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="At most this many."
)
@click.option("--json", "as_json", is_flag=True, help="One document per line.")
def search(
    query: tuple[str, ...],
    sources: tuple[str, ...],
    since: str | None,
    changed_since: str | None,
    conditions: tuple["Condition", ...],
    limit: int,
    as_json: bool,
) -> None:
    """Search the documents.

    All words must match. For a phrase, let the quotes reach Mole: mole search '"swing bridge"'

    With --where or --changed-since and no QUERY, it lists the newest.
    """
    from mole.index.query import parse_query
    from mole_admin.display import print_hits
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.search import find_documents

    if not (query or conditions or changed_since):
        raise click.UsageError("Say what to search for, with a QUERY, --where or --changed-since.")
    text = " ".join(query)
    where = _selection(sources, since, changed_since, conditions)
    with open_storage() as storage:
        _warn_of_the_index(storage)
        has_a_question = conditions or changed_since or text.strip()
        hits = find_documents(storage, text, where, limit) if has_a_question else []
    if as_json:
        write_json_lines(hits, sys.stdout)
    else:
        print_hits(hits, parse_query(text))
    if not hits:
        _check_sources(sources)
        click.echo("No document matches.", err=True)


@click.command()
@source_option
@since_option
@changed_since_option
@_where_option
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
    sources: tuple[str, ...],
    since: str | None,
    changed_since: str | None,
    conditions: tuple["Condition", ...],
    form: str,
    cursor: Path | None,
    follow: bool,
) -> None:
    """Write the documents to stdout."""
    from mole_admin.documents.export import write_csv, write_json_lines
    from mole_admin.progress import live_line

    if follow and not cursor:
        raise click.UsageError("--follow needs --cursor FILE.")
    if form == "warc" and sys.stdout.isatty():
        raise BadInput(
            "a WARC file is not for a terminal. Send it to a file: mole export --format warc > pages.warc"
        )
    write = write_csv if form == "csv" else write_json_lines
    where = _selection(sources, since, changed_since, conditions)
    progress = nullcontext() if sys.stdout.isatty() else live_line()
    with open_storage() as storage, progress as show:
        position = _open_cursor(cursor, where, follow) if cursor else None
        if form == "warc":
            _export_responses(storage, position, where, follow, show)
        elif position:
            with closing(_changes(storage, position, where, follow)) as changes:
                write(_counted(changes, show, "No document is new or changed.", ()), sys.stdout)
        else:
            write(
                _counted(_selected(storage, where), show, "There is no document to export.", sources),
                sys.stdout,
            )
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

    _check_sources(where.sources)
    if cursor:
        responses = new_responses(storage, cursor, where, deliver_stdout, follow=follow)
        if_none = "No kept response is new."
    else:
        responses = selected_responses(storage, where)
        if_none = 'There is no kept response to export. See "keep_pages".'
    write_warc(_counted(responses, show, if_none, (), "responses"), sys.stdout.buffer)


def _open_cursor(path: Path, where: "Filter", follow: bool) -> "CursorFile":
    from mole_admin.documents.cursor_file import CursorFile

    _check_sources(where.sources)
    cursor = CursorFile(path, where.sources, map(str, where.conditions))
    for number in (signal.SIGINT, signal.SIGTERM) if follow else ():
        signal.signal(number, lambda *_: sys.exit(0))
    return cursor


def _changes(
    storage: "Storage", cursor: "CursorFile", where: "Filter", follow: bool
) -> Generator["Document", None, None]:
    from mole_admin.documents.changes import changed_documents
    from mole_admin.documents.export import deliver_stdout

    with storage.database.session() as session:
        yield from changed_documents(session, storage.archive, cursor, where, deliver_stdout, follow=follow)


@click.command()
@source_option
@click.option(
    "--before", metavar="TIME", callback=read_moment, help="Only those first seen before: 7d or 2024-03-05."
)
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this one. Can be repeated.")
@click.option("--dry-run", is_flag=True, help="List them, and delete nothing.")
def delete(sources: tuple[str, ...], before: str | None, ids: tuple[str, ...], dry_run: bool) -> None:
    """Delete documents, with their versions and kept responses. They stay seen, and do not come back."""
    from mole.index import Filter
    from mole_admin.documents.delete import delete_matching, matching_documents

    if not (sources or before or ids):
        raise click.UsageError("Say which documents, with --source, --before or --id.")
    for each in ids:
        if not re.fullmatch(r"[0-9a-fA-F]{32}", each):
            raise BadInput(f'--id: "{each}" is not the id of a document, which is 32 hexadecimal digits.')
    _check_sources(sources)
    where = Filter(sources, before=before)
    with open_storage() as storage:
        if not dry_run:
            click.echo(f"Deleted {count_of(delete_matching(storage, where, ids), 'document')}.")
            return
        count = 0
        for document in matching_documents(storage, where, ids):
            click.echo(f"{document.id}  {document.first_seen}  {document.title or document.url or ''}")
            count += 1
        click.echo(f"Would delete {count_of(count, 'document')}. Nothing was changed.")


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
        _check_sources(names)
        click.echo(if_none, err=True)


def _warn_of_the_index(storage: "Storage") -> None:
    from mole.storage.health import index_problem

    if problem := index_problem(storage):
        click.echo(f"warning: {problem}, so hits may be missing. To mend it: mole verify --repair", err=True)


def _selected(storage: "Storage", where: "Filter") -> Iterator["Document"]:
    """The index can answer a condition without reading every document."""
    from mole.storage.health import index_problem

    with suppress(MoleError):
        if where.conditions and not index_problem(storage):
            return storage.index.scan(where)
    return storage.archive.scan(where)


def _selection(
    sources: tuple[str, ...],
    since: str | None,
    changed_since: str | None,
    conditions: tuple["Condition", ...],
) -> "Filter":
    from mole.index import Filter

    # One name is checked only if it finds nothing. Among several, the others' documents would hide a typo.
    if len(sources) > 1:
        _check_sources(sources)
    return Filter(sources, since, conditions=conditions, changed_since=changed_since)


def _check_sources(names: tuple[str, ...]) -> None:
    if names:
        from mole.database.sources import check_ever_existed

        with transaction(read_only=True) as connection:
            check_ever_existed(connection, *names)
