"""An event as a webhook gets it."""

from typing import Any

import msgspec

from mole.alerts.events import Event
from mole_notifier.messages.clipping import clipped

_SHORTEST = 100  # an id is never cut


def encode_event(event: Event, room: int) -> bytes:
    """If it is larger than the room, its longest texts and lists are cut, and it says so."""
    data = msgspec.to_builtins(event)
    if not event.summary:
        del data["summary"]
    longest = room
    while len(encoded := msgspec.json.encode(data)) > room and longest > _SHORTEST:
        longest //= 2
        data = _cut(data, longest) | {"truncated": True}
    return encoded


def _cut(value: Any, longest: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each, longest) for key, each in list(value.items())[:longest]}
    if isinstance(value, list):
        return [_cut(each, longest) for each in value[:longest]]
    return clipped(value, longest) if isinstance(value, str) else value
