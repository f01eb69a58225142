"""`mole repair`: the rules that would mend a source after its site was redesigned."""

from shlex import quote
from typing import TYPE_CHECKING

import click

from mole.errors import MoleError
from mole.text import printable
from mole.units import format_minute
from mole_admin.cli.shared import open_storage

if TYPE_CHECKING:
    from mole.spec.model import Source
    from mole_admin.sources.repair import Outcome


@click.command()
@click.argument("name")
@click.option("--apply", is_flag=True, help="Save them, and queue a reread of what was missed.")
def repair(name: str, apply: bool) -> None:
    """Show the rules that would mend a source, and the evidence.

    They are found in its kept pages, with no fetch.
    """
    from mole_admin.display import print_lines
    from mole_admin.sources.repair import describe_repaired, repair_source
    from mole_admin.status.repairs import change_lines, proposal_status

    with open_storage() as storage:
        outcome = repair_source(storage, name, apply)
    if outcome.problem:
        _print_earlier(outcome)
        raise MoleError(f"{name}: {outcome.problem}")
    if not (proposed := proposal_status(outcome.proposal)):
        _print_unbroken(outcome)
        return
    print_lines([*change_lines(proposed.changes), "", *proposed.notes])
    if outcome.applied:
        print_lines([f"{describe_repaired(outcome.applied)} `mole run` does the work."])
        _print_rules(outcome.applied.source)
    else:
        print_lines([f"Nothing was changed. To save these rules: mole repair {quote(name)} --apply"])


def _print_unbroken(outcome: "Outcome") -> None:
    from mole_admin.display import print_lines

    source = outcome.source
    if not source.pages:
        print_lines([f"{source.name} has no rules to repair. Mole finds its items anew at each poll."])
        return
    print_lines([f"Nothing to repair: no kept page shows that a rule of {source.name} has stopped matching."])
    _print_earlier(outcome)


def _print_earlier(outcome: "Outcome") -> None:
    from mole.source_history.proposals import hash_rules
    from mole_admin.display import print_lines
    from mole_admin.status.repairs import applied_status, change_lines

    source = outcome.source
    for applied in outcome.earlier:
        heading = f"Repaired {'automatically ' * applied.is_automatic}at {format_minute(applied.at)}:"
        print_lines(["", heading, *change_lines(applied_status(applied).changes)])
    if outcome.earlier and outcome.earlier[-1].new_rules == hash_rules(source):
        _print_rules(source)


def _print_rules(source: "Source") -> None:
    from mole_admin.sources.as_yaml import as_yaml

    click.echo(
        "\nIf a file holds this source, it is now out of date, and `mole apply` would undo the repair."
        "\nPut these rules in it:\n"
    )
    click.echo(printable(as_yaml({"pages": source.to_public_data()["pages"]})), nl=False)
