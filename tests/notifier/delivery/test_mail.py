import ssl

import pytest

from mole.alerts.events import Event, Problem
from mole.alerts.model import Alert, Digest
from mole.settings import Settings
from mole_notifier.delivery import DeliveryFailed, send
from tests.support.destinations import TIME, Mailbox, body_of, event


@pytest.fixture
def mailbox():
    with Mailbox(("ann@example.com", "s3cret p@ss")) as mailbox:
        yield mailbox


def test_a_digest_is_one_mail_with_problems_first_and_then_each_source(mailbox):
    events = [
        event("Bridge reopens", text="After a year, the bridge is open again.", author="Ann Lee"),
        event("Kettle", "changed", "Now [-20-]{+18+} pounds", source="shop"),
        event("河湾大桥今日通车"),
        Event("p", "problem", TIME, problem=Problem("source", "port", "HTTP 500")),
    ]
    send(Alert("morning", "bridge", digest=Digest("07:00")), mailbox.url, events, Settings())
    [mail] = mailbox.messages
    assert mail["Subject"] == "morning: 2 new, 1 changed, 1 problem"
    plain = body_of(mail, "plain")
    parts = "port has a problem", "Bridge reopens", events[0].document.url, "Ann Lee", "河湾大桥", "{+18+}"
    assert [plain.index(part) for part in parts] == sorted(plain.index(part) for part in parts)
    assert f'<a href="{events[0].document.url}">Bridge reopens</a>' in body_of(mail, "html")


@pytest.mark.parametrize(
    "title",
    [
        "Hello\r\nBcc: eve@example.com\r\n\r\nBody",
        "Hello\u2028Bcc: eve@example.com\x85To: eve@example.com",
        "=?utf-8?q?Hello=0D=0ABcc:_eve@example.com?=",
        "Hello <img src=x onerror=alert(1)> &amp; <a href='//eve.example'>more</a>",
    ],
)
def test_crawled_text_stays_text_in_a_mail(mailbox, title):
    send(Alert("news"), mailbox.url, [event(title, text=title, url="javascript:alert(1)")], Settings())
    [mail] = mailbox.messages
    assert mailbox.recipients == ["ann@example.com"] and mail["Bcc"] is None
    assert mail["Subject"].replace("= ?", "=?") == f"news: {' '.join(title.split())}"
    assert not any(part in body_of(mail, "html") for part in ("<img", "<a ", "javascript:"))


def test_a_password_from_a_variable_signs_in_and_a_wrong_one_is_not_repeated(mailbox, monkeypatch):
    url = mailbox.url.replace("//", "//ann@example.com:${MOLE_SECRET_MAIL}@")
    monkeypatch.setenv("MOLE_SECRET_MAIL", "s3cret p@ss")
    send(Alert("news"), url, [event("One")], Settings())
    monkeypatch.setenv("MOLE_SECRET_MAIL", "mistyped")
    with pytest.raises(DeliveryFailed, match="535") as raised:
        send(Alert("news"), url, [event("Two")], Settings())
    assert len(mailbox.messages) == 1 and "mistyped" not in str(raised.value)


def test_an_address_that_is_refused_brings_the_others_no_repeats(mailbox):
    url, mailbox.unknown = f"{mailbox.url},bo@example.com", {"ann@example.com"}
    receipts = ()
    for _ in range(2):
        with pytest.raises(DeliveryFailed, match="No such user") as raised:
            send(Alert("news"), url, [event("One")], Settings(), receipts)
        receipts = raised.value.receipts
    mailbox.unknown = set()
    send(Alert("news"), url, [event("One")], Settings(), receipts)
    assert mailbox.recipients == ["bo@example.com", "ann@example.com"]


def test_mailtos_signs_in_only_to_a_server_that_it_can_trust(certificate, monkeypatch):
    (tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(*certificate)
    with Mailbox(("ann", "s3cret"), tls) as mailbox:
        url = mailbox.url.replace("mailto://", "mailtos://ann:s3cret@")
        with pytest.raises(DeliveryFailed, match="certificate verify failed"):
            send(Alert("news"), url, [event("One")], Settings())
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
        send(Alert("news"), url, [event("Two")], Settings())
    assert [mail["Subject"] for mail in mailbox.messages] == ["news: Two"]


def test_a_server_that_is_down_is_a_failure_with_its_cause():
    with pytest.raises(DeliveryFailed, match="refused"):
        send(Alert("news"), Mailbox().url, [event("One")], Settings())
