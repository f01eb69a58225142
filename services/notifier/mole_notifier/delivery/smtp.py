"""What mail needs besides apprise: the address guard's own addresses, and each recipient apart."""

import smtplib
import socket
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from mole.certificates import load_authorities
from mole.errors import MoleError

# For each mail destination that has failed, the events that each of its recipients has had all the same.
_served: dict[tuple[str, str], dict[object, list[str]]] = {}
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


def mail_each(service: Any, notify: Callable[[], None], destination: tuple[str, str], ids: list[str]) -> None:
    """Or one address that is refused would bring the others the same mail with every retry."""
    recipients, failures = service.targets, []
    served = _served.pop(destination, {})
    for recipient in recipients:
        if served.get(recipient) != ids:
            service.targets = [recipient]
            try:
                notify()
                served[recipient] = ids
            except MoleError as failure:
                failures.append(failure)
    service.targets = recipients
    if failures:
        _served[destination] = served
        raise failures[0]
