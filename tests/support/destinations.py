"""A real mail server on loopback, and sample events to send to it. A webhook's receiver is an `Origin`."""

import email
import email.policy
from hashlib import md5

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from mole.alerts.events import Event
from mole.documents import Document
from tests.support.programs import free_port

TIME = "2026-03-05T08:00:00Z"


class Mailbox:
    def __init__(self, login=None, tls=None):
        self.messages, self.recipients, self.unknown = [], [], set()
        self.port = free_port()
        self.url = f"mailto://127.0.0.1:{self.port}?from=mole@example.com&to=ann@example.com"
        self._login, self._tls = login, tls

    def __enter__(self):
        def sign_in(server, session, envelope, mechanism, login):
            return AuthResult(
                success=(login.login.decode(), login.password.decode()) == self._login, handled=False
            )

        options = {"authenticator": sign_in, "auth_require_tls": bool(self._tls), "tls_context": self._tls}
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", **options)
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.recipients += envelope.rcpt_tos
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def body_of(message, kind):
    """`kind` is "plain" or "html"."""
    return message.get_body((kind,)).get_content()


def event(title, kind="new", diff=None, **keys):
    name = md5(title.encode()).hexdigest()
    usual = {
        "source": "town",
        "url": f"https://town.example/{name[:6]}",
        "text": "The council met on Monday.",
    }
    keys = usual | keys
    document = Document(id=name, title=title, sources=[keys["source"]], version=1, **keys)
    return Event(f"event-{name}", kind, TIME, document, diff)
