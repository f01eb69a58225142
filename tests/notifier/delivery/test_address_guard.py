import socket

import pytest

from mole.alerts.model import Alert
from mole.settings import Settings
from mole_notifier.delivery import DeliveryFailed, send
from tests.support.destinations import Mailbox, event


@pytest.fixture(autouse=True)
def every_name_leads_to_loopback(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **keys: resolve("127.0.0.1", *rest, **keys))


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_a_name_that_leads_to_a_private_address_must_be_allowed(origin, scheme):
    origin.pages["/hook"] = "ok"
    host = f"hooks.example:{origin.server_port}"
    with pytest.raises(DeliveryFailed, match=f"not a public address.*MOLE_ALLOW_NETWORKS={host}"):
        send(Alert("news"), f"{scheme}://{host}/hook", [event("One")], Settings())
    assert not origin.requests
    allowed = Settings.from_environment({"MOLE_ALLOW_NETWORKS": host})
    send(Alert("news"), f"{scheme}://{host}/hook", [event("One")], allowed)
    assert origin.requests[0].headers["Host"] == host


def test_a_mail_server_is_guarded_too():
    with Mailbox() as mailbox, pytest.raises(DeliveryFailed, match="not a public address"):
        send(Alert("news"), mailbox.url.replace("127.0.0.1", "mail.example"), [event("One")], Settings())
    assert not mailbox.messages


def test_mail_goes_to_the_address_that_was_judged(monkeypatch):
    resolve, asked = socket.getaddrinfo, []
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *given, **keys: asked.append(given[0]) or resolve(*given, **keys)
    )
    with Mailbox() as mailbox:
        allowed = Settings.from_environment({"MOLE_ALLOW_NETWORKS": f"mail.example:{mailbox.port}"})
        send(Alert("news"), mailbox.url.replace("127.0.0.1", "mail.example"), [event("One")], allowed)
    assert len(mailbox.messages) == asked.count("mail.example") == 1
