"""An alert as the editor's form holds it."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlencode

from mole.alerts.model import Alert, Digest
from mole.alerts.reader import WrittenAlert, read_alert
from mole.errors import BadInput
from mole.spec.node import Node
from mole.text import one_line
from mole.urls import SECRET

_LONGEST_SUGGESTED_NAME = 60


class MailForm(NamedTuple):
    """One more destination, for those who would not write a `mailtos://` URL."""

    address: str = ""
    server: str = ""
    security: str = "starttls"
    user: str = ""
    password: str = ""

    @property
    def is_filled(self) -> bool:
        return bool(self.address or self.server)

    def urls(self) -> list[str]:
        """One for each address, so that none holds up another."""
        return list(map(self._url, re.findall(r"[^\s,;]+", self.address) or [""])) if self.is_filled else []

    def _url(self, address: str) -> str:
        if not re.fullmatch(r"[^@]+@[^@]+", address):
            raise BadInput("Mail: give the address to write to, such as ann@example.com.")
        if not (server := re.fullmatch(r"([\w.-]+)(?::\d{1,5})?", self.server)):
            raise BadInput("Mail: give the server that sends it, such as smtp.example.com:587.")
        if bool(self.user) != bool(self.password):
            raise BadInput("Mail: give both a user name and a password, or neither.")
        user, password = (
            each if SECRET.fullmatch(each) else quote(each, safe="") for each in (self.user, self.password)
        )
        options = {
            "to": address,
            "from": self.user if "@" in self.user else address,
            "smtp": server[1],  # or apprise would choose one by the sender's domain
            "mode": self.security,
        }
        scheme, login = (
            "mailto" if self.security == "insecure" else "mailtos",
            f"{user}:{password}@" if user else "",
        )
        return f"{scheme}://{login}{self.server}?{urlencode(options, safe='@')}"


class AlertForm(NamedTuple):
    name: str = ""
    query: str = ""
    sources: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    when: tuple[str, ...] = ("new",)
    to: tuple[str, ...] = ()
    secret: str = ""
    timing: str = ""  # "at" or "every", for a digest
    at: str = ""
    timezone: str = ""
    every: str = ""
    mail: MailForm = MailForm()

    @classmethod
    def of(cls, alert: Alert) -> "AlertForm":
        form = cls(
            alert.name, alert.query, alert.sources, alert.where, alert.when, alert.to, alert.secret or ""
        )
        match alert.digest:
            case Digest(at=str(at), timezone=timezone):
                return form._replace(timing="at", at=at, timezone=timezone)
            case Digest(every=str(every)):
                return form._replace(timing="every", every=every)
        return form

    def only_its_filter(self) -> "AlertForm":
        return AlertForm("preview", self.query, self.sources, self.where, self.when)

    def read(self) -> WrittenAlert:
        """An error names the field by its label."""
        if not self.when:
            raise BadInput("Choose at least one thing to be told of.")
        to = _entries(self.to, "to", "Destination")
        keys = {
            "name": Node(self.name or self._suggested_name(), "name", "Name"),
            "query": Node(self.query, "query", "Words"),
            "sources": Node(_entries(self.sources, "sources", "Source"), "sources"),
            "where": Node(_entries(self.where, "where", "Condition"), "where", "Conditions"),
            "when": Node.of(self.when, "when"),
            "to": Node([*to, *(Node(url, "to", "Mail") for url in self.mail.urls())], "to"),
            "secret": Node(self.secret or None, "secret", "Signing secret"),
            "digest": Node.of(self._digest(), "digest", "Digest"),
        }
        try:
            return read_alert(Node(keys, "alert"))
        except BadInput as error:
            raise BadInput(re.sub(rf"\A([\w ]+): (?:{'|'.join(keys)}): ", r"\1: ", str(error))) from None

    def _suggested_name(self) -> str:
        words = self.query or ", ".join(self.sources or self.where) or "Everything"
        return one_line(re.sub(r'[/\\"]', " ", words))[:_LONGEST_SUGGESTED_NAME].strip() or "Everything"

    def _digest(self) -> dict[str, str] | None:
        daily = {"at": self.at, "timezone": self.timezone or "UTC"}
        return {"at": daily, "every": {"every": self.every}}.get(self.timing)


def _entries(texts: tuple[str, ...], key: str, label: str) -> list[Node]:
    return [Node(text, key, f"{label} {number}") for number, text in enumerate(texts, 1)]
