"""`mole alerts test`: sending a sample to each of an alert's destinations, from this process."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from mole.alerts.credentials import expand
from mole.alerts.destinations import is_webhook
from mole.alerts.events import Event
from mole.alerts.model import Alert
from mole.documents import Document
from mole.errors import BadInput
from mole.settings import Settings
from mole.units import format_time


class SampleResult(Struct):
    to: str
    error: str | None = None


def send_sample(settings: Settings, alert: Alert) -> list[SampleResult]:
    from mole_notifier.delivery import DeliveryFailed, send

    def send_to(destination: str) -> SampleResult:
        try:
            expand(f"{destination} {alert.secret if is_webhook(destination) else ''}", alert.credentials)
        except BadInput as error:
            return SampleResult(destination, f"{error} here, and a test is not sent by way of the notifier")
        try:
            send(alert, destination, [event], settings)
        except DeliveryFailed as failure:
            return SampleResult(destination, str(failure))
        return SampleResult(destination)

    if not alert.to:
        raise BadInput(f"{alert.name} has no destination to send a test to. It is only a feed.")
    event = _sample(alert, format_time(time.time()))
    with ThreadPoolExecutor(len(alert.to)) as threads:
        return list(threads.map(send_to, alert.to))


def _sample(alert: Alert, now: str) -> Event:
    source = next(iter(alert.sources), "sample")
    document = Document(
        id="0" * 32,
        source=source,
        sources=[source],
        url="https://example.com/sample",
        site="example.com",
        title="A test from Mole",
        text=f"This is a sample of what the alert {alert.name} sends. Nothing needs to be done.",
        first_seen=now,
        fetched_at=now,
        changed_at=now,
        version=1,
    )
    return Event(f"test-{secrets.token_hex(12)}", "new", now, document)
