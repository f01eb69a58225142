"""One HTTP request to a destination, past the address guard and through the proxy."""

import socket
from collections.abc import Mapping
from http.client import responses
from typing import NamedTuple

import pycurl

from mole.address_guard import refusal
from mole.certificates import ca_file
from mole.retry_after import parse_retry_after
from mole.settings import Settings
from mole.urls import Origin, origin_of
from mole_notifier.delivery.failure import DeliveryFailed

TIMEOUT = 30  # the most that Standard Webhooks advises
_MOST_READ = 2**20


class Response(NamedTuple):
    status: int
    headers: dict[str, str]  # by their names in lower case
    body: bytes

    def failure(self) -> DeliveryFailed | None:
        """It does not quote the body, which may echo a secret."""
        if 200 <= self.status < 300:
            return None
        reason = f"it answered {self.status} {responses.get(self.status, '')}".strip()
        if 300 <= self.status < 400:
            reason += ". Redirects are not followed, so give the URL that it leads to"
        pause = parse_retry_after(self.headers.get("retry-after"), self.headers.get("date"))
        return DeliveryFailed(reason, retry_after=pause or None)


def allowed_addresses(target: Origin, is_named: bool, settings: Settings) -> list[str]:
    """`is_named` says that the user wrote this host."""
    try:
        found = socket.getaddrinfo(target.host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise DeliveryFailed(f"could not resolve {target.host}") from None
    addresses = [str(address[0]) for *_, address in found]
    for address in addresses:
        if refused := refusal(address, target, target if is_named else None, settings.allow_networks):
            raise DeliveryFailed(str(refused))
    return addresses


def request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    settings: Settings,
    *,
    is_named: bool = True,
    verify: bool = True,
) -> Response:
    target = origin_of(url)
    addresses = [
        f"[{each}]" if ":" in each else each for each in allowed_addresses(target, is_named, settings)
    ]
    lines: list[bytes] = []
    received = bytearray()

    def keep(chunk: bytes) -> int:
        received.extend(chunk)
        return len(chunk) if len(received) < _MOST_READ else 0

    options: dict[int, object] = {
        pycurl.URL: url,
        pycurl.CUSTOMREQUEST: method,
        pycurl.HTTPHEADER: [*(f"{name}: {value}".encode() for name, value in headers.items()), b"Expect:"],
        pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
        # So that it connects to the very addresses that were judged.
        pycurl.RESOLVE: [] if "[" in target.host else [f"{target.host}:{target.port}:{','.join(addresses)}"],
        pycurl.PROXY: settings.proxy or "",  # even when empty, or `http_proxy` would be obeyed
        pycurl.NOPROXY: "",
        pycurl.CAINFO: ca_file(),
        pycurl.PROXY_CAINFO: ca_file(),
        pycurl.SSL_VERIFYPEER: verify,
        pycurl.SSL_VERIFYHOST: 2 if verify else 0,
        pycurl.NOSIGNAL: True,
        pycurl.CONNECTTIMEOUT_MS: max(1, int(settings.connect_timeout * 1000)),
        pycurl.TIMEOUT_MS: max(1, int(min(TIMEOUT, settings.fetch_timeout) * 1000)),
        pycurl.HEADERFUNCTION: lines.append,
        pycurl.WRITEFUNCTION: keep,
    }
    if body is not None:
        options |= {pycurl.POSTFIELDSIZE: len(body), pycurl.POSTFIELDS: body}
    curl = pycurl.Curl()
    try:
        for option, value in options.items():
            curl.setopt(option, value)
        curl.perform()
    except pycurl.error as error:
        if len(received) < _MOST_READ:  # an answer that is too long still has its status
            raise DeliveryFailed(str(error.args[-1])) from None
    finally:
        status = curl.getinfo(pycurl.RESPONSE_CODE)
        curl.close()
    pairs = (line.decode("latin-1").partition(":") for line in lines)
    return Response(
        status, {name.lower(): value.strip() for name, colon, value in pairs if colon}, bytes(received)
    )
