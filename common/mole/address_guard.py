"""Pages do not choose where we connect: the decision on each address. No I/O."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from mole.errors import Refused
from mole.settings import AllowedNetworks
from mole.urls import Origin

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # `is_global` misses most of it before Python 3.11.10
# Reserved for private use (RFC 6761, 6762 and 8375, and by ICANN), or in common use so and never delegated.
_PRIVATE_DOMAINS = frozenset(
    {"localhost", "localdomain", "local", "internal", "arpa"}
    | {"intranet", "private", "corp", "home", "lan", "svc", "default", "consul"}
)
# Unlike a number, or the network in a container's name, such as `postgres.mole_default`.
_TOP_LEVEL_DOMAIN = re.compile("[a-z]{2,}|xn--.+")


@lru_cache(maxsize=4096)
def may_connect(address: str, target: Origin, home: Origin | None, allowed: AllowedNetworks) -> bool:
    """Whether a request for `target` may go to this address, for a source whose own URL is at `home`."""
    ip = _unwrap(ip_address(address.partition("%")[0]))
    if _is_global(ip) or any(ip in network for network in allowed.networks):
        return True
    endpoints = {(target.host, target.port), (str(ip) if ip.version == 4 else f"[{ip}]", target.port)}
    if home and _names_a_machine(home.host) and (home.host, home.port) in endpoints:
        return True
    return not endpoints.isdisjoint(allowed.endpoints)


def refusal(address: str, target: Origin, home: Origin | None, allowed: AllowedNetworks) -> Refused | None:
    """None if it may connect."""
    if may_connect(address, target, home, allowed):
        return None
    where = address if address == target.host.strip("[]") else f"{target.host} is at {address}, which"
    return Refused(f"{where} is not a public address. {_how_to_allow(target)}")


def refusal_by_name(target: Origin, home: Origin | None, allowed: AllowedNetworks) -> Refused | None:
    """For a name that only a proxy can resolve. None unless the name itself shows that it is private."""
    if _is_an_address(target.host):
        return refusal(target.host.strip("[]"), target, home, allowed)
    domain, _, top = target.host.rstrip(".").rpartition(".")
    if domain and top not in _PRIVATE_DOMAINS and _TOP_LEVEL_DOMAIN.fullmatch(top):
        return None
    endpoint = target.host, target.port
    is_its_own = home and _names_a_machine(home.host) and (home.host, home.port) == endpoint
    if is_its_own or endpoint in allowed.endpoints:
        return None
    return Refused(f"{target.host} is not a public name. {_how_to_allow(target)}")


def _how_to_allow(target: Origin) -> str:
    return f"To allow it, set MOLE_ALLOW_NETWORKS={target.host}:{target.port}"


def _unwrap(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if any."""
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip


def _is_global(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS


def _names_a_machine(host: str) -> bool:
    """Whoever typed an address or `localhost` meant it. Any other name is in the hands of its DNS."""
    return host == "localhost" or _is_an_address(host)


def _is_an_address(host: str) -> bool:
    try:
        ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True
