"""Access control: the host names that a server answers to, and the token. No I/O."""

import hmac
import secrets
import socket
from collections.abc import Iterable
from ipaddress import ip_address


class Access:
    def __init__(self, token: str | None, host_names: Iterable[str]) -> None:
        self._token = token
        self.needs_token = token is not None
        self._host_names = {_normal(name) for name in ("localhost", socket.gethostname(), *host_names)}
        # From the token, so that a sign-in outlasts a restart, holds on every replica, and ends with it.
        self.cookie_secret = (
            hmac.digest(token.encode(), b"cookie", "sha256") if token else secrets.token_bytes()
        )

    def accepts(self, token: str) -> bool:
        return self._token is None or hmac.compare_digest(token.strip().encode(), self._token.encode())

    def answers_to(self, host: str) -> bool:
        """A web page can point a name of its own at this machine, and then read what that name serves."""
        try:
            ip_address(host.strip("[]"))
        except ValueError:
            return _normal(host) in self._host_names
        return True


def _normal(name: str) -> str:
    return name.lower().removesuffix(".")
