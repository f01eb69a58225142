"""Sending messages through apprise, with Mole's own connections in place of those of `requests`."""

from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from io import BytesIO
from typing import Any

import requests
from apprise import NotifyBase, NotifyFormat, NotifyType, OverflowMode
from requests.adapters import BaseAdapter

from mole.alerts.chat_and_mail import complaints, is_one_of, load_service
from mole.alerts.destinations import webhook_url
from mole.alerts.events import Event
from mole.alerts.model import Alert
from mole.errors import MoleError
from mole.settings import Settings
from mole.urls import Origin, origin_of
from mole_notifier.delivery.failure import DeliveryFailed
from mole_notifier.delivery.http import TIMEOUT, allowed_addresses, request
from mole_notifier.delivery.recipients import notify_each
from mole_notifier.delivery.smtp import connecting_to
from mole_notifier.messages import markup
from mole_notifier.messages.message import Message, compose

# Those that speak no HTTP, and so open connections of their own.
_OWN_CONNECTIONS = ("mailto", "deltachat", "irc", "xmpp", "mqtt", "amqp", "smpp", "growl", "rsyslog")
# They show Markdown, though apprise sends them text by default.
_MARKDOWN = ("discord", "guilded", "mmost", "zulip", "stoat", "revolt", "fluxer", "nctalk", "ryver")
_NO_ESCAPES = ("slack", "gchat", "whapi", "waha", "evolution")
_LONGEST_MAIL = 1_000_000


class _Transport(BaseAdapter):
    def __init__(self, service: NotifyBase, settings: Settings) -> None:
        self._host, self._settings = _bracketed(service.host or "").lower(), settings
        self.failure: MoleError | None = None  # of the last request

    def send(self, prepared: Any, *_: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        body = prepared.body.encode() if isinstance(prepared.body, str) else prepared.body
        try:
            url = webhook_url(prepared.url)
            answer = request(
                prepared.method,
                url,
                {**prepared.headers, "Accept-Encoding": "identity"},
                body,
                self._settings,
                is_named=origin_of(url).host == self._host,
                verify=options.get("verify") is not False,
            )
        except MoleError as error:
            self.failure = error
            raise requests.ConnectionError from None
        self.failure = answer.failure()
        response = requests.Response()
        response.status_code, response.raw, response.request = answer.status, BytesIO(answer.body), prepared
        response.url, response.headers = url, requests.structures.CaseInsensitiveDict(answer.headers)
        response.headers.pop("location", None)  # so that no redirect is followed
        return response

    def close(self) -> None:
        """It holds no connection."""


# Apprise calls `requests.post` and its kin, which take no adapter. Nothing else in Mole uses `requests`.
_transport: ContextVar[_Transport | None] = ContextVar("transport", default=None)
_usual_adapter = requests.Session.get_adapter
requests.Session.get_adapter = lambda self, url: _transport.get() or _usual_adapter(self, url)  # type: ignore[method-assign]


def send_to_service(
    alert: Alert, url: str, events: Sequence[Event], settings: Settings, receipts: Sequence[int]
) -> Iterator[int]:
    """Gives how many events each message has delivered."""
    service = load_service(url)
    service.socket_connect_timeout = service.socket_read_timeout = min(TIMEOUT, settings.fetch_timeout)
    addresses = []
    if is_one_of(service, _OWN_CONNECTIONS):
        host = _bracketed(getattr(service, "smtp_host", None) or service.host).lower()
        addresses = allowed_addresses(Origin(service.schema, host, service.port or 0, host), True, settings)
    body_format, style = _style_for(service)
    room = _LONGEST_MAIL if style is markup.MAIL else service.body_maxlen
    sent = 0
    for message in compose(alert, events, style, room):
        notify = partial(_notify, service, message, body_format, style, settings)
        with connecting_to(addresses):
            notify_each(service, notify, [each.id for each in events[sent : sent + message.events]], receipts)
        sent += message.events
        yield message.events


def _notify(
    service: NotifyBase, message: Message, body_format: NotifyFormat, style: markup.Markup, settings: Settings
) -> None:
    transport = _Transport(service, settings)
    token = _transport.set(transport)
    try:
        with complaints() as said:
            arrived = service.notify(
                body=message.body,
                title=message.title,
                notify_type=NotifyType.WARNING if message.is_a_warning else NotifyType.INFO,
                body_format=body_format,
                body_passthrough=False,  # or it would make mentions of what is escaped
                overflow=OverflowMode.UPSTREAM if style is markup.MAIL else OverflowMode.SPLIT,
            )
    except Exception as error:  # each service raises what it likes
        raise DeliveryFailed(f"apprise failed: {error!r}") from None
    finally:
        _transport.reset(token)
    if not arrived:
        raise transport.failure or DeliveryFailed(": ".join(said[-2:]) or "it did not take the message")


def _style_for(service: NotifyBase) -> tuple[NotifyFormat, markup.Markup]:
    shows_markdown = is_one_of(service, _MARKDOWN)
    wanted = NotifyFormat.HTML if is_one_of(service, "matrix") else None
    chosen = service.resolve_format(NotifyFormat.MARKDOWN if shows_markdown else wanted)
    if chosen == NotifyFormat.HTML:
        is_chat = is_one_of(service, ("matrix", "tgram", "telegram")) or service.body_maxlen < 32_768
        return chosen, markup.CHAT_HTML if is_chat else markup.MAIL
    if chosen == NotifyFormat.MARKDOWN or shows_markdown:
        return chosen, markup.WITHOUT_ESCAPES if is_one_of(service, _NO_ESCAPES) else markup.MARKDOWN
    return chosen, markup.TEXT


def _bracketed(host: str) -> str:
    return f"[{host.strip('[]')}]" if ":" in host else host
