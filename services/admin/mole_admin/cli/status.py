"""`mole status`."""

import sys
import time
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mole.text import one_line
from mole.units import rough_duration
from mole_admin.cli.shared import open_database

if TYPE_CHECKING:
    from mole_admin.status import Status


@click.command()
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
@click.option("--check", is_flag=True, help="Exit 1 if a source or a stage is flagged.")
def status(as_json: bool, check: bool) -> None:
    """Show the health of each stage and source."""
    from mole.sqlite_files import disk_is_full
    from mole_admin.exporting import write_json_lines
    from mole_admin.status import read_status

    database = open_database()
    with database.transaction(read_only=True) as connection:
        full = bool(database.path and disk_is_full(database.path))
        report = read_status(connection, time.time(), disk_is_full=full)
    if as_json:
        write_json_lines([report], sys.stdout)
    else:
        _print(report)
    if check and not report.ok:
        sys.exit(1)


def _print(report: "Status") -> None:
    from mole_admin.display import print_table

    print_table(
        ("STAGE", "RUNNING", "WAITING"), ((each.name, each.workers, each.waiting) for each in report.stages)
    )
    click.echo()
    if report.sources:
        print_table(
            ("SOURCE", "STATE", "POLLED", "DOCUMENTS", "PENDING", "RETRYING", "FAILED"),
            (
                (
                    source.name,
                    "flagged" if source.problem else "ok" if source.enabled else "paused",
                    _ago(source.polled_at),
                    *(source.documents, source.pending, source.retrying, source.failed),
                )
                for source in report.sources
            ),
        )
    else:
        click.echo("No sources yet. Add one: mole add URL")
    notes = [f"! {stage.name}: {stage.problem}" for stage in report.stages if stage.problem]
    notes += [f"! {source.name}: {source.problem}" for source in report.sources if source.problem]
    notes += [
        f"{each.name}, last failure: {each.last_failure}" for each in report.sources if each.last_failure
    ]
    if notes:
        click.echo("\n" + "\n".join(map(one_line, notes)))


def _ago(moment: str | None) -> str:
    return (
        f"{rough_duration(time.time() - datetime.fromisoformat(moment).timestamp())} ago"
        if moment
        else "never"
    )
