"""Saving the sources and the alerts of some files together."""

from collections.abc import Sequence

from mole.alerts.reader import WrittenAlert
from mole.database.engine import Connection
from mole.spec.files import SourceFiles
from mole_admin.alerts.edit import alert_warnings, save_alerts
from mole_admin.sources.apply import Change, apply_sources


def apply_files(
    connection: Connection, given: SourceFiles, alerts: Sequence[WrittenAlert], *, prune: bool, dry_run: bool
) -> tuple[dict[str, list[Change]], list[str]]:
    """What becomes of each "source" and each "alert", and the warnings."""
    of_sources, warnings = apply_sources(connection, given, prune=prune, dry_run=dry_run)
    of_alerts = []
    if given.alerts is not None:
        names = [change.name for change in of_sources]
        of_alerts = save_alerts(connection, alerts, prune=prune, dry_run=dry_run, new_sources=names)
    warnings += [warning for each in alerts for warning in alert_warnings(each.alert)]
    return {"source": of_sources, "alert": of_alerts}, warnings
