"""An alert with its state, in a form that is safe to show and can be saved again."""

from typing import Any
from urllib.parse import quote

import msgspec

from mole.alerts.destination_state import DestinationState
from mole.database.alerts import StoredAlert
from mole.units import format_time


def feed_path(stored: StoredAlert) -> str:
    return f"/feeds/{quote(stored.alert.name, safe='')}.atom?key={stored.feed_key}"


def state_of(destinations: list[DestinationState]) -> str:
    if any(each.is_flagged for each in destinations):
        return "failing"
    return "retrying" if any(each.failures for each in destinations) else "ok"


def describe_alert(stored: StoredAlert) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.to_builtins(stored.alert)
    data.pop("credentials", None)
    destinations = [_destination(stored, each) for each in stored.destinations]
    return data | {
        "when": stored.alert.when,
        "state": state_of(stored.destinations),
        "events": stored.last_event,
        "waiting": max((each["waiting"] for each in destinations), default=0),
        "feed": feed_path(stored),
        "destinations": destinations,
    }


def describe_timing(described: dict[str, Any]) -> str:
    if not (digest := described.get("digest")):
        return "at once"
    if "every" in digest:
        return f"every {digest['every']}"
    return f"daily at {digest['at']} {digest.get('timezone', 'UTC')}"


def _destination(stored: StoredAlert, destination: DestinationState) -> dict[str, Any]:
    times = {name: getattr(destination, name) for name in ("delivered_at", "failing_since", "retry_at")}
    return {
        "to": destination.destination,
        "state": state_of([destination]),
        "waiting": stored.waiting_for(destination) + stored.waiting_for_digest,
        "error": destination.error,
        **{name: format_time(moment) if moment else None for name, moment in times.items()},
    }


def recent_deliveries(stored: StoredAlert) -> list[dict[str, Any]]:
    return [
        {"time": format_time(each.time), "to": each.destination, "events": each.events, "error": each.error}
        for each in stored.recent_attempts
    ]
