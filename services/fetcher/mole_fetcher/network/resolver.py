"""Resolving a host, and connecting to the very addresses that the address guard has allowed."""

import asyncio
import socket
import ssl
import time
from collections.abc import Sequence
from functools import cache

from mole import address_guard
from mole.errors import PageError, Refused
from mole.runtime.concurrency import in_own_thread
from mole.runtime.expiring import Expiring
from mole.settings import Settings
from mole.urls import Origin
from mole_fetcher.http.exchange import LONGEST_HEADER, TimedOut

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_SLOW_LOOKUP = 1
_slow_to_fail: Expiring[str, bool] = Expiring(600)  # or with no DNS, every request would wait for it


@cache
def tls_context(authorities: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=authorities)


async def look_up(target: Origin, home: Origin | None, settings: Settings, within: float) -> list[str]:
    """The host's addresses, if the guard allows them all."""
    host = target.host.strip("[]")
    try:
        async with asyncio.timeout(min(within, settings.connect_timeout)):
            found = await in_own_thread(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    except TimeoutError:
        raise TimedOut(f"could not resolve {host} in time (MOLE_CONNECT_TIMEOUT)") from None
    except (OSError, UnicodeError):
        raise PageError(f"could not resolve {host}", retry=True) from None
    addresses = [str(address[0]) for *_, address in found]
    for address in addresses:
        if refusal := address_guard.refusal(address, target, home, settings.allow_networks):
            raise refusal
    return addresses


async def look_up_for_a_proxy(
    target: Origin, home: Origin | None, settings: Settings, within: float
) -> list[str]:
    """Gives no address if the name is left to the proxy, as on a network with no DNS of its own."""
    if not _slow_to_fail.get(target.host):
        started = time.monotonic()
        try:
            return await look_up(target, home, settings, within)
        except Refused:
            raise
        except PageError:
            if time.monotonic() - started >= min(_SLOW_LOOKUP, settings.connect_timeout / 2):
                _slow_to_fail.put(target.host, True)
    if refusal := address_guard.refusal_by_name(target, home, settings.allow_networks):
        raise refusal
    return []


async def connect(
    target: Origin, addresses: Sequence[str], tls: ssl.SSLContext | None, within: float
) -> Streams:
    address, *others = addresses
    name, share = target.host.strip("[]") if tls else None, within / len(addresses)
    try:
        async with asyncio.timeout(share):
            return await asyncio.open_connection(
                address, target.port, ssl=tls, server_hostname=name, limit=LONGEST_HEADER
            )
    except OSError:
        if not others:
            raise
    return await connect(target, others, tls, within - share)
