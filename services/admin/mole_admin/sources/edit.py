"""Changes to one source, as the commands, the console and the API all make them."""

import time
from typing import Literal, NamedTuple

from mole.database.alerts import read_alerts
from mole.database.engine import Connection
from mole.database.identities import Identities
from mole.database.repairs import forget_repairs
from mole.database.sources import (
    Saving,
    plan_saving,
    read_sources,
    remove_source,
    save_as_planned,
    source_names,
)
from mole.errors import Conflict
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write
from mole.units import count_of
from mole_admin.documents.delete import purge_documents
from mole_admin.sources.apply import edit_warnings
from mole_admin.sources.type_clashes import type_clashes
from mole_admin.stores.service_health import live_stages


class Saved(NamedTuple):
    source: Source  # as it is now stored
    saving: Saving
    warnings: list[str]


def save_source(connection: Connection, source: Source, if_taken: Literal["refuse", "replace"]) -> Saved:
    stored = {row.name: row for row in read_sources(connection, [source.name])}
    [(source, saving)] = plan = list(plan_saving(connection, [source], stored))
    if saving == "updated" and if_taken == "refuse":
        raise Conflict(
            f'there is already a source named "{source.name}". Choose another name, or edit that one.'
        )
    warnings = list(edit_warnings(stored[source.name].source if stored else None, source))
    if source.pages and saving != "unchanged":
        warnings += type_clashes([source], (row.source for row in read_sources(connection) if row.source))
    save_as_planned(connection, plan)
    return Saved(source, saving, warnings)


def unsubscribe(storage: Storage, name: str, *, purge: bool) -> str:
    """Removes the source, and gives a sentence that says what was done."""
    if purge:
        prepare_to_write(storage)  # if the index is away, fail before anything has changed
    with storage.database.transaction() as connection:
        remove_source(connection, name, purge=purge)
        forget_repairs(connection, Identities(connection, [name]).scope_of(name))
        has_scheduler = bool(live_stages(connection, time.time()))
        is_in_doubt = purge and Identities(connection, [name]).may_label_anothers_documents(name)
        note = _alerts_left_without_a_source(connection, name)
    if not purge:
        return f"Removed {name}. Its documents stay.{note}"
    if is_in_doubt:
        return f"Removed {name}. Its documents are deleted as soon as a scheduler runs.{note}"
    # A scheduler deletes them too, which spoils the count. But none may be running.
    deleted = count_of(purge_documents(storage, name), "document")
    return f"Removed {name} and deleted {'its documents' if has_scheduler else deleted}.{note}"


def _alerts_left_without_a_source(connection: Connection, removed: str) -> str:
    alerts = [each.alert for each in read_alerts(connection) if removed in each.alert.sources]
    left = set(source_names(connection)) if alerts else set()
    names = [alert.name for alert in alerts if left.isdisjoint(alert.sources)]
    return (
        f" That leaves {count_of(len(names), 'alert')} with no source: {', '.join(names)}." if names else ""
    )
