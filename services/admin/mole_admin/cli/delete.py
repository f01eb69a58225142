"""The command that deletes documents."""

import click

from mole.units import count_of
from mole_admin.cli.selection import before_option, check_sources
from mole_admin.cli.shared import open_storage, source_option


@click.command()
@source_option
@before_option
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this one. Can be repeated.")
@click.option("--dry-run", is_flag=True, help="List them, and delete nothing.")
def delete(sources: tuple[str, ...], before: str | None, ids: tuple[str, ...], dry_run: bool) -> None:
    """Delete documents, with their versions and kept responses. They stay seen, and do not come back."""
    from mole.index import Filter
    from mole_admin.documents.delete import check_ids, delete_matching, matching_documents

    if not (sources or before or ids):
        raise click.UsageError("Say which documents, with --source, --before or --id.")
    check_ids(ids, "--id")
    check_sources(sources)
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
