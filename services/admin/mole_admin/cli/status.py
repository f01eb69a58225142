"""Commands that report on the crawl: `status` and `why`, and `dismiss` for its alarms."""

import shlex
import sys
import time
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mole.text import one_line
from mole.units import count_of, rough_duration
from mole_admin.cli.shared import load_settings, open_database, open_storage, transaction

if TYPE_CHECKING:
    from mole_admin.status.sources import SourceStatus
    from mole_admin.status.status import Status


@click.command()
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
@click.option("--check", is_flag=True, help="Exit 1 if anything is flagged.")
def status(as_json: bool, check: bool) -> None:
    """Show the health of each stage and source."""
    from mole_admin.documents.export import write_json_lines
    from mole_admin.status.status import current_status

    report, _ = current_status(open_database())
    if as_json:
        write_json_lines([report], sys.stdout)
    else:
        _print(report)
    if check and not report.ok:
        sys.exit(1)


@click.command()
@click.argument("url")
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
def why(url: str, as_json: bool) -> None:
    """Tell what happened to a URL: who found it, what was decided, and its document."""
    from mole_admin.documents.export import write_json_lines
    from mole_admin.tasks.why import explain_url

    with open_storage() as storage, transaction(read_only=True) as connection:
        story = explain_url(connection, storage.archive, url, load_settings().user_agent, time.time())
    if as_json:
        write_json_lines([story], sys.stdout)
        return
    click.secho(story.url, bold=True)
    for task in story.tasks:
        click.echo("\n" + one_line(f"{task.source}, as {task.kind}: {task.state}"))
        for line in task.explanation:
            click.echo(f"   {one_line(line)}")
    if story.notes:
        click.echo("\n" + "\n".join(map(one_line, story.notes)))


@click.command()
@click.argument("name")
def dismiss(name: str) -> None:
    """End a source's drift alarms: what its rules match now is as it should be."""
    from mole.database.sources import dismiss_alarms
    from mole_admin.status.sources import read_health

    with transaction() as connection:
        alarms = [alarm for each in read_health(connection, [name]) for alarm in each.status.alarms]
        dismiss_alarms(connection, name)
    click.echo(f"Dismissed {count_of(len(alarms), 'alarm')}.")


def _advice(source: "SourceStatus") -> str:
    if (source.repair and source.repair.confirmed) or not source.alarms:
        return ""
    page = source.alarms[0].page
    options = ["--page", page, "--url", source.alarms[0].sample_url] if page else []
    return f". See: {shlex.join(['mole', 'try', source.name, *options])}"


def _print(report: "Status") -> None:
    from mole_admin.display import print_lines, print_table
    from mole_admin.status.repairs import change_lines

    print_table(
        ("STAGE", "RUNNING", "WAITING"), ((each.name, each.workers, each.waiting) for each in report.stages)
    )
    click.echo()
    if report.sources:
        header = "SOURCE", "STATE", "POLLED", "DOCUMENTS", "PENDING", "RETRYING", "FAILED", "DONE IN"
        print_table(header, map(_table_row, report.sources))
    else:
        click.echo("No sources yet. Add one: mole add URL")
    notes = [f"! {stage.name}: {stage.problem}" for stage in report.stages if stage.problem]
    stores = {"archive": report.archive_problem, "index": report.index_problem}
    notes += [f"! {name}: {problem}" for name, problem in stores.items() if problem]
    notes += [
        f"! {source.name}: {source.problem}{_advice(source)}" for source in report.sources if source.problem
    ]
    notes += [
        f"{each.name}, last failure: {each.last_failure}" for each in report.sources if each.last_failure
    ]
    notes += [f"{source.name}: {note}" for source in report.sources for note in source.notes]
    if notes:
        click.echo("\n" + "\n".join(map(one_line, notes)))
    for source in report.sources:
        if source.repair:
            command = shlex.join(["mole", "repair", source.name, "--apply"])
            advice = "To accept it" if source.repair.confirmed else "It is a guess. If its examples are right"
            click.echo("\n" + one_line(f"{source.name}: a repair is proposed. {advice}: {command}"))
            print_lines([*change_lines(source.repair.changes), *source.repair.notes], indent=3)


def _table_row(source: "SourceStatus") -> tuple[object, ...]:
    polled = "never"
    if source.polled_at:
        polled = f"{rough_duration(time.time() - datetime.fromisoformat(source.polled_at).timestamp())} ago"
    left = "-" if source.eta_seconds is None else rough_duration(source.eta_seconds)
    counts = source.documents, source.pending, source.retrying, source.failed
    return source.name, source.state, polled, *counts, left
