"""Binding a port. It happens before anything starts, so that a port in use is reported at once."""

import os
import socket
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple

from mole.errors import BadInput, MoleError
from mole.settings import Address

CONSOLE_PORT = 8600


class Listener(NamedTuple):
    socket: socket.socket
    host: str  # as it was given

    @property
    def is_loopback(self) -> bool:
        return ip_address(self.socket.getsockname()[0]).is_loopback

    @property
    def url(self) -> str:
        address, port = self.socket.getsockname()[:2]
        if not ip_address(address).is_unspecified:
            return f"http://{Address(self.host, port)}/"
        return f"http://{Address('::1' if ':' in address else '127.0.0.1', port)}/"


def listen(host: str, port: int | None) -> Listener:
    """With no port, it takes the console's usual one, or any that is free."""
    host = host.strip("[]")
    if port is None:
        with suppress(MoleError):
            return listen(host, CONSOLE_PORT)
    try:
        # IPv4 first, since that is where clients look for `localhost`.
        family, *_, address = min(socket.getaddrinfo(host, port or 0, type=socket.SOCK_STREAM))
    except (socket.gaierror, UnicodeError):
        raise BadInput(f'--host: "{host}" is not an address of this machine, such as 0.0.0.0.') from None
    try:
        listening = socket.create_server(address, family=family)
    except OSError as error:
        where = Address(host, port) if port else host
        raise MoleError(f"cannot listen on {where}: {os.strerror(error.errno or 0)}.") from None
    listening.setblocking(False)
    return Listener(listening, host)
