"""Posting events as JSON, signed by the Standard Webhooks scheme."""

import hashlib
import time
from collections.abc import Iterator, Sequence

import msgspec

from mole.alerts.destinations import webhook_url
from mole.alerts.events import Event
from mole.alerts.signing import signature
from mole.batching import in_batches
from mole.settings import Settings
from mole_notifier.delivery.http import request
from mole_notifier.messages.json_event import encode_event

MOST_BYTES = 1_000_000  # nginx takes 1 MiB by default
_FOR_THE_REST = 2000


def send_to_webhook(
    name: str, url: str, secret: str, events: Sequence[Event], settings: Settings
) -> Iterator[int]:
    """Gives how many events each request has delivered."""
    url, room = webhook_url(url), MOST_BYTES - _FOR_THE_REST
    encoded = ((event.id, encode_event(event, room)) for event in events)
    for batch in in_batches(encoded, room, lambda pair: len(pair[1]) + 1):
        body = msgspec.json.encode({"alert": name, "events": [msgspec.Raw(data) for _, data in batch]})
        ids = "\n".join([name, *(event_id for event_id, _ in batch)])
        message_id, now = f"msg_{hashlib.sha256(ids.encode()).hexdigest()[:32]}", int(time.time())
        headers = {
            "Content-Type": "application/json",
            "User-Agent": settings.user_agent,
            "webhook-id": message_id,
            "webhook-timestamp": str(now),
        }
        if secret:
            headers["webhook-signature"] = signature(secret, message_id, now, body)
        if failure := request("POST", url, headers, body, settings).failure():
            raise failure
        yield len(batch)
