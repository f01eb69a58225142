"""Connecting to a mail server at the addresses that the guard has judged."""

import smtplib
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from mole.certificates import load_authorities

_addresses: ContextVar[Sequence[str]] = ContextVar("addresses", default=())


def _connect(_smtp: smtplib.SMTP, host: str, port: int, timeout: float) -> socket.socket:
    *first, last = _addresses.get() or [host]
    for address in first:
        with suppress(OSError):
            return socket.create_connection((address, port), timeout)
    return socket.create_connection((last, port), timeout)


# It would resolve the name again, and might get another address. TLS still checks the name.
smtplib.SMTP._get_socket = _connect  # type: ignore[attr-defined]
# Apprise takes no context, and in a default one SSL_CERT_FILE would replace the public authorities.
ssl.SSLContext.set_default_verify_paths = load_authorities  # type: ignore[method-assign, assignment]


@contextmanager
def connecting_to(addresses: Sequence[str]) -> Iterator[None]:
    token = _addresses.set(addresses)
    try:
        yield
    finally:
        _addresses.reset(token)
