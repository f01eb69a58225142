"""Commands that show one document: a version, its history, and what has changed."""

import sys
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput
from mole.text import printable
from mole_admin.cli.shared import open_storage

if TYPE_CHECKING:
    from mole.documents import Document
    from mole_admin.documents.versions import KeptBody

_COLOURS = {"removed": "red", "added": "green"}

_document_argument = click.argument("id_or_url", metavar="ID|URL")


@click.command()
@_document_argument
@click.option("--version", "number", type=int, metavar="N", help="That version.  [default: the latest]")
@click.option("--json", "as_json", is_flag=True, help="As one line of JSON.")
@click.option("--markdown", is_flag=True, help="As Markdown.")
@click.option("--raw", is_flag=True, help="The body of the response that it was read from.")
@click.option("--part", type=int, metavar="N", help="With --raw: only that one of several responses.")
def show(
    id_or_url: str, number: int | None, as_json: bool, markdown: bool, raw: bool, part: int | None
) -> None:
    """Print one document."""
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.formats import as_markdown, as_plain_text
    from mole_admin.documents.lookup import find_document
    from mole_admin.documents.structured_text import structured_text
    from mole_admin.documents.versions import kept_bodies, read_version

    if as_json + markdown + raw > 1:
        raise click.UsageError("Choose one of --json, --markdown and --raw.")
    if part is not None and not raw:
        raise click.UsageError("--part needs --raw.")
    with open_storage() as storage:
        version = read_version(storage.archive, find_document(storage, id_or_url), number)
        bodies = kept_bodies(storage.archive, version, part) if raw else []
        body = structured_text(storage, version.document) if markdown else None
    if raw:
        _print_bodies(bodies)
    elif as_json:
        write_json_lines([version.document], sys.stdout)
    else:
        click.echo(as_markdown(version.document, body) if markdown else as_plain_text(version.document))


@click.command()
@_document_argument
@click.option("--json", "as_json", is_flag=True, help="One whole document per line.")
def history(id_or_url: str, as_json: bool) -> None:
    """List a document's versions, oldest first."""
    from mole_admin.display import print_table
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.lookup import find_document
    from mole_admin.documents.versions import with_changes

    with open_storage() as storage:
        versions = storage.archive.history(bytes.fromhex(find_document(storage, id_or_url).id))
        if as_json:
            write_json_lines((version.document for version in versions), sys.stdout)
            return
        rows = (
            (str(each.version), each.changed_at, (each.title or "")[:60], changes)
            for each, changes in with_changes(versions)
        )
        print_table(["VERSION", "CHANGED AT", "TITLE", "CHANGES"], rows)


@click.command()
@_document_argument
@click.option("--from", "old", type=int, metavar="N", help="The old version.  [default: the one before --to]")
@click.option("--to", "new", type=int, metavar="N", help="The new version.  [default: the latest]")
def diff(id_or_url: str, old: int | None, new: int | None) -> None:
    """Show what has changed in a document's fields and text.

    Words are marked as [-removed-] and {+added+}.
    """
    from mole_admin.documents.lookup import find_document
    from mole_admin.documents.versions import versions_to_compare

    with open_storage() as storage:
        before, after = versions_to_compare(storage.archive, find_document(storage, id_or_url), old, new)
    print_diff(before, after)


def print_diff(before: "Document", after: "Document") -> None:
    from mole.diff.documents import compare_documents, format_diff

    heading = (
        f"Version {before.version} ({before.changed_at}) to version {after.version} ({after.changed_at})"
    )
    click.secho(f"{heading}\n", bold=True)
    click.echo(format_diff(compare_documents(before, after), _coloured) or "They do not differ.")


def _coloured(text: str, kind: str) -> str:
    return click.style(text, fg=_COLOURS[kind]) if kind in _COLOURS else text


def _print_bodies(bodies: list["KeptBody"]) -> None:
    """A terminal would obey a page's escape sequences, so it gets only text."""
    from mole.decoding import decode, is_binary

    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(body.content for body in bodies)
        sys.stdout.buffer.flush()
    elif any(is_binary(body.content, body.content_type) for body in bodies):
        raise BadInput("the response is not text. Send it to a file or a pipe.")
    else:
        for url, content_type, content in bodies:
            click.echo(printable(decode(content, content_type, url=url).text))
    if len(bodies) > 1:
        click.echo(f"These are {len(bodies)} responses, end to end. For one of them, add --part N.", err=True)
