"""`mole alerts`."""

import sys
from typing import Any

import click

from mole.errors import MoleError
from mole.units import count_of
from mole_admin.cli.shared import load_settings, transaction


@click.group(invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="One alert per line, with its state.")
@click.pass_context
def alerts(context: click.Context, as_json: bool) -> None:
    """List the alerts, or test or remove one. `mole apply` saves them."""
    from mole.database.alerts import read_alerts
    from mole_admin.alerts.report import describe_alert
    from mole_admin.display import print_lines
    from mole_admin.documents.export import write_json_lines

    if context.invoked_subcommand:
        return
    with transaction(read_only=True) as connection:
        found = list(map(describe_alert, read_alerts(connection)))
    if as_json:
        write_json_lines(found, sys.stdout)
    elif not found:
        click.echo('No alerts yet. Write them under "alerts:" in a file, and run: mole apply FILE', err=True)
    else:
        for alert in found:
            click.secho(f"{alert['name']}: {alert['state']}, {count_of(alert['events'], 'event')}", bold=True)
            print_lines(_lines(alert), indent=2)


def _lines(alert: dict[str, Any]) -> list[str]:
    from mole_admin.alerts.report import describe_timing

    lines = [f"{key}: {', '.join(alert[key])}" for key in ("when", "sources", "where") if key in alert]
    lines += [f"query: {alert['query']}"] if "query" in alert else []
    lines += [f"digest: {describe_timing(alert)}"] if "digest" in alert else []
    for each in alert["destinations"]:
        facts = [f"last delivered {each['delivered_at']}" if each["delivered_at"] else "nothing sent yet"]
        if each["error"]:
            facts = [f"{each['state']} since {each['failing_since']}: {each['error']}"]
        lines.append(f"to: {each['to']}")
        lines.append("  " + ", ".join([f"{each['waiting']:,} waiting", *facts] if each["waiting"] else facts))
    return [*lines, f"feed: {alert['feed']}"]


@click.argument("name")
def _test(name: str) -> None:
    """Send a sample to each of its destinations."""
    from mole_admin.alerts.edit import find_alert
    from mole_admin.alerts.sample import send_sample

    with transaction(read_only=True) as connection:
        alert = find_alert(connection, name).alert
    results = send_sample(load_settings(), alert)
    for each in results:
        if not each.error:
            click.echo(f"Sent a sample to {each.to}")
    if failed := [f"could not send to {each.to}: {each.error}" for each in results if each.error]:
        raise MoleError("\nmole: ".join(failed))


@click.argument("name")
def _remove(name: str) -> None:
    """Remove an alert, with its feed and what it has yet to deliver."""
    from mole_admin.alerts.edit import delete_alert

    with transaction() as connection:
        delete_alert(connection, name)
    click.echo(f"Removed the alert {name}.")


# Not as decorators, since each command that this module names becomes one of `mole`'s own.
alerts.command("test")(_test)
alerts.command("remove")(_remove)
