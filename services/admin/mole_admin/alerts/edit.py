"""Saving and removing alerts."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from mole.alerts.credentials import expand
from mole.alerts.destinations import check_with_secrets, is_webhook
from mole.alerts.hiding import with_credentials_hidden
from mole.alerts.model import Alert
from mole.alerts.reader import WrittenAlert
from mole.alerts.signing import signing_keys
from mole.database.alerts import StoredAlert, read_alert, read_alerts, remove_alert, save_alert
from mole.database.engine import Connection
from mole.database.sources import source_names
from mole.errors import BadInput, Conflict, NotFound, did_you_mean
from mole.urls import SECRET
from mole_admin.sources.apply import Change


def save_alerts(
    connection: Connection,
    given: Sequence[WrittenAlert],
    if_taken: Literal["refuse", "replace"] = "replace",
    *,
    prune: bool = False,
    dry_run: bool = False,
    new_sources: Collection[str] = (),
) -> list[Change]:
    """What becomes of each alert. `new_sources` are being saved with them."""
    stored = {each.alert.name: each.alert for each in read_alerts(connection)}
    names_a_source = any(each.alert.sources for each in given)
    sources = {*source_names(connection), *new_sources} if names_a_source else set()
    changes = []
    for written in given:
        old = stored.pop(name := written.alert.name, None)
        _check_sources(written, sources.union(old.sources) if old else sources)
        alert = with_credentials_hidden(written, old)
        if old and old != alert and if_taken == "refuse":
            raise Conflict(
                f'there is already an alert named "{name}". Choose another name, or edit that one.'
            )
        outcome = "unchanged" if old == alert else "updated" if old else "created"
        changes.append(Change(name, outcome, _differing_keys(old, alert) if old else ()))
        if old != alert and not dry_run:
            save_alert(connection, alert)
    for name in stored if prune else ():
        changes.append(Change(name, "removed"))
        if not dry_run:
            remove_alert(connection, name)
    return changes


def _check_sources(written: WrittenAlert, known: Collection[str]) -> None:
    for node in written.nodes("sources"):
        if node.text() not in known:
            hint = did_you_mean(node.text(), known) or " See: mole sources"
            node.refuse(f'there is no source named "{node.text()}".{hint}')


def _differing_keys(old: Alert, new: Alert) -> tuple[str, ...]:
    return tuple(key for key in Alert.__struct_fields__ if getattr(old, key) != getattr(new, key))


def alert_warnings(alert: Alert) -> Iterator[str]:
    """Takes one as it was written. Its variables may be set otherwise where the notifier runs."""
    texts = [text for text in (*alert.to, alert.secret or "") if "${MOLE_SECRET_URL_" not in text]
    for name in dict.fromkeys(SECRET.findall(" ".join(texts))):
        if not os.environ.get(name, "").strip():
            yield f"{alert.name}: {name} is not set here. It must be where the notifier runs."
    for text in texts:
        if (names := SECRET.findall(text)) and all(os.environ.get(name, "").strip() for name in names):
            try:
                if text in alert.to:
                    check_with_secrets(text, {})
                else:
                    signing_keys(expand(text, {}, in_url=False))
            except BadInput as error:
                yield f"{alert.name}: with {' and '.join(names)} as set here, {error}"
    if alert.secret and not any(is_webhook(url) or SECRET.match(url) for url in alert.to):
        yield f'{alert.name}: "secret" signs only webhooks, and it has none.'
    if alert.when == ("problem",) and (alert.query or alert.where):
        yield f'{alert.name}: "query" and "where" do nothing for problems.'


def find_alert(connection: Connection, name: str) -> StoredAlert:
    if stored := read_alert(connection, name):
        return stored
    hint = did_you_mean(name, [each.alert.name for each in read_alerts(connection)]) or " See: mole alerts"
    raise NotFound(f'there is no alert named "{name}".{hint}')


def delete_alert(connection: Connection, name: str) -> None:
    find_alert(connection, name)
    remove_alert(connection, name)
