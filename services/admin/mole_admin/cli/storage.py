"""Commands that work on the archive as a whole."""

import sys
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from mole.units import count_of
from mole_admin.cli.shared import load_settings, open_database, open_storage, read_moment, transaction

if TYPE_CHECKING:
    from mole.storage.repair import Differences
    from mole.storage.storage import Progress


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

    open_database()  # for its warning, if this may be the wrong one
    with progress_line() as progress:
        problems, lines = _repair(progress) if repair else _compare(progress)
    click.echo("\n".join([*lines, *problems]))
    if problems:
        sys.exit(1)


def _compare(progress: "Progress") -> tuple[list[str], list[str]]:
    from mole.index import DamagedIndex
    from mole.storage.health import archive_problem, index_state_problem
    from mole.storage.repair import compare_index

    advice = "To mend it: mole verify --repair"
    with open_storage() as storage:
        try:
            if problem := archive_problem(storage) or index_state_problem(storage):
                return [f"{_sentence(problem)} {advice}"], []
            storage.index.check()
            found = compare_index(storage, progress)
        except DamagedIndex as damage:
            return [f"{_sentence(str(damage))} {advice}"], []
    if summary := _summary(found):
        return [
            f"Of {count_of(found.compared, 'document')}, the index has {summary}. {advice}"
        ], found.examples
    return [], [f"The index matches the archive: {count_of(found.compared, 'document')}."]


def _repair(progress: "Progress") -> tuple[list[str], list[str]]:
    from mole.archive.archive import Archive
    from mole.storage.health import archive_problem
    from mole.storage.repair import repair_index
    from mole.storage.storage import Storage, alone_with_the_index

    settings = load_settings()
    storage = replace(Storage.of(settings), archive=Archive(settings, replaces_a_lost_one=True))
    with closing(storage), alone_with_the_index(storage):
        found = repair_index(storage, progress, may_move=True)
        lacking = archive_problem(storage)
    problems = (
        [f"{_sentence(lacking)} Restore a backup, or fetch them: mole refetch SOURCE"] if lacking else []
    )
    if found.refused:
        problems.append(f"{count_of(found.refused, 'document')} could not be written: {found.refusal}")
    mended = [f"Mended the index, which had {summary}."] if (summary := _summary(found)) else []
    matches = [f"The index matches the archive: {count_of(found.compared, 'document')}."]
    return problems, mended + ([] if found.refused else matches)


def _summary(found: "Differences") -> str:
    counts = {"missing": found.missing, "different": found.changed, "too many": found.surplus}
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
