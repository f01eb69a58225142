"""Sending events to one destination."""

from collections.abc import Sequence

from mole.alerts.credentials import expand, masked
from mole.alerts.destinations import is_webhook
from mole.alerts.events import Event
from mole.alerts.model import Alert
from mole.errors import BadInput, MoleError
from mole.settings import Settings
from mole.text import one_line
from mole_notifier.delivery.failure import DeliveryFailed
from mole_notifier.delivery.webhook import send_to_webhook

__all__ = ["DeliveryFailed", "send"]

_LONGEST_REASON = 300


def send(
    alert: Alert, destination: str, events: Sequence[Event], settings: Settings, receipts: Sequence[int] = ()
) -> None:
    """Blocks, and takes as many requests as the events need. Raises DeliveryFailed, which holds no secret."""
    try:
        url = expand(destination, alert.credentials)
        secret = (
            expand(alert.secret, alert.credentials, in_url=False) if alert.secret and is_webhook(url) else ""
        )
    except BadInput as error:
        raise DeliveryFailed(f"{error} where alerts are sent from") from None
    if is_webhook(url):
        arrivals = send_to_webhook(alert.name, url, secret, events, settings)
    else:
        from mole_notifier.delivery.chat_and_mail import send_to_service

        arrivals = send_to_service(alert, url, events, settings, receipts)
    sent = 0
    try:
        for count in arrivals:
            sent += count
    except MoleError as error:
        reason = one_line(masked(str(error), destination, alert.credentials))[:_LONGEST_REASON]
        pause, receipts = getattr(error, "retry_after", None), getattr(error, "receipts", ())
        raise DeliveryFailed(reason, retry_after=pause, sent=sent, receipts=receipts) from None
