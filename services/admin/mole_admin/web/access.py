"""Access control: the host names that a server answers to, and what each token may do. No I/O."""

import hmac
import secrets
import socket
from collections.abc import Iterable
from ipaddress import ip_address
from typing import Literal

Role = Literal["write", "read"]


class Access:
    def __init__(self, token: str | None, read_token: str | None, host_names: Iterable[str]) -> None:
        given: dict[Role, str | None] = {"write": token, "read": read_token}
        self._tokens = {role: each.encode() for role, each in given.items() if each}
        self.needs_token = bool(self._tokens)
        self._host_names = {_normal(name) for name in ("localhost", socket.gethostname(), *host_names)}
        # From the token, so that a sign-in outlasts a restart, holds on every replica, and ends with it.
        self.session_secrets = {
            role: hmac.digest(each, b"cookie", "sha256") for role, each in self._tokens.items()
        }
        self.cookie_secret = next(iter(self.session_secrets.values()), None) or secrets.token_bytes()

    def role_of(self, token: str) -> Role | None:
        if not self.needs_token:
            return "write"
        given = token.strip().encode()
        return next((role for role, each in self._tokens.items() if hmac.compare_digest(given, each)), None)

    def answers_to(self, host: str) -> bool:
        """A web page can point a name of its own at this machine, and then read what that name serves."""
        try:
            ip_address(host.strip("[]"))
        except ValueError:
            return _normal(host) in self._host_names
        return True


def _normal(name: str) -> str:
    return name.lower().removesuffix(".")
